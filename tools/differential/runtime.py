"""ONNX Runtime on the CPU by default with its optimizations off, in this process or in one that may crash."""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import multiprocessing
import os
import re
import resource
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import onnx
import onnxruntime as ort

Values = dict[str, Any]

MOST_SECONDS = 20
MOST_BYTES = 8 << 30
M_PERTURB = -6


def open_session(model: onnx.ModelProto | Path | bytes, optimized: bool = False) -> ort.InferenceSession:
    options = ort.SessionOptions()
    if not optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = False
    options.enable_cpu_mem_arena = False
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def run_session(session: ort.InferenceSession, feeds: Values) -> Values:
    """Every output by name."""
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feeds), strict=True))


@dataclass(frozen=True)
class Failure:
    message: str
    crashed: bool = False

    @property
    def nodes(self) -> list[str]:
        """The node that failed, after those that hold it."""
        return re.findall(r"Name:'([^']+)'", self.message)


@dataclass(frozen=True)
class Load:
    model: bytes
    optimized: bool


class Runtime:
    """Holds one model in this process, which a kernel may take down with it."""

    def __init__(self) -> None:
        self._session: ort.InferenceSession | None = None

    def load(self, model: onnx.ModelProto, optimized: bool = False) -> Failure | None:
        answer = self.answer(Load(model.SerializeToString(), optimized))
        return answer if isinstance(answer, Failure) else None

    def run(self, feeds: Values) -> Values | Failure:
        return self.answer(feeds)

    def answer(self, request: Load | Values) -> Values | Failure:
        """Loads a model or runs it."""
        try:
            if not isinstance(request, Load):
                return run_session(self._session, request)
            self._session = open_session(request.model, request.optimized)
            return {}
        except Exception as error:  # The runtime's exception types share no other base.
            return Failure(" ".join(str(error).split()))


class Child:
    """A forked process that is expected to crash or hang now and then."""

    def __init__(self, work: Callable[[Connection], None]) -> None:
        context = multiprocessing.get_context("fork")
        self.pipe, childs_end = context.Pipe()
        self._process = context.Process(target=self._run, args=(work, childs_end), daemon=True)
        self._process.start()
        childs_end.close()

    def _run(self, work: Callable[[Connection], None], pipe: Connection) -> None:
        self.pipe.close()
        faulthandler.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # What a kernel leaves unwritten then reads the same on every run, and unlike any plausible value.
        ctypes.CDLL(None).mallopt(M_PERTURB, 0xA5)
        work(pipe)

    def receive(self) -> Any:
        """The child's next message, or a Failure if it has crashed or hangs."""
        try:
            return self.pipe.recv() if self.pipe.poll(MOST_SECONDS) else Failure("the runtime hangs", crashed=True)
        except (EOFError, ConnectionError):
            return Failure("the runtime crashes", crashed=True)

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection) -> None:
    runtime = Runtime()
    while True:
        pipe.send(runtime.answer(pipe.recv()))


class IsolatedRuntime(Runtime):
    """Holds one model in a child process, which is replaced when it crashes or hangs."""

    def __init__(self) -> None:
        self._model: Load | None = None
        self._child = Child(_serve)

    def answer(self, request: Load | Values) -> Values | Failure:
        with contextlib.suppress(ConnectionError):  # The next line then reports the crash.
            self._child.pipe.send(request)
        answer: Values | Failure = self._child.receive()
        if isinstance(request, Load):
            self._model = None if isinstance(answer, Failure) else request
        if isinstance(answer, Failure) and answer.crashed:
            self.restart()
            if self._model:
                self.answer(self._model)
        return answer

    def restart(self) -> None:
        """Leaves behind whatever memory a kernel has damaged."""
        self._child.close()
        self._child = Child(_serve)

    def close(self) -> None:
        self._child.close()

"""ONNX Runtime on the CPU with its optimizations off, in this process or in one that may crash."""

from __future__ import annotations

import faulthandler
import multiprocessing
import os
import resource
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import onnx
import onnxruntime as ort  # type: ignore[import-untyped]

Values = dict[str, Any]

MOST_SECONDS = 20
MOST_BYTES = 8 << 30


def open_session(model: onnx.ModelProto | Path | bytes) -> ort.InferenceSession:
    options = ort.SessionOptions()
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


def _serve(pipe: Connection, callers_end: Connection) -> None:
    callers_end.close()
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    session = None
    while True:
        request = pipe.recv()
        try:
            if isinstance(request, bytes):
                session = open_session(request)
                pipe.send({})
            else:
                pipe.send(run_session(session, request))
        except Exception as error:  # The runtime's exception types share no other base.
            pipe.send(Failure(" ".join(str(error).split())))


class Runtime:
    """A child process that holds one model, and is replaced when it crashes or hangs."""

    def __init__(self) -> None:
        self._model = b""
        self._start()

    def load(self, model: onnx.ModelProto) -> Failure | None:
        self._model = model.SerializeToString()
        answer = self._ask(self._model)
        return answer if isinstance(answer, Failure) else None

    def run(self, feeds: Values) -> Values | Failure:
        answer = self._ask(feeds)
        if isinstance(answer, Failure) and answer.crashed:
            self._ask(self._model)
        return answer

    def restart(self) -> None:
        """Leaves behind whatever memory a kernel has damaged."""
        self.close()
        self._start()

    def close(self) -> None:
        self._child.kill()
        self._child.join()
        self._pipe.close()

    def _start(self) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, childs_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(childs_end, self._pipe), daemon=True)
        self._child.start()
        childs_end.close()

    def _ask(self, request: bytes | Values) -> Values | Failure:
        try:
            self._pipe.send(request)
            if self._pipe.poll(MOST_SECONDS):
                answer: Values | Failure = self._pipe.recv()
                return answer
            message = "the runtime hangs"
        except (EOFError, ConnectionError):
            message = "the runtime crashes"
        self.restart()
        return Failure(message, crashed=True)

"""A model in LiteRT, with its builtin kernels and no delegate, so that it runs as it is written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from . import _core
from ._errors import JobError
from ._facts import Result
from ._sampling import Arrays
from ._sessions import RunFailure


class LiteRtSession:
    def __init__(self, model: _core.Model) -> None:
        self._bytes = model.to_bytes()
        try:
            self._interpreter()
        except (RuntimeError, ValueError) as error:
            raise JobError(f"LiteRT cannot load the model: {str(error)!r}") from error
        # The runtime's names may be empty or repeated, so ours are matched with its tensors by their order.
        result = Result(_core.infer(model, _core.Options()))
        self.inputs: list[str] = result.report["inputs"]
        self._outputs: list[str] = result.report["outputs"]
        self.array_outputs = [name for name in self._outputs if result[name].dtype in np.sctypeDict]

    def _interpreter(self) -> Any:
        resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        return Interpreter(model_content=self._bytes, num_threads=1, experimental_op_resolver_type=resolver)

    def run(self, outputs: Sequence[str], feeds: Arrays) -> dict[str, Any]:
        interpreter = self._interpreter()  # A new one has no state left from another run.
        inputs = [each["index"] for each in interpreter.get_input_details()]
        try:
            for index, name in zip(inputs, self.inputs, strict=True):
                interpreter.resize_tensor_input(index, feeds[name].shape)
            interpreter.allocate_tensors()
            for index, name in zip(inputs, self.inputs, strict=True):
                interpreter.set_tensor(index, feeds[name])
            interpreter.invoke()
            details = dict(zip(self._outputs, interpreter.get_output_details(), strict=True))
            return {name: _array(interpreter, details[name]) for name in outputs}
        except (KeyError, RuntimeError, ValueError) as error:
            raise RunFailure(repr(str(error).strip())) from error


def _array(interpreter: Any, details: dict[str, Any]) -> Any:
    """The runtime refuses to give a tensor that has no bytes."""
    is_empty = 0 in details["shape"]
    return np.zeros(details["shape"], details["dtype"]) if is_empty else interpreter.get_tensor(details["index"])

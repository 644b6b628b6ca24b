"""A model in ONNX Runtime, with optimizations off, so that it runs as it is written."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime

from . import _core
from ._errors import JobError
from ._sampling import Arrays
from ._sessions import RunFailure

_FATAL_MESSAGES_ONLY = 4
_NUMPY_TENSOR = re.compile(r"tensor\((u?int(8|16|32|64)|float(16)?|double|bool|string)\)")


class OnnxSession:
    def __init__(self, model: _core.Model) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = _FATAL_MESSAGES_ONLY
        # A file brings its external data along, and may pass the 2 GB that bytes are limited to.
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "model.onnx"))
            model.save(path)
            try:
                self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            except Exception as error:  # Its exceptions have no base of their own.
                raise JobError(f"ONNX Runtime cannot load the model: {str(error)!r}") from error
        self.inputs = [each.name for each in self._session.get_inputs()]
        self.array_outputs = [each.name for each in self._session.get_outputs() if _NUMPY_TENSOR.fullmatch(each.type)]

    def run(self, outputs: Sequence[str], feeds: Arrays) -> dict[str, Any]:
        try:
            return dict(zip(outputs, self._session.run(outputs, feeds), strict=False))
        except Exception as error:
            raise RunFailure(repr(str(error).strip())) from error

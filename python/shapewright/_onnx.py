"""A stand-in for ONNX's own shape inference."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from ._commands import infer
from ._errors import JobError

if TYPE_CHECKING:
    import onnx


def infer_shapes(
    model: onnx.ModelProto | bytes, check_type: bool = False, strict_mode: bool = False, data_prop: bool = False
) -> onnx.ModelProto:
    """A copy of the model with its `value_info` filled in, as from `onnx.shape_inference.infer_shapes`.

    Types are always checked and values always propagated, so `check_type` and `data_prop` change nothing. A model
    that cannot run comes back as it was, with a warning. Under `strict_mode` it raises an exception that is both a
    JobError and ONNX's InferenceError.
    """
    import onnx

    if not isinstance(model, onnx.ModelProto | bytes):
        raise TypeError(f"infer_shapes takes a ModelProto or bytes, not {type(model).__name__}; `infer` takes a path")
    try:
        return infer(model).to_onnx()
    except JobError as error:
        if strict_mode:
            both = type("InferenceError", (JobError, onnx.shape_inference.InferenceError), {})
            raise both(str(error), error.diagnostics) from None
        warnings.warn(f"no shapes were inferred: {error}", RuntimeWarning, stacklevel=2)
        return onnx.load_model_from_string(model if isinstance(model, bytes) else model.SerializeToString())

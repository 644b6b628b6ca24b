"""What `verify` needs of a runtime, and which runtime a model takes."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from typing import Any, Protocol

from . import _core
from ._errors import InputError


class RunFailure(Exception):
    pass


class Session(Protocol):
    inputs: list[str]
    array_outputs: list[str]  #: Those that NumPy can hold.

    def run(self, outputs: Sequence[str], feeds: dict[str, Any]) -> dict[str, Any]: ...


def require_runtime(model: _core.Model) -> None:
    if not model.runtime:
        raise InputError("verify runs ONNX and LiteRT models only")
    if importlib.util.find_spec(model.runtime) is None:
        raise InputError(f"verify needs this model's runtime: pip install {model.runtime.replace('_', '-')}")


def open_session(model: _core.Model) -> Session:
    """Each runtime is imported only here, since nothing else needs it."""
    require_runtime(model)
    if model.runtime == "onnxruntime":
        from ._onnx_session import OnnxSession

        return OnnxSession(model)
    from ._litert_session import LiteRtSession

    return LiteRtSession(model)

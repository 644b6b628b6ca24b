"""Stand-ins for `onnxslim.slim` and `onnxsim.simplify`, with their calls and results. They need the onnx package.

An argument that cannot be honoured raises an InputError, unless it has the value that asks for nothing.
"""

from __future__ import annotations

import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx

from . import _commands
from ._errors import InputError
from ._recipe import Recipe
from ._results import ModelResult
from ._settings import Extent, FilePath, Settings, as_list, read_settings
from ._verify import compare_result

__all__ = ["simplify", "slim"]

_FOLDING = ("fold-shapes", "fold-constants")
_FUSIONS = ("fuse", "fuse-activations", "fuse-normalizations", "fuse-rotations", "fuse-shuffles")
_SLIM_STAGES = {
    "constant_folding": _FOLDING,
    "graph_fusion": _FUSIONS,
    "subexpression_elimination": ("merge-duplicates",),
    "weight_tying": ("merge-duplicates",),
}
_SIM_OPTIMIZERS = {
    "fuse_bn_into_conv": ("fuse",),
    "fuse_add_bias_into_conv": ("fuse",),
    "fuse_pad_into_conv": ("fuse",),
    "fuse_matmul_add_bias_into_gemm": ("fuse",),
    "eliminate_duplicate_initializer": ("merge-duplicates",),
    "eliminate_common_subexpression": ("merge-duplicates",),
}
# The arguments that are taken at their defaults only.
_SLIM_DEFAULTS = {
    "inputs": None,
    "no_shape_infer": False,
    "dtype": None,
    "skip_fusion_patterns": None,
    "inspect": False,
    "dump_to_disk": False,
    "save_as_external_data": False,
    "model_check_inputs": None,
}
_SIM_DEFAULTS = {
    "perform_optimization": True,
    "skip_shape_inference": False,
    "custom_lib": None,
    "mutable_initializer": False,
    "initializers_as_constants": True,
    "import_custom_schemas": True,
    "extra_optimizers": None,
    "custom_rewriter": None,
    "function_rewrite_rules": None,
    "input_fill": "random",
    "providers": None,
    "gemm_fusion_backend": "ort_cpu",
    "profile": None,
    "ort_profile": None,
    "merge_ort_profile": False,
}

Source = FilePath | onnx.ModelProto
Shapes = Mapping[Any, Sequence[int]]


def _refuse_unless_default(given: Mapping[str, object], defaults: Mapping[str, object]) -> None:
    for name, value in given.items():
        if name not in defaults or (value != defaults[name] and (value or defaults[name])):
            raise InputError(f"shapewright cannot honour {name}={value!r}")


def _passes_of(argument: str, names: Iterable[str] | None, table: Mapping[str, Sequence[str]]) -> list[str]:
    listed = as_list(names or ())
    if unknown := [name for name in listed if name not in table]:
        raise InputError(f"shapewright cannot honour {unknown[0]!r} in {argument}; it knows {', '.join(table)}")
    return [each for name in listed for each in table[name]]


def _bytes_of(size: str) -> int:
    found = re.fullmatch(r"\s*(\d+\.?\d*)\s*([KMGT]?)B\s*", size.upper())
    if not found:
        raise InputError(f"tensor_size_threshold takes a size such as '512KB', not {size!r}")
    return int(float(found[1]) * 1024 ** ["", "K", "M", "G", "T"].index(found[2]))


def _graph_of(model: Source) -> onnx.GraphProto:
    return (model if isinstance(model, onnx.ModelProto) else onnx.load(model, load_external_data=False)).graph


def _stated_shapes(model: Source, shapes: Shapes | None) -> dict[str, Sequence[Extent]]:
    """None names the only input, and a size below 1 keeps what the model declares."""
    if not shapes:
        return {}
    graph = _graph_of(model)
    weights = {tensor.name for tensor in graph.initializer}
    declared = {value.name: value.type.tensor_type.shape.dim for value in graph.input if value.name not in weights}
    if None in shapes and len(declared) != 1:
        raise InputError(f"the model has {len(declared)} inputs, so a shape needs the name of its input")

    def kept(name: str, axis: int) -> Extent:
        dims = declared.get(name, ())
        if axis >= len(dims):
            return None
        return str(dims[axis].dim_param) if dims[axis].dim_param.isidentifier() else dims[axis].dim_value or None

    named = {next(iter(declared)) if name is None else name: shape for name, shape in shapes.items()}
    return {name: [n if n > 0 else kept(name, axis) for axis, n in enumerate(shape)] for name, shape in named.items()}


def _loaded(result: ModelResult, source: Source) -> onnx.ModelProto:
    if not isinstance(source, str | os.PathLike):
        return result.to_onnx()
    # A model that came from a file may pass the 2 GiB that bytes are limited to.
    with tempfile.TemporaryDirectory() as folder:
        result.save(path := Path(folder, "model.onnx"))
        return onnx.load(path)


def slim(
    model: Source,
    output_model: FilePath | None = None,
    *,
    model_check: bool = False,
    input_shapes: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    skip_optimizations: Sequence[str] | None = None,
    size_threshold: int | None = None,
    verbose: bool = False,
    **others: object,
) -> onnx.ModelProto | None:
    """The simplified model. None if it is written to `output_model`, or if `model_check` fails, which also warns."""
    _refuse_unless_default(others, _SLIM_DEFAULTS)
    shapes = (each.rpartition(":") for each in as_list(input_shapes or ()))
    settings = Settings(inputs={name: sizes.split(",") for name, _, sizes in shapes}, outputs=outputs or ())
    skip = _passes_of("skip_optimizations", skip_optimizations, _SLIM_STAGES)
    result = _commands.simplify(model, skip=skip, fold_limit=int(size_threshold or 0) or None, **settings)
    if verbose:
        print(result)
    if model_check and not (verification := compare_result(*read_settings(model, settings), result, Recipe())):
        warnings.warn(f"the model is not returned or written: {verification.reason}", RuntimeWarning, stacklevel=2)
        return None
    if not output_model:
        return _loaded(result, model)
    result.save(output_model)
    return None


def simplify(
    model: Source,
    check_n: int = 0,
    perform_optimization: bool = True,
    skip_fuse_bn: bool = False,
    overwrite_input_shapes: Shapes | None = None,
    test_input_shapes: Shapes | None = None,
    skipped_optimizers: Sequence[str] | None = None,
    skip_constant_folding: bool = False,
    skip_shape_inference: bool = False,
    input_data: Mapping[str, Any] | None = None,
    dynamic_input_shape: bool = False,
    custom_lib: str | None = None,
    include_subgraph: bool = True,
    unused_output: Sequence[str] | None = None,
    tensor_size_threshold: str | None = None,
    mutable_initializer: bool = False,
    *,
    inline_functions: bool = False,
    input_shapes: Shapes | None = None,
    target_opset_version: int | None = None,
    check_rtol: float = 1e-4,
    check_atol: float = 1e-5,
    output_path: FilePath | None = None,
    **others: object,
) -> tuple[onnx.ModelProto, bool]:
    """The simplified model, and whether it gave the original's results at up to `check_n` sizes.

    With `dynamic_input_shape`, the older `input_shapes` are those to test at, and without it those to fix.
    """
    others.update(
        perform_optimization=perform_optimization,
        skip_shape_inference=skip_shape_inference,
        custom_lib=custom_lib,
        mutable_initializer=mutable_initializer,
    )
    _refuse_unless_default(others, _SIM_DEFAULTS)
    if isinstance(target_opset_version, str):
        raise InputError(f"target_opset_version takes a number, not {target_opset_version!r}")

    to_fix = overwrite_input_shapes or (None if dynamic_input_shape else input_shapes)
    settings = Settings(inputs=_stated_shapes(model, to_fix))
    if unused_output:
        names = [value.name for value in _graph_of(model).output]
        settings["outputs"] = [name for name in names if name not in unused_output]
        if not settings["outputs"] or not set(unused_output) <= set(names):
            raise InputError(f"unused_output must name some of the outputs, which are {', '.join(names)}")
    skip = _passes_of("skipped_optimizers", skipped_optimizers, _SIM_OPTIMIZERS)
    skip += ["fuse"] * skip_fuse_bn + [*_FOLDING] * skip_constant_folding + ["inline-calls"] * (not inline_functions)
    limit = None if tensor_size_threshold is None else _bytes_of(tensor_size_threshold)
    result = _commands.simplify(model, skip=skip, fold_limit=limit, opset=target_opset_version, **settings)
    if not include_subgraph and any(each.HasField("g") for node in _graph_of(model).node for each in node.attribute):
        raise InputError("shapewright cannot honour include_subgraph=False: it simplifies subgraphs too")

    agrees = True
    if check_n > 0:
        settings["inputs"] = {**settings["inputs"], **_stated_shapes(model, test_input_shapes or input_shapes)}
        recipe = Recipe(check_n, 0, check_rtol, check_atol, (lambda _: input_data) if input_data else None)
        agrees = bool(compare_result(*read_settings(model, settings), result, recipe))
    if output_path:
        result.save(output_path)
    return _loaded(result, model), agrees

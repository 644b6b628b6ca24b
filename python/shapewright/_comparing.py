"""Compares one run with the facts, or with another run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._facts import Result, Tensor
from ._sampling import Arrays, Sizes


def _outside(number: float, bounds: Sequence[float | None]) -> bool:
    low, high = bounds
    return (low is not None and number < low) or (high is not None and number > high)


def _claims(tensor: Tensor, array: NDArray[Any]) -> Iterator[tuple[str, Any, Any, list[Any]]]:
    """For the shape and then the elements: the claimed entries, the claimed ranges, and what ran."""
    yield "shape", tensor.shape, tensor.shape_range, list(array.shape)
    if tensor.values or tensor.value_range:
        yield "elements", tensor.values, tensor.value_range, array.ravel().tolist()


def _with_data_sizes(result: Result, arrays: Arrays, sizes: Sizes) -> Sizes:
    """A symbol that is no input takes its value where it first stands alone."""
    bound = dict(sizes)
    for name, array in arrays.items():
        for _, claimed, _, actual in _claims(result[name], array):
            for entry, number in zip(claimed or (), actual, strict=False):
                if entry in result.symbols and result.symbols[entry].kind != "defined":
                    bound.setdefault(entry, int(number))
    return bound


def _contradiction(result: Result, tensor: Tensor, array: NDArray[Any], sizes: Sizes) -> str | None:
    dtype = "string" if array.dtype == object else array.dtype.name
    if tensor.dtype not in (None, dtype):
        return f"the dtype should be {tensor.dtype}, but is {dtype}"
    for what, claimed, ranges, actual in _claims(tensor, array):
        if claimed is not None:
            values = result._evaluate(claimed, sizes)
            if len(claimed) != len(actual) or any(
                values[entry] not in (None, number) for entry, number in zip(claimed, actual, strict=True)
            ):
                return f"the {what} should be {list(claimed)}, but the run gave {actual}"
        if ranges is not None and (len(ranges) != len(actual) or any(map(_outside, actual, ranges))):
            return f"the {what} should lie within {list(ranges)}, but the run gave {actual}"
    return None


def wrong_facts(result: Result, arrays: Arrays, input_sizes: Sizes) -> Iterator[str]:
    sizes = _with_data_sizes(result, arrays, input_sizes)
    for name, array in arrays.items():
        if why := _contradiction(result, result[name], array, sizes):
            yield f"{name!r}: {why}"
    if broken := result._broken_requirement(sizes):
        yield f"{broken.condition} should be required by {broken.node!r}, but the run did without it"
    for name, size in sizes.items():
        at_most = result.symbols[name].at_most if name in result.symbols else None
        if _outside(size, (None, result._evaluate([at_most], sizes)[at_most])):
            yield f"{name} should be at most {at_most}, but is {size}"


def difference(expected: Any, actual: Any, rtol: float, atol: float) -> str | None:
    """Of two outputs: tensors, or sequences and maps of them."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys():
        expected, actual = list(expected.values()), [actual[key] for key in expected]
    if isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return f"it has {len(actual)} items, not {len(expected)}"
        return next(filter(None, (difference(a, b, rtol, atol) for a, b in zip(expected, actual, strict=True))), None)

    expected, actual = np.asarray(expected), np.asarray(actual)
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        return f"it is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    is_float = expected.dtype.kind in "fc"
    differs = ~np.isclose(actual, expected, rtol, atol, equal_nan=True) if is_float else actual != expected
    if not np.any(differs):
        return None
    first = int(np.argmax(differs))
    return (
        f"{np.count_nonzero(differs)} of {expected.size} elements differ; "
        f"the first is {actual.flat[first]}, not {expected.flat[first]}"
    )

"""Compares the claims of a report with one run."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np

from differential.command import Report
from differential.runtime import Values

Sizes = dict[str, int]

FUNCTIONS = {
    "__builtins__": {},
    "min": min,
    "max": max,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "f32": lambda x: float(np.float32(x)),
}


@functools.lru_cache(maxsize=4096)
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<claim>", "eval")


def evaluate(expression: int | str | None, sizes: Sizes) -> Any:
    """None where the expression needs a symbol that has no value."""
    if not isinstance(expression, str):
        return expression
    try:
        return eval(_compiled(expression), FUNCTIONS, sizes)
    except NameError:
        return None


def _outside(value: float, bounds: list[Any]) -> bool:
    low, high = bounds
    return (low is not None and value < low) or (high is not None and value > high)


def broken_requirement(report: Report, sizes: Sizes) -> tuple[str, str] | None:
    """The first requirement or range of a symbol that these sizes do not meet, after its node."""
    for requirement in report.get("requirements", []):
        try:
            if evaluate(requirement["condition"], sizes) is False:
                return requirement["node"], requirement["condition"]
        except ZeroDivisionError:
            return requirement["node"], f"{requirement['condition']} divides by zero"
    for symbol, facts in report.get("symbols", {}).items():
        if symbol in sizes:
            for bounds in (facts["range"], [None, evaluate(facts.get("at_most"), sizes)]):
                if _outside(sizes[symbol], bounds):
                    return facts.get("node", symbol), f"{symbol} in {bounds}"
    return None


def _claimed_arrays(report: Report, values: Values) -> Iterator[tuple[str, Report, np.ndarray]]:
    for name, value in values.items():
        if isinstance(value, np.ndarray) and name in report["tensors"]:
            yield name, report["tensors"][name], value


def bind_symbols(report: Report, values: Values, sizes: Sizes) -> Sizes:
    """The input sizes, and each other symbol at its first use as a whole size or element."""
    bound = dict(sizes)
    for _, claim, array in _claimed_arrays(report, values):
        for claimed, actual in ((claim.get("shape"), array.shape), (claim.get("values"), array.flat)):
            if claimed and len(claimed) == len(actual):
                for entry, number in zip(claimed, actual, strict=True):
                    if isinstance(entry, str) and entry.isidentifier():
                        bound.setdefault(entry, int(number))
    return bound


def _contradiction(claim: Report, array: np.ndarray, sizes: Sizes) -> str | None:
    dtype = "string" if array.dtype == object else array.dtype.name
    if claim.get("dtype") not in (None, dtype):
        return f"dtype is {claim['dtype']}, but ran as {dtype}"
    for key in ("shape", "shape_range", "values", "value_range"):
        claimed = claim.get(key)
        if claimed is None:
            continue
        actual = list(array.shape) if key.startswith("shape") else array.ravel().tolist()
        if len(claimed) != len(actual) or any(
            _outside(number, entry) if key.endswith("range") else evaluate(entry, sizes) not in (None, number)
            for entry, number in zip(claimed, actual, strict=True)
        ):
            return f"{key} is {claimed}, but ran as {actual}"
    return None


def wrong_fact(report: Report, values: Values, sizes: Sizes) -> tuple[str, str] | None:
    """The first tensor whose facts the run contradicts, and how."""
    for name, claim, array in _claimed_arrays(report, values):
        try:
            if why := _contradiction(claim, array, sizes):
                return name, why
        except ZeroDivisionError:
            return name, "an expression divides by zero"
    return None

"""Whether a rewritten model gives the original's results wherever the original runs."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import onnx

from differential.claims import Sizes
from differential.oracle import Fault
from differential.runtime import Failure, Runtime, Values

# Random numbers, pads that may read beyond their input, and the record of a condition that no kernel checks.
ARBITRARY_ELEMENTS = re.compile(rb"Random|Bernoulli|Multinomial|reflect|wrap|the runtime presumes")


def _same(expected: Any, actual: Any, by_elements: bool) -> bool:
    if isinstance(expected, list):
        pairs = zip(expected, actual, strict=False)
        return len(expected) == len(actual) and all(_same(a, b, by_elements) for a, b in pairs)
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if expected.dtype.kind == "f":
        return not by_elements or np.allclose(expected, actual, rtol=1e-2, atol=1e-3, equal_nan=True)
    return not by_elements or np.array_equal(expected, actual)


def _is_erratic(runtime: Runtime, original: onnx.ModelProto, feeds: Values, name: str, value: Any) -> bool:
    """Whether the original disagrees with itself, as it does where a kernel leaves elements unwritten."""
    for _ in range(4):
        runtime.load(original)
        again = runtime.run(feeds)
        if isinstance(again, Failure) or not _same(value, again[name], by_elements=True):
            return True
    return False


def compare_results(
    runtime: Runtime, original: onnx.ModelProto, rewritten: onnx.ModelProto, runs: list[tuple[Sizes, Values]]
) -> Fault | None:
    if runtime.load(original):
        return None
    expected = [runtime.run(feeds) for _, feeds in runs]
    if refusal := runtime.load(rewritten):
        return Fault("unloadable rewrite", "", refusal.message[-220:])
    by_elements = not ARBITRARY_ELEMENTS.search(original.SerializeToString() + rewritten.SerializeToString())
    producers = {name: node.name for node in original.graph.node for name in node.output}
    for (sizes, feeds), before in zip(runs, expected, strict=True):
        if isinstance(before, Failure):
            continue
        after = runtime.run(feeds)
        if isinstance(after, Failure):
            return Fault("failing rewrite", "", f"at {sizes}, {after.message[-220:]}")
        for name, value in before.items():
            if name not in after or not _same(value, after[name], by_elements):
                if by_elements and _is_erratic(runtime, original, feeds, name, value):
                    return None
                return Fault("changed result", producers[name], f"at {sizes}, {name} differs")
    return None

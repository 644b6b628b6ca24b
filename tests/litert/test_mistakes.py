"""Sizes that LiteRT runs, and that are wrong all the same."""

from __future__ import annotations

from typing import Any

import pytest
import shapewright
from building import VALID, Model, options
from running import noise, run


def classifier() -> bytes:
    main = Model().main
    pool = options("Pool2D", padding=VALID, strideW=4, strideH=4, filterWidth=4, filterHeight=4)
    pooled = main.add("AVERAGE_POOL_2D", [main.input("f32[1,4,4,3]", "x")], "f32[1,1,1,3]", pool)
    flat = main.add("RESHAPE", [pooled, main.constant([-1, 3])], "f32[1,3]", name="flat")
    return main.returns(main.add("FULLY_CONNECTED", [flat, main.weights(2, 3), -1], "f32[1,2]")).bytes()


def mistakes(model: bytes, verdict: str, **settings: Any) -> list[str]:
    report = shapewright.check(model, **settings).report
    assert report["verdict"] == verdict
    return [each["message"] for each in report["diagnostics"] if each["code"] == "silent-mistake"]


@pytest.mark.parametrize(("side", "shape", "words"), [(3, [0, 2], "is empty"), (8, [4, 2], "mixes the batch")])
def test_a_wrong_size_that_runs_is_not_valid(side: int, shape: list[int], words: str) -> None:
    assert list(run(classifier(), noise(1, side, side, 3))[0].shape) == shape
    [message] = mistakes(classifier(), "undecided", inputs={"x": [1, side, side, 3]})
    assert words in message and str(shape) in message


def test_a_range_is_searched_for_both_mistakes() -> None:
    shapes = {"x": ["batch", "side", "side", 3]}
    assert len(mistakes(classifier(), "undecided", inputs=shapes, dims={"side": (1, 9)})) == 2
    assert mistakes(classifier(), "valid", inputs=shapes, dims={"side": (4, 7)}) == []


def test_a_batch_that_is_folded_into_another_axis() -> None:
    main = Model().main
    model = main.returns(main.add("RESHAPE", [main.input("f32[1,2,4]", "x"), main.constant([1, -1, 2])], "f32[1,4,2]"))
    [message] = mistakes(model.bytes(), "undecided", inputs={"x": ["batch", 2, 4]}, dims={"batch": (1, 2)})
    assert "batch = 2" in message and "[1, 8, 2]" in message


def test_axes_that_the_author_merges_or_sums_are_no_mistake() -> None:
    main = Model().main
    x = main.input("f32[b,n,4]", "x")
    tokens = main.add("RESHAPE", [x, main.constant([-1, 4])], "f32[n,4]")
    total = main.add("SUM", [x, main.constant([0])], "f32[n,4]", options("Reducer"))
    assert mistakes(main.returns(tokens, total).bytes(), "valid") == []


def test_elements_that_a_dense_layer_ignores() -> None:
    main = Model().main
    model = main.returns(main.add("FULLY_CONNECTED", [main.input("f32[1,4]", "x"), main.weights(2, 4), -1], "f32[1,2]"))
    assert run(model.bytes(), noise(1, 7))[0].shape == (1, 2)
    assert "left over" in mistakes(model.bytes(), "undecided", inputs={"x": [1, 7]})[0]

"""Each row of graphs/*.txt is held against its expected facts, and against ONNX Runtime."""

import ast
import json
import random

import pytest
from differential.claims import broken_requirement, evaluate
from differential.command import report_of
from differential.oracle import declared_sizes, examine, neighbours, random_points
from differential.text_graph import DTYPES, build_model
from onnx import helper
from table_rows import read_rows

ROWS = read_rows()
RUNNING_ROWS = [row for row in ROWS if row.runs and not row.failure]
SIZES = [0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 16]


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=[row.name for row in rows])


def points_of(row, least):
    """Sizes that the row allows: its own and their neighbours, then random ones."""
    ranges = row.ranges(least)
    points = [near for point in row.points for near in neighbours(point)]
    points += random_points(list(ranges), SIZES, 400, random.Random(0))
    return [
        point for point in points if all(low <= point[s] <= (high or point[s]) for s, (low, high) in ranges.items())
    ]


def valid_points(row):
    return [point for point in points_of(row, 1) if evaluate(row.requirement, point)]


def entries(text):
    listed = ast.parse(text.replace("?", "None"), mode="eval").body
    return [ast.unparse(entry) for entry in listed.elts]


def assert_same(claimed, expected, points):
    assert claimed is not None and len(claimed) == len(expected), f"{claimed} is not {expected}"
    for point in points:
        values = [[evaluate(entry, point) for entry in side] for side in (claimed, expected)]
        assert values[0] == values[1], f"{claimed} is not {expected} at {point}"


def assert_fact(tensor, relation, expected, points):
    if relation == ":":
        dtype, _, shape = expected.partition("[")
        assert tensor["dtype"] == helper.tensor_dtype_to_np_dtype(DTYPES[dtype]).name.replace("object", "string")
        if shape == "...]":
            assert tensor["shape"] is None
        else:
            assert_same(tensor["shape"], entries("[" + shape), points)
    elif relation == " =":
        assert_same(tensor.get("values"), entries(expected), points)
    else:
        assert tensor.get("shape_range" if relation == " within" else "value_range") == json.loads(expected)


@each([row for row in ROWS if not row.failure])
def test_facts_and_requirements(row, save):
    report = report_of("infer", save(row.text), *row.arguments(1))
    assert bool(report["unchecked"]) == row.unchecked, report["unchecked"]
    for point in points_of(row, 1):
        broken = broken_requirement(report, point)
        assert (broken is None) == evaluate(row.requirement, point), f"{broken} at {point}"
    points = valid_points(row)[:40]
    assert points, "the row needs a line that gives a valid size"
    for name, relation, expected in row.facts:
        assert_fact(report["tensors"][name], relation, expected, points)


@each([row for row in ROWS if row.failure])
def test_failures(row, save, runtime):
    report = report_of("infer", save(row.text), *row.arguments(1), status=1)
    errors = [finding["message"] for finding in report["diagnostics"] if finding["severity"] == "error"]
    assert any(row.failure in message for message in errors), errors
    assert not examine(runtime, row.model, report, points_of(row, 1)[:10]).accepted


@each(RUNNING_ROWS)
def test_the_runtime_agrees(row, save, runtime):
    report = report_of("infer", save(row.text), *row.arguments(0))
    allowed = row.ranges(0)
    near = [
        point
        for point in neighbours(valid_points(row)[0])
        if all(low <= point[s] <= (high or point[s]) for s, (low, high) in allowed.items())
    ]
    runtime.restart()
    verdict = examine(runtime, row.model, report, near + points_of(row, 0)[:12])
    assert not verdict.refusal and not verdict.fault, str(verdict.refusal or verdict.fault)
    assert verdict.accepted


@each([row for row in RUNNING_ROWS if sum(len(declared_sizes(x)) for x in row.model.graph.input) > 1])
def test_the_runtime_agrees_when_no_two_sizes_are_tied(row, save, runtime):
    """Gives each size of each input its own symbol, to find the conditions that a rule forgot or made up."""
    model, valid, sizes = build_model(row.text), valid_points(row)[0], {}
    for value in model.graph.input:
        for axis, size in enumerate(value.type.tensor_type.shape.dim):
            sizes[f"{value.name}_{axis}"] = evaluate(size.dim_param or size.dim_value, valid)
            size.dim_param = f"{value.name}_{axis}"
    if not sizes:
        pytest.skip("no input is a tensor")
    report = report_of("infer", save(model), *(f"--dim={symbol}=0.." for symbol in sizes))
    runtime.restart()
    verdict = examine(runtime, model, report, neighbours(sizes))
    assert not verdict.refusal and not verdict.fault, str(verdict.refusal or verdict.fault)
    assert verdict.accepted

"""Compares a rewritten model with its original in ONNX Runtime."""

import itertools

import numpy as np
import onnx
from differential.claims import evaluate
from differential.runtime import open_session, run_session
from differential.text_graph import random_array


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from nodes_of(attribute.g)


def operators(path):
    return sorted(node.op_type for node in nodes_of(onnx.load(path).graph) if node.op_type != "Constant")


def feeds_at(path, sizes, seed=0):
    rng = np.random.default_rng(seed)
    graph = onnx.load(path, load_external_data=False).graph
    constants = {tensor.name for tensor in graph.initializer}
    feeds = {}
    for value in graph.input:
        if value.name not in constants:
            tensor = value.type.tensor_type
            shape = [evaluate(d.dim_param, sizes) if d.dim_param else d.dim_value for d in tensor.shape.dim]
            feeds[value.name] = random_array(rng, tensor.elem_type, shape)
    return feeds


def assert_close(got, expected):
    assert list(got) == list(expected)
    for name, value in expected.items():
        if value.dtype.kind == "f":
            tolerance = 1e-2 if value.dtype == np.float16 else 1e-4
            np.testing.assert_allclose(got[name], value, tolerance, tolerance, err_msg=name, strict=True)
        else:
            np.testing.assert_array_equal(got[name], value, err_msg=name, strict=True)


def assert_same_results(original, rewritten, sizes=(0, 1, 2, 3)):
    """At every combination of these sizes that the original accepts, of which there must be one."""
    inputs = onnx.load(original, load_external_data=False).graph.input
    symbols = sorted({d.dim_param for value in inputs for d in value.type.tensor_type.shape.dim} - {""})
    before, after = open_session(original), open_session(rewritten)
    accepted = 0
    for seed, point in enumerate(itertools.product(sizes, repeat=len(symbols))):
        feeds = feeds_at(original, dict(zip(symbols, point, strict=True)), seed)
        try:
            expected = run_session(before, feeds)
        except Exception:  # The runtime's exception types share no other base.
            continue
        assert_close(run_session(after, feeds), expected)
        accepted += 1
    assert accepted > 0

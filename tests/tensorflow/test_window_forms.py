"""Convolutions and pools with unusual attributes: `check` says valid just where TensorFlow's CPU kernels run."""

import itertools
import json

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from harness import check_claim, command, open_session

IMAGE, VOLUME = [2, 6, 6, 6], [2, 6, 6, 6, 6]
# The shapes of an operator's inputs, or an input's elements, and attributes with which it runs.
USUAL = {
    "Conv2D": ([IMAGE, [2, 2, 6, 6]], ["strides", "dilations", "explicit_paddings", "data_format"]),
    "Conv3D": ([VOLUME, [2, 2, 2, 6, 6]], ["strides", "dilations", "data_format"]),
    "DepthwiseConv2dNative": ([IMAGE, [2, 2, 6, 1]], ["strides", "dilations", "explicit_paddings", "data_format"]),
    "Conv2DBackpropInput": ([np.int32(IMAGE), [1, 1, 6, 6], IMAGE], ["strides", "dilations", "data_format"]),
    "Conv3DBackpropInputV2": ([np.int32(VOLUME), [1, 1, 1, 6, 6], VOLUME], ["strides", "dilations", "data_format"]),
    "MaxPool": ([IMAGE], ["ksize", "strides", "explicit_paddings", "data_format"]),
    "AvgPool": ([IMAGE], ["ksize", "strides", "data_format"]),
    "MaxPool3D": ([VOLUME], ["ksize", "strides", "data_format"]),
    "AvgPool3D": ([VOLUME], ["ksize", "strides", "data_format"]),
    "MaxPoolWithArgmax": ([IMAGE], ["ksize", "strides"]),
    "ExtractImagePatches": ([IMAGE], ["ksizes", "strides", "rates"]),
    "Dilation2D": ([IMAGE, [2, 2, 6]], ["strides", "rates"]),
}
LISTS = ["ksize", "ksizes", "strides", "dilations", "rates"]


def changes(names, rank):
    yield {}
    yield {"padding": "SAME"}
    for name in set(names) & set(LISTS):
        for axis, size in [(0, 2), (1, 2), (1, 0), (rank - 1, 2)]:
            yield {name: [size if i == axis else 1 for i in range(rank)]}
        yield {name: [1, *[2] * (rank - 2), 1]}
        yield {name: [1] * (rank + 1)}
    if "ksize" in names:
        depth = [1] * (rank - 1) + [2]
        yield {"ksize": depth, "strides": depth}
        yield {"ksize": [1, 2, *depth[2:]], "strides": depth}
    if "data_format" in names:
        yield {"data_format": "NCHW" if rank == 4 else "NCDHW"}
    if "explicit_paddings" in names:
        window = {"ksize": [1, 2, 2, 1]} if "ksize" in names else {}
        for place, pad in itertools.product([0, 2, 7], [-1, 1, 2]):
            pads = [pad * (i == place) for i in range(8)]
            yield {"padding": "EXPLICIT", "explicit_paddings": pads, **window}
        yield {"explicit_paddings": [0] * 8}


def graph_of(op, inputs, attributes):
    graph = tf.GraphDef()
    for index, given in enumerate(inputs):
        value = tf.make_tensor_proto(given if isinstance(given, np.ndarray) else np.ones(given, np.float32))
        constant = graph.node.add(name=f"x{index}", op="Const")
        constant.attr["dtype"].type = value.dtype
        constant.attr["value"].tensor.CopyFrom(value)
    node = graph.node.add(name="y", op=op, input=[each.name for each in graph.node])
    node.attr["T"].type = tf.float32.as_datatype_enum
    for name, value in attributes.items():
        if isinstance(value, str):
            node.attr[name].s = value.encode()
        else:
            node.attr[name].list.i.extend(value)
    return graph


def result_of(graph):
    try:
        with open_session(graph) as session:
            return session.run("y:0")
    except (ValueError, tf.errors.OpError):
        return None


@pytest.mark.parametrize("op", USUAL)
def test_only_a_form_that_runs_is_valid(op, tmp_path):
    inputs, names = USUAL[op]
    rank = len(inputs[0])
    usual = {"padding": "VALID"} | {name: [1] * rank for name in names if name in LISTS}
    faults = []
    for change in changes(names, rank):
        graph = graph_of(op, inputs, usual | change)
        path = tmp_path / "graph.pb"
        path.write_bytes(graph.SerializeToString())
        report = json.loads(command("check", path, "--json", "-", status=None).stdout)
        result = result_of(graph)
        if report["verdict"] == ("valid" if result is None else "invalid") or (not change and report["unchecked"]):
            faults.append((change, report["verdict"]))
        elif result is not None:
            check_claim(report["tensors"]["y:0"], result, {}, exact=False)
    assert faults == []

"""Each operator's rule against its kernel, at small sizes from 0 on, and in each element type."""

from __future__ import annotations

import itertools
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import shapewright
from building import SAME, VALID, Model, numpy_type, options, parse_type
from flatbuffers import flexbuffers
from running import run_apart

MOST_POINTS = 40
TYPES = ["f32", "f16", "i32", "i64", "bool", "qi8", "qu8", "qi16", "i8", "u8"]
#: The scale that a kernel demands of its result, and the zero point for int8.
RESULT_SCALES = {"SOFTMAX": (1 / 256, -128), "LOGISTIC": (1 / 256, -128), "LOG_SOFTMAX": (1 / 16, 127)}


@dataclass
class Row:
    """An operand is a fed `f32[n, 2]`, a constant `=f32[2]`, a state `~f32[2]`, int32 elements, or None.

    `T` stands for each type in turn. `fails` says that some size from 1 on is refused, and `unchecked` that the rule
    cannot speak for all such sizes.
    """

    op: str
    operands: list[Any]
    results: str = "T"
    settings: Any = None
    fails: bool = False
    unchecked: bool = False
    usual: str = "f32"
    most: int = 3

    def fed(self) -> list[str]:
        return [each for each in self.operands if isinstance(each, str) and each[0] not in "=~"]

    def symbols(self) -> list[str]:
        return sorted({size for each in self.fed() for size in parse_type(each)[1] if not size.isdigit()})

    def model(self, dtype: str) -> bytes:
        graph = Model().main

        def operand(spec: Any) -> int:
            if not isinstance(spec, str):
                return -1 if spec is None else graph.constant(spec)
            kind = spec.lstrip("=~").replace("T", dtype)
            if spec[0] == "=":
                return graph.constant(np.ones([int(size) for size in parse_type(kind)[1]]), parse_type(kind)[0])
            return graph.state(kind) if spec[0] == "~" else graph.input(kind, f"x{len(graph.table.inputs)}")

        scale, zero = RESULT_SCALES.get(self.op, (1 / 128, 0))
        if dtype == "qi16":
            scale, zero = 2**-15 if self.op in ("SOFTMAX", "LOGISTIC", "TANH") else scale, 0
        zero += 128 if dtype == "qu8" and (zero or self.op == "L2_NORMALIZATION") else 0
        inputs = [operand(spec) for spec in self.operands]
        results = [graph.tensor(kind, scale=scale, zero=zero) for kind in self.results.replace("T", dtype).split()]
        graph.node(self.op, inputs, results, self.settings)
        return graph.returns(*results).bytes()

    def check(self, dtype: str, low: int) -> dict[str, Any]:
        shapes = {
            f"x{i}": [int(s) if s.isdigit() else s for s in parse_type(each)[1]] for i, each in enumerate(self.fed())
        }
        dims = dict.fromkeys(self.symbols(), (low, self.most))
        return shapewright.check(self.model(dtype), inputs=shapes, dims=dims).report

    def feeds(self, dtype: str, sizes: dict[str, int]) -> list[np.ndarray]:
        """Ones, or zeros where the type is fixed and an integer, and so an index."""
        arrays = []
        for each in self.fed():
            kind, shape = parse_type(each)
            element = 0 if kind in ("i32", "i64") else 1
            arrays.append(
                np.full(
                    [sizes.get(s) if s in sizes else int(s) for s in shape],
                    element,
                    numpy_type(kind.replace("T", dtype)),
                )
            )
        return arrays

    def points(self, low: int) -> list[dict[str, int]]:
        every = list(itertools.product(range(low, self.most + 1), repeat=len(self.symbols())))
        alike = [point for point in every if len(set(point)) <= 1]
        picked = alike + random.Random(0).sample(every, min(len(every), MOST_POINTS))
        return [dict(zip(self.symbols(), point, strict=True)) for point in dict.fromkeys(picked)]


def each(ops: str, *arguments: Any, **keywords: Any) -> list[Row]:
    return [Row(op, *arguments, **keywords) for op in ops.split()]


def window(name: str, padding: int, stride: int, **more: Any) -> Any:
    return options(name, padding=padding, strideW=stride, strideH=stride, **more)


def lstm_weights(features: int) -> list[Any]:
    return [*[f"=f32[2,{features}]"] * 4, *["=f32[2,2]"] * 4, None, None, None, *["=f32[2]"] * 4, None, None]


def subscripts(begin: list[int], end: list[int], strides: list[int], unchecked: bool = False, **masks: int) -> Row:
    return Row(
        "STRIDED_SLICE",
        ["T[a,b]", begin, end, strides],
        "T",
        options("StridedSlice", **masks),
        unchecked=unchecked,
        most=4,
    )


PAIR = ["T[a,b]", "T[c,1]"]
IMAGE = "T[n,h,w,c]"
STATES = ["~f32[2,2]"] * 2
RNN = ["=f32[2,3]", "=f32[2,2]", "=f32[2]", "~f32[2,2]"]
DETECTION = {"max_detections": 2, "max_classes_per_detection": 1, "num_classes": 2, "nms_score_threshold": 0.5}
DETECTION |= {"nms_iou_threshold": 0.5, "y_scale": 1.0, "x_scale": 1.0, "h_scale": 1.0, "w_scale": 1.0}

ROWS = [
    *each("ADD SUB MUL MAXIMUM MINIMUM SQUARED_DIFFERENCE PRELU DIV FLOOR_DIV FLOOR_MOD POW", PAIR, fails=True),
    *each("ADD SUB MUL", ["T[a,1,2,1,1,b]", "T[1,2,1,2,2,b]"]),
    *each("DIV MAXIMUM MINIMUM", ["T[a,1,2,1,b]", "T[1,2,1,2,b]"]),
    *each("BITWISE_XOR RIGHT_SHIFT", PAIR, fails=True, usual="i32"),
    *each("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", PAIR, "bool", fails=True),
    *each("LOGICAL_AND LOGICAL_OR", PAIR, fails=True, usual="bool"),
    Row("ADD_N", ["T[a,b]", "T[c,b]"], fails=True),
    Row("ATAN2", ["T[a,b]", "T[a,b]"]),
    *each("NEG ABS SIGN SQUARE FLOOR CEIL ROUND SQRT RSQRT EXP LOG SIN COS ELU ZEROS_LIKE", ["T[a,b]"]),
    *each("RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LOGISTIC TANH HARD_SWISH GELU LOG_SOFTMAX", ["T[a,b]"]),
    Row("LEAKY_RELU", ["T[a,b]"], settings=options("LeakyRelu", alpha=0.5)),
    Row("SOFTMAX", ["T[a,b]"], settings=options("Softmax", beta=1.0)),
    Row("L2_NORMALIZATION", ["T[a,b]"]),
    Row("LOCAL_RESPONSE_NORMALIZATION", [IMAGE], settings=options("LocalResponseNormalization", radius=1, bias=1.0)),
    Row("FAKE_QUANT", ["T[a]"], settings=options("FakeQuant", min=-1.0, max=1.0, numBits=8)),
    Row("LOGICAL_NOT", ["T[a]"], usual="bool"),
    *each("REAL IMAG COMPLEX_ABS", ["c64[a]"], "f32"),
    Row("BUCKETIZE", ["T[a]"], "i32", options("Bucketize", boundaries=[0.0, 2.0])),
    Row("CAST", ["T[a]"], "f32"),
    Row("QUANTIZE", ["T[a]"], "qi8"),
    Row("DEQUANTIZE", ["T[a]"], "f32", usual="qi8"),
    Row("SELECT_V2", ["bool[a,1]", "T[b,c]", "T[c]"], "T[a,c]", fails=True),
    Row("SELECT", ["bool[a,2]", "T[b,2]", "T[c,2]"], fails=True),
    Row("SELECT", ["bool[a]", "T[b,2]", "T[b,2]"], fails=True),
    *each("MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN", ["T[a,b,c]", [-1, 0, 2]], settings=options("Reducer")),
    *each("MEAN SUM", [IMAGE, [1, 2]], settings=options("Reducer", keepDims=True)),
    *each("REDUCE_ANY REDUCE_ALL", ["T[a,b]", 1], settings=options("Reducer"), usual="bool"),
    Row("ARG_MAX", ["T[a,b]", -1], "i32", options("ArgMax", outputType=2)),
    Row("ARG_MIN", ["T[a,b]", [0]], "i64", options("ArgMin", outputType=4)),
    Row("CUMSUM", ["T[a,b]", 1], settings=options("Cumsum")),
    Row("FULLY_CONNECTED", ["f32[a,b]", "=f32[3,2]", "=f32[3]"], "f32", options("FullyConnected")),
    Row("FULLY_CONNECTED", ["f32[a,b,c]", "=f32[3,2]", None], "f32", options("FullyConnected", keepNumDims=True), True),
    Row("BATCH_MATMUL", ["T[a,b,c]", "T[d,2,2]"], settings=options("BatchMatMul", adjX=True), fails=True),
    Row("RFFT2D", ["f32[a,b,c]", [2, 4]], "c64"),
    Row("SHAPE", ["T[a,b]"], "i64", options("Shape", outType=4)),
    Row("RANK", ["T[a,b]"], "i32"),
    Row("BROADCAST_ARGS", [[2, 1], [3]], "i32"),
    Row("RESHAPE", ["T[a,b]", [-1, 2]], fails=True),
    Row("RESHAPE", ["T[a,b]"], settings=options("Reshape", newShape=[2, 1, 2]), fails=True),
    Row("RESHAPE", ["T[a,b]"], settings=options("Reshape", newShape=[0]), fails=True),
    Row("EXPAND_DIMS", ["T[a,b]", -1]),
    Row("SQUEEZE", ["T[a,b]"], settings=options("Squeeze", squeezeDims=[-1]), fails=True),
    Row("TRANSPOSE", ["T[a,b,c]", [2, 0, -2]]),
    Row("BITCAST", ["i16[a,b]"], "i32", fails=True),
    Row("CONCATENATION", ["T[a,b]", "T[c,d]"], settings=options("Concatenation", axis=-1), fails=True),
    Row("PACK", ["T[a,b]", "T[c,b]"], settings=options("Pack", valuesCount=2, axis=-1), fails=True),
    Row("UNPACK", ["T[a,b]"], "T T", options("Unpack", num=2, axis=1), fails=True),
    Row("SPLIT", [-1, "T[a,b]"], "T T", options("Split", numSplits=2), fails=True),
    Row("SPLIT_V", ["T[a,b]", [2, -1], 1], "T T", options("SplitV", numSplits=2), fails=True),
    Row("TILE", ["T[a,b]", [2, 1]]),
    Row("BROADCAST_TO", ["T[a,b]", [2, 3, 2]], fails=True),
    Row("PAD", ["T[a,b]", [[0, 1], [2, 0]]]),
    Row("PADV2", ["T[a,b]", [[0, 1], [2, 0]], "=T[]"]),
    Row("MIRROR_PAD", ["T[a,b]", [[0, 1], [1, 0]]], settings=options("MirrorPad", mode=1)),
    Row("MIRROR_PAD", ["T[a,b]", [[0, 1], [2, 0]]], settings=options("MirrorPad"), unchecked=True),
    Row("FILL", [[2, 3], "T[]"]),
    Row("RANGE", [1, 8, 3], "i32"),
    Row("ONE_HOT", ["i32[a,b]", 3, "=f32[]", "=f32[]"], "f32", options("OneHot", axis=1)),
    Row("MATRIX_DIAG", ["T[a,b]"]),
    Row("MATRIX_SET_DIAG", ["T[a,b,b]", "T[a,b]"]),
    *each("RANDOM_UNIFORM RANDOM_STANDARD_NORMAL", [[2, 3]], "f32", options("Random")),
    Row("MULTINOMIAL", ["f32[a,b]", 2], "i64", options("Random")),
    Row("SLICE", ["T[a,b]", [1, 0], [-1, 2]], fails=True),
    subscripts([1, -3], [9, -1], [2, 1]),
    subscripts([0, -1], [0, -9], [1, -2], beginMask=1, endMask=1),
    subscripts([0, 0, 0], [0, 0, 1], [1, 1, 1], ellipsisMask=1, newAxisMask=2, shrinkAxisMask=4),
    subscripts([-2], [0], [1], unchecked=True, shrinkAxisMask=1),
    subscripts([1, 0], [1, 2], [1, 1], unchecked=True, offset=True),
    Row("REVERSE_V2", ["T[a,b]", [-1]]),
    Row("REVERSE_SEQUENCE", ["T[a,b]", "i32[c]"], settings=options("ReverseSequence", seqDim=1), fails=True),
    Row("DYNAMIC_UPDATE_SLICE", ["T[a,b]", "T[c,1]", [1, 0]], fails=True),
    Row("GATHER", ["T[a,b]", [[1], [0]]], settings=options("Gather", axis=-1), fails=True),
    Row("GATHER", ["T[a,b]", "i32[c,d]"], settings=options("Gather", axis=1, batchDims=1), fails=True),
    Row("GATHER_ND", ["T[a,b,c]", "i32[d,2]"]),
    Row("EMBEDDING_LOOKUP", ["i32[a]", "f32[b,c]"], "f32"),
    Row("SCATTER_ND", ["i32[a,1]", "T[a,2]", [4, 2]], unchecked=True),
    Row("SPARSE_TO_DENSE", ["i32[a]", [4], "=T[]", "=T[]"], settings=options("SparseToDense"), unchecked=True),
    Row("SEGMENT_SUM", ["T[a,b]", "i32[a]"], unchecked=True),
    *each(
        " ".join(f"UNSORTED_SEGMENT_{how}" for how in ("SUM", "PROD", "MAX", "MIN")),
        ["T[a,b]", "i32[c]", 2],
        fails=True,
    ),
    Row("WHERE", ["T[a,b]"], "i64"),
    Row("TOPK_V2", ["T[a,b]", 2], "T i32", fails=True),
    Row("UNIQUE", ["T[a]"], "T i32", options("Unique")),
    Row("CONV_2D", ["f32[n,h,w,c]", "=f32[6,3,1,1]", "=f32[6]"], "f32", window("Conv2D", SAME, 2)),
    Row(
        "CONV_2D",
        ["f32[1,h,w,2]", "=f32[2,3,2,2]", "=f32[2]"],
        "f32",
        window("Conv2D", VALID, 2, dilationHFactor=2),
        True,
        most=6,
    ),
    Row(
        "DEPTHWISE_CONV_2D",
        ["f32[n,h,w,c]", "=f32[1,3,1,4]", "=f32[4]"],
        "f32",
        window("DepthwiseConv2D", SAME, 2),
        True,
    ),
    Row(
        "CONV_3D", ["f32[n,d,h,2,c]", "=f32[2,1,1,2,3]", None], "f32", window("Conv3D", SAME, 2, strideD=1), fails=True
    ),
    Row(
        "TRANSPOSE_CONV", [[2, 4, 4, 3], "=f32[3,2,2,2]", "f32[n,2,2,c]"], "f32", window("TransposeConv", SAME, 2), True
    ),
    Row(
        "CONV_3D_TRANSPOSE",
        [[2, 2, 4, 4, 3], "=f32[1,2,2,3,2]", "f32[n,2,2,2,c]"],
        "f32",
        window("Conv3D", SAME, 2, strideD=1),
        True,
    ),
    *each(
        "MAX_POOL_2D AVERAGE_POOL_2D L2_POOL_2D", [IMAGE], "T", window("Pool2D", SAME, 2, filterWidth=2, filterHeight=3)
    ),
    *each(
        "MAX_POOL_2D AVERAGE_POOL_2D",
        ["T[1,h,w,2]"],
        "T",
        window("Pool2D", VALID, 1, filterWidth=1, filterHeight=3),
        most=4,
    ),
    Row("RESIZE_BILINEAR", [IMAGE, [2, 5]], settings=options("ResizeBilinear")),
    Row("RESIZE_NEAREST_NEIGHBOR", [IMAGE, [2, 5]], settings=options("ResizeNearestNeighbor")),
    Row("SPACE_TO_DEPTH", [IMAGE], settings=options("SpaceToDepth", blockSize=2), fails=True),
    Row("DEPTH_TO_SPACE", [IMAGE], settings=options("DepthToSpace", blockSize=2), fails=True, most=4),
    Row("SPACE_TO_BATCH_ND", [IMAGE, [2, 1], [[1, 1], [0, 1]]], fails=True),
    Row("BATCH_TO_SPACE_ND", ["T[n,h,c]", [2], [[1, 0]]], fails=True),
    Row("LSTM", ["f32[n,c]", *lstm_weights(2), *STATES], "f32", options("LSTM"), fails=True),
    Row(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        ["f32[t,n,c]", *lstm_weights(3), *STATES],
        "f32",
        options("UnidirectionalSequenceLSTM", timeMajor=True),
        True,
    ),
    Row(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        ["f32[t,n,c]", *lstm_weights(3) * 2, *STATES * 2, *[None] * 9],
        "f32 f32",
        options("BidirectionalSequenceLSTM"),
        True,
    ),
    Row("RNN", ["f32[n,c]", *RNN], "f32", options("RNN"), fails=True),
    Row("UNIDIRECTIONAL_SEQUENCE_RNN", ["f32[n,t,c]", *RNN], "f32", options("SequenceRNN"), fails=True),
    Row(
        "BIDIRECTIONAL_SEQUENCE_RNN",
        ["f32[n,t,c]", *RNN * 2, *[None] * 3],
        "f32",
        options("BidirectionalSequenceRNN", mergeOutputs=True),
        True,
    ),
    Row("SVDF", ["f32[n,c]", "=f32[4,3]", "=f32[4,2]", "=f32[2]", "~f32[2,8]"], "f32", options("SVDF", rank=2), True),
    Row("NON_MAX_SUPPRESSION_V4", ["f32[a,4]", "f32[b]", 2, "=f32[]", "=f32[]"], "i32 i32", fails=True),
    Row("NON_MAX_SUPPRESSION_V5", ["f32[a,4]", "f32[b]", 2, *["=f32[]"] * 3], "i32 f32 i32", fails=True),
    Row(
        "TFLite_Detection_PostProcess",
        ["f32[n,3,4]", "f32[1,a,c]", "=f32[3,4]"],
        "f32 f32 f32 f32",
        bytes(flexbuffers.Dumps(DETECTION)),
        True,
    ),
]
#: The other files of this folder run these.
ELSEWHERE = "IF WHILE STABLEHLO_COMPOSITE CALL_ONCE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE DENSIFY"
ELSEWHERE += " HASHTABLE HASHTABLE_IMPORT HASHTABLE_FIND HASHTABLE_SIZE"


def evaluate(expression: Any, sizes: dict[str, int]) -> Any:
    """None if it involves a size that depends on data."""
    try:
        return eval(str(expression), {}, sizes)
    except NameError:
        return None


def assert_facts_hold(report: dict[str, Any], sizes: dict[str, int], outputs: list[np.ndarray]) -> None:
    for name, array in zip(report["outputs"], outputs, strict=True):
        fact = report["tensors"][name]
        assert fact["dtype"] in (None, array.dtype.name)
        for claimed, actual in ((fact["shape"], array.shape), (fact.get("values"), array.flat)):
            for entry, number in zip(claimed, actual, strict=True) if claimed is not None else ():
                assert evaluate(entry, sizes) in (None, number), (sizes, fact, array.shape)


def doubts(report: dict[str, Any]) -> list[str]:
    """Those of the rule, and not of sizes that run."""
    return [each["reason"] for each in report["undecided"] if "runs, but" not in each["reason"]]


def compare(row: Row, dtype: str, report: dict[str, Any], points: list[dict[str, int]]) -> int:
    """Gives the number of sizes that fail."""
    failures = 0
    is_stated = not doubts(report)
    outcomes = run_apart(row.model(dtype), [row.feeds(dtype, sizes) for sizes in points])
    for sizes, outcome in zip(points, outcomes, strict=True):
        broken = [each for each in report["requirements"] if evaluate(each["condition"], sizes) is False]
        if isinstance(outcome, str):
            assert broken or not is_stated, f"{dtype} at {sizes} meets every requirement, but: {outcome}"
            failures += 1
        else:
            assert not broken, f"{dtype} at {sizes} runs"
            assert_facts_hold(report, sizes, outcome)
    return failures


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.op)
def test_the_kernel_agrees_at_every_small_size(row: Row) -> None:
    report = row.check(row.usual, 1)
    assert bool(doubts(report)) == row.unchecked, doubts(report)
    assert all(report["tensors"][name]["shape"] is not None for name in report["outputs"])
    failures = compare(row, row.usual, report, row.points(1))
    assert failures < len(row.points(1))
    assert failures > 0 or not row.fails
    compare(row, row.usual, row.check(row.usual, 0), [sizes for sizes in row.points(0) if 0 in sizes.values()])


@pytest.mark.parametrize(
    "row", [row for row in ROWS if any("T" in str(x) for x in row.operands)], ids=lambda row: row.op
)
def test_a_type_is_checked_only_if_the_kernel_takes_it(row: Row) -> None:
    sizes = dict.fromkeys(row.symbols(), 4 if row.most > 3 else 2)
    for dtype in TYPES:
        if not (report := row.check(dtype, 1))["undecided"]:
            compare(row, dtype, report, [sizes])


def test_every_operator_with_a_rule_is_run() -> None:
    page = (Path(__file__).parents[2] / "docs/operators.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"^\| `?(\w+)`? \|", page[page.index("## LiteRT") :], re.MULTILINE)) - {"Operator"}
    assert listed == {row.op for row in ROWS} | set(ELSEWHERE.split())

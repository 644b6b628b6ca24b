"""Every kind of node that a command makes, at old and new opsets and for rare types: what loaded before still loads."""

import itertools

import onnx
import pytest
from differential.command import run
from differential.runtime import open_session
from differential.text_graph import build_model

OPSETS = [7, 10, 11, 13, 19, 21, 28]
DTYPES = ["f32", "f16", "bf16", "i16", "str", "float8e4m3fn", "i4"]
SIMPLIFY = ["simplify"]
GEARS = ["specialize", "--single-file", "--gear", "n=1", "--gear", "n=2"]
SIZE = "Gather(Shape(s), [{}])".format
ITEMS = "SplitToSequence<keepdims = 0>(x)"

# name: (a graph over the type T, the command)
CASES = {
    "views into a Squeeze": ("x: T[n, 1, 4]  y = Reshape(Reshape(x, [0, 2, 2]), [0, 4])", SIMPLIFY),
    "views into an Unsqueeze": ("x: T[n, 4]  y = Reshape(Reshape(x, [0, 2, 2]), [0, 1, 4])", SIMPLIFY),
    "views into a Reshape": ("x: T[2, 3, 4]  y = Flatten<axis = 0>(Flatten(x))", SIMPLIFY),
    "an input as the output": ("x: T[n, 2]  y = Transpose(Transpose(x))", SIMPLIFY),
    "two names for one result": ("x: T[n, 2]  a = Transpose(x)  b = Transpose(x)", SIMPLIFY),
    "a constant as the output": ("w = T[2, 3]  y = Transpose(w)", SIMPLIFY),
    "casts": ("x: T[n]  y = Cast<to = bool>(Cast<to = f32>(x))", SIMPLIFY),
    "tiles": ("x: T[n]  y = Tile(Tile(x, [2]), [3])", SIMPLIFY),
    "a Gemm": ("x: T[n, 2]  w = T[2, 3]  b = T[3]  y = Add(MatMul(x, w), b)", SIMPLIFY),
    "sizes read from another tensor": (
        f"x: T[n, m]  s = Cast<to = f32>(x)  y = Concat<axis = 0>({SIZE(1)}, Add({SIZE(0)}, {SIZE(0)}), {SIZE(0)})",
        SIMPLIFY,
    ),
    "the lesser of two sizes": (
        f"s: T[n, m]  y = Cast<to = i64>(Min(Cast<to = f64>({SIZE(0)}), Cast<to = f64>({SIZE(1)})))",
        SIMPLIFY,
    ),
    "a sequence taken apart": (f"x: T[2, n]  y = ConcatFromSequence<axis = 1, new_axis = 1>({ITEMS})", SIMPLIFY),
    "two names for one sequence": (f"x: T[n, 2]  a = {ITEMS}  b = {ITEMS}", SIMPLIFY),
    "a sequence from a decided branch": (
        f"x: T[n, 2]  a, b = If<then_branch = () {{ s = {ITEMS}  return s, {ITEMS} }},"
        f" else_branch = () {{ return {ITEMS}, {ITEMS} }}>(true)  y = SequenceAt(b, 0)",
        SIMPLIFY,
    ),
    "a sequence through a decided branch": (
        f"x: T[n, 2]  y = SequenceAt(If<then_branch = () {{ return {ITEMS} }},"
        f" else_branch = () {{ return {ITEMS} }}>(true), 0)",
        SIMPLIFY,
    ),
    "a repeated constant": (
        "x: T[1, 2]  w = T[1, 2]  y = Concat<axis = 1>(x, w)",
        ["generalize", "--input", "x:n,2"],
    ),
    "gears": ("x: T[n, 2]  y = Transpose(x)", GEARS),
    "gears of a sequence": (f"x: T[n, 2]  y = {ITEMS}", GEARS),
    "conversions": (
        "x: T[n, 3, 4, 4]  y = MaxPool<kernel_shape = [2, 2]>(Cast<to = f16>(x))",
        ["layout", "--target", "ascend", "--io-layout", "x:NC1HWC0"],
    ),
}


def load_error(model):
    try:
        open_session(model)
    except Exception as error:  # The runtime's exception types share no other base.
        return str(error)
    return None


def outcome(save, tmp_path, graph, command):
    """`loads`, `refused`, or what went wrong. The verifier's refusal is a fault, and so is any of simplify."""
    done = run(command[0], save(graph), *command[1:], "-o", tmp_path / "out.onnx", status=None)
    if done.status == 0:
        return load_error(onnx.load(tmp_path / "out.onnx")) or "loads"
    is_proper = done.status in (1, 2) and command != SIMPLIFY and "internal error" not in done.stderr
    return "refused" if is_proper else done.stderr


@pytest.mark.parametrize("name", CASES)
def test_what_loaded_still_loads(save, tmp_path, name):
    text, command = CASES[name]
    graphs = {
        (opset, dtype): build_model(f"opset {opset}  " + text.replace("T[", f"{dtype}["))
        for opset, dtype in itertools.product(OPSETS, DTYPES)
    }
    found = {key: outcome(save, tmp_path, graph, command) for key, graph in graphs.items() if not load_error(graph)}
    assert "loads" in found.values()
    assert {key: fault for key, fault in found.items() if fault not in ("loads", "refused")} == {}


@pytest.mark.parametrize(("command", "expected"), [(SIMPLIFY, "loads"), (GEARS, "refused")])
def test_sequences_of_maps(save, tmp_path, command, expected):
    """Neither Identity nor If takes them."""
    zipped = "ai.onnx.ml::ZipMap<classlabels_int64s = [0, 1]>(x)"
    assert outcome(save, tmp_path, f"x: f32[n, 2]  a = {zipped}  b = {zipped}", command) == expected


def test_a_model_for_another_device_may_get_nodes_without_a_cpu_kernel(save, tmp_path):
    graph = "x: bf16[n]  y = Tile(Tile(x, [2]), [3])"
    run("simplify", save(graph), "-o", tmp_path / "out.onnx")
    assert [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node] == ["Tile"]

"""`plan --target onnxruntime`: the runtime's order, what its kernels share, and their workspace."""

import json

import numpy as np
import onnxruntime as ort
import pytest
from differential.command import report_of, run

FLOAT = 4
BOOKKEEPING = 1024


def session_plan(path, *options):
    return report_of("plan", path, "--target", "onnxruntime", *options)["plan"]


def test_the_order_is_the_one_that_the_runtime_takes(save, tmp_path):
    path = save("""x: f32[4, 8]
        a = Exp(x)  b = Neg(x)  c = Abs(a)  d = Sin(b)  e = Cos(x)
        f = Add(d, c)  g = Mul(e, f)  h = Tanh(a)
        return g, h""")
    options = ort.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    session = ort.InferenceSession(path, options)
    session.run(None, {"x": np.ones((4, 8), np.float32)})
    with open(session.end_profiling()) as profile:
        taken = [int(e["args"]["node_index"]) for e in json.load(profile) if e["name"].endswith("kernel_time")]
    assert taken != sorted(taken)
    assert session_plan(path)["order"] == taken


IMAGE = 32 * 32 * FLOAT
SQUARE = 64 * 64 * FLOAT
PEAKS = {
    "no arithmetic is done in place": ("x: f32[64, 64]  a = Neg(x)  b = Add(a, x)  y = ReduceMax(b)", 2 * SQUARE),
    "a view is free": ("x: f32[64, 64]  a = Neg(x)  b = Reshape(a, [-1])  y = ReduceMax(b)", SQUARE),
    "a returned view is copied": ("x: f32[64, 64]  a = Neg(x)  y = Reshape(a, [-1])", 2 * SQUARE),
    "Where selects each side apart": ("x: f32[64, 64]  c: bool[64, 64]  y = Where(c, x, x)", 3 * SQUARE),
    "Softmax transposes": ("x: f32[64, 64]  y = Softmax<axis = 0>(x)", 3 * SQUARE),
    "channels are padded to a block, and copied out": (
        "x: f32[1, 3, 32, 32]  w = f32[4, 3, 1, 1]  y = Relu(Conv(x, w))",
        (16 + 4) * IMAGE,
    ),
    "an input is copied into blocks": (
        "x: f32[1, 32, 32, 32]  w = f32[16, 32, 1, 1]  y = ReduceMax(Conv(x, w))",
        (32 + 16) * IMAGE,
    ),
}


@pytest.mark.parametrize(("graph", "peak"), PEAKS.values(), ids=PEAKS)
def test_the_peak_counts_what_the_kernels_allocate(graph, peak, save):
    plan = session_plan(save(graph))
    assert peak <= plan["lower_bound_bytes"] <= peak + BOOKKEEPING
    assert plan["arena_bytes"] == plan["lower_bound_bytes"] * 11 // 10


def test_a_weight_counts_once_for_each_product_that_packs_it(save):
    path = save("x: f32[2, 64]  w = f32[64, 64]  y = MatMul(MatMul(x, w), w)")
    assert session_plan(path)["weight_bytes"] == 2 * SQUARE


def test_the_answer_names_its_allocator(save):
    path = save("x: f32[n, 256]  y = Neg(Abs(x))")
    budget = ["--budget", "3MiB", "--maximize", "n"]
    text = run("plan", path, "--target", "onnxruntime", *budget).stdout
    assert "n = 959 is the largest" in text
    assert "enable_cpu_mem_arena = False" in text
    assert "n = 1536 is the largest" in (text := run("plan", path, *budget).stdout)
    assert "--target onnxruntime" in text
    plan = session_plan(path, "--dim", "n=1..4")
    assert plan["allocator"] == "session"
    assert "offset" not in plan["buffers"]["y"]

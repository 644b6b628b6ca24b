"""`specialize --fixed-cache` on small decoders, against the original with a cache that grows."""

import numpy as np
import onnx
import pytest
from differential.command import report_of, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model
from onnx import numpy_helper

CAPACITY, PROMPT, STEPS = 7, 3, 4

# Each part of the decoder, as a plain export has it. A case replaces some.
PARTS = {
    "opset": 14,
    "inputs": "mask: i64[batch, past+seq]",
    "embed": "h = Add(x, Gather(table, Unsqueeze(places, [0])))",
    "padding": "real = Unsqueeze(Cast<to = bool>(mask), [1])",
    "causal": "seen = LessOrEqual(slots, Unsqueeze(places, [1]))",
    "bias": "bias = Where(And(seen, real), 0.0, -3.0e38)",
    "attend": "y = MatMul(Softmax(Add(MatMul(h, Transpose<perm = [0, 2, 1]>(present)), bias)), present)",
}
DECODER = """opset {opset}
    x: f32[batch, seq, 4]  cache: f32[batch, past, 4]  {inputs}
    table = f32[16, 4]  w = f32[4, 4]  triangle = f32[16, 16]
    start = Gather(Shape(cache), 1)
    end = Add(start, Gather(Shape(x), 1))
    places = Range(start, end, 1)
    slots = Range(0, end, 1)
    lower = Unsqueeze(start, [0])
    upper = Unsqueeze(end, [0])
    {embed}
    present = Concat<axis = 1>(cache, MatMul(h, w))
    {padding}
    {causal}
    {bias}
    {attend}
    return y, present"""
SCORES = "MatMul(h, Transpose<perm = [0, 2, 1]>(present))"
FUSED = """keys = Unsqueeze(present, [1])
           y = Attention<{}>(Unsqueeze(h, [1]), keys, keys, Unsqueeze(And(seen, real), [1]))"""

PROVED = {
    "positions that count from the cache": {},
    "a newer opset": {"opset": 21},
    "given positions": {
        "inputs": "mask: i64[batch, past+seq]  position_ids: i64[batch, seq]",
        "embed": "h = Add(x, Gather(table, position_ids))",
    },
    "positions with an offset": {"embed": "h = Add(x, Gather(table, Add(places, 2)))"},
    "positions as floats": {"embed": "h = Mul(x, Cos(Unsqueeze(Cast<to = f32>(places), [0, 2])))"},
    "positions counted over the mask": {
        "embed": "h = Add(x, Gather(table, Slice(CumSum(mask, 1), lower, upper, [1])))"
    },
    "a slice of a table of positions": {"embed": "h = Add(x, Slice(table, lower, upper, [0]))"},
    "a table cut to the length": {"embed": "h = Add(x, Gather(Slice(table, [0], upper, [0]), places))"},
    "a mask with a name of its own": {"inputs": "mask: i64[batch, total]"},
    "a flattened mask": {
        "padding": """rows = Unsqueeze(Range(0, Gather(Shape(x), 0), 1), [1, 2])
                      real = Gather(Reshape(Cast<to = bool>(mask), [-1]), Add(Mul(rows, end), slots))"""
    },
    "a sliding window": {
        "causal": """own = Unsqueeze(places, [1])
                                      seen = And(LessOrEqual(slots, own), Greater(slots, Sub(own, 3)))"""
    },
    "a stored triangle": {
        "causal": "seen = Cast<to = bool>(Slice(Slice(triangle, lower, upper, [0]), [0], upper, [1]))"
    },
    "a triangle that a comparison makes needless": {
        "causal": """full = Expand(-3.0e38, Concat<axis = 0>(Shape(places), upper))
                     ahead = Mul(Trilu(full, 1), Cast<to = f32>(Greater(slots, Unsqueeze(places, [1]))))""",
        "bias": "bias = Where(Equal(Add(ahead, Cast<to = f32>(real)), 0.0), -3.0e38, ahead)",
    },
    "an additive mask": {
        "bias": "bias = Add(Mul(Sub(1.0, Cast<to = f32>(real)), -10000.0), Where(seen, 0.0, -10000.0))"
    },
    "fused attention": {"opset": 23, "attend": FUSED.format("is_causal = 0")},
}

# With the node that is to blame.
REFUSED = {
    "no mask": ({"bias": "bias = Where(seen, 0.0, -3.0e38)"}, "Softmax"),
    "a mask that is too weak": ({"bias": "bias = Where(And(seen, real), 0.0, -20.0)"}, "Softmax"),
    "an inverted mask": ({"bias": "bias = Where(real, -3.0e38, 0.0)"}, "Softmax"),
    "a bias that hides everything": ({"bias": "bias = Where(real, -1.0e9, -2.0e9)"}, "Softmax"),
    "a cap after the mask": ({"attend": f"y = MatMul(Softmax(Tanh(Add({SCORES}, bias))), present)"}, "Softmax"),
    "weights that are not 0": ({"attend": f"y = MatMul(Add(Softmax(Add({SCORES}, bias)), 0.1), present)"}, "MatMul"),
    "values that may be NaN": ({"attend": f"y = MatMul(Softmax(Add({SCORES}, bias)), Sqrt(present))"}, "MatMul"),
    "a mean over the cache": ({"attend": "y = Add(h, ReduceMean<axes = [1]>(present))"}, "ReduceMean"),
    "the first position": ({"attend": "y = Add(h, Slice(present, [0], [1], [1]))"}, "Slice"),
    "the first slots are always seen": ({"causal": "seen = Less(slots, 2)"}, "Where"),
    "a bias by slot": ({"bias": "bias = Where(real, Sin(Cast<to = f32>(slots)), -3.0e38)"}, "Cast"),
    "a stored mask that is no triangle": (
        {"bias": "bias = Where(real, Slice(Slice(f32[16, 16], lower, upper, [0]), [0], upper, [1]), -3.0e38)"},
        "Where",
    ),
    "a triangle from the corner": (
        {"causal": "seen = Trilu<upper = 0>(Expand(true, Concat<axis = 0>(Shape(places), upper)))"},
        "Where",
    ),
    "fused attention that is causal from the corner": (
        {"opset": 23, "attend": FUSED.format("is_causal = 1")},
        "Attention",
    ),
    "a cache that must be long": ({"embed": "h = Add(x, Gather<axis = 1>(cache, [2]))"}, "Gather"),
    "the length as a number": ({"embed": "h = Div(x, Cast<to = f32>(end))"}, "Cast"),
}


def decoder(parts):
    model = build_model(DECODER.format(**PARTS | parts))
    for tensor in model.graph.initializer:
        if tensor.name == "triangle":
            tensor.CopyFrom(numpy_helper.from_array(np.tri(16, dtype=np.float32), tensor.name))
    return model


def gears(parts, batch):
    named_apart = "total" in parts.get("inputs", "")
    return [
        f"--gear=batch={batch},seq={seq},past={CAPACITY}" + (f",total={CAPACITY + seq}" if named_apart else "")
        for seq in (PROMPT, 1)
    ]


def generate(prefill, decode, batch, capacity):
    """The result of each run. A fixed cache starts full of numbers that must not matter."""
    rng = np.random.default_rng(0)
    cache, past, results = np.full((batch, capacity, 4), 7, np.float32), 0, []
    for session, seq in [(prefill, PROMPT), *[(decode, 1)] * STEPS]:
        unused = capacity - past if capacity else 0
        feeds = {
            "x": rng.normal(size=(batch, seq, 4)).astype(np.float32),
            "cache": cache,
            "mask": np.tile([0] * unused + [1] * (past + seq), (batch, 1)),
        }
        for value in session.get_inputs():
            if value.name == "position_ids":
                feeds[value.name] = np.tile(np.arange(past, past + seq), (1 if value.shape[0] == 1 else batch, 1))
        outputs = run_session(session, feeds)
        cache, past = outputs["present"], past + seq
        results.append(outputs["y"])
    return results


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("parts", PROVED.values(), ids=PROVED)
def test_gears_feed_themselves_and_give_the_originals_results(save, tmp_path, parts, batch):
    original = save(decoder(parts))
    report = report_of("specialize", original, *gears(parts, batch), "--fixed-cache", "-o", tmp_path / "gears")
    assert (report["cache"], report["cache_masks"]) == ({"present": "cache"}, ["mask"])
    assert all(gear["outputs"]["present"] == [batch, CAPACITY, 4] for gear in report["gears"])
    prefill, decode = (open_session(tmp_path / "gears" / f"gear-{index}.onnx") for index in (0, 1))
    reference = open_session(original)
    wanted = generate(reference, reference, batch, 0)
    for got, expected in zip(generate(prefill, decode, batch, CAPACITY), wanted, strict=True):
        np.testing.assert_allclose(got, expected, 1e-4, 1e-4)


@pytest.mark.parametrize(("parts", "blamed"), REFUSED.values(), ids=REFUSED)
def test_what_is_not_proved_is_refused_at_its_node(save, tmp_path, parts, blamed):
    folder = tmp_path / "gears"
    done = run("specialize", save(decoder(parts)), *gears(parts, 1), "--fixed-cache", "-o", folder, status=1)
    assert done.stderr.startswith(f"error: {blamed} '") and "fixed cache" in done.stderr
    assert not folder.exists()


def test_each_row_of_a_batch_gets_positions_of_its_own(save, tmp_path):
    report = report_of("specialize", save(decoder({})), *gears({}, 2), "--fixed-cache", "-o", tmp_path / "gears")
    added = onnx.load(tmp_path / "gears" / "gear-0.onnx").graph.input[-1]
    assert added.name == report["added_positions"] == "position_ids"
    assert [size.dim_value for size in added.type.tensor_type.shape.dim] == [2, PROMPT]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--gear=batch=1,seq=1,past=0"], "cannot be 0"),
        (["--gear=batch=1,seq=1"], "must fix the length of 'cache'"),
        (["--gear=batch=1,seq=1,past=8", "--assume", "past % 4 == 0"], "every length"),
        (["--gear=batch=1,seq=1,past=16"], "error: Gather"),
    ],
)
def test_a_gear_needs_a_capacity_that_can_fill_up(save, flags, words):
    assert words in run("specialize", save(decoder({})), *flags, "--fixed-cache", status=1).stderr


def test_a_model_without_a_cache_is_refused(save):
    model = save("x: f32[batch, seq, 4]  y = Relu(x)")
    assert "needs a cache" in run("specialize", model, "--gear=batch=1,seq=2", "--fixed-cache", status=1).stderr

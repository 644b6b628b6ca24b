"""`generalize` along lengths, heights and widths. Each graph is a function of its sizes, as an exporter would fold it:
the one made at the first sizes is repaired, and compared with those made at the others."""

import numpy as np
import onnx
import pytest
from differential.command import report_of, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model
from rewriting import assert_close, feeds_at, operators

END = 2**63 - 1
FREQUENCIES = 10000.0 ** -(np.arange(4) / 4)


def floats(array):
    return str(np.asarray(array, np.float32).tolist())


def added(table):
    """A graph that adds the table to an input of its shape."""
    return f"x: f32{list(np.shape(table))}  y = Add(x, {floats(table)})"


def distances(n):
    return np.arange(n) - np.arange(n)[:, None]


def sinusoids(positions):
    angles = np.outer(positions, FREQUENCIES)
    return np.concatenate([np.sin(angles), np.cos(angles)], 1)


def cells(h, w):
    return np.stack(np.meshgrid(np.arange(w), np.arange(h)), -1)


def levels(h, w):
    anchors = np.concatenate([(cells(h // s, w // s).reshape(-1, 2) + 0.5) * s for s in (1, 2)]).T
    return f"""x: f32[1, 2, {h}, {w}]  p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
        y = Add(Concat<axis = 2>(Reshape(x, [1, 2, -1]), Reshape(p, [1, 2, -1])), {floats(anchors)})"""


def image(h, w, body):
    return f"x: f32[1, 2, {h}, {w}]  k = f32[2, 2, 3, 3]  d = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, k)  {body}"


def same_padded(h, w):
    top, left = (max((-(-n // 2) - 1) * 2 + 3 - n, 0) for n in (h, w))
    pads = [0, 0, top // 2, left // 2, 0, 0, top - top // 2, left - left // 2]
    return f"x: f32[1, 1, {h}, {w}]  k = f32[1, 1, 3, 3]  y = Conv<strides = [2, 2]>(Pad(x, {pads}), k)"


LENGTHS = [(12,), (3,), (7,), (30,)]
IMAGES = [(8, 8), (5, 9), (12, 7)]
EVEN_IMAGES = [(8, 8), (4, 10), (12, 6)]

# name: (graph, --input, sizes)
RECOVERED = {
    "positions": (
        lambda n: f"x: f32[{n}, 4]  t = f32[40, 4]  y = Add(x, Gather(t, {list(range(n))}))",
        "x:n,4",
        LENGTHS,
    ),
    "a slice of the whole table": (
        lambda n: f"x: f32[{n}, 4]  t = f32[40, 4]  y = Add(x, Slice(t, [2], [{n + 2}], [0]))",
        "x:n,4",
        LENGTHS,
    ),
    "repeated rows": (lambda n: added([[1, 2, 3]] * n), "x:n,3", LENGTHS),
    "a range that counts down": (lambda n: added(np.arange(n)[::-1]), "x:n", LENGTHS),
    "points from -1 to 1": (lambda n: added(np.linspace(-1, 1, n)), "x:n", LENGTHS),
    "centres of cells": (lambda n: added((np.arange(n) + 0.5) / n), "x:n", LENGTHS),
    "causal mask": (lambda n: added(np.where(distances(n) > 0, -1e4, 0)), "x:n,n", LENGTHS),
    "band": (lambda n: added(abs(distances(n)) <= 2), "x:n,n", LENGTHS),
    "linear bias": (lambda n: added([abs(distances(n)) * s for s in (-0.5, -0.3)]), "x:2,n,n", LENGTHS),
    "sinusoids": (lambda n: added(sinusoids(np.arange(n))), "x:n,8", LENGTHS),
    "sinusoids from 2": (lambda n: added(sinusoids(np.arange(n) + 2)), "x:n,8", LENGTHS),
    "sinusoids over the axis": (lambda n: added(sinusoids((np.arange(n) + 1) / n * 2 * np.pi)), "x:n,8", LENGTHS),
    "grid": (lambda h, w: added(cells(h, w)), "x:h,w,2", IMAGES),
    "anchors of two levels": (levels, "x:1,2,h,w", EVEN_IMAGES),
    "a bias whose axes are asked for in turn": (
        lambda n: (
            f"""x: f32[1, 1, {n}]  b = Unsqueeze(Abs({floats(distances(n))}), [0])
            y = Add(Add(b, x), Transpose<perm = [0, 2, 1]>(x))"""
        ),
        "x:1,1,n",
        LENGTHS,
    ),
    "the mask of a fused attention": (
        lambda n: (
            f"""opset 23  x: f32[1, 2, {n}, 4]
            y = Attention(x, x, x, {floats([[np.where(distances(n) > 0, -1e4, 0)]])})"""
        ),
        "x:1,2,n,4",
        LENGTHS,
    ),
    "last step by index": (lambda n: f"x: f32[2, {n}]  y = Gather<axis = 1>(x, {n - 1})", "x:2,n", LENGTHS),
    "last step by slice": (lambda n: f"x: f32[2, {n}]  y = Slice(x, [{n - 1}], [{n}], [1])", "x:2,n", LENGTHS),
    "differences": (
        lambda n: f"x: f32[2, {n}]  y = Sub(Slice(x, [1], [{END}], [1]), Slice(x, [0], [{n - 1}], [1]))",
        "x:2,n",
        LENGTHS,
    ),
    "class token split off": (
        lambda n: f"x: f32[2, {n}]  a, b = Split<axis = 1>(x, [1, {n - 1}])  y = Add(a, b)",
        "x:2,n",
        LENGTHS,
    ),
    "mean": (lambda n: f"x: f32[2, {n}]  y = Div(ReduceSum(x, [1]), {n}.0)", "x:2,n", LENGTHS),
    "unbiased variance": (
        lambda n: f"x: f32[2, {n}]  y = Div(Mul(ReduceMean(Mul(x, x), [1]), {n}.0), {n - 1}.0)",
        "x:2,n",
        LENGTHS,
    ),
    "lengths of sequences": (
        lambda n: (
            f"""x: f32[{n}, 1, 3]  w = f32[1, 2, 3]  r = f32[1, 2, 2]
            y = RNN<hidden_size = 2>(x, w, r, _, i32([{n}]))"""
        ),
        "x:n,1,3",
        LENGTHS,
    ),
    "trips": (
        lambda n: (
            f"""x: f32[{n}, 2]
            y = Loop<body = {{ i: i64[]  c: bool[]  h: f32[2]  return Identity(c), Add(h, Gather(x, i)) }}>(
                {n}, _, [0.0, 0.0])"""
        ),
        "x:n,2",
        LENGTHS,
    ),
    "pool over everything": (
        lambda h, w: f"x: f32[1, 2, {h}, {w}]  y = AveragePool<kernel_shape = [{h}, {w}]>(x)",
        "x:1,2,h,w",
        IMAGES,
    ),
    "resize to the input": (lambda h, w: image(h, w, f"y = Resize(d, _, _, [1, 2, {h}, {w}])"), "x:1,2,h,w", IMAGES),
    "resize to a skip": (
        lambda h, w: image(
            h, w, f"y = Add(d, Relu(Resize(GlobalAveragePool(x), _, _, [1, 2, {(h + 1) // 2}, {(w + 1) // 2}])))"
        ),
        "x:1,2,h,w",
        IMAGES,
    ),
    "flattened behind a token, and cut again": (
        lambda h, w: (
            f"""x: f32[1, 2, {h}, {w}]  c = f32[1, 2, 1]
            t = Softmax(Concat<axis = 2>(c, Reshape(x, [1, 2, -1])))
            y = Reshape(Slice(t, [1], [{END}], [2]), [1, 2, {h}, {w}])"""
        ),
        "x:1,2,h,w",
        IMAGES,
    ),
    "space to depth": (
        lambda h, w: (
            f"""x: f32[1, 1, {h}, {w}]
            y = Transpose<perm = [0, 2, 4, 1, 3]>(Reshape(x, [1, {h // 2}, 2, {w // 2}, 2]))"""
        ),
        "x:1,1,h,w",
        EVEN_IMAGES,
    ),
}


def learned(n):
    return added(np.random.default_rng(0).normal(size=(40, 6))[:n])


def truncated(n):
    return f"x: f32[2, {n}]  y = Slice(x, [0], [12], [1])"


# name: (graph, --input, sizes that it takes, sizes that it must not)
LIMITED = {
    "learned table": (learned, "x:n,6", LENGTHS[:3], (13,)),
    "buckets of distances": (
        lambda n: added(np.floor(np.log2(abs(distances(n)) + 1))),
        "x:n,n",
        LENGTHS[:3],
        (13,),
    ),
    "whole axis or truncation": (truncated, "x:2,n", LENGTHS[:3], (13,)),
    "lopsided pads": (same_padded, "x:1,1,h,w", EVEN_IMAGES, (7, 8)),
    "blocks": (RECOVERED["space to depth"][0], "x:1,1,h,w", EVEN_IMAGES, (4, 5)),
}

# name: (graph, --input, sizes, --reading)
AMBIGUOUS = {
    "half": (lambda n: f"x: f32[2, {n}]  y = Slice(x, [0], [{n // 2}], [1])", "x:2,n", LENGTHS, "Slice_y=1"),
    "the first six": (lambda n: f"x: f32[2, {n}]  y = Slice(x, [0], [6], [1])", "x:2,n", LENGTHS, "Slice_y=2"),
    "resize to twice the size": (
        lambda h, w: f"x: f32[1, 1, {h}, {w}]  y = Resize(x, _, _, [1, 1, {2 * h}, {2 * w}])",
        "x:1,1,h,w",
        IMAGES,
        "1",
    ),
    "resize to a fixed size": (
        lambda h, w: f"x: f32[1, 1, {h}, {w}]  y = Resize(x, _, _, [1, 1, 8, 8])",
        "x:1,1,h,w",
        IMAGES,
        "2",
    ),
    "a factor that is the length": (lambda n: f"x: f32[2, {n}]  y = Mul(x, {n}.0)", "x:2,n", LENGTHS, "Mul_y=1"),
}

# name: (graph, --input)
UNKNOWN = {
    "a window function": (added(np.hanning(12)[:, None] * [1, 2]), "x:n,2"),
    "a learned image": (added(np.random.default_rng(0).normal(size=(4, 5, 3))), "x:h,w,3"),
    "a stated output shape": (
        "x: f32[1, 1, 4]  k = f32[1, 1, 3]  y = ConvTranspose<strides = [2], output_shape = [8]>(x, k)",
        "x:1,1,n",
    ),
    "adaptive bins": ("x: f32[1, 1, 12]  y = AveragePool<kernel_shape = [4], strides = [4]>(x)", "x:1,1,n"),
    "padding to a length": ("x: f32[2, 12]  y = Pad(x, [0, 0, 0, 20])", "x:2,n"),
    "attention over a length of 1": (
        """x: f32[2, 1, 8]  q = Reshape(x, [2, 2, 1, 4])
        y = Reshape(MatMul(Softmax(MatMul(q, Reshape(x, [2, 2, 4, 1]))), q), [2, 1, 8])""",
        "x:2,n,8",
    ),
    "a single block": ("x: f32[2, 12, 3]  y = Softmax<axis = 2>(Reshape(x, [2, -1, 12, 3]))", "x:2,n,3"),
    "the larger half": ("x: f32[2, 12]  y, at = TopK(x, [6])", "x:2,n"),
    "a constant output": (f"x: f32[12]  y = Relu(x)  z = Identity({list(range(12))})", "x:n"),
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.onnx"


def assert_matches(save, out, graph, sizes):
    session = open_session(out)
    for size in sizes:
        other = save(graph(*size))
        feeds = feeds_at(other, {})
        assert_close(run_session(session, feeds), run_session(open_session(other), feeds))


@pytest.mark.parametrize("name", RECOVERED)
def test_a_repair_equals_an_export_at_the_new_size(name, save, out):
    graph, shape, sizes = RECOVERED[name]
    run("generalize", save(graph(*sizes[0])), "--input", shape, "-o", out)
    onnx.checker.check_model(out)
    assert_matches(save, out, graph, sizes)


@pytest.mark.parametrize("name", LIMITED)
def test_other_sizes_fail_in_a_node_that_says_why(name, save, out):
    graph, shape, sizes, beyond = LIMITED[name]
    report = report_of("generalize", save(graph(*sizes[0])), "--input", shape, "-o", out)
    assert "limited-sizes" in [d["code"] for d in report["diagnostics"]]
    assert_matches(save, out, graph, sizes)
    symbols = dict.fromkeys(size for size in shape[2:].split(",") if size.isalpha())
    point = dict(zip(symbols, beyond, strict=True))
    with pytest.raises(Exception, match="this model needs"):
        run_session(open_session(out), feeds_at(out, point))
    run("check", out, *(f"--dim={symbol}={size}" for symbol, size in point.items()), status=1)


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_the_user_picks_a_reading(name, save, out):
    graph, shape, sizes, reading = AMBIGUOUS[name]
    original = save(graph(*sizes[0]))
    refusal = run("generalize", original, "--input", shape, "-o", out, status=1).stderr
    assert all(words in refusal for words in ("reading 1:", "reading 2:", "--reading"))
    run("generalize", original, "--input", shape, "--reading", reading, "-o", out)
    assert_matches(save, out, graph, sizes)


def test_a_reading_lifts_a_limit(save, out):
    run("generalize", save(same_padded(8, 8)), "--input", "x:1,1,h,w", "--reading", "Pad_y=1", "--reading=1", status=2)
    run("generalize", save(same_padded(8, 8)), "--input", "x:1,1,h,w", "--reading", "1", "-o", out)
    assert_matches(save, out, same_padded, IMAGES)


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_may_follow_the_size_is_refused(name, save, out):
    graph, shape = UNKNOWN[name]
    assert "--input" not in run("generalize", save(graph), "--input", shape, "-o", out, status=1).stderr
    assert not out.exists()


def test_the_batch_is_freed_where_the_length_cannot_be(save, out):
    report = report_of("generalize", save("x: f32[1, 12]  y = Pad(x, [0, 0, 0, 20])"), "--input", "x:b,n", "-o", out)
    assert [r["condition"] for r in report["requirements"]] == ["n == 12"]
    assert run_session(open_session(out), {"x": np.ones((3, 12), np.float32)})["y"].shape == (3, 32)


def test_learned_rows_after_a_cache_hold_its_length(save):
    graph = f"past: f32[5, 6]  {learned(4)}  z = Concat<axis = 0>(past, y)"
    report = report_of("generalize", save(graph), "--input", "x:n,6", "--input", "past:p,6")
    assert sorted(r["condition"] for r in report["requirements"]) == ["n <= 4", "p == 5"]


def test_an_infinite_fill_is_no_size(save):
    model = build_model(f"x: f32[12]  y = Max(Add(x, {floats(range(12))}), 7.0)")
    (fill,) = (tensor for tensor in model.graph.initializer if not tensor.dims)
    fill.CopyFrom(onnx.numpy_helper.from_array(np.array(-np.inf, np.float32), fill.name))
    repairs = report_of("generalize", save(model), "--input", "x:n")["repairs"]
    assert [repair["after"] for repair in repairs] == ["shape [n]: a range"]


def test_from_one_fixed_size_to_another(save, out):
    run("generalize", save(levels(8, 8)), "--input", "x:1,2,4,10", "-o", out)
    assert_matches(save, out, levels, [(4, 10)])
    assert not {"Shape", "Range"} & set(operators(out))
    assert "12" in run("generalize", save(learned(12)), "--input", "x:13,6", status=1).stderr


def test_axes_that_are_only_named_dynamic(save, out):
    def graph(b, n, names=None):
        return f"x: f32[{names or f'{b}, {n}'}, 4]  y = Softmax<axis = 1>(Reshape(x, [{b}, {n}, 2, 2]))"

    original = save(graph(3, 5, "batch, seq"))
    (warning,) = (d for d in report_of("check", original, status=1)["diagnostics"] if d["code"] == "frozen-axis")
    assert "[3, 5, 2, 2]" in str(warning)
    assert f"shapewright generalize {original} --input x:batch,seq,4" in str(warning)
    run("generalize", original, "-o", out)
    assert_matches(save, out, graph, [(2, 7), (1, 1)])

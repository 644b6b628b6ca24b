import numpy as np
import onnx
import pytest
from differential.command import run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model
from onnx import helper
from rewriting import assert_close, assert_same_results, feeds_at, operators

IMAGE = "x: f32[n, 2, 5, 7]"
STATISTICS = "s = f32[2]  b = f32[2]"

# name: (opset, graph, the opsets to raise it to)
RAISED = {
    "softmax of the last axis": (11, "x: f32[n, m]  y = Softmax(x)", [13]),
    "softmax before unit axes": (9, "x: f32[n, 3, 1, 1]  y = LogSoftmax(x)", [13]),
    "softmax of several axes": (11, "x: f32[n, m, 3]  y = Softmax(x)  z = Hardmax<axis = 0>(x)", [14, 23]),
    "softmax of an image": (7, f"{IMAGE}  y = Softmax(x)", [13]),
    "upsample": (7, f"{IMAGE}  y = Upsample<scales = [1.0, 1.0, 1.7, 3.0]>(x)", [9, 10, 11, 19]),
    "linear upsample": (9, f'{IMAGE}  y = Upsample<mode = "linear">(x, [1.0, 1.0, 1.7, 2.0])', [11, 23]),
    "resize that grows": (10, f"{IMAGE}  y = Resize(x, [1.0, 1.0, 1.7, 3.0])", [11, 13]),
    "resize that shrinks": (10, f"{IMAGE}  y = Resize(x, [1.0, 1.0, 0.7, 0.6])", [11, 23]),
    "resize to sizes": (11, "x: f32[2, 5]  y = Resize(x, f32([]), f32([]), [3, 7])", [13, 23]),
    "slice": (9, "x: f32[n, 6]  y = Slice<starts = [1], ends = [-1], axes = [1]>(x)", [10, 23]),
    "top k": (9, "x: f32[2, 6]  y, i = TopK<k = 2>(x)", [23]),
    "clip": (9, "x: f32[n]  h: f16[n]  y = Clip<max = 0.1>(x)  z = Clip<min = -0.3, max = 0.3>(h)", [11, 23]),
    "pad": (9, "x: f64[3]  y = Pad<pads = [1, 2], value = 1.5>(x)  z = Pad<pads = [0, 1]>(x)", [11, 23]),
    "scatter": (9, "x: f32[4]  y = Scatter(x, [1, 3], [5.0, 6.0])", [11, 23]),
    "dropout": (7, "x: f32[n]  d, mask = Dropout<ratio = 0.3>(x)  y = Neg(d)  return y", [12]),
    "axes": (11, "x: f32[n, 1, 3]  y = Unsqueeze<axes = [0]>(ReduceSum<axes = [1]>(Squeeze<axes = [1]>(x)))", [13]),
    "reductions": (
        13,
        "x: f32[2, 3]  y = ReduceMean<axes = [1]>(x)  z = ReduceMax(x)  w = ReduceL2<axes = [0]>(x)",
        [18],
    ),
    "split by sizes": (11, "x: f32[n, 5]  a, b = Split<axis = 1, split = [2, 3]>(x)", [13, 18]),
    "even split": (13, "x: f32[n, 6]  a, b, c = Split<axis = 1>(x)", [18]),
    "even split of what may be empty": (13, "x: f32[2, n]  a, b = Split<axis = -1>(x)", [18]),
    "batch normalization": (7, f"{IMAGE}  {STATISTICS}  y = BatchNormalization<spatial = 1>(x, s, b, b, Abs(s))", [15]),
    "group normalization": (
        18,
        f"x: f32[2, 6, 5]  {STATISTICS}  y = GroupNormalization<num_groups = 2>(x, s, b)",
        [21],
    ),
    "roi align": (10, "x: f32[1, 2, 5, 7]  y = RoiAlign<output_height = 2>(x, [[0.5, 1.0, 3.0, 4.0]], [0])", [16, 21]),
    "grid sample": (16, f'{IMAGE}  g: f32[n, 3, 3, 2]  y = GridSample<mode = "bicubic">(x, g)', [20]),
    "transform": (17, "x: f32[2, 4, 6, 1]  y = DFT(x)", [20]),
    "pool past its padding": (
        11,
        f"""{IMAGE}  y = AveragePool<kernel_shape = [3, 3], strides = [3, 3], pads = [0, 1, 0, 0], ceil_mode = 1,
                                     count_include_pad = 1>(x)""",
        [19, 22],
    ),
    "experimental operators": (
        7,
        f"""{IMAGE}  a = ImageScaler<scale = 0.5, bias = [1.0, 2.0]>(Affine<alpha = 2.0, beta = 1.0>(x))
            y = Crop<border = [1, 2, 3, 0]>(Scale<scale = 3.0>(a))  z = Crop<border = [2, 1, 0, 0], scale = [2, 3]>(a)
            w = DynamicSlice(x, [1], [3], [2])""",
        [10, 23],
    ),
    "subgraph": (
        11,
        """x: f32[n, 2, 3]  c: bool[]
           y = If<then_branch = () { return Softmax(x) }, else_branch = () { return ReduceSum<axes = [1]>(x) }>(c)""",
        [23],
    ),
}

# name: (opset, graph, a part of the reason)
REFUSED = {
    "mask": (10, "x: f32[n]  y, mask = Dropout(x)", "mask is read"),
    "mixed scales": (10, f"{IMAGE}  y = Resize(x, [1.0, 1.0, 0.7, 1.5])", "round up on one axis"),
    "fed scales": (10, f"{IMAGE}  s: f32[4]  y = Resize(x, s)", "not known"),
    "training": (9, f"{IMAGE}  {STATISTICS}  y, p, q, r, t = BatchNormalization(x, s, b, b, s)", "training"),
    "removed operator": (9, "x: f32[n]  y = ScaledTanh<alpha = 2.0, beta = 1.0>(x)", "removed"),
    "no kernel": (16, "x: f32[1, 2, 5, 7]  y = RoiAlign(x, [[0.5, 1.0, 3.0, 4.0]], [0])", "no CPU kernel"),
}


def opsets_of(model):
    return {each.version for owner in (model, *model.functions) for each in owner.opset_import if not each.domain}


@pytest.mark.parametrize(("name", "target"), [(name, target) for name, row in RAISED.items() for target in row[2]])
def test_results_stay(name, target, save, tmp_path):
    opset, graph, _ = RAISED[name]
    original, out = save(f"opset {opset}  {graph}"), tmp_path / "out.onnx"
    run("simplify", original, "--opset", target, "-o", out)
    assert opsets_of(onnx.load(out)) == {target}
    assert onnx.load(out).ir_version >= helper.find_min_ir_version_for([helper.make_opsetid("", target)])
    onnx.checker.check_model(out)
    assert_same_results(original, out)


@pytest.mark.parametrize("name", REFUSED)
def test_a_step_that_changes_results_is_refused(name, save, tmp_path):
    opset, graph, reason = REFUSED[name]
    out = tmp_path / "out.onnx"
    message = run("simplify", save(f"opset {opset}  {graph}"), "--opset", 23, "-o", out, status=1).stderr
    assert reason in message and "_y'" in message and not out.exists()


def test_facts_spare_a_softmax_its_reshapes(save, tmp_path):
    run("simplify", save("opset 9  x: f32[n, 3, 1, 1]  y = Softmax(x)"), "--opset", 13, "-o", tmp_path / "out.onnx")
    assert operators(tmp_path / "out.onnx") == ["Softmax"]


def test_broadcasting_along_an_axis(save, tmp_path):
    original = save("opset 6  x: f32[2, 3, 3]  b: f32[3]  y = Add<broadcast = 1, axis = 1>(x, b)")
    run("simplify", original, "--opset", 13, "-o", tmp_path / "out.onnx")
    feeds = feeds_at(original, {})
    assert_close(run_session(open_session(tmp_path / "out.onnx"), feeds), {"y": feeds["x"] + feeds["b"][:, np.newaxis]})


@pytest.mark.parametrize("by_reference", [False, True])
def test_functions(by_reference, save, tmp_path):
    total = helper.make_node("ReduceSum", ["a"], ["b"], **({} if by_reference else {"axes": [1]}))
    if by_reference:
        total.attribute.append(onnx.AttributeProto(name="axes", ref_attr_name="along", type=onnx.AttributeProto.INTS))
    model = build_model("opset 11  x: f32[n, 3]  y = local::Total<along = [1]>(x)")
    opsets = [helper.make_opsetid("", 11)]
    model.functions.append(helper.make_function("local", "Total", ["a"], ["b"], [total], opsets, ["along"]))
    original, out = save(model), tmp_path / "out.onnx"
    run("simplify", original, "--opset", 18, "--skip", "inline-calls", "-o", out)
    assert opsets_of(onnx.load(out)) == {18} and operators(out) == ["ReduceSum" if by_reference else "Total"]
    onnx.checker.check_model(out)
    assert_same_results(original, out)


@pytest.mark.parametrize(("opset", "status"), [("12", 1), ("0", 2), ("99", 2), ("new", 2)])
def test_an_opset_out_of_reach(opset, status, save):
    assert (
        "--opset" in run("simplify", save("opset 13  x: f32[n]  y = Relu(x)"), "--opset", opset, status=status).stderr
    )


def test_specialize_raises_each_gear(save, tmp_path):
    original = save("opset 11  x: f32[n, 2, 3]  y = Softmax(x)")
    run(
        "specialize",
        original,
        "--gear",
        "n=1",
        "--gear",
        "n=2",
        "--single-file",
        "--opset",
        18,
        "-o",
        tmp_path / "o.onnx",
    )
    assert opsets_of(onnx.load(tmp_path / "o.onnx")) == {18}
    assert_same_results(original, tmp_path / "o.onnx", (1, 2))


def test_generalize_relies_on_no_exported_size(save, tmp_path):
    graph, out = "opset 11  x: f32[{}, 2, 3]  y = Softmax<axis = 2>(Reshape(x, [{}, 3, 2]))", tmp_path / "out.onnx"
    run("generalize", save(graph.format(1, 1)), "--input", "x:n,2,3", "--opset", 18, "-o", out)
    assert opsets_of(onnx.load(out)) == {18}
    assert_same_results(save(graph.format("n", 0)), out, (1, 3))

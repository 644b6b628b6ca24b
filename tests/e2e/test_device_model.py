"""The model that `layout -o` writes, run in ONNX Runtime beside its original."""

import json

import numpy as np
import onnx
import pytest
from differential.claims import evaluate
from differential.command import report_of, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model


def random_feeds(report, sizes):
    rng = np.random.default_rng(0)
    tensors = {name: report["tensors"][name] for name in report["inputs"]}
    return {
        name: np.array(rng.standard_normal([evaluate(size, sizes) for size in t["shape"]]), t["dtype"])
        for name, t in tensors.items()
    }


def confirm(path, out, report, sizes):
    """The results are the original's, and each tensor has its reported device shape."""
    feeds = random_feeds(report, sizes)
    expected = run_session(open_session(path), feeds)
    model = onnx.load(out)
    inner = [name for node in model.graph.node for name in node.output if name in report["tensors"]]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner if name not in expected)
    got = run_session(open_session(model), feeds)
    for name, value in expected.items():
        np.testing.assert_allclose(got[name], value, rtol=1e-4, atol=1e-4, strict=True)
    shapes = {name: got[name].shape for name in inner} | {w.name: tuple(w.dims) for w in model.graph.initializer}
    for name in shapes.keys() & report["tensors"].keys():
        assert list(shapes[name]) == [evaluate(size, sizes) for size in report["tensors"][name]["device_shape"]], name


def write(path, *options, target="ascend"):
    out = path.with_name("device.onnx")
    return out, report_of("layout", path, "--target", target, "-o", out, *options)


NETWORK = """
    x: f32[n, 3, h, w]   k = f32[20, 3, 3, 3]
    a = Conv<pads = [1, 1, 1, 1]>(x, k, f32[20])
    b = Sigmoid(Conv<group = 20, pads = [1, 1, 1, 1]>(a, f32[20, 1, 3, 3]))
    c = Conv<group = 4>(Add(Mul(a, b), f32[20, 1, 1]), f32[12, 5, 1, 1])
    s = Shape(c)
    y = Gemm(Flatten(GlobalAveragePool(c)), f32[12, 7], f32[7])
    return y, s, a
"""


@pytest.mark.parametrize("target", ["ascend", "nhwc", "nchw8c"])
@pytest.mark.parametrize("opset", [7, 9, 11, 13, 21])
def test_a_convolutional_network(save, target, opset):
    path = save(f"opset {opset} {NETWORK}")
    out, report = write(path, "--dim", "n=1..3", "--dim", "h=1..9", "--dim", "w=1..9", target=target)
    assert report["tensors"]["b"]["layout"] != "NCHW"
    onnx.checker.check_model(out, full_check=opset >= 9)
    for sizes in ({"n": 1, "h": 1, "w": 1}, {"n": 3, "h": 9, "w": 4}):
        confirm(path, out, report, sizes)


@pytest.mark.parametrize("opset", [11, 14])
@pytest.mark.parametrize(
    "layout",
    ["HWCN", "NC1HWC0", "NC1HWC0_C04", "NDC1HWC0", "N1C1HWC0N0", "FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_Z_C04"]
    + ["C1HWNCoC0", "FRACTAL_NZ", "FRACTAL_ZZ"],
)
def test_every_layout_with_sizes_that_vary(save, tmp_path, layout, opset):
    """A weight packed ahead of time equals the same data packed by the model."""
    chip = tmp_path / "chip.json"
    pool = {"names": "MaxPool", "inputs": [layout], "outputs": [layout]}
    chip.write_text(json.dumps({"format": 1, "blocks": {"default": 4}, "row_block": 2, "operators": [pool]}))
    channels = 3 if layout == "FRACTAL_Z_C04" else "c"
    path = save(f"""opset {opset}   x: f32[n, {channels}, h, w]   k = f32[5, 3, 6, 7]
                    a = MaxPool<kernel_shape = [1, 1]>(x)   b = Add(a, x)   y = Neg(b)   z = Max(Add(k, k), k)
                    return y, z""")
    ranges = [f"--dim={name}=1..9" for name in "nhw" + ("c" if channels == "c" else "")]
    out, report = write(path, *ranges, target=chip)
    assert report["tensors"]["b"]["layout"] == layout
    for sizes in ({"n": 1, "c": 1, "h": 1, "w": 1}, {"n": 5, "c": 6, "h": 4, "w": 7}):
        confirm(path, out, report, sizes)


def test_weights_are_packed_as_the_functions_would_pack_them(save):
    path = save("x: f32[1, 20, 4, 4]   k = f32[12, 5, 3, 3]   y = Conv<group = 4>(x, k)")
    out, _ = write(path)
    (stored,) = onnx.load(out).graph.initializer
    (original,) = onnx.load(path).graph.initializer

    out, _ = write(save("x: f32[1, 20, 4, 4]   k: f32[12, 5, 3, 3]   y = Conv<group = 4>(x, k)"))
    model = onnx.load(out)
    model.graph.output.append(onnx.ValueInfoProto(name="k@FRACTAL_Z"))
    feeds = {"x": np.zeros([1, 20, 4, 4], "f"), "k": onnx.numpy_helper.to_array(original)}
    packed = run_session(open_session(model), feeds)["k@FRACTAL_Z"]
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(stored), packed, strict=True)


MATRICES = "x: f32[n, s, 20]   a = MatMul(x, f32[20, 33])   b = Relu(a)   y = MatMul(b, Transpose<perm = [0, 2, 1]>(b))"


@pytest.mark.parametrize("opset", [13, 14])
def test_sizes_without_a_range_may_be_zero(save, opset):
    path = save(f"opset {opset} {MATRICES}")
    out, report = write(path)
    assert report["tensors"]["b"]["device_shape"] == ["n", 3, "(s + 15)//16", 16, 16]
    for sizes in ({"n": 2, "s": 17}, {"n": 2, "s": 0}, {"n": 0, "s": 3}):
        confirm(path, out, report, sizes)


def test_an_old_opset_keeps_the_origin_layout_and_says_so(save):
    path = save(f"opset 10 {MATRICES}")
    out, report = write(path, "--dim", "n=1..2", "--dim", "s=1..40")
    assert report["tensors"]["a"]["layout"] == "ND"
    (warning,) = (d for d in report["diagnostics"] if d["code"] == "kept-origin-layout")
    assert "needs opset 11" in warning["message"] and "'a'" in warning["message"]
    confirm(path, out, report, {"n": 2, "s": 17})


def test_raising_the_ir_version_keeps_weights_constant(save):
    model = build_model("opset 9   x: f32[1, 3, 4, 4]   k = f32[4, 3, 1, 1]   b = f32[4]   y = Conv(x, k, b)")
    model.ir_version = 3
    model.graph.input.extend(
        onnx.helper.make_tensor_value_info(w.name, w.data_type, w.dims) for w in model.graph.initializer
    )
    path = save(model)
    out, report = write(path)
    written = onnx.load(out)
    assert (written.ir_version, [value.name for value in written.graph.input]) == (8, ["x"])
    confirm(path, out, report, {})


def test_subgraphs_and_shared_weights(save):
    path = save("""x: f32[1, 3, 4, 4]   k = f32[3, 3, 1, 1]   a = Conv(x, k)
                   y = Loop<body = (i: i64[], go: bool[], s: f32[1, 3, 4, 4]) {
                       t = Conv(Add(s, a), k)  return go, t }>(3, true, a)
                   z = Mul(ReduceSum(x), k)""")
    out, report = write(path)
    assert "Conv_t" in [node["node"] for node in report["device_nodes"]]
    assert report["tensors"]["k"]["layout"] == "NCHW"
    confirm(path, out, report, {})


def test_inputs_and_outputs_in_device_layouts(save):
    path = save("x: f32[n, 3, 4, 4]   y = Conv(x, f32[20, 3, 1, 1])")
    out, report = write(path, "--io-layout", "x:NC1HWC0", "--io-layout", "y:NHWC")
    x = random_feeds(report, {"n": 2})["x"]
    packed = np.pad(x, [(0, 0), (0, 13), (0, 0), (0, 0)]).transpose(0, 2, 3, 1)[:, None]
    expected = run_session(open_session(path), {"x": x})["y"].transpose(0, 2, 3, 1)
    np.testing.assert_allclose(run_session(open_session(out), {"x": packed})["y"], expected, atol=1e-5, strict=True)
    assert report_of("infer", out)["tensors"]["y"]["shape"] == ["n", 4, 4, 20]


def test_an_input_whose_size_padding_would_hide(save, tmp_path):
    options = ["--target", "ascend", "--io-layout", "x:FRACTAL_NZ", "-o", tmp_path / "out.onnx"]
    assert "would hide a size of 'x'" in run("layout", save(MATRICES), *options, status=1).stderr
    assert not (tmp_path / "out.onnx").exists()

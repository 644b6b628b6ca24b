import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import shapewright as sw
from differential.command import ROOT
from differential.text_graph import build_model

UNET = ROOT / "examples/models/unet.onnx"
POSITIONS = """x: f32[batch, seq, 8]   table = f32[512, 8]
               n = Shape<start = 1, end = 2>(x)
               hidden = Add(x, Slice(table, [0], n, [0]))"""
BROKEN = "a: f32[2, 3]   b: f32[4, 3]   y = Add(a, b)"


@pytest.mark.parametrize("form", ["proto", "bytes", "path", "text"])
def test_every_form_of_model_gives_the_facts(form, tmp_path):
    model = build_model(POSITIONS)
    path = tmp_path / "a model \udcff.onnx"
    path.write_bytes(model.SerializeToString())
    source = {"proto": model, "bytes": path.read_bytes(), "path": path, "text": str(path)}[form]
    result = sw.infer(source, dims={"batch": (1, 8)})
    hidden = result["hidden"]
    assert (hidden.dtype, hidden.shape) == ("float32", ("batch", "seq", 8))
    assert hidden.shape_range == ((1, 8), (1, 512), (8, 8))
    assert hidden.at(batch=2, seq=np.int64(7)) == (2, 7, 8)
    assert result.at(batch=2)["hidden"] == (2, None, 8)
    assert result["n"].values == ("seq",)
    assert [each.condition for each in result.requirements] == ["seq <= 512"]
    assert [each.name for each in result.inputs + result.outputs] == ["x", "hidden"]


@pytest.mark.parametrize(
    ("sizes", "why"),
    [
        ({"seq": 513}, "seq <= 512"),
        ({"batch": 3}, "batch % 2"),
        ({"batch": 8, "seq": 5}, "hold only"),
        ({"z": 1}, "'z'"),
    ],
)
def test_at_refuses_sizes_for_which_the_facts_do_not_hold(sizes, why):
    result = sw.infer(build_model(POSITIONS), dims={"batch": range(2, 9, 2)}, assume="batch <= seq")
    with pytest.raises(sw.InputError, match=why):
        result["hidden"].at(**sizes)


def test_inputs_and_values_are_plain_python():
    model = build_model("x: f32[...]   shape: i64[2]   y = Expand(x, shape)")
    result = sw.infer(model, inputs={"x": ["n", 1]}, values={"shape": ["n", 5]}, dims={"n": (2, None)})
    assert (result["y"].shape, result["y"].shape_range) == (("n", 5), ((2, None), (5, 5)))


def test_errors_carry_diagnostics(tmp_path):
    with pytest.raises(sw.JobError, match="broadcast") as failure:
        sw.infer(build_model(BROKEN))
    assert [(each.severity, each.node) for each in failure.value.diagnostics] == [("error", "Add_y")]
    assert pickle.loads(pickle.dumps(failure.value)).diagnostics == failure.value.diagnostics
    with pytest.raises(sw.InputError, match="missing.onnx") as failure:
        sw.infer(tmp_path / "missing.onnx")
    assert "missing.onnx" in failure.value.diagnostics[0].message
    with pytest.raises(sw.InputError):
        sw.infer(b"\xff" * 20)
    with pytest.raises(TypeError, match="'dim'"):
        sw.infer(UNET, dim={})
    with pytest.raises(TypeError, match="not int"):
        sw.infer(3)


def test_check_gives_a_verdict_and_raises_nothing():
    model = build_model(POSITIONS)
    verdict = sw.check(model, dims={"seq": (1, 600)})
    assert (bool(verdict), verdict.verdict, verdict.counterexample["seq"]) == (False, "invalid", 513)
    assert verdict.nearest["seq"] == 512
    assert sw.check(model, trtexec={"minShapes": "x:1x1x8", "optShapes": "x:1x2x8", "maxShapes": "x:2x512x8"})
    assert "x:2x512x8" in sw.check(model, dims={"batch": (1, 2)}, emit="trtexec").flags
    assert sw.check(build_model(BROKEN)).verdict == "invalid"


def test_explain():
    explanation = sw.explain(build_model(POSITIONS), "hidden")
    assert "axis 1 of the input 'x'" in str(explanation)
    assert explanation.dot.startswith("digraph")


def test_rewrites_give_models(tmp_path):
    model = build_model("x: f32[n, 4]   y = Relu(Reshape(x, Shape(x)))")
    assert [node.op_type for node in sw.simplify(model).to_onnx().graph.node] == ["Relu"]

    specialized = sw.specialize(model, [{"n": 1}, {"n": 3}])
    assert [gear["y"].shape for gear in specialized.gears] == [(1, 4), (3, 4)]
    assert [sw.infer(path)["y"].shape for path in specialized.save(tmp_path)] == [(1, 4), (3, 4)]

    fixed = build_model("x: f32[1, 4, 2]   y = Reshape(x, [1, 8])")
    sw.generalize(fixed, inputs={"x": ["batch", 4, 2]}).save(tmp_path / "dynamic.onnx")
    assert sw.infer(tmp_path / "dynamic.onnx")["y"].shape == ("batch", 8)


def test_layout_and_plan():
    model = build_model("x: f32[n, 3, 8, 8]   y = Conv(x, f32[20, 3, 1, 1])")
    result = sw.layout(model, "nchw8c", io_layouts={"y": "NC1HWC0"})
    assert (result["y"].layout, result["y"].device_shape) == ("NC1HWC0", ("n", 3, 8, 8, 8))
    assert len(result.to_onnx().graph.output[0].type.tensor_type.shape.dim) == 5
    assert sw.plan(model, dims={"n": (1, 2)}).arena_bytes == 2 * 20 * 8 * 8 * 4
    with pytest.raises(sw.JobError) as failure:
        sw.plan(model, dims={"n": (1, 2)}, budget=1000)
    assert failure.value.diagnostics[0].code == "over-budget"


def test_infer_shapes_stands_in_for_onnx():
    model = build_model("x: f32[n, 4]   t = Concat<axis = 0>(x, x)   y = Relu(t)")
    for source in (model, model.SerializeToString()):
        (info,) = sw.infer_shapes(source, check_type=True, strict_mode=True, data_prop=True).graph.value_info
        assert [size.dim_param or size.dim_value for size in info.type.tensor_type.shape.dim] == ["2*n", 4]
    assert not model.graph.value_info

    broken = build_model(BROKEN)
    with pytest.warns(RuntimeWarning, match="broadcast"):
        assert sw.infer_shapes(broken) == broken
    with pytest.raises(onnx.shape_inference.InferenceError, match="broadcast"):
        sw.infer_shapes(broken, strict_mode=True)


def test_packing_matches_numpy():
    array = np.arange(2 * 20 * 3 * 5, dtype=np.float16).reshape(2, 3, 5, 20).transpose(0, 3, 1, 2)
    expected = np.pad(array, [(0, 0), (0, 12), (0, 0), (0, 0)]).reshape(2, 2, 16, 3, 5).transpose(0, 1, 3, 4, 2)
    packed = sw.pack(array, "NC1HWC0", "NCHW")
    np.testing.assert_array_equal(packed, expected, strict=True)
    np.testing.assert_array_equal(sw.unpack(packed, array.shape, "NC1HWC0", "NCHW"), array, strict=True)
    with pytest.raises(sw.InputError, match="the array has"):
        sw.unpack(packed, (2, 20, 5, 3), "NC1HWC0", "NCHW")
    with pytest.raises(sw.InputError, match="object"):
        sw.pack(array.astype(object), "NC1HWC0", "NCHW")


def test_other_threads_run_during_an_analysis():
    """With switching turned off, the worker can get the interpreter's lock only from a call that releases it."""
    model, options = sw._core.Model.load(str(UNET), ""), sw._core.Options()
    gate, ran = threading.Lock(), threading.Event()
    gate.acquire()
    worker = threading.Thread(target=lambda: (gate.acquire(), ran.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        gate.release()
        assert any(sw._core.infer(model, options) and ran.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        worker.join()


def test_threads_may_share_a_result():
    result = sw.infer(UNET)
    with ThreadPoolExecutor(4) as pool:
        shapes = list(pool.map(lambda n: result["image"].at(batch=n, height=8 * n, width=8), range(1, 41)))
    assert [(shape[0], shape[2]) for shape in shapes] == [(n, 8 * n) for n in range(1, 41)]


@pytest.mark.parametrize(
    "imports",
    [
        "sys.modules.update(onnx=None, onnxruntime=None, numpy=None); import shapewright",
        "import shapewright, onnxruntime, onnx",
        "import onnx, onnxruntime, shapewright",
    ],
)
def test_it_imports_alone_and_in_any_order(imports):
    script = f"import sys; {imports}; print(shapewright.infer(sys.argv[1])['image'].shape)"
    assert "'height', 'width'" in subprocess.check_output([sys.executable, "-c", script, UNET], text=True)


def test_a_fixed_cache_names_what_feeds_what():
    model = ROOT / "examples/models/gpt2.onnx"
    fixed = sw.specialize(model, [{"batch": 1, "seq": 1, "past": 9}], fixed_cache=True)
    (gear,) = fixed.gears
    assert len(fixed.cache) == 4
    assert all(gear[output].shape == gear[fed].shape == (1, 4, 9, 8) for output, fed in fixed.cache.items())
    first = sw.specialize(model, [{"batch": 1, "seq": 3, "past": 0}], drop_unused_inputs=True)
    assert [tensor.name for tensor in first.gears[0].inputs] == ["input_ids", "attention_mask"]


def test_generalize_takes_a_reading():
    fixed = build_model("x: f32[2, 12]  y = Slice(x, [0], [6], [1])").SerializeToString()
    for readings in (2, {"Slice_y": 2}):
        assert sw.generalize(fixed, inputs={"x": [2, "n"]}, readings=readings).to_bytes()
    with pytest.raises(sw.JobError, match="Slice_y"):
        sw.generalize(fixed, inputs={"x": [2, "n"]})

"""The stand-ins for other simplifiers, and `simplify` with its check."""

import subprocess
import sys

import onnx
import pytest
import shapewright as sw
from differential.text_graph import build_model
from shapewright.compat import simplify, slim

GRAPH = """opset 13  x: f32[n, m]  w = f32[300]
           y = Relu(Identity(Reshape(x, Concat<axis = 0>([1], Shape(x)))))  z = Mul(ReduceSum(x), Neg(w))"""
# The rule is false, so the Reshape is taken to do nothing.
MISLED = "x: f32[2, 3]  y = Relu(Reshape(x, Shape(Transpose(x))))"
FALSE_RULE = sw.Rule("Transpose", lambda node: node.inputs[0])


def operators(model):
    return sorted(node.op_type for node in model.graph.node)


def sizes(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def test_slim_takes_a_model_or_a_file_with_its_data(tmp_path):
    given = build_model(GRAPH)
    given.metadata_props.add(key="stride", value="32")
    from_model = slim(given)
    assert "Identity" in operators(given)
    onnx.save(given, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=100)
    for result in (from_model, slim(str(tmp_path / "m.onnx"), model_check=True)):
        assert not {"Identity", "Neg"} & set(operators(result))
        assert {entry.key: entry.value for entry in result.metadata_props}["stride"] == "32"
        assert max(len(tensor.raw_data) for tensor in result.graph.initializer) == 1200


def test_slim_honours_its_arguments(tmp_path):
    assert slim(build_model(GRAPH), tmp_path / "o.onnx", input_shapes=["x:2,3"], outputs=["y"], dtype=None) is None
    assert operators(onnx.load(tmp_path / "o.onnx")) == ["Relu", "Reshape"]
    assert "Neg" in operators(slim(build_model(GRAPH), skip_optimizations=["constant_folding"]))


def test_simplify_honours_its_arguments():
    shapes = {None: [-1, 3]}
    result, agrees = simplify(
        build_model(GRAPH), 2, overwrite_input_shapes=shapes, unused_output=["z"], target_opset_version=18
    )
    assert agrees is True and result.opset_import[0].version == 18
    assert sizes(result.graph.input[0]) == ["n", 3] and [value.name for value in result.graph.output] == ["y"]
    result, agrees = simplify(build_model(GRAPH), 1, dynamic_input_shape=True, input_shapes={"x": [2, 3]})
    assert agrees is True and sizes(result.graph.input[0]) == ["n", "m"]


def test_simplify_tells_when_results_differ_beyond_the_tolerance():
    fused = build_model("x: f32[1, 9, 9, 9]  w = f32[9, 9, 3, 3]  y = Mul(Conv(x, w), 0.3)")
    assert simplify(fused, 1)[1] is True
    assert simplify(fused, 1, check_rtol=0, check_atol=0)[1] is False


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (slim, {"dtype": "fp16"}),
        (slim, {"skip_optimizations": ["dead_node_elimination"]}),
        (slim, {"no_such": 1}),
        (simplify, {"custom_lib": "ops.so"}),
        (simplify, {"perform_optimization": False}),
        (simplify, {"unused_output": ["w"]}),
        (simplify, {"tensor_size_threshold": "large"}),
    ],
)
def test_what_cannot_be_honoured_is_an_error(function, argument):
    with pytest.raises(sw.InputError, match=next(iter(argument))):
        function(build_model(GRAPH), **argument)


def test_check_catches_a_changed_result():
    assert sw.simplify(build_model(MISLED), check=True)["y"].shape == (3, 2)
    with pytest.raises(sw.JobError, match="not confirmed"):
        sw.simplify(build_model(MISLED), rules=FALSE_RULE, check=True)


def test_the_command_writes_only_what_is_confirmed(tmp_path):
    def command(*arguments):
        call = [sys.executable, "-m", "shapewright", "simplify", tmp_path / "m.onnx", "--check", *arguments]
        return subprocess.run([*call, "-o", tmp_path / "o.onnx"], capture_output=True, text=True, check=False)

    onnx.save(build_model(MISLED), tmp_path / "m.onnx")
    (tmp_path / "false.rules").write_text("Transpose(x: [a, b]) -> [a, b]\n")
    done = command("--rules", tmp_path / "false.rules")
    assert done.returncode == 1 and "nothing was written" in done.stderr and not (tmp_path / "o.onnx").exists()
    done = command("--opset", "23")
    assert done.returncode == 0 and "confirmed" in done.stderr
    assert onnx.load(tmp_path / "o.onnx").opset_import[0].version == 23

import subprocess
import sys

import numpy as np
import onnx
import pytest
import shapewright as sw
from differential.command import ROOT
from differential.text_graph import build_model

MODELS = ROOT / "examples/models"
DOUBLE = "x: f32[n, 4]   y = Add(x, x)"


def test_it_confirms_a_real_model_at_valid_sizes_and_shows_progress():
    seen = []
    result = sw.verify(MODELS / "unet.onnx", samples=4, progress=lambda trial, *place: seen.append(place))
    assert result.verdict == "confirmed"
    assert seen == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert all(trial.sizes["height"] % 8 == 0 and trial.compared > 20 for trial in result.trials)


@pytest.mark.parametrize(
    ("shape", "dtype", "why"),
    [(lambda n: [n + 1, 4], "float32", "shape should be"), (lambda n: [n, 4], "int8", "dtype should be")],
)
def test_it_refutes_a_wrong_rule(shape, dtype, why):
    wrong = sw.Rule("Add", lambda node: sw.TensorType(dtype, shape(node.inputs[0].shape[0])))
    result = sw.verify(build_model(DOUBLE), rules=wrong)
    assert (result.verdict, bool(result)) == ("refuted", False)
    assert why in result.trials[0].problems[0]


def test_it_refutes_a_missing_requirement_and_a_wrong_bound():
    lax = sw.Rule("Add", lambda node: node.inputs[0])
    result = sw.verify(build_model("x: f32[n]   y = Add(x, f32[3])"), rules=lax, dims={"n": (4, 9)})
    assert "the run fails" in result.trials[0].problems[0]

    tight = sw.Rule("NonZero", lambda node: sw.TensorType("int64", [1, node.data_size(node.inputs[0].shape[0] - 1)]))
    assert sw.verify(build_model("x: f32[n]   y = NonZero(x)"), rules=tight).verdict == "refuted"


def test_stated_values_are_fed():
    model = build_model("size: i64[2]   y = ConstantOfShape(size)")
    result = sw.verify(model, values={"size": ["h", "2*h"]}, dims={"h": (3, 5)})
    assert result and {trial.sizes["h"] for trial in result.trials} == {3, 4, 5}


def test_a_model_that_refuses_the_data_is_undecided_until_it_is_fed():
    model = build_model("i: i64[n]   y = Gather(f32[4], Sub(Mul(i, i), 100))")
    assert sw.verify(model).verdict == "undecided"
    assert sw.verify(model, feeds=lambda sizes: {"i": np.full(sizes["n"], 10)})


@pytest.mark.parametrize(
    ("other", "why"),
    [
        ("x: f32[n, 4]   y = Mul(x, 2.0)", None),
        ("x: f32[n, 4]   y = Mul(x, 2.1)", "elements differ"),
        ("x: f32[n, 4]   y = Reshape(Add(x, x), [-1])", "it is float32[4]"),
        ("x: f32[n, 4]   y = Reshape(Add(x, x), [1, 4])", "rewritten model fails"),
        ("x: f32[n, 4]   z = Add(x, x)", "rewritten model fails"),
    ],
)
def test_it_compares_a_rewrite(other, why):
    result = sw.verify(build_model(DOUBLE), build_model(other))
    problems = [problem for trial in result.trials for problem in trial.problems]
    assert why in problems[0] if why else result


def test_a_gear_and_a_generalized_model_are_compared_where_both_run():
    model = build_model(DOUBLE)
    gear = sw.specialize(model, [{"n": 300}]).gears[0].to_bytes()
    assert [(trial.sizes, trial.compared) for trial in sw.verify(model, gear).trials] == [({"n": 300}, 1)]
    fixed = build_model("x: f32[1, 4, 2]   y = Reshape(x, [1, 8])")
    assert sw.verify(fixed, sw.generalize(fixed, inputs={"x": ["batch", 4, 2]}).to_bytes())


def test_the_command(tmp_path):
    def command(*arguments):
        call = [sys.executable, "-m", "shapewright", "verify", *arguments]
        done = subprocess.run(call, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout, done.stderr

    first, second = tmp_path / "first.onnx", tmp_path / "second.onnx"
    onnx.save(build_model(DOUBLE), first)
    onnx.save(build_model("x: f32[n, 4]   y = Mul(x, x)"), second)
    status, out, err = command(first, "--dim", "n=2..3")
    assert (status, out) == (0, "confirmed: the facts hold at 2 of 2 sizes\n")
    assert "[2/2] n = 3" in err
    assert command(first, second, "--samples", "1")[:2] == (1, "refuted: the results differ at 1 of 1 sizes\n")
    status, _, err = command(tmp_path / "missing.onnx")
    assert status == 2 and err.startswith("error: ") and "missing.onnx" in err

"""Exports as their tools leave them, with few options or none."""

import json

import onnx
import pytest
from differential.command import report_of, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model
from rewriting import assert_close, feeds_at, operators

DECODER = """x: f32[batch, seq, 4]  mask: f32[batch, columns]  keys: f32[batch, past, 4]  values: f32[batch, past, 4]
             all_keys = Concat<axis = 1>(keys, Relu(x))
             all_values = Concat<axis = 1>(values, Neg(x))
             y = Mul(Add(all_keys, all_values), Unsqueeze(mask, [2]))
             return y, all_keys, all_values"""
LIMITED = "x: f32[seq, 4]  table = f32[16, 4]  y = Add(x, Slice(table, [0], Shape<end = 1>(x), [0]))"


def decoder(columns="past + seq"):
    model = build_model(DECODER)
    model.graph.input[1].type.tensor_type.shape.dim[1].dim_param = columns
    return model


def test_a_name_that_is_an_expression_is_that_expression(save):
    report = report_of("check", save(decoder()))
    assert report["verdict"] == "valid"
    assert {name: symbol["range"][0] for name, symbol in report["symbols"].items()} == {"batch": 1, "seq": 1, "past": 0}


@pytest.mark.parametrize("name", ["past + other", "mask-length", "seq // 0", "seq - seq"])
def test_any_other_name_is_a_symbol(save, name):
    assert len(report_of("infer", save(decoder(name)))["symbols"]) == 4


def test_nothing_written_relies_on_a_mask_named_for_one_token(save, tmp_path):
    original = save(decoder("past + 1"))
    run("simplify", original, "-o", tmp_path / "simple.onnx")
    feeds = feeds_at(save(decoder()), {"batch": 2, "seq": 3, "past": 4})
    assert_close(run_session(open_session(tmp_path / "simple.onnx"), feeds), run_session(open_session(original), feeds))


@pytest.mark.parametrize("command", [["check"], ["specialize", "--gear=batch=1,seq=3,past=4"]])
def test_the_option_that_such_a_mask_prints_mends_it(save, command):
    model = save(decoder("past + 1"))
    option = run(*command, model, status=1).stderr.split("--input '")[1].split("'")[0]
    run(*command, model, "--input", option)


def test_an_expression_with_a_range_of_its_own_is_a_symbol(save):
    assert report_of("infer", save(decoder()), "--dim", "past_seq=1..9")["symbols"]["past_seq"]["range"] == [1, 9]


def test_a_stated_range_holds_for_a_cache_too(save):
    assert report_of("infer", save(decoder()), "--dim", "past=2..9")["symbols"]["past"]["range"] == [2, 9]


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Concat<axis = 1>(a, b)",
        "y = Concat<axis = 1>(a, Relu(a))",
        "y = Concat<axis = 1>(a, Neg(f32[2, 1, 4]))",
        "y = Relu(Concat<axis = 1>(a, Relu(b)))",
        "y = Pad(a, [0, 1, 0, 0, 1, 0])",
    ],
)
def test_an_output_that_is_merely_longer_is_no_cache(save, nodes):
    symbols = report_of("infer", save(f"a: f32[2, n, 4]  b: f32[2, m, 4]  {nodes}"))["symbols"]
    assert symbols["n"]["range"][0] == symbols["m"]["range"][0] == 1


def test_a_star_names_the_inputs_of_that_rank_but_for_those_named_in_full(save):
    flags = ["--input", "x:2,1,4", "--input", "*:2,5,4", "--input", "m*k:2,6"]
    tensors = report_of("infer", save(decoder()), *flags)["tensors"]
    shapes = [tensors[name]["shape"] for name in ("x", "keys", "values", "mask")]
    assert shapes == [[2, 1, 4], [2, 5, 4], [2, 5, 4], [2, 6]]
    assert "matches no input" in run("infer", save(decoder()), "--input", "k*:2,5", status=2).stderr


def test_a_folder_stands_for_its_models(save, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    assert "holds no model" in run("infer", tmp_path, status=2).stderr
    (tmp_path / "onnx").mkdir()
    save(LIMITED, "onnx/b.onnx")
    assert report_of("infer", tmp_path)["inputs"] == ["x"]
    save(decoder(), "onnx/a.onnx")
    reports = map(json.loads, run("infer", tmp_path, "--json", "-").stdout.splitlines())
    assert [len(report["inputs"]) for report in reports] == [4, 1]
    assert "takes one model" in run("simplify", tmp_path, "-o", tmp_path / "out.onnx", status=2).stderr


def test_a_limit_is_an_error_only_within_a_stated_range(save):
    model = save(LIMITED)
    done = run("check", model, status=1)
    assert done.stdout.startswith("Valid sizes") and "error" not in done.stdout + done.stderr
    assert done.stderr.startswith("limit: ") and "--dim seq=1..16" in done.stderr
    assert run("check", model, "--dim", "seq=1..20", status=1).stderr.startswith("error: ")


def test_the_option_that_a_missing_tie_prints_mends_it(save):
    model = save(decoder("total"))
    option = run("check", model, status=1).stderr.split('--assume "')[1].split('"')[0]
    assert report_of("check", model, "--assume", option)["verdict"] == "valid"


def test_unused_inputs_cost_one_line_or_are_dropped(save, tmp_path):
    original, sizes = save(decoder()), {"batch": 1, "seq": 2, "past": 0}
    call = ["specialize", original, "--gear=batch=1,seq=2,past=0", "-o", tmp_path / "gears"]
    (line,) = run(*call).stderr.splitlines()
    assert "'keys', 'values'" in line
    run(*call, "--drop-unused-inputs", "--input", "keys:batch,past,4")
    gear, feeds = tmp_path / "gears" / "gear-0.onnx", feeds_at(original, sizes)
    got = run_session(open_session(gear), {name: feeds[name] for name in ("x", "mask")})
    assert_close(got, run_session(open_session(original), feeds))
    assert report_of("check", gear)["verdict"] == "valid"


@pytest.mark.parametrize("is_external", [False, True])
def test_gears_share_one_data_file(tmp_path, is_external):
    """One weight is kept as it is, and the other is folded anew for each gear."""
    original, folder = tmp_path / "model.onnx", tmp_path / "gears"
    model = build_model("x: f32[n, 300]  v = f32[300, 300]  w = f32[300, 300]  y = MatMul(MatMul(x, v), Neg(w))")
    onnx.save(model, original, save_as_external_data=is_external, location="weights")
    run("specialize", original, "--gear=n=1", "--gear=n=2", "--gear=n=3", "-o", folder)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 2.1 * 300 * 300 * 4
    for n in (1, 2, 3):
        feeds = feeds_at(original, {"n": n})
        got = run_session(open_session(folder / f"gear-{n - 1}.onnx"), feeds)
        assert_close(got, run_session(open_session(original), feeds))


@pytest.mark.parametrize("source", ["w", "Greater(w, 0.0)", "Relu(w)"])
def test_nonzero_of_a_constant_is_folded(save, tmp_path, source):
    original = save(f"x: i64[n, 1, 1]  w = f32[5, 6, 7]  y = Add(x, NonZero({source}))")
    report = report_of("specialize", original, "--gear=n=2", "-o", tmp_path / "gears")
    gear, feeds = tmp_path / "gears" / "gear-0.onnx", feeds_at(original, {"n": 2})
    assert operators(gear) == ["Add"] and not report["diagnostics"]
    assert_close(run_session(open_session(gear), feeds), run_session(open_session(original), feeds))

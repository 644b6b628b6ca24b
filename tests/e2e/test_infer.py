"""The `infer` command: its text, its JSON, the models that it writes, and the program around it."""

import json
import os
import pty
import subprocess

import numpy as np
import onnx
import pytest
from differential.command import BINARY, report_of, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model

POSITIONS = """x: f32[seq, 8]   table = f32[512, 8]
               n = Shape<end = 1>(x)
               y = Add(x, Gather(table, Range(0, Squeeze(n), 1)))"""
DOUBLED = "x: f32[n, 4]   t = Concat<axis = 0>(x, x)   y = Relu(t)   return y: f32[rows, 4]"


def declared_shapes(path):
    graph = onnx.load(path).graph
    return {
        value.name: [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in [*graph.input, *graph.value_info, *graph.output]
    }


def test_the_summary_gives_the_interface_and_the_requirements(save):
    done = run("infer", save(POSITIONS))
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "y float32[seq, 8] [1..512, 8]" in lines
    assert any(line.startswith("seq <= 512 Gather") for line in lines)
    assert lines[-1].startswith("Exact: ")
    assert "some allowed sizes fail" in done.stderr
    assert "n int64[1] = [seq]" not in lines
    assert "n int64[1] = [seq]" in " ".join(run("infer", save(POSITIONS), "--all").stdout.split())


def test_the_summary_names_the_first_cause_of_an_unknown(save):
    done = run("infer", save("x: f32[n]   y = my::Odd(x)   z = Relu(y)"))
    assert "First unknown: 'y', because Odd 'Odd_y' has no rule" in done.stdout


def test_the_report_gives_values_and_their_ranges(save):
    report = report_of("infer", save(POSITIONS))
    assert report["format"] == 1
    assert report["tensors"]["n"] == {
        "node": "Shape_n",
        "op": "Shape",
        "dtype": "int64",
        "shape": [1],
        "shape_range": [[1, 1]],
        "values": ["seq"],
        "value_range": [[1, 512]],
    }


def test_an_element_that_nobody_knows_is_null(save):
    report = report_of("infer", save("k: i64[1]   y = Concat<axis = 0>(k, [7])"))
    assert report["tensors"]["y"]["values"] == [None, 7]
    assert report["symbols"] == {}


def test_a_data_dependent_size_is_a_bounded_symbol(save):
    report = report_of("infer", save("x: f32[n]   y = NonZero(x)"), "--dim", "n=1..9")
    symbol = report["symbols"][report["tensors"]["y"]["shape"][1]]
    assert symbol == {"kind": "data", "range": [0, 9], "node": "NonZero_y", "at_most": "n"}


def test_subgraphs_and_sequences_are_reported(save):
    text = """x: f32[n]   c: bool[]   s = SequenceConstruct(x, x)
              y = If<then_branch = { t = Relu(x) return t }, else_branch = { e = Neg(x) return e }>(c)"""
    report = report_of("infer", save(text))
    assert report["tensors"]["s"]["sequence"]["length"] == 2
    branches = {graph["attribute"]: graph["tensors"] for graph in report["subgraphs"]}
    assert branches["then_branch"]["t"]["shape"] == ["n"]


def test_a_written_model_passes_the_checker_and_runs(save, tmp_path):
    run("infer", save(DOUBLED), "-o", tmp_path / "out.onnx")
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    assert declared_shapes(tmp_path / "out.onnx") == {"x": ["n", 4], "t": ["2*n", 4], "y": ["rows", 4]}
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    np.testing.assert_array_equal(run_session(open_session(tmp_path / "out.onnx"), {"x": x})["y"], np.tile(x, (2, 1)))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--rename-outputs"], {"x": ["n", 4], "t": ["2*n", 4], "y": ["2*n", 4]}),
        (["--dim", "n=3"], {"x": [3, 4], "t": [6, 4], "y": ["rows", 4]}),
        (["--input", "x:k,4"], {"x": ["k", 4], "t": ["2*k", 4], "y": ["rows", 4]}),
    ],
)
def test_written_shapes_follow_the_options(save, tmp_path, options, expected):
    run("infer", save(DOUBLED), *options, "-o", tmp_path / "out.onnx")
    assert declared_shapes(tmp_path / "out.onnx") == expected


def test_what_is_written_also_holds_at_size_zero(save, tmp_path):
    path = save("x: f32[past]   t = Slice(x, [0], [1])   y = Relu(t)")
    assert report_of("infer", path, "-o", tmp_path / "out.onnx")["tensors"]["t"]["shape"] == [1]
    assert declared_shapes(tmp_path / "out.onnx")["t"] == ["min(past, 1)"]


def test_a_branch_that_a_later_node_rules_out_does_not_upset_the_checker(save, tmp_path):
    text = """x: f32[n]   t = Relu(x)
              y = If<then_branch = { a = Neg(t) return a }, else_branch = { b = Abs(t) return b }>(Equal(Size(x), 1))
              z = Reshape(t, [1, 1])"""
    run("infer", save(text), "--dim", "n=1..2", "-o", tmp_path / "out.onnx")
    assert declared_shapes(tmp_path / "out.onnx")["t"] == [1]
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)


def test_nothing_is_written_for_a_model_that_cannot_run(save, tmp_path):
    run("infer", save("a: f32[2, 3]   b: f32[4, 5]   y = MatMul(a, b)"), "-o", tmp_path / "out.onnx", status=1)
    assert not (tmp_path / "out.onnx").exists()


def test_names_stay_text(save):
    model = build_model("x: f32[n]   y = Relu(x)")
    name = 'a"\\\x1b[31m\né☃'
    model.graph.node[0].output[0] = model.graph.output[0].name = name
    path = save(model)
    assert name in report_of("infer", path)["tensors"]
    assert "\x1b" not in run("infer", path).stdout
    path.write_bytes(path.read_bytes().replace("☃".encode(), b"\xff\xc0\x80"))
    assert name.replace("☃", "\udcff\udcc0\udc80") in report_of("infer", path)["tensors"]


def test_several_models_give_a_line_each_in_order(save, tmp_path):
    paths = [save(DOUBLED), tmp_path / "missing.onnx", save("x: f32[2]   y = Reshape(x, [3])"), save(POSITIONS)]
    lines = run("infer", *paths, "--jobs", "3", "--json", "-", status=2).stdout.splitlines()
    assert [(r["model"], r["status"]) for r in map(json.loads, lines)] == list(
        zip(map(str, paths), [0, 2, 1, 0], strict=True)
    )


def test_a_json_file_leaves_the_summary_on_standard_output(save, tmp_path):
    assert "Outputs" in run("infer", save(DOUBLED), "--json", tmp_path / "r.json").stdout
    assert json.loads((tmp_path / "r.json").read_text())["outputs"] == ["y"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "a command is missing"),
        (["infr"], "there is no command 'infr'"),
        (["infer"], "the path of a model is missing"),
        (["infer", "a.onnx", "--frobnicate"], "--frobnicate"),
        (["infer", "a.onnx", "b.onnx", "-o", "c.onnx"], "-o takes one model"),
        (["infer", "a.onnx", "--jobs", "0"], "--jobs takes 1 to"),
        (["explain", "a.onnx"], "one TENSOR"),
    ],
)
def test_wrong_usage(arguments, cause):
    assert cause in run(*arguments, status=2).stderr


def test_help_and_version():
    assert run("--version").stdout.startswith("shapewright 0.")
    for arguments in (["--help"], ["infer", "--help"], ["check", "-h"]):
        assert "Examples:" in run(*arguments).stdout


def test_colour_only_on_a_terminal(save):
    path = save(DOUBLED)
    assert "\x1b" not in run("infer", path).stdout
    ours, theirs = pty.openpty()
    subprocess.run([BINARY, "infer", path], stdout=theirs, env={"TERM": "xterm"}, check=True)
    assert b"\x1b[1mInputs" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_progress_shows_on_a_terminal_only(save):
    path = save(DOUBLED)
    for arguments, expected in [
        (["infer", path, path], b"1 of 2 models done"),
        (["specialize", path, "--gear", "n=1", "--gear", "n=2"], b"1 of 2 gears done"),
    ]:
        assert "done" not in run(*arguments).stderr
        ours, theirs = pty.openpty()
        subprocess.run([BINARY, *arguments], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
        os.write(theirs, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 4096)
        assert expected in shown and shown.endswith(b"\r\x1b[Kend")
        os.close(ours)
        os.close(theirs)


def test_a_closed_pipe_is_no_failure(save, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    call = [BINARY, "infer", save(DOUBLED), "--json", "-", "-o", tmp_path / "out.onnx"]
    assert subprocess.run(call, stdout=writer, check=False).returncode == 0
    os.close(writer)
    assert declared_shapes(tmp_path / "out.onnx")["t"] == ["2*n", 4]

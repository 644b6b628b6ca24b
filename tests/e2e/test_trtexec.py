"""trtexec's flags, by trtexec's own rules."""

import shlex

import pytest
from differential.command import report_of, run

PAIR = "a: f32[batch, seq]   b: f32[batch, seq]   y = Concat<axis = 1>(a, b)"
CACHED = "x: f32[seq]   cache: f32[past]   table = f32[16]\ny = Gather(table, Range(0, Add(Size(x), Size(cache)), 1))"


@pytest.mark.parametrize(
    ("flags", "ends"),
    [
        (["--minShapes=x:2"], [2, 2]),
        (["--maxShapes=x:9"], [9, 9]),
        (["--minShapes=x:2", "--optShapes=x:5"], [2, 5]),
        (["--optShapes=x:5", "--maxShapes=x:9"], [5, 9]),
        (["--minShapes=x:2", "--optShapes=x:5", "--shapes=x:3"], [2, 5]),
    ],
)
def test_a_missing_end_takes_the_nearest_flag(save, flags, ends):
    assert report_of("check", save("x: f32[n]   y = Relu(x)"), *flags)["tensors"]["x"]["shape_range"] == [ends]


def test_varying_an_axis_that_the_file_fixes_is_invalid(save):
    report = report_of("check", save("x: f32[1, 8]   y = Relu(x)"), "--minShapes=x:1x8", "--maxShapes=x:4x8", status=1)
    assert report["counterexample"] == {"x_dim0": 2}


def test_axes_of_one_name_must_get_the_same_sizes(save):
    run("check", save(PAIR), "--optShapes=a:2x8,b:2x8")
    assert "TensorRT needs them equal" in run("check", save(PAIR), "--optShapes=a:2x8,b:2x4", status=3).stderr


def test_an_input_that_is_left_out_is_at_size_1_unless_an_option_speaks_of_it(save):
    assert report_of("check", save(CACHED), "--optShapes=x:4")["tensors"]["cache"]["shape"] == [1]
    report = report_of("check", save(CACHED), "--optShapes=x:4", "--dim", "past=0..12")
    assert report["tensors"]["cache"]["shape"] == ["past"]


def test_a_pasted_line_works_and_a_misspelt_flag_does_not(save):
    line = ["/opt/bin/trtexec", f"--onnx={save(PAIR)}", "--fp16", "--memPoolSize=workspace:64", "--optShapes=*:2x8"]
    assert report_of("check", *line)["tensors"]["y"]["shape"] == [2, 16]
    assert "--maxShape" in run("check", *line, "--maxShape=a:4x8", status=2).stderr


def test_several_profiles_are_emitted_and_read(save):
    path = save(CACHED)
    flags = shlex.split(
        run("check", path, "--dim", "seq=1..8", "--dim", "past=0..15", "--emit", "trtexec", status=1).stdout
    )
    assert [flag for flag in flags if flag.startswith(("--profile", "--maxShapes"))] == [
        "--profile=0",
        "--maxShapes=x:8,cache:8",
        "--profile=1",
        "--maxShapes=x:1,cache:15",
    ]
    assert len(report_of("check", path, *flags)["tried"]) == 6
    run("check", path, "--minShapes=x:1,cache:0", "--maxShapes=x:8,cache:15", status=1)


def test_only_elements_that_set_sizes_are_emitted(save):
    text = "x: f32[n]   k: i64[1]   step: i64[1]   top, places = TopK(x, k)   y = Mul(top, Cast<to = f32>(step))"
    done = run("check", save(text), "--dim=n=4..8", "--value=k=3", "--value=step=0..99", "--emit", "trtexec")
    assert done.stdout.split()[-1] == "--maxShapes=x:8,k:3"

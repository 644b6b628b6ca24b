"""`check` and `explain`: verdicts held against ONNX Runtime, errors, warnings and emitted flags."""

import itertools
import shlex

import numpy as np
import onnx
import pytest
from differential.claims import evaluate
from differential.command import report_of, run
from differential.runtime import Failure
from differential.text_graph import build_model

SKIP = """x: f32[1, 1, height]
          down = MaxPool<kernel_shape = [1], strides = [4]>(x)
          up = Tile(down, [1, 1, 4])
          y = Concat<axis = 1>(x, up)"""
CACHE = """ids: f32[seq]   cache: f32[past]   table = f32[8]
           all = Concat<axis = 0>(cache, ids)
           y = Gather(table, Range(0, Size(all), 1))"""
MASKED = """ids: f32[1, seq]   cache: f32[1, past]   mask: f32[1, ?]
            y = Concat<axis = 0>(Concat<axis = 1>(cache, ids), mask)"""
FROZEN = "x: f32[batch, 6]   target = [1, 2, 3]   y = Reshape(x, target)"
PRODUCT = "x: f32[a, b]   y = Reshape(x, [-1, 6])"
EITHER = "x: f32[a]   z: f32[b]   y = Add(x, z)"


def runs_at(runtime, text, report, sizes):
    model = build_model(text)
    feeds = {}
    for value in model.graph.input:
        dims = value.type.tensor_type.shape.dim
        shape = [d.dim_value or sizes[d.dim_param or f"{value.name}_dim{axis}"] for axis, d in enumerate(dims)]
        feeds[value.name] = np.ones(shape, np.float32)
    assert list(feeds) == report["inputs"]
    assert runtime.load(model) is None
    return not isinstance(runtime.run(feeds), Failure)


def by_code(report, code):
    return [each for each in report["diagnostics"] if each["code"] == code]


@pytest.mark.parametrize("text", [SKIP, CACHE, MASKED, FROZEN, PRODUCT, EITHER])
def test_the_counter_example_fails_and_the_nearest_size_runs(save, runtime, text):
    report = report_of("check", save(text), status=1)
    assert report["verdict"] == "invalid"
    assert report["counterexample"].keys() == report["symbols"].keys()
    assert not runs_at(runtime, text, report, report["counterexample"])
    assert runs_at(runtime, text, report, report["nearest"])


@pytest.mark.parametrize("text", [SKIP, CACHE, MASKED, FROZEN, PRODUCT, EITHER])
def test_the_answer_is_exactly_the_sizes_that_run(save, runtime, text):
    report = report_of("check", save(text), status=1)
    conditions = [s["valid"] for s in report["symbols"].values()] + [r["condition"] for r in report["relations"]]
    for values in itertools.product([1, 2, 3, 4, 7, 8], repeat=len(report["symbols"])):
        sizes = dict(zip(report["symbols"], values, strict=True))
        assert all(evaluate(c, sizes) for c in conditions) == runs_at(runtime, text, report, sizes), sizes


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (SKIP, ["--dim", "height=4..:4"]),
        (SKIP, ["--input", "x:1,1,4*k"]),
        (CACHE, ["--dim", "past=0..", "--assume", "past + seq <= 8"]),
        (MASKED, ["--input", "mask:1,past+seq"]),
        (PRODUCT, ["--dim", "a=2..20:2", "--dim", "b=3..30:3"]),
        (PRODUCT, ["--dim", "a=2..3", "--assume", "a + b == 5"]),
        ("x: f32[2, 3]   y = Relu(x)", []),
    ],
)
def test_valid(save, text, options):
    report = report_of("check", save(text), *options)
    assert (report["verdict"], "counterexample" in report) == ("valid", False)


def test_one_failing_size_among_many_is_found(save):
    text = "x: f32[a, b]   y = Div(1, Sub(Size(x), 9797))"
    report = report_of("check", save(text), "--dim", "a=2..200", "--dim", "b=2..200", status=1)
    assert sorted(report["counterexample"].values()) == [97, 101]


@pytest.mark.parametrize(
    ("text", "options", "line"),
    [
        (SKIP, ["--dim", "height=1..1024"], "height: 4..1024, a multiple of 4 Concat 'Concat_y'"),
        (MASKED, [], "the second size of 'mask' must equal "),
        (EITHER, [], "b must equal a, unless either is 1"),
        (CACHE, [], " <= 8 Gather 'Gather_y'"),
    ],
)
def test_the_answer_in_words(save, text, options, line):
    assert line in " ".join(run("check", save(text), *options, status=1).stdout.split())


def test_a_set_is_exact_only_without_relations(save):
    assert report_of("check", save(SKIP), status=1)["symbols"]["height"]["exact"] is True
    assert report_of("check", save(CACHE), status=1)["symbols"]["seq"]["exact"] is False


def test_a_frozen_axis_names_its_constant(save):
    (warning,) = by_code(report_of("check", save(FROZEN), status=1), "frozen-axis")
    assert "accepts only batch == 1" in warning["message"]
    assert "the constant 'target'" in warning["notes"][0]


def test_the_end_of_a_range_freezes_no_axis(save):
    assert by_code(report_of("check", save(SKIP), "--dim", "height=1..4", status=1), "frozen-axis") == []


def test_an_unchecked_node_leaves_it_undecided(save):
    report = report_of("check", save("x: f32[n]   y = my::Odd(x)"), status=3)
    assert (report["verdict"], report["undecided"][0]["node"]) == ("undecided", "Odd_y")
    assert report["symbols"]["n"]["exact"] is False


def test_conditions_on_data_do_not_spoil_the_verdict(save):
    report = report_of("check", save("ids: i64[n]   table = f32[10, 4]   y = Gather(table, ids)"))
    assert (report["verdict"], report["on_data"][0]["node"]) == ("valid", "Gather_y")


def test_shape_inputs_and_data_dependent_outputs_are_named(save):
    report = report_of("check", save("sizes: i64[2]   x: f32[n]   y = ConstantOfShape(sizes)   z = NonZero(x)"))
    assert (report["shape_inputs"], report["data_outputs"]) == (["sizes"], ["y", "z"])


@pytest.mark.parametrize("options", [["--input", "x:1,1,601"], ["--dim", "height=601..603"], ["--shapes=x:1x1x601"]])
def test_the_nearest_sizes_may_lie_outside_the_users(save, options):
    assert (
        "height is 601; the nearest valid sizes are 600 and 604" in run("infer", save(SKIP), *options, status=1).stderr
    )


def test_independent_errors_are_reported_and_their_consequences_are_not(save):
    text = """a: f32[2, 3]   w = f32[4, 5]
              p = MatMul(Relu(a), w)   q = Reshape(a, [7])   y = Add(p, q)"""
    errors = [d for d in report_of("infer", save(text), status=1)["diagnostics"] if d["severity"] == "error"]
    assert [error["node"] for error in errors] == ["MatMul_p", "Reshape_q"]
    assert [(i["dtype"], i["shape"]) for i in errors[0]["inputs"]] == [("float32", [2, 3]), ("float32", [4, 5])]
    assert errors[0]["notes"][0].startswith("3 is axis 1 of")
    assert errors[0]["notes"][0].endswith("from the input 'a'")
    assert errors[0]["notes"][1] == "4 is axis 0 of 'w', a constant"


@pytest.mark.parametrize(
    ("text", "loud", "quiet", "code"),
    [
        ("x: f32[n]   y = Tile(x, [65536])", "n=1..32768", "n=1..32767", "many-elements"),
        ("x: f32[n]   y = Cast<to = i32>(Mul(Size(x), 65536))", "n=1..32768", "n=1..32767", "cast-overflow"),
        ("x: f32[n]   y = Relu(Slice(x, [2], [99]))", "n=2..9", "n=3..9", "may-be-empty"),
        ("x: f32[n]   y = Relu(x)   return y: f32[1]", "n=1..2", "n=1", "stale-shape"),
    ],
)
def test_warnings_come_once_and_only_when_due(save, text, loud, quiet, code):
    assert len(by_code(report_of("check", save(text), "--dim", loud, status=None), code)) == 1
    assert by_code(report_of("check", save(text), "--dim", quiet), code) == []


def test_check_warns_that_the_file_still_fixes_an_input(save):
    path = save("x: f32[1, 4]   y = Relu(x)")
    assert len(by_code(report_of("check", path, "--input", "x:n,4"), "fixed-input")) == 1
    assert by_code(report_of("check", path, "--input", "x:1,4"), "fixed-input") == []


def test_an_identity_among_quotients_is_proved_without_bounds(save):
    text = """x: f32[h, w]   s = Shape(x)
              whole = ConstantOfShape(s)
              halves = ConstantOfShape(Add(Div(s, 2), Div(Add(s, 1), 2)))
              y = Reshape(whole, Unsqueeze(Size(halves), [0]))"""
    assert report_of("check", save(text))["relations"] == []


def test_a_finite_set_with_repeating_gaps_reads_as_remainders(save):
    text = """x: f32[n]   s = Shape(x)
              y = Reshape(ConstantOfShape(Div(Add(s, 3), 4)), Mul(Div(Add(s, 7), 8), 2))"""
    assert "5..64, with n % 8 in 0, 5..7" in run("check", save(text), "--dim", "n=1..64", status=1).stdout


def test_a_profiles_corners_are_tried(save):
    flags = ["--minShapes=x:1x1x4", "--optShapes=x:1x1x30", "--maxShapes=x:1x1x64"]
    report = report_of("check", save(SKIP), *flags, status=1)
    assert [each["verdict"] for each in report["tried"]] == ["valid", "invalid", "valid"]
    assert report["counterexample"] == {"height": 30}


def test_sizes_between_valid_corners_warn(save):
    report = report_of("check", save(SKIP), "--minShapes=x:1x1x4", "--maxShapes=x:1x1x64", status=1)
    assert len(by_code(report, "profile-gap")) == 1


def test_a_mask_given_apart_is_taken_to_cover_the_tokens(save):
    text = "ids: f32[seq]   mask: f32[total]   y = Gather(mask, Range(0, Size(ids), 1))"
    done = run("check", save(text), "--minShapes=*:1", "--maxShapes=*:64")
    assert "seq <= total (assumed)" in " ".join(done.stdout.split())
    run("check", save(text), "--minShapes=*:1", "--maxShapes=ids:64,mask:32", status=1)


def test_only_the_gears_count(save):
    flags = ["--input_shape=x:-1,-1", "--input_format=ND"]
    assert report_of("check", save(PRODUCT), *flags, "--dynamic_dims=2,3;3,2;1,12")["verdict"] == "valid"
    report = report_of("check", save(PRODUCT), *flags, "--dynamic_dims=2,3;3,3", status=1)
    assert report["counterexample"] == {"a": 3, "b": 3}


def test_emitted_flags(save):
    options = [save(SKIP), "--dim", "height=1..30", "--emit"]
    assert run("check", *options, "trtexec", status=1).stdout == (
        "--minShapes=x:1x1x4 --optShapes=x:1x1x16 --maxShapes=x:1x1x28\n"
    )
    assert run("check", *options, "atc", status=1).stdout == (
        '--input_shape=x:1,1,-1 --input_format=ND --dynamic_dims="4;16;28"\n'
    )


@pytest.mark.parametrize("tool", ["trtexec", "atc"])
@pytest.mark.parametrize("text", [CACHE, MASKED])
def test_emitted_flags_are_valid_when_read_back(save, tool, text):
    path = save(text)
    flags = run("check", path, "--dim", "seq=1..6", "--dim", "past=0..6", "--emit", tool, status=1).stdout
    tried = report_of("check", path, *shlex.split(flags), status=None)["tried"]
    assert len(tried) >= 2
    assert {each["verdict"] for each in tried} == {"valid"}


def test_emit_needs_an_upper_bound(save):
    assert "add --dim height=4..N" in run("check", save(SKIP), "--emit", "trtexec", status=2).stderr


def test_a_rewritten_model_keeps_its_answer(save, tmp_path):
    path = save(
        "x: f32[n]   table = f32[8]   s = Slice(table, [0], Shape(x))   y = Expand(x, Shape(Concat<axis = 0>("
        "Unsqueeze(s, [0]), Unsqueeze(x, [0]))))"
    )
    run("simplify", path, "-o", tmp_path / "out.onnx")
    assert "Slice" not in [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node]
    for model in (path, tmp_path / "out.onnx"):
        assert report_of("check", model, status=1)["counterexample"] == {"n": 9}
        assert report_of("check", model, "--input", "x:k", status=1)["counterexample"] == {"k": 9}
        assert report_of("check", model, "--dim", "n=1..8")["verdict"] == "valid"


@pytest.mark.parametrize("text", [SKIP, MASKED, "u: f32[3, a]   v: f32[b, c]   y = Concat<axis = -1>(u, u, v)"])
def test_what_was_stored_for_size_zero_reads_back_the_same(save, tmp_path, text):
    paths = [save(text), tmp_path / "once.onnx", tmp_path / "twice.onnx"]
    for source, target in itertools.pairwise(paths):
        run("simplify", source, "-o", target)
    assert paths[1].read_bytes() == paths[2].read_bytes()
    before, after = (report_of("check", path, status=1)["symbols"] for path in paths[:2])
    assert [symbol["valid"] for symbol in before.values()] == [symbol["valid"] for symbol in after.values()]


def test_a_rewritten_model_is_held_to_its_ranges(save, tmp_path):
    run("simplify", save("x: f32[n]   y = Relu(Slice(x, [0], [8]))"), "--dim", "n=1..8", "-o", tmp_path / "out.onnx")
    assert report_of("check", tmp_path / "out.onnx")["symbols"]["n"]["range"] == [1, 8]
    assert report_of("check", tmp_path / "out.onnx", "--dim", "n=1..20", status=1)["counterexample"] == {"n": 9}


@pytest.mark.parametrize(("value", "cause"), [('{"format": 9}', "has format 9"), ("{", "is not JSON")])
def test_metadata_that_cannot_be_read_is_refused(save, value, cause):
    model = build_model(EITHER)
    onnx.helper.set_model_props(model, {"shapewright": value})
    assert cause in run("check", save(model), status=2).stderr


def test_explain_skips_nodes_that_pass_a_size_on(save):
    text = """x: f32[n, 4]   w = f32[4, 6]
              twice = Concat<axis = 0>(Relu(x), x)   y = MatMul(Neg(twice), w)"""
    traces = report_of("explain", save(text), "y")["explanation"]["traces"]
    steps = [[(step["size"], step["tensor"]) for step in trace["steps"]] for trace in traces]
    assert steps == [[("2*n", "twice"), ("n", "x")], [(6, "w")]]


def test_explain_follows_a_size_through_shape_arithmetic(save):
    text = "x: f32[n]   k = [3]   m = Mul(Shape(x), k)   y = ConstantOfShape(Identity(m))"
    words = " ".join(run("explain", save(text), "y").stdout.split())
    assert "3*n made by Mul 'Mul_m' from n, 'k' = [3] n axis 0 of the input 'x'" in words


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("x: f32[...]   y = Neg(Relu(x))", "--input x:"),
        ("sizes: i64[2]   y = Neg(ConstantOfShape(Abs(sizes)))", "--value sizes="),
        ("x: f32[n]   y = Neg(my::Odd(x))", "--rules"),
    ],
)
def test_explain_names_the_option_that_settles_an_unknown(save, text, option):
    assert option in run("explain", save(text), "y").stdout


def test_explain_draws_the_slice(save, tmp_path):
    run("explain", save(SKIP), "down", "--dot", tmp_path / "sizes.dot")
    dot = (tmp_path / "sizes.dot").read_text()
    assert dot.startswith("digraph")
    assert ("MaxPool" in dot, "Tile" in dot, dot.count("->")) == (True, False, 1)


def test_explain_lists_the_tensors_for_a_wrong_name(save):
    assert "the tensors are 'x', 'down'" in run("explain", save(SKIP), "dwn", status=2).stderr

"""A written model relies on nothing that the user did not state, and remembers what it does rely on."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from differential.command import report_of, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model
from onnx import helper, numpy_helper
from rewriting import assert_close, operators

# The first release wrote it from POSITIONS, with `simplify --dim seq=2..16`. It has no fingerprint.
RELEASED = Path(__file__).with_name("released") / "simplified.onnx"
POSITIONS = "x: f32[seq, 2]  table = f32[8, 2]  y = Add(x, Slice(table, [0], Shape<end = 1>(x)))"
WRITERS = ["infer", "simplify", "layout --target ascend", "generalize --input frozen:batch"]
# Something for `generalize` to do.
FROZEN = "frozen: f32[1]  thawed = Neg(frozen)  "


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.onnx"


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def assert_agree(original, written, feeds):
    """Also with optimizations on, since the runtime then folds what annotations say."""
    if "frozen" in inputs_of(original):
        feeds = feeds | {"frozen": noise(1)}
    for optimized in (False, True):
        got, expected = (run_session(open_session(path, optimized), feeds) for path in (written, original))
        assert_close(got, expected)


def with_defaults(text, **defaults):
    model = build_model(text)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in defaults.items())
    return model


def inputs_of(path):
    return {
        value.name: [size.dim_param or size.dim_value for size in value.type.tensor_type.shape.dim]
        for value in onnx.load(path).graph.input
    }


def codes(report):
    return [diagnostic["code"] for diagnostic in report["diagnostics"]]


@pytest.mark.parametrize("command", [*WRITERS, "specialize --gear n=1 --gear n=2 --single-file"])
def test_training_info_stays_only_beside_the_graph_that_it_trains(command, save, out):
    model = build_model(FROZEN + "x: f32[n, 4]  w = f32[4, 4]  gain = f32[4]  y = Mul(MatMul(x, w), gain)")
    step = onnx.parser.parse_graph("step () => (float[4] next) { next = Add(gain, gain) }")
    model.training_info.append(helper.make_training_info(step, [("gain", "next")], None, None))
    original = save(model)
    report = report_of(*command.split(), original, "-o", out)
    assert_agree(original, out, {"x": noise(2, 4)})
    assert list(onnx.load(out).training_info) == (list(model.training_info) if command == "infer" else [])
    assert codes(report).count("training-dropped") == (command != "infer")


# Inputs that have a default

TOP = "x: f32[1, n]  k: i64[1]  best, at = TopK(x, k)  y = Div(best, Cast<to = f32>(Shape<start = 1>(best)))"


@pytest.mark.parametrize("command", WRITERS)
def test_an_input_with_a_default_can_still_be_fed(command, save, out):
    original = save(with_defaults(FROZEN + TOP + "  z = Add(y, 1.0)", k=np.array([5])))
    run(*command.split(), original, "-o", out)
    assert list(inputs_of(out)) == list(inputs_of(original))
    assert_agree(original, out, {"x": noise(1, 9)})
    assert_agree(original, out, {"x": noise(1, 9), "k": np.array([2])})


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("version", [3, 10])
def test_only_a_rewrite_makes_constants_of_initializers_that_are_all_listed(command, version, save, out):
    model = with_defaults(FROZEN + TOP, k=np.array([5]))
    model.ir_version = version
    original = save(model)
    report = report_of(*command.split(), original, "-o", out)
    assert ("constant-input" in codes(report)) == (command != "infer")
    assert_agree(original, out, {"x": noise(1, 9)})
    if command == "infer" and version > 3:
        assert_agree(original, out, {"x": noise(1, 9), "k": np.array([2])})
    elif version > 3:
        assert list(inputs_of(out)) == ["frozen", "x"]


def test_a_default_stays_an_input_once_every_other_initializer_is_gone(save, out):
    original = save(with_defaults("x: f32[2]  w: f32[2]  y = Mul(Add(x, Neg(w)), 1.0)", w=noise(2)))
    run("simplify", original, "-o", out)
    assert [tensor.name for tensor in onnx.load(out).graph.initializer] == ["w"]
    run("simplify", out, "-o", out)
    assert_agree(original, out, {"x": noise(2), "w": np.ones(2, np.float32)})


def test_a_default_need_not_meet_the_range_of_its_name(save, tmp_path):
    original = save(with_defaults("x: f32[n]  w: f32[n]  y = Add(Add(x, Expand(w, Shape(x))), 1.0)", w=noise(1)))
    run("specialize", original, "--gear", "n=3", "-o", tmp_path / "gears")
    assert_agree(original, tmp_path / "gears/gear-0.onnx", {"x": noise(3)})
    assert_agree(original, tmp_path / "gears/gear-0.onnx", {"x": noise(3), "w": noise(3)})


@pytest.mark.parametrize("command", ["layout --target ascend", "specialize --gear n=1 --gear n=2 --single-file"])
def test_a_weight_that_can_be_fed_is_not_packed_or_copied(command, save, out):
    text = "x: f32[n, 4, 5, 5]  w: f32[6, 4, 3, 3]  b = f32[6]  y = Conv(x, w, b)"
    original = save(with_defaults(text, w=noise(6, 4, 3, 3)))
    run(*command.split(), original, "-o", out)
    assert_agree(original, out, {"x": noise(2, 4, 5, 5)})
    assert_agree(original, out, {"x": noise(2, 4, 5, 5), "w": np.ones((6, 4, 3, 3), np.float32)})


# Ranges

MEAN = "x: f32[seq]  head = Slice(x, [0], [8])  y = Div(ReduceSum(head), Cast<to = f32>(Shape(head)))"


@pytest.mark.parametrize(
    "options", ["--dim seq=8..512", "--input x:8..512", "--assume seq>=8", "--minShapes=x:8 --maxShapes=x:9"]
)
def test_annotations_hold_outside_the_stated_sizes(options, save, out):
    original = save(MEAN)
    run("infer", original, *options.split(), "-o", out)
    for seq in (4, 20):
        assert_agree(original, out, {"x": noise(seq)})


def test_annotations_hold_for_other_values_than_the_stated_ones(save, out):
    original = save(TOP)
    run("infer", original, "--value", "k=5", "-o", out)
    assert_agree(original, out, {"x": noise(1, 9), "k": np.array([2])})


def test_a_single_size_goes_into_the_input(save, out):
    run("infer", save(MEAN), "--dim", "seq=4", "-o", out)
    assert inputs_of(out) == {"x": [4]}


@pytest.mark.parametrize("command", WRITERS)
def test_a_size_with_no_range_may_be_0(command, save, out):
    original = save(FROZEN + "x: f32[seq]  y = Shape(Slice(x, [0], [1]))")
    run(*command.split(), original, "-o", out)
    assert_agree(original, out, {"x": noise(0)})


@pytest.mark.parametrize(
    "command",
    [
        "simplify",
        "generalize --input frozen:batch",
        "layout --target ascend",
        "layout --target ascend --io-layout x:NC1HWC0",
        "specialize --gear n=1 --gear n=2 --single-file",
    ],
)
def test_a_rewrite_stores_its_ranges(command, save, out):
    original = save(FROZEN + "x: f32[n, 4, h, 5]  w = f32[6, 4, 3, 3]  y = Conv(x, w)")
    run(*command.split(), original, "--dim", "h=4..9", "-o", out)
    report = report_of("infer", out)
    assert report["symbols"]["h"]["range"] == [4, 9]
    assert "stale-metadata" not in codes(report)
    assert report_of("check", out, "--dim", "h=4..10", status=1)["counterexample"]["h"] == 10


# Axes of one name

SWAP = "x: f32[n, n]  y = Softmax(Reshape(x, Concat<axis = 0>(Shape<start = 1>(x), Shape<end = 1>(x))))"


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("options", ["", "--dim n=1..8", "--minShapes=x:1x1 --maxShapes=x:8x8"])
def test_axes_that_only_share_a_name_may_differ(command, options, save, out):
    original = save(FROZEN + SWAP)
    run(*command.split(), original, *options.split(), "-o", out)
    assert inputs_of(out)["x"] == ["n", "n"]
    (reshape,) = [value for value in onnx.load(out).graph.value_info if len(value.type.tensor_type.shape.dim) == 2]
    assert len({size.dim_param for size in reshape.type.tensor_type.shape.dim}) == 2
    assert_agree(original, out, {"x": noise(2, 6)})


def test_a_rewritten_model_reports_one_symbol_and_still_tells_its_axes_apart(save, out):
    original = save(SWAP)
    run("simplify", original, "--dim", "n=1..8", "-o", out)
    assert report_of("check", out)["symbols"] == report_of("check", original, "--dim", "n=1..8")["symbols"]
    once = out.read_bytes()
    run("simplify", out, "-o", out)
    assert out.read_bytes() == once


def test_the_user_ties_axes_by_naming_them(save, out):
    run("simplify", save(SWAP), "--input", "x:n,n", "-o", out)
    assert operators(out) == ["Softmax"]


@pytest.mark.parametrize("pairing", ["Add(x, m)", "Concat<axis = 1>(x, m)", "Gemm<transA = 1>(x, m)"])
def test_the_graph_ties_axes_by_pairing_them(pairing, save, out):
    original = save(f"x: f32[n, 2]  m: f32[n, 2]  y = Relu(Expand(x, Shape(Neg(m))))  z = {pairing}")
    assert list(report_of("simplify", original, "-o", out)["symbols"]) == ["n"]
    assert "Expand" not in operators(out)


def test_a_pairing_in_a_branch_ties_nothing_outside_it(save, out):
    original = save(
        """x: f32[n]  m: f32[n]  c: bool[]  y = Sub(Shape(x), Shape(m))
        z = If<then_branch = () { return Add(x, m) }, else_branch = () { return Neg(x) }>(c)"""
    )
    run("simplify", original, "-o", out)
    assert_agree(original, out, {"x": noise(2), "m": noise(5), "c": np.array(False)})


def test_a_rewrite_does_not_rely_on_a_tie_that_trtexecs_flags_only_suggest(save, out):
    original = save("x: f32[a]  m: f32[b]  y = Expand(x, Shape(m))  z = Add(x, m)")
    run("simplify", original, "--minShapes=x:1,m:1", "--maxShapes=x:8,m:8", "-o", out)
    assert_agree(original, out, {"x": noise(1), "m": noise(4)})


# Stored requirements


def longer_table(model):
    table = next(tensor for tensor in model.graph.initializer if tensor.name == "table")
    table.CopyFrom(numpy_helper.from_array(noise(16, 2), "table"))


def other_operator(model):
    model.graph.node[-1].op_type = "Mul"


def other_wiring(model):
    model.graph.node[-1].input[1] = "x"


def other_attribute(model):
    next(node for node in model.graph.node if node.op_type == "Shape").attribute[0].i = -1


def other_start(model):
    start = next(tensor for tensor in model.graph.initializer if tensor.data_type == onnx.TensorProto.INT64)
    start.CopyFrom(numpy_helper.from_array(np.array([-8]), start.name))


def one_more_node(model):
    model.graph.node.append(helper.make_node("Relu", ["y"], ["more"]))


@pytest.mark.parametrize(
    "edit", [longer_table, other_operator, other_wiring, other_attribute, other_start, one_more_node]
)
def test_what_is_stored_is_dropped_once_the_graph_is_edited(edit, save, out):
    run("simplify", save(POSITIONS), "--dim", "seq=2..16", "-o", out)
    model = onnx.load(out)
    edit(model)
    report = report_of("infer", save(model), "-o", out)
    assert "stale-metadata" in codes(report)
    assert report["symbols"]["seq"]["range"] == [1, {longer_table: 16, other_wiring: None}.get(edit, 8)]
    assert not onnx.load(out).metadata_props


def test_a_rewrite_of_an_edited_model_stores_its_new_requirements(save, out):
    run("simplify", save(POSITIONS), "-o", out)
    model = onnx.load(out)
    longer_table(model)
    assert "stale-metadata" in codes(report_of("simplify", save(model), "-o", out))
    assert report_of("check", out, "--dim", "seq=1..16")["diagnostics"] == []


def test_what_is_stored_outlives_changes_that_leave_the_graph_alone(save, out, tmp_path):
    run("simplify", save(POSITIONS), "--dim", "seq=2..16", "-o", out)
    model = onnx.load(out)
    del model.graph.value_info[:]
    model.doc_string = model.graph.node[0].name = "renamed"
    onnx.save(model, tmp_path / "moved.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    run("infer", tmp_path / "moved.onnx", "-o", out)
    report = report_of("infer", out)
    assert report["symbols"]["seq"]["range"] == [2, 8]
    assert "stale-metadata" not in codes(report)


def test_a_file_without_a_fingerprint_is_read_whole_and_gains_one_when_it_is_rewritten(save, out):
    run("simplify", RELEASED, "-o", out)
    for path, valid_up_to in [(RELEASED, 8), (out, 16)]:
        assert report_of("infer", path)["symbols"]["seq"]["range"] == [2, 8]
        model = onnx.load(path)
        longer_table(model)
        assert report_of("infer", save(model))["symbols"]["seq"]["range"][1] == valid_up_to


@pytest.mark.parametrize("command", ["infer --dim n=5", "specialize --gear n=5 --gear n=4 --single-file"])
def test_what_is_stored_outlives_a_veil(command, save, out):
    pool = "x: f32[1, 2, n]  y = MaxPool<ceil_mode = 1, kernel_shape = [2], pads = [1, 1], strides = [2]>(x)"
    run("simplify", save(pool), "--dim", "n=2..9", "-o", out)
    run(*command.split(), out, "-o", out)
    assert any(entry.key == "shapewright" for entry in onnx.load(out).metadata_props)
    assert b"Loop" in out.read_bytes()
    assert "stale-metadata" not in codes(report_of("infer", out))

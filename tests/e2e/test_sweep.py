"""Answers that take more than one round of a loop, or more than one rule, to see."""

import pytest
from differential.command import report_of, run
from differential.runtime import open_session


def test_a_loop_that_makes_no_trip_keeps_its_first_state(save):
    path = save("""x: f32[n]
        y = Loop<body = (i: i64[], go: bool[], s: f32[?]) {
            half = Slice(s, [0], [9223372036854775807], [0], [2])
            return Greater(Size(half), 4), half }>(_, Greater(Size(x), 4), x)""")
    report = report_of("infer", path, "--dim", "n=1..40")
    assert report["tensors"]["y"]["shape_range"] == [[1, 40]]
    assert report["symbols"]["n"]["range"] == [1, 40]


def test_a_short_loop_that_changes_the_rank_is_followed_trip_by_trip(save):
    path = save("""x: f32[n]
        y = Loop<body = (i: i64[], go: bool[], s: f32[...]) { return Identity(go), Unsqueeze(s, [0]) }>(3, true, x)""")
    assert report_of("infer", path)["tensors"]["y"]["shape"] == [1, 1, 1, "n"]


def test_the_last_places_of_an_axis_are_proved_to_lie_on_it(save):
    path = save("""x: f32[n]
        y = Gather(x, Reshape(Slice(Range(0, Size(x), 1), [-4], [-2]), [2, 1]))""")
    assert report_of("check", path, "--dim", "n=4..")["verdict"] == "valid"


def test_a_size_added_to_a_sentinel_is_not_taken_to_fit(save):
    path = save("""x: f32[n]
        y = Less(Add(Size(x), 9223372036854775806), 0)""")
    assert report_of("infer", path)["tensors"]["y"].get("values") != [0]


def test_an_old_if_with_branches_of_two_ranks_still_loads_once_annotated(save, tmp_path):
    path = save("""opset 9
        x: f32[n]   c: bool[]
        y = If<then_branch = { return Relu(x) }, else_branch = {
            t = Loop<body = (i: i64[], go: bool[], s: f32[...]) { return Identity(go), Relu(s) }>(2, true, 1.0)
            return t }>(c)""")
    open_session(path)
    run("infer", path, "-o", tmp_path / "shaped.onnx", status=0)
    assert [output.name for output in open_session(tmp_path / "shaped.onnx").get_outputs()] == ["y"]


def test_what_reads_a_failed_node_is_neither_analysed_nor_blamed(save):
    path = save("""x: f32[2, 3]   w: f32[4, 5]
        bad = MatMul(x, w)
        y = Reshape(x, Shape(bad))""")
    report = report_of("infer", path, status=1)
    assert [d["node"] for d in report["diagnostics"] if d["severity"] == "error"] == ["MatMul_bad"]
    assert report["tensors"]["y"]["shape"] is None


@pytest.mark.parametrize(
    "text",
    [
        """x: f32[a, 3]   s: f32[b]
        y, z = Scan<body = (p: f32[?], q: f32[?]) { return Identity(q), Relu(q) }, num_scan_inputs = 1>(s, x)""",
        """x: f32[b]
        y = Slice(x, [2], [2147483647], [0], [-2])""",
    ],
)
def test_where_the_runtime_is_erratic_no_size_is_called_valid_or_ruled_out(save, text):
    report = report_of("check", save(text), status=3)
    assert report["unchecked"] and report["symbols"]["b"]["range"] == [1, None]


def test_a_carried_size_that_follows_from_sizes_is_not_blamed_on_data(save):
    path = save("""opset 13
        x: f32[n]
        y = Loop<body = (i, go, s) { half, rest = Split(s)  return go, half }>(Size(x), true, x)""")
    report = report_of("check", path, "--dim=n=1..8", status=None)
    assert report["verdict"] != "valid" and not report["data_conditions"]

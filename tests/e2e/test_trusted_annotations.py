"""`--trust-annotations` fills in what no rule derives, overrules nothing, and says that it was used."""

import json

import pytest
from differential.command import report_of
from differential.text_graph import build_model
from onnx import TensorProto, helper

OPAQUE = "x: f32[n, 4]   t = my.domain::Mystery(x)   y = Concat<axis = 0>(t, t)"
TRUST = "--trust-annotations"


def declaring(text, shape, dtype=TensorProto.FLOAT):
    model = build_model(text)
    model.graph.value_info.append(helper.make_tensor_value_info("t", dtype, shape))
    return model


def relies_on_annotations(report):
    return any("file declares" in assumption for assumption in report["assumptions"])


def test_annotations_are_not_trusted_by_default(save):
    report = report_of("infer", save(declaring(OPAQUE, ["n", 4])))
    assert report["tensors"]["y"]["shape"] is None
    assert not relies_on_annotations(report)


@pytest.mark.parametrize(("declared", "doubled"), [(["n", 4], ["2*n", 4]), (["n + 1", 3], ["2*n + 2", 3]), ([5], [10])])
def test_a_declared_shape_reaches_later_nodes(save, declared, doubled):
    report = report_of("infer", save(declaring(OPAQUE, declared)), TRUST)
    assert (report["tensors"]["y"]["dtype"], report["tensors"]["y"]["shape"]) == ("float32", doubled)
    assert relies_on_annotations(report)


@pytest.mark.parametrize("size", ["rows", None, -1, "n +", "n // 0"])
def test_a_size_that_is_no_expression_of_the_inputs_stays_unknown(save, size):
    report = report_of("infer", save(declaring(OPAQUE, [size, 4])), TRUST)
    assert report["tensors"]["t"]["shape_range"] == [[0, None], [4, 4]]


def test_a_declared_dtype_needs_no_shape(save):
    y = report_of("infer", save(declaring(OPAQUE, None, TensorProto.INT32)), TRUST)["tensors"]["y"]
    assert (y["dtype"], y["shape"]) == ("int32", None)


@pytest.mark.parametrize("declared", [[7, 4], ["n", 4], [8]])
def test_what_a_rule_derives_outweighs_the_file(save, declared):
    model = declaring("x: f32[n, 4]   t = Concat<axis = 0>(x, x)   y = Relu(t)", declared, TensorProto.INT8)
    report = report_of("infer", save(model), TRUST)
    assert (report["tensors"]["y"]["dtype"], report["tensors"]["y"]["shape"]) == ("float32", ["2*n", 4])
    assert not report["requirements"] and not relies_on_annotations(report)


def test_a_size_that_depends_on_data_is_not_frozen_at_that_of_the_export(save):
    model = declaring("x: f32[n]   t = NonZero(x)   y = Neg(t)", [1, 3], TensorProto.INT64)
    report = report_of("infer", save(model), TRUST, "--dim=n=1..9")
    assert report["tensors"]["y"]["shape_range"] == [[1, 1], [0, 9]]


def test_a_trusted_rank_is_listed_as_an_assumption(save):
    assert relies_on_annotations(report_of("infer", save(declaring(OPAQUE, [None, None])), TRUST))


def test_a_trusted_dtype_is_listed_as_an_assumption(save):
    assert relies_on_annotations(report_of("infer", save(declaring(OPAQUE, None)), TRUST))


def test_later_nodes_are_checked_against_a_trusted_shape_but_its_own_is_not(save):
    path = save(declaring("x: f32[n, 4]   t = my.domain::Mystery(x)   y = Reshape(t, [-1, 8])", ["n", 4]))
    report = report_of("check", path, TRUST, "--dim=n=2..4", status=1)
    assert report["counterexample"] == {"n": 3}
    assert report_of("check", path, TRUST, "--dim=n=2", status=None)["verdict"] == "undecided"


def test_a_profile_can_ask_for_it(save, tmp_path):
    profile = tmp_path / "profile.json"
    profile.write_text(json.dumps({"trust_annotations": True}))
    report = report_of("infer", save(declaring(OPAQUE, ["n", 4])), "--profile", profile)
    assert report["tensors"]["y"]["shape"] == ["2*n", 4]

import pytest
from differential.__main__ import campaign
from differential.command import report_of
from differential.oracle import examine
from differential.text_graph import build_model


def test_random_graphs_agree_with_the_runtime(tmp_path):
    assert not campaign(range(300), tmp_path, simplifies=True, examples=1)


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        (None, lambda report: None),
        ("wrong fact", lambda report: report["tensors"]["y"].update(shape=["n//2", 1])),
        ("wrong fact", lambda report: report["tensors"]["y"].update(dtype="int8")),
        ("wrong fact", lambda report: report["tensors"]["s"].update(value_range=[[0, 1], [2, 2]])),
        ("false requirement", lambda report: report["requirements"][0].update(condition="n == 2")),
        ("missed failure", lambda report: report["requirements"].clear()),
    ],
)
def test_the_oracle_finds_a_spoiled_report(kind, spoil, save, runtime):
    model = build_model("x: f32[n]   y = Reshape(x, [-1, 2])   s = Shape(y)")
    report = report_of("infer", save(model))
    spoil(report)
    fault = examine(runtime, model, report, [{"n": 2}, {"n": 3}, {"n": 4}]).fault
    assert (fault and fault.kind) == kind

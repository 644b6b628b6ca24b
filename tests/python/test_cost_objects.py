"""`cost` and gears for a histogram, from Python."""

import pytest
import shapewright
from differential.text_graph import build_model

SCORES = "x: f32[seq, 8]   y = MatMul(x, Transpose(x))"


def test_counts_are_formulas_that_evaluate():
    cost = shapewright.cost(build_model(SCORES), dims={"seq": (1, 64)})
    assert cost.total.macs == cost.operators["MatMul"].macs == cost.nodes["y"].macs == "8*seq*seq"
    assert cost.evaluate(seq=3) == shapewright.Counts(72, 0, 3 * 96, 96 + 36, 0)
    assert (cost["y"].node, cost["y"].op) == ("MatMul_y", "MatMul")
    with pytest.raises(shapewright.InputError):
        cost.evaluate(seq=65)


def test_an_uncounted_node_leaves_the_total_unknown():
    cost = shapewright.cost(build_model(SCORES + "   z = my.domain::Mystery(y)"))
    assert (cost.total.macs, cost.counted.macs, list(cost.uncounted)) == (None, "8*seq*seq", ["Mystery_z"])


def test_gears_for_a_histogram(tmp_path):
    (tmp_path / "requests.csv").write_text("seq,count\n3,100\n4,100\n50,1\n")
    result = shapewright.specialize(build_model(SCORES), histogram=tmp_path / "requests.csv", buckets=2, emit="atc")
    assert result.sizes == ({"seq": 4}, {"seq": 50})
    assert result.flags.endswith("=4,50")

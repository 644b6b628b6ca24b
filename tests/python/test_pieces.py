import pytest
import shapewright as sw
from differential.command import ROOT
from differential.text_graph import build_model
from stand_ins import SPEECH


def test_a_padded_model_is_valid_at_every_size():
    padded = sw.pad(ROOT / "examples/models/unet.onnx", mode="edge")
    assert set(padded.padded) == {"height", "width"}
    assert padded.not_cropped == ()
    assert sw.check(padded.to_bytes())


def test_a_piece_is_a_model_to_specialize(tmp_path):
    result = sw.split(build_model(SPEECH))
    assert [path.name for path in result.save(tmp_path)] == ["piece-0.onnx", "piece-1.onnx", "piece-2.onnx"]
    gear = dict.fromkeys(result.report["pieces"][2]["symbols"], 5)
    assert sw.specialize(result.pieces[2].to_bytes(), [gear]).gears[0]["audio"].shape == (5, 6)
    with pytest.raises(sw.JobError, match="no node reads it"):
        sw.split(build_model(SPEECH), at="audio")

"""A result does not depend on the file that it came from staying as it was."""

from pathlib import Path

import onnx
import pytest
import shapewright as sw
from differential.text_graph import build_model

LAYER = "x: f32[n, 64]   w = f32[64, 64]   y = MatMul(Identity(x), w)"


@pytest.mark.parametrize("external", [False, True])
def test_a_result_can_be_written_over_its_own_file(tmp_path: Path, external: bool) -> None:
    path = tmp_path / "model.onnx"
    onnx.save(build_model(LAYER), path, save_as_external_data=external, location="weights.bin")
    weights = onnx.load(path).graph.initializer[0].raw_data
    result = sw.simplify(path)
    with path.open("wb") as file:
        file.write(result.to_bytes())
    written = onnx.load(path, load_external_data=False).graph
    assert [node.op_type for node in written.node] == ["MatMul"]
    assert written.initializer[0].raw_data == weights


def test_a_data_file_that_was_cut_short_since_is_an_error(tmp_path: Path) -> None:
    onnx.save(build_model(LAYER), tmp_path / "model.onnx", save_as_external_data=True, location="weights.bin")
    result = sw.simplify(tmp_path / "model.onnx")
    (tmp_path / "weights.bin").write_bytes(b"")
    with pytest.raises(sw.InputError, match="has changed"):
        result.to_bytes()

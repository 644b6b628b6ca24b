"""Installs the build that holds $SHAPEWRIGHT, and builds the example against that alone."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SHAPEWRIGHT", ROOT / "build/shapewright")).resolve().parent


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_example_builds_against_a_moved_install(tmp_path):
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "prefix")
    example = shutil.copytree(ROOT / "examples/custom_rule", tmp_path / "example")
    output_of("cmake", "-S", example, "-B", example / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", example / "build")

    rows, at_sizes, *requirements = output_of(example / "build/custom_rule").splitlines()
    assert rows.endswith("at most 6000")
    assert at_sizes == "rows at batch 2, 100 frames: 50"
    assert "frames % 4 == 0: the frames must fill whole stacks" in requirements[0]
    assert "height" in output_of(prefix / "bin/shapewright", "infer", ROOT / "examples/models/unet.onnx")

"""Tests of the Python package: an installed one, or the build tree's with PYTHONPATH=build/python."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

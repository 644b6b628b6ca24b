"""Input past each documented limit. `bench/limits.py` has the cases, and measures what they cost."""

import sys

import pytest
from differential.command import ROOT, run

sys.path.insert(0, str(ROOT / "bench"))

from limits import calls, cases  # noqa: E402

CASES = cases()


@pytest.mark.parametrize(("name", "command"), [(name, c) for name, case in CASES.items() for c in case.commands])
def test_the_limit_is_named(tmp_path, name, command):
    case = CASES[name]
    assert case.message in run(*case.arguments(command, tmp_path), status=case.status).stderr


def test_calls_just_within_the_nesting_limit_are_followed(tmp_path):
    path = tmp_path / "deep.onnx"
    path.write_bytes(calls([[i + 1] for i in range(99)] + [[]]))
    assert run("infer", path, "--json", "-").report["tensors"]["y"]["shape"] == ["n", 8]

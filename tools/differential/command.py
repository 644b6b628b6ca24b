"""Runs the `shapewright` command: the one in $SHAPEWRIGHT, or else build/shapewright."""

from __future__ import annotations

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SHAPEWRIGHT", ROOT / "build" / "shapewright")).resolve()

Report = dict[str, Any]


@dataclass(frozen=True)
class Done:
    status: int
    stdout: str
    stderr: str

    @cached_property
    def report(self) -> Report:
        """What `--json -` wrote."""
        report: Report = json.loads(self.stdout)
        return report


def run(*arguments: object, status: int | None = 0, cwd: Path | None = None) -> Done:
    """Insists on the exit status, unless that is None."""
    call = [str(BINARY), *map(str, arguments)]
    process = subprocess.run(call, capture_output=True, encoding="utf-8", cwd=cwd, timeout=120, check=False)
    if status not in (None, process.returncode):
        raise AssertionError(f"{' '.join(call)} exited with {process.returncode}, not {status}:\n{process.stderr}")
    return Done(process.returncode, process.stdout, process.stderr)


def report_of(*arguments: object, status: int | None = 0) -> Report:
    return run(*arguments, "--json", "-", status=status).report

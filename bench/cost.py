"""What one run of a command costs."""

from __future__ import annotations

import subprocess
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Cost:
    seconds: float
    megabytes: float
    messages: str


def measure(command: list[str], repeats: int, status: int = 0) -> Cost:
    """The quickest run, with its peak memory as GNU time reports it. Insists on the exit status."""
    costs = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as memory:
            start = time.perf_counter()
            done = subprocess.run(["time", "-qf", "%M", "-o", memory.name, *command], capture_output=True, text=True)
            seconds = time.perf_counter() - start
            if done.returncode != status:
                raise RuntimeError(f"{command[1]} exited with {done.returncode}, not {status}: {done.stderr}")
            costs.append(Cost(seconds, int(memory.read()) / 1024, done.stderr))
    return min(costs, key=lambda cost: cost.seconds)


def instructions(command: list[str]) -> int:
    """Counted by Valgrind, since virtual machines often lack the processor's counters."""
    with tempfile.NamedTemporaryFile("r") as counts:
        tool = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts.name}"]
        subprocess.run([*tool, *command], check=True, capture_output=True)
        return int(counts.read().rpartition("summary:")[2])

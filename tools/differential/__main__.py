"""Generates random graphs, and holds shapewright's facts and requirements against ONNX Runtime.

Run it from tools/ as `python -m differential`. Each kind of fault is printed once, shrunken, as a
text graph; `--seed N --graphs 1` repeats a case. The exit status is 1 if there was a fault.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import onnx

from differential import command
from differential.case import Case, generate
from differential.oracle import Fault, Verdict, examine
from differential.rewrites import compare_results
from differential.runtime import Child, Failure, IsolatedRuntime, Runtime
from differential.text_graph import build_model


@dataclass
class Tester:
    runtime: Runtime
    folder: Path
    simplifies: bool

    def test(self, case: Case) -> Verdict:
        model = build_model(case.text)
        path = self.folder / "model.onnx"
        path.write_bytes(model.SerializeToString())
        done = command.run("infer", path, *case.options, "--json", "-", status=None)
        if done.status not in (0, 1) or not done.stdout:
            return Verdict(Fault("no report", "", f"exit {done.status}: {done.stderr[-220:]}"))
        verdict = examine(self.runtime, model, done.report, case.distinct_points())
        if self.simplifies and verdict.accepted and not verdict.fault:
            verdict.fault = self._test_simplify(case, path, model, verdict)
        return verdict

    def _test_simplify(self, case: Case, path: Path, model: onnx.ModelProto, verdict: Verdict) -> Fault | None:
        # With no stated range, what is written into a model must hold from 0 up.
        options = [] if (case.least, case.most) == (0, None) else case.options
        once, twice = self.folder / "once.onnx", self.folder / "twice.onnx"
        for source, result in ((path, once), (once, twice)):
            done = command.run("simplify", source, *options, "-o", result, status=None)
            if done.status != 0:
                return Fault("no rewrite", "", f"exit {done.status} on {source.name}: {done.stderr[-220:]}")
        if onnx.load(once).graph != onnx.load(twice).graph:
            return Fault("unsettled rewrite", "", "a second simplify changes the graph")
        return compare_results(self.runtime, model, onnx.load(once), verdict.accepted)

    def shrink(self, case: Case, fault: Fault) -> tuple[Case, Fault]:
        while True:
            for smaller in case.smaller():
                verdict = self.test(smaller) if smaller.statements else Verdict()
                if verdict.fault and signature(verdict.fault) == signature(fault):
                    case, fault = smaller, verdict.fault
                    break
            else:
                return case, fault


def signature(fault: Fault) -> str:
    """The kind of fault and the operator, which starts a node's name."""
    return f"{fault.kind} {fault.node.partition('_')[0]}".strip()


def _tally(verdict: Verdict) -> Counter[str]:
    return Counter(succeeded=len(verdict.accepted), failed=verdict.rejected, unloadable=int(bool(verdict.refusal)))


def _screen(tester: Tester, seeds: range, pipe: Connection) -> None:
    """Sends a tally for each seed, and stops at the first that needs a closer look."""
    for seed in seeds:
        verdict = tester.test(generate(seed, tester.runtime))
        if verdict.fault:
            return
        pipe.send(_tally(verdict))


def suspects(tester: Tester, seeds: range, tally: Counter[str]) -> Iterator[int]:
    """The seeds that show a fault or crash the runtime. One process tests each run of the others."""
    while seeds:
        child = Child(partial(_screen, tester, seeds))
        while not isinstance(counts := child.receive(), Failure):
            tally.update(counts)
            seeds = seeds[1:]
        child.close()
        yield from seeds[:1]
        seeds = seeds[1:]


def campaign(seeds: range, folder: Path, *, simplifies: bool, examples: int) -> Counter[str]:
    faults: Counter[str] = Counter()
    tally: Counter[str] = Counter()
    for seed in suspects(Tester(Runtime(), folder, simplifies), seeds, tally):
        with closing(IsolatedRuntime()) as runtime:
            tester = Tester(runtime, folder, simplifies)
            case = generate(seed, runtime)
            runtime.restart()
            verdict = tester.test(case)
            tally.update(_tally(verdict))
            if verdict.fault:
                faults[signature(verdict.fault)] += 1
                if faults[signature(verdict.fault)] <= examples:
                    case, fault = tester.shrink(case, verdict.fault)
                    print(f"## seed {seed}: {fault}\n{case.text}\nwith {' '.join(case.options)}\n", flush=True)
    print(f"{len(seeds)} graphs, {tally['unloadable']} of which the runtime would not load")
    print(f"{tally['succeeded']} runs succeeded and {tally['failed']} failed; {faults.total()} faults")
    for kind, count in faults.most_common():
        print(f"{count:6} {kind}")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("--graphs", type=int, default=1000, help="how many graphs to test (default: 1000)")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first graph (default: 0)")
    parser.add_argument("--examples", type=int, default=1, help="how many faults of each kind to print (default: 1)")
    parser.add_argument("--simplify", action="store_true", help="also compare each graph with its simplified form")
    arguments = parser.parse_args()
    if not command.BINARY.is_file():
        parser.error(f"{command.BINARY} does not exist: build it, or set SHAPEWRIGHT")
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(arguments.seed, arguments.seed + arguments.graphs)
        faults = campaign(seeds, Path(folder), simplifies=arguments.simplify, examples=arguments.examples)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

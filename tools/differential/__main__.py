"""Generates random graphs, and holds shapewright's facts, verdicts and written models against ONNX Runtime.

Run it from tools/ as `python -m differential`. Each kind of fault is printed once, shrunken, as a
text graph; `--seed N --graphs 1` repeats a case. The exit status is 1 if there was a fault.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from differential import command
from differential.campaign import Campaign
from differential.case import generate
from differential.composed import compose
from differential.trial import CHECKS, MODIFIERS, WRITERS


def main() -> int:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("--graphs", type=int, default=1000, help="how many graphs to test (default: 1000)")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first graph (default: 0)")
    parser.add_argument("--composed", action="store_true", help="large graphs, at every size, through every writer")
    parser.add_argument("--verdicts", action="store_true", help="with --composed, also judge `check`")
    parser.add_argument("--simplify", action="store_true", help="also compare each graph with its simplified form")
    parser.add_argument("--only", nargs="+", choices=[*CHECKS, *MODIFIERS], help="these checks, and no others")
    parser.add_argument("--examples", type=int, default=1, help="how many faults of each kind to print (default: 1)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save the models that are printed")
    arguments = parser.parse_args()
    if not command.BINARY.is_file():
        parser.error(f"{command.BINARY} does not exist: build it, or set SHAPEWRIGHT")

    checks = ["facts", *WRITERS, "optimized"] if arguments.composed else ["facts", "failures"]
    checks += ["verdict"] * arguments.verdicts + ["simplify", "settled"] * arguments.simplify
    checks = arguments.only or checks
    if "verdict" in checks and not arguments.composed:
        parser.error("a verdict can be judged only at every size: add --composed")
    with tempfile.TemporaryDirectory() as folder:
        generator = compose if arguments.composed else generate
        campaign = Campaign(generator, frozenset(checks), Path(folder), arguments.examples, arguments.keep)
        return 1 if campaign.run(range(arguments.seed, arguments.seed + arguments.graphs)) else 0


if __name__ == "__main__":
    sys.exit(main())

"""`shapewright verify`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from . import _core
from ._errors import Error, InputError
from ._recipe import Recipe, Trial
from ._settings import ATC_FLAGS, TRTEXEC_FLAGS, load
from ._verify import Verification, run_trials

_SHOWN_PROBLEMS = 5
_STATUS = {"confirmed": 0, "refuted": 1, "undecided": 3}
_LISTS = (
    ("--input", "inputs", "NAME:D,D", "an input's shape"),
    ("--dim", "dims", "SYMBOL=LOW..HIGH", "a symbol's range"),
    ("--value", "values", "NAME=V,V", "an integer input's elements"),
    ("--assume", "assume", "CONDITION", "a relation among symbols"),
    ("--rules", "rules", "FILE", "signatures of custom operators"),
)
_EXAMPLES = """examples:
  shapewright verify model.onnx --dim batch=1..8 --dim seq=1..512
  shapewright verify model.onnx simple.onnx
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "shapewright verify",
        description="Run a model in ONNX Runtime or LiteRT at valid sizes, and confirm its facts or a rewrite of it.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("rewritten", metavar="REWRITTEN", nargs="?", help="a model that should give the same results")
    parser.add_argument("--samples", metavar="N", type=int, default=8, help="how many sizes to try (default: 8)")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="of the sizes and the inputs (default: 0)")
    parser.add_argument("--rtol", metavar="X", type=float, default=1e-3, help="relative tolerance (default: 1e-3)")
    parser.add_argument("--atol", metavar="X", type=float, default=1e-4, help="absolute tolerance (default: 1e-4)")
    add_input_flags(parser)
    return parser


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    for flag, name, placeholder, meaning in _LISTS:
        parser.add_argument(flag, dest=name, metavar=placeholder, action="append", default=[], help=meaning)
    parser.add_argument("--profile", metavar="FILE", default="", help="read these settings from JSON")
    parser.add_argument("--trust-annotations", action="store_true", help="take the file's shapes as facts")
    parser.add_argument("--format", metavar="NAME", default="", help="the format, if the extension does not tell")
    tools = parser.add_argument_group("trtexec's and ATC's flags")
    for flag in TRTEXEC_FLAGS + ATC_FLAGS:
        tools.add_argument(f"--{flag}", metavar="SPEC", default="")


def options_from(given: argparse.Namespace) -> _core.Options:
    options = _core.Options()
    for name in (*(name for _, name, _, _ in _LISTS), "profile", "trust_annotations"):
        setattr(options, name, getattr(given, name))
    options.set_trtexec([getattr(given, flag) for flag in TRTEXEC_FLAGS])
    options.set_atc([getattr(given, flag) for flag in ATC_FLAGS])
    return options


def show_trial(trial: Trial, number: int, total: int) -> None:
    sizes = ", ".join(f"{name} = {size}" for name, size in trial.sizes.items()) or "fixed sizes"
    if trial.skipped:
        outcome = f"skipped, as {trial.skipped}"
    else:
        outcome = f"{len(trial.problems)} wrong" if trial.problems else f"{trial.compared} tensors agree"
    print(f"[{number}/{total}] {sizes}: {outcome}", file=sys.stderr, flush=True)
    for problem in trial.problems[:_SHOWN_PROBLEMS]:
        print(f"  {problem}", file=sys.stderr)


def conclusion(verification: Verification, is_rewrite: bool) -> str:
    trials = verification.trials
    if verification.verdict == "undecided":
        return "the model ran at none of the sizes tried" if trials else "no size to try was found"
    if verification.verdict == "refuted":
        claim, count = "the results differ" if is_rewrite else "the facts fail", sum(bool(t.problems) for t in trials)
    else:
        claim, count = "the results agree" if is_rewrite else "the facts hold", sum(bool(t.compared) for t in trials)
    return f"{claim} at {count} of {len(trials)} sizes"


def report_error(error: Error) -> int:
    """Gives the exit status."""
    print(error if "error: " in str(error) else f"error: {error}", file=sys.stderr)
    return 2 if isinstance(error, InputError) else 1


def run(arguments: Sequence[str]) -> int:
    given = _parser().parse_intermixed_args(arguments)
    try:
        model = load(given.model, given.format)
        rewritten = None if given.rewritten is None else load(given.rewritten, given.format)
        recipe = Recipe(given.samples, given.seed, given.rtol, given.atol)
        verification = run_trials(model, options_from(given), rewritten, recipe, show_trial)
    except Error as error:
        return report_error(error)
    print(f"{verification.verdict}: {conclusion(verification, rewritten is not None)}")
    return _STATUS[verification.verdict]

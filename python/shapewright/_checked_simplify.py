"""`shapewright simplify --check`: the comparison that comes before the native command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from . import _core
from ._errors import Error
from ._recipe import Recipe
from ._results import ModelResult
from ._settings import load
from ._verify import compare_result
from ._verify_command import add_input_flags, conclusion, options_from, report_error, show_trial


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("shapewright simplify --check", add_help=False, allow_abbrev=False)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--skip", action="append", default=[])
    parser.add_argument("--output", action="append", default=[])
    parser.add_argument("--fold-limit", type=int)
    parser.add_argument("--opset", type=int)
    add_input_flags(parser)
    # These do not bear on the model, and are left to the native command.
    for names in (["-o"], ["--json"], ["--html"], ["-j", "--jobs"]):
        parser.add_argument(*names)
    parser.add_argument("--all", action="store_true")
    return parser


def check(arguments: Sequence[str]) -> int:
    """0 if the model that these arguments give, the same on every run, has the original's results."""
    given = _parser().parse_args(arguments)
    try:
        model, options = load(given.model, given.format), options_from(given)
        options.outputs = given.output
        result = ModelResult(_core.simplify(model, options, given.skip, given.fold_limit, given.opset))
        result._raise_if_failed()
        verification = compare_result(model, options, result, Recipe(), show_trial)
    except Error as error:
        return report_error(error)
    outcome = conclusion(verification, is_rewrite=True)
    print(f"confirmed: {outcome}" if verification else f"error: {outcome}, so nothing was written", file=sys.stderr)
    return 0 if verification else 1

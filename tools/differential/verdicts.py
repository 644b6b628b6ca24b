"""Holds what `check` said against runs at every allowed size, of a model whose sizes do not depend on data."""

from __future__ import annotations

from differential.claims import evaluate
from differential.command import Report
from differential.oracle import Fault, Verdict


def judge_check(report: Report, runs: Verdict) -> Fault | None:
    ran = [sizes for sizes, _ in runs.accepted]
    if report["verdict"] == "valid":
        if runs.refusal:
            return Fault("false valid", "load", runs.refusal.message[-300:])
        for sizes, failure in runs.failures[:1]:
            return Fault("false valid", "".join(failure.nodes[-1:]), f"at {sizes}, {failure.message[-300:]}")
    if report["verdict"] == "invalid":
        example = report.get("counterexample") or {}
        if any(all(example.get(symbol, size) == size for symbol, size in sizes.items()) for sizes in ran):
            return Fault("false invalid", "", f"it ran at {example or 'some size'}")
    for symbol, facts in report.get("symbols", {}).items():
        for sizes in ran:
            if evaluate(facts.get("valid"), sizes) is False:
                return Fault("false valid set", "", f"{symbol} is valid if {facts['valid']}, but it ran at {sizes}")
    return None

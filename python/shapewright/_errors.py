"""Diagnostics, and the exceptions that carry them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """An `error`, a `warning` or a `note`. Its `code` is stable."""

    severity: str
    code: str
    node: str | None
    message: str
    notes: tuple[str, ...] = ()


class Error(Exception):
    """The base of this package's exceptions. There is always at least one diagnostic."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics) or (Diagnostic("error", "no-report", None, message),)


class InputError(Error):
    """Wrong usage, or a file that cannot be read or written."""


class JobError(Error):
    """The model fails at every allowed size, or the job cannot be done on it."""

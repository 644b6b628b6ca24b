"""What `verify` asks of a trial, and what it gets back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

#: Gives some or all of a run's inputs, by name, for the sizes of that run.
FeedMaker = Callable[[Mapping[str, int]], Mapping[str, Any]]


@dataclass(frozen=True)
class Trial:
    """One size: how many tensors were `compared`, the `problems` found, or why it was `skipped`."""

    sizes: Mapping[str, int]
    compared: int = 0
    problems: tuple[str, ...] = ()
    skipped: str | None = None


@dataclass(frozen=True)
class Recipe:
    samples: int = 8
    seed: int = 0
    rtol: float = 1e-3
    atol: float = 1e-4
    feeds: FeedMaker | None = None

"""What every command finds: the facts of each tensor, the symbols, the requirements and the diagnostics."""

from __future__ import annotations

import json
import operator
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from . import _core
from ._errors import Diagnostic, InputError, JobError

#: Inclusive. None is an open end.
Range = tuple[int | None, int | None]
Shape = tuple[int | str, ...]
#: None for a size that the given symbols do not settle.
ConcreteShape = tuple[int | None, ...]

_FAILED = 1


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class Requirement:
    """A condition, in Python's syntax, that every successful run meets."""

    condition: str
    node: str | None
    reason: str


@dataclass(frozen=True)
class Symbol:
    """Its `kind` is `input`, `data`, `unknown` or `defined`. Only `check` gives `valid`, as a condition."""

    name: str
    kind: str
    range: Range
    node: str | None
    at_most: str | None
    definition: str | None
    valid: str | None


@dataclass(frozen=True)
class Tensor:
    """A size or a value is a number or an expression. None is unknown. The device's fields need a target."""

    name: str
    dtype: str | None
    shape: Shape | None
    shape_range: tuple[Range, ...] | None
    values: tuple[int | str | None, ...] | None
    value_range: tuple[tuple[float | None, float | None], ...] | None
    node: str | None = field(repr=False)
    op: str | None = field(repr=False)
    layout: str | None = field(repr=False)
    device_dtype: str | None = field(repr=False)
    device_shape: Shape | None = field(repr=False)
    _result: Result = field(repr=False, compare=False)

    def at(self, /, **sizes: int) -> ConcreteShape | None:
        """The shape at these sizes. Sizes that break a requirement or the settings are an InputError."""
        return self._result._shapes_at([self.shape], sizes)[0]


class Result:
    """A command's report. `result[name]` is a tensor of the main graph, and iterating gives their names."""

    def __init__(self, report: _core.Report) -> None:
        self._report = report
        self._lock = threading.RLock()  # The engine works answers out on demand, on one thread at a time.

    def __getitem__(self, name: str) -> Tensor:
        if name not in self and f"{name}:0" in self:
            name = f"{name}:0"
        entry = self.report["tensors"][name]
        keys = (
            "dtype",
            "shape",
            "shape_range",
            "values",
            "value_range",
            "node",
            "op",
            "layout",
            "device_dtype",
            "device_shape",
        )
        return Tensor(name=name, _result=self, **{key: _frozen(entry.get(key)) for key in keys})

    def __contains__(self, name: object) -> bool:
        return name in self.report["tensors"]

    def __iter__(self) -> Iterator[str]:
        yield from self.report["tensors"]

    def __len__(self) -> int:
        return len(self.report["tensors"])

    def __str__(self) -> str:
        return self.text()

    @cached_property
    def report(self) -> dict[str, Any]:
        """All that `--json` writes."""
        with self._lock:
            return dict(json.loads(self._report.json()))

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(self[name] for name in self.report["inputs"])

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(self[name] for name in self.report["outputs"])

    @cached_property
    def symbols(self) -> Mapping[str, Symbol]:
        keys = ("kind", "range", "node", "at_most", "definition", "valid")
        return {
            name: Symbol(name=name, **{key: _frozen(entry.get(key)) for key in keys})
            for name, entry in self.report["symbols"].items()
        }

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        with self._lock:
            found = self._report.requirements()
        return tuple(Requirement(each.condition, each.node or None, each.reason) for each in found)

    @cached_property
    def limits(self) -> tuple[Requirement, ...]:
        """What ordinary data needs of the sizes besides, such as tokens with no padding among them."""
        with self._lock:
            found = self._report.limits()
        return tuple(Requirement(each.condition, each.node or None, each.reason) for each in found)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return tuple(self._report.assumptions())

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(
            Diagnostic(each.severity, each.code, each.node or None, each.message, tuple(each.notes))
            for each in self._report.diagnostics()
        )

    def at(self, /, **sizes: int) -> dict[str, ConcreteShape | None]:
        """Every tensor's shape at these sizes, as by `Tensor.at`."""
        shapes = [entry["shape"] for entry in self.report["tensors"].values()]
        return dict(zip(self, self._shapes_at(shapes, sizes), strict=True))

    def text(self, *, all: bool = False) -> str:
        """What the command prints."""
        with self._lock:
            return self._report.text(all)

    def html(self) -> str:
        """The page that `--html` writes."""
        with self._lock:
            return self._report.html()

    def _raise_if_failed(self) -> None:
        if self._report.status() == _FAILED:
            raise JobError(self._report.messages().strip(), self.diagnostics)

    def _evaluate(self, entries: Iterable[int | str | None], sizes: Mapping[str, int]) -> dict[Any, int | None]:
        """The value of each number or expression, by that entry."""
        values: dict[Any, int | None] = {entry: None if isinstance(entry, str) else entry for entry in entries}
        expressions = [entry for entry in values if isinstance(entry, str)]
        with self._lock:
            values.update(zip(expressions, self._report.evaluate(expressions, sizes), strict=True))
        return values

    @cached_property
    def _allowed_conditions(self) -> list[str]:
        with self._lock:
            return self._report.allowed_conditions()

    def _first_false(self, conditions: Iterable[str], sizes: Mapping[str, int]) -> str | None:
        tests = {f"1 if {condition} else 0": condition for condition in conditions}
        return next((tests[test] for test, holds in self._evaluate(tests, sizes).items() if holds == 0), None)

    def _broken_requirement(self, sizes: Mapping[str, int]) -> Requirement | None:
        broken = self._first_false((each.condition for each in self.requirements), sizes)
        return next((each for each in self.requirements if each.condition == broken), None)

    def _valid_sizes(self, given: Mapping[str, int]) -> dict[str, int]:
        """The sizes as integers. Those that the facts do not speak of are an InputError."""
        sizes = {name: operator.index(size) for name, size in given.items()}
        for name in sizes:
            if name not in self.symbols:
                raise InputError(f"there is no symbol {name!r}; the symbols are {', '.join(self.symbols) or 'none'}")
        if condition := self._first_false(self._allowed_conditions, sizes):
            raise InputError(f"the facts hold only where {condition}, and not at {sizes}")
        if broken := self._broken_requirement(sizes):
            message = f"the model needs {broken.condition}, so it fails at {sizes}"
            raise InputError(message, [Diagnostic("error", "invalid-size", broken.node, message, (broken.reason,))])
        return sizes

    def _shapes_at(self, shapes: list[Shape | None], given: Mapping[str, int]) -> list[ConcreteShape | None]:
        values = self._evaluate((size for shape in shapes for size in shape or ()), self._valid_sizes(given))
        return [None if shape is None else tuple(values[size] for size in shape) for shape in shapes]

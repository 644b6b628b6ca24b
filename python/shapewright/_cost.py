"""The arithmetic and the memory traffic of a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields
from typing import TYPE_CHECKING, Any

from . import _core
from ._facts import Result
from ._settings import ModelSource, Settings, read_settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Counts:
    """Each is a number or a formula of the symbols. None is unknown."""

    macs: int | str | None
    other: int | str | None
    bytes_read: int | str | None
    bytes_written: int | str | None
    parameters: int | str | None


def _counts(entry: Mapping[str, Any]) -> Counts:
    return Counts(*(entry.get(each.name, 0) for each in fields(Counts)))


class Cost(Result):
    """What a run costs. While any node is `uncounted`, the `total` is unknown, and `counted` is a lower bound."""

    @property
    def total(self) -> Counts:
        return _counts(self.report["cost"])

    @property
    def counted(self) -> Counts:
        return _counts(self.report["cost"] | self.report["cost"]["counted"])

    @property
    def uncounted(self) -> dict[str, str]:
        """Why, for each such node."""
        return {each["node"]: each["reason"] for each in self.report["cost"]["uncounted"]}

    @property
    def operators(self) -> dict[str, Counts]:
        return {name: _counts(entry) for name, entry in self.report["cost"]["operators"].items()}

    @property
    def modules(self) -> dict[str, Counts]:
        """Each includes the modules inside it."""
        return {name: _counts(entry) for name, entry in self.report["cost"]["modules"].items()}

    @property
    def nodes(self) -> dict[str, Counts]:
        """The nodes of the main graph that cost anything, by their first output. Each includes its subgraphs."""
        counts = {name: _counts(entry) for name, entry in self.report["tensors"].items()}
        return {name: each for name, each in counts.items() if any(astuple(each))}

    def evaluate(self, counts: Counts | None = None, /, **sizes: int) -> Counts:
        """The total, or other counts, at these sizes. One that they do not settle is None."""
        formulas = astuple(counts or self.total)
        values = self._evaluate(formulas, self._valid_sizes(sizes))
        return Counts(*(values[formula] for formula in formulas))


def cost(model: ModelSource, **settings: Unpack[Settings]) -> Cost:
    """Multiply-accumulates, other arithmetic, bytes read and written, and parameters, as formulas of the sizes."""
    result = Cost(_core.cost(*read_settings(model, settings)))
    result._raise_if_failed()
    return result

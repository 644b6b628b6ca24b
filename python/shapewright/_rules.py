"""Rules for custom operators, written as Python functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _core
from ._sizes import Condition, Size, condition_text, parse_size, size_text

_TypeText = tuple[str, list[str]]


@dataclass(frozen=True)
class TensorType:
    """NumPy's name for a dtype, or None if it is unknown, and a size for each axis."""

    dtype: str | None
    shape: Sequence[Size | int]


class Node:
    """What a rule sees of a node, for the length of one call. An omitted input is None."""

    def __init__(self, call: _core.RuleCall, inputs: list[_TypeText | None], output_count: int) -> None:
        self._call = call
        self.inputs = tuple(
            None if each is None else TensorType(each[0] or None, tuple(map(parse_size, each[1]))) for each in inputs
        )
        self.output_count = output_count

    def attribute(self, name: str, default: Any = None) -> Any:
        """An int, a float, a str, or a list of one of those."""
        value = self._call.attribute(name)
        return default if value is None else value

    def elements(self, index: int) -> tuple[Size | int, ...] | None:
        """The elements of a small integer input of fixed shape, row-major. None for any other input."""
        texts = self._call.elements(index)
        return None if texts is None else tuple(map(parse_size, texts))

    def require(self, condition: Condition | bool, reason: str) -> None:
        """States what every successful run meets. If none can, the node fails and the rule ends here."""
        self._call.require(condition_text(condition), reason)

    def data_size(self, at_most: Size | int | None = None) -> Size | int:
        """A size that depends on the inputs' elements."""
        return parse_size(self._call.data_size("" if at_most is None else size_text(at_most)))

    def unchecked(self, reason: str) -> None:
        """Says that the operator has size conditions which the rule does not state."""
        self._call.unchecked(reason)


RuleFunction = Callable[[Node], TensorType | Sequence[TensorType]]


@dataclass(frozen=True)
class Rule:
    """A function for one operator, such as `my.domain::Fuse`. Pass it in `rules`."""

    operator: str
    function: RuleFunction

    def _add_to(self, options: _core.Options) -> None:
        domain, _, op = self.operator.rpartition("::")
        options.add_rule(domain, op, self._run)

    def _run(self, call: _core.RuleCall, inputs: list[_TypeText | None], output_count: int) -> list[_TypeText]:
        result = self.function(Node(call, inputs, output_count))
        outputs = result if isinstance(result, Sequence) else [result]
        if not all(isinstance(each, TensorType) for each in outputs):
            raise TypeError(f"the rule for {self.operator} must return a TensorType for each output, not {result!r}")
        return [(str(each.dtype or ""), [size_text(size) for size in each.shape]) for each in outputs]


def rule(operator: str) -> Callable[[RuleFunction], Rule]:
    """A decorator that makes a `Rule`."""
    return lambda function: Rule(operator, function)

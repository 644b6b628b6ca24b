"""The sizes that a rule computes with. Arithmetic only builds text, which the engine parses and simplifies."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NoReturn


class Condition:
    """A comparison of sizes, for `Node.require`. Combine conditions with `&`, `|` and `~`."""

    def __init__(self, expression: str) -> None:
        self.expression = expression

    def __and__(self, other: Condition | bool) -> Condition:
        return Condition(f"({self.expression}) and ({condition_text(other)})")

    def __or__(self, other: Condition | bool) -> Condition:
        return Condition(f"({self.expression}) or ({condition_text(other)})")

    __rand__ = __and__
    __ror__ = __or__

    def __invert__(self) -> Condition:
        return Condition(f"not ({self.expression})")

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self.expression} may hold at some sizes only, so a rule cannot branch on it")

    def __repr__(self) -> str:
        return self.expression


def _arithmetic(pattern: str) -> Callable[[Size, Size | int], Size]:
    return lambda a, b: Size(pattern.format(a=size_text(a), b=size_text(b)))


def _comparison(sign: str) -> Callable[[Size, Size | int], Condition]:
    return lambda a, b: Condition(f"{size_text(a)} {sign} {size_text(b)}")


class Size:
    """A size that is not a fixed number. It has `+ - * // %` and the comparisons."""

    def __init__(self, expression: str) -> None:
        self.expression = expression

    __add__ = __radd__ = _arithmetic("{a} + {b}")
    __mul__ = __rmul__ = _arithmetic("{a}*{b}")
    __sub__ = _arithmetic("{a} - {b}")
    __rsub__ = _arithmetic("{b} - {a}")
    __floordiv__ = _arithmetic("{a}//{b}")
    __rfloordiv__ = _arithmetic("{b}//{a}")
    __mod__ = _arithmetic("{a} % {b}")
    __rmod__ = _arithmetic("{b} % {a}")
    __eq__ = _comparison("==")  # type: ignore[assignment]
    __ne__ = _comparison("!=")  # type: ignore[assignment]
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")

    def __neg__(self) -> Size:
        return Size(f"-{size_text(self)}")

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __repr__(self) -> str:
        return self.expression


def minimum(a: Size | int, b: Size | int) -> Size:
    """The lesser of two sizes."""
    return Size(f"min({size_text(a)}, {size_text(b)})")


def maximum(a: Size | int, b: Size | int) -> Size:
    """The greater of two sizes."""
    return Size(f"max({size_text(a)}, {size_text(b)})")


def size_text(size: Size | int) -> str:
    """Text that is safe as an operand."""
    text = size.expression if isinstance(size, Size) else str(operator.index(size))
    return text if text.isidentifier() or text.isdigit() else f"({text})"


def condition_text(condition: Condition | bool) -> str:
    if isinstance(condition, Condition):
        return condition.expression
    return "0 == 0" if condition else "0 == 1"


def parse_size(text: str) -> Size | int:
    return int(text) if text.removeprefix("-").isdigit() else Size(text)

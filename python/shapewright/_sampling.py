"""Valid sizes at which to run a model, and inputs of those sizes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import JobError
from ._facts import Result

Sizes = Mapping[str, int]
Arrays = dict[str, NDArray[Any]]

#: A size is drawn from above its least value by one of these at most, which keeps runs cheap.
_SPANS = (4, 16, 64)
#: A range that ends by here is also tried at its end, where limits show.
_MOST_CORNER = 1024
_HINTS_PER_SAMPLE = 4


def _can_make(given: _core.GivenInput) -> bool:
    return given.shape is not None and (given.dtype == "string" or given.dtype in np.sctypeDict)


class Sampler:
    def __init__(self, result: Result, random: np.random.Generator) -> None:
        self._result = result
        self._random = random
        self._inputs = result._report.given_inputs()
        self._symbols = {name: each.range for name, each in result.symbols.items() if each.kind == "input"}

    def points(self, count: int) -> list[Sizes]:
        """Distinct sizes, the least first."""
        hints = [{}, *(self._hint(number) for number in range(1, count * _HINTS_PER_SAMPLE))]
        return distinct(self._result._report.valid_sizes_near(hints))[:count]

    def _hint(self, number: int) -> dict[str, int]:
        hint = {}
        for name, (low, high) in self._symbols.items():
            least = low or 0
            most = least + int(self._random.choice(_SPANS))
            hint[name] = int(self._random.integers(least, most if high is None else min(most, high), endpoint=True))
        ends = [(name, high) for name, (_, high) in self._symbols.items() if high is not None and high <= _MOST_CORNER]
        if ends and number % 3 == 0:
            hint.update([ends[number // 3 % len(ends)]])
        return hint

    def feeds(self, sizes: Sizes, given: Mapping[str, Any]) -> Iterator[Arrays]:
        """Ever plainer inputs, since a model may refuse its integers as indices or lengths."""
        for integers in ((0, 1), (1, 1), (0, 0)):
            made = {each.name: self._array(each, sizes, integers) for each in self._inputs if each.name not in given}
            yield made | dict(given)

    def outline(self, sizes: Sizes) -> Arrays:
        """Those inputs that can be made, for `sizes_of` to read."""
        return {each.name: self._array(each, sizes, (0, 0)) for each in self._inputs if _can_make(each)}

    def _numbers(self, expressions: Sequence[str | None], sizes: Sizes) -> list[int | None]:
        values = self._result._evaluate(expressions, sizes)
        return [values[each] for each in expressions]

    def _array(self, given: _core.GivenInput, sizes: Sizes, integers: tuple[int, int]) -> NDArray[Any]:
        shape = [size for size in self._numbers(given.shape or (), sizes) if size is not None]
        if not _can_make(given) or len(shape) < len(given.shape or ()):
            raise JobError(f"cannot make the input {given.name!r}: state its shape, or give it through `feeds`")
        if given.dtype == "string":
            return np.full(shape, "a", object)
        if given.floats:
            return np.asarray(given.floats, given.dtype).reshape(shape)
        if np.dtype(given.dtype).kind not in "iub":
            low, high = given.float_range or (-math.inf, math.inf)
            return np.asarray(np.clip(self._random.standard_normal(shape), low, high), given.dtype)

        least, most = self._numbers([given.least_element, given.most_element], sizes)
        if least is not None and most is not None:
            integers = (least, most)
        elements = self._random.integers(*integers, size=math.prod(shape), endpoint=True)
        if least is not None:
            elements = np.maximum(elements, least)
        if most is not None:
            elements = np.minimum(elements, most)
        for index, value in enumerate(self._numbers(given.values, sizes)):
            if value is not None:
                elements[index] = value
        return elements.astype(given.dtype).reshape(shape)

    def sizes_of(self, feeds: Arrays) -> Sizes | None:
        """The symbols' values for these inputs. None if the inputs' shapes or the settings rule them out."""
        pairs: list[tuple[str, int]] = []
        for given in self._inputs:
            array = feeds.get(given.name)
            if not isinstance(array, np.ndarray) or given.shape is None:
                continue
            if array.ndim != len(given.shape):
                return None
            pairs += zip(given.shape, array.shape, strict=True)
            if array.size == len(given.values):
                pairs += zip(given.values, map(int, array.flat), strict=True)
        sizes = {text: number for text, number in pairs if text in self._symbols}
        values = self._result._evaluate((text for text, _ in pairs), sizes)
        fits = all(values[text] in (None, number) for text, number in pairs)
        return sizes if fits and not self._result._first_false(self._result._allowed_conditions, sizes) else None


def distinct(points: Sequence[Sizes]) -> list[Sizes]:
    return list({tuple(sorted(point.items())): point for point in points}.values())

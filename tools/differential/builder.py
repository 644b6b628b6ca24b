"""Grows a random text graph one statement at a time.

The builder knows no operator. It keeps every value as it is at one choice of sizes, the witness, and
keeps a statement only if the runtime can run it there. So each graph is valid at one size at least.
"""

from __future__ import annotations

import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from onnx import TensorProto, helper

from differential.claims import Sizes
from differential.runtime import Failure, Runtime
from differential.text_graph import DTYPES, build_model, random_array

T = TypeVar("T")

NAME = re.compile(r"\bv\d+\b")
MOST_ELEMENTS = 3000
MOST_SYMBOLS = 5
SHORT_TYPES = {"float32": "f32", "float64": "f64", "float16": "f16", "int64": "i64", "int32": "i32", "uint8": "u8"}


@dataclass(frozen=True)
class Value:
    """Prints as its text in the graph."""

    text: str
    witness: Any

    def __str__(self) -> str:
        return self.text

    @property
    def is_tensor(self) -> bool:
        return isinstance(self.witness, np.ndarray)

    @property
    def shape(self) -> list[int]:
        return list(self.witness.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> str:
        array = self.witness if self.is_tensor else self.witness[0]
        name = TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(array.dtype)).lower()
        return SHORT_TYPES.get(array.dtype.name, name)

    def declaration(self) -> str:
        if not self.is_tensor:
            return f"{self}: seq({self.dtype}[...])"
        return f"{self}: {self.dtype}[{', '.join('?' * self.rank)}]"


@dataclass(frozen=True)
class Call:
    text: str
    results: int = 1


class Unsuitable(Exception):
    """A recipe does not apply to the values or the opset at hand."""


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    return str(int(value) if isinstance(value, bool) else value)


def call(op: str, *operands: object, results: int = 1, **attributes: object) -> Call:
    """None omits an operand or an attribute."""
    given = [_spelled(operand) if operand is not None else "_" for operand in operands]
    while given and given[-1] == "_":
        given.pop()
    settings = ", ".join(f"{name} = {_spelled(value)}" for name, value in attributes.items() if value is not None)
    return Call(f"{op}{f'<{settings}>' if settings else ''}({', '.join(given)})", results)


Recipe = Callable[["Builder"], Call]


class Builder:
    def __init__(self, seed: int, runtime: Runtime, recipes: Sequence[Recipe]) -> None:
        self.random = random.Random(seed)
        self.opset = self.pick(7, 9, 10, 11, 12, 13, 13, 15, 17, 18, 18, 19, 20, 21, 21, 22, 23, 24, 25)
        self.witness: Sizes = {}
        self.inputs: list[str] = []
        self.statements: list[str] = []
        self.values: list[Value] = []
        self.depth = 0
        self._input_values: list[Value] = []
        self._data = np.random.default_rng(seed)
        self._runtime = runtime
        self._recipes = recipes
        self._names = 0

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def maybe(self, value: T) -> T | None:
        return value if self.chance(0.5) else None

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.random.randint(low, high) for _ in range(count)]

    def need(self, condition: bool) -> None:
        if not condition:
            raise Unsuitable

    def axis(self, rank: int) -> int:
        self.need(rank > 0)
        return self.random.randrange(-rank if self.opset >= 11 else 0, rank)

    def axes(self, rank: int) -> list[int]:
        self.need(rank > 0)
        chosen = self.random.sample(range(rank), self.random.randint(1, min(rank, 3)))
        return [axis - rank if self.opset >= 11 and self.chance(0.3) else axis for axis in chosen]

    def name(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def _in_scope(self) -> list[Value]:
        """A parameter of a subgraph hides an outer value of the same name."""
        return list({value.text: value for value in self._input_values + self.values}.values())

    def known(self, suits: Callable[[Value], bool]) -> Value | None:
        """A value in scope, more likely a late one, so that graphs grow deep."""
        found = [value for value in self._in_scope() if suits(value)]
        return found[max(self.integers(2, 0, len(found) - 1))] if found else None

    def tensor(self, least_rank: int = 0, most_rank: int = 4, dtype: str | None = None) -> Value:
        found = self.known(lambda v: v.is_tensor and least_rank <= v.rank <= most_rank and dtype in (None, v.dtype))
        if found and self.chance(0.9):
            return found
        rank = max(least_rank, min(most_rank, self.pick(1, 2, 2, 3, 3, 4)))
        return self.input([self.pick(1, 2, 2, 3, 4, 4, 5, 6) for _ in range(rank)], dtype or "f32")

    def shaped(self, shape: list[int], dtype: str = "f32") -> Value:
        """A tensor that has this shape at the witness, and perhaps only there."""
        found = self.known(lambda v: v.is_tensor and v.shape == shape and v.dtype == dtype)
        return found if found and self.chance(0.6) else self.input(shape, dtype)

    def weights(self, shape: list[int], dtype: str = "f32") -> str:
        return f"{dtype}{shape}" if self.chance(0.75) else self.shaped(shape, dtype).text

    def input(self, shape: list[int], dtype: str) -> Value:
        self.need(math.prod(shape) <= MOST_ELEMENTS)
        return self.declare([self._declared_size(size) for size in shape], dtype)

    def declare(self, sizes: list[str], dtype: str) -> Value:
        """A new input, of which each size is a number or a symbol of the witness."""
        shape = [int(self.witness.get(size, size)) for size in sizes]
        value = Value(self.name(), random_array(self._data, DTYPES[dtype], shape))
        self.inputs.append(f"{value}: {dtype}[{', '.join(sizes)}]")
        self._input_values.append(value)
        return value

    def _declared_size(self, size: int) -> str:
        alike = [symbol for symbol, value in self.witness.items() if value == size]
        if alike and self.chance(0.55):
            return self.pick(*alike)
        if len(self.witness) == MOST_SYMBOLS or self.chance(0.3):
            return str(size)
        symbol = "abcde"[len(self.witness)]
        self.witness[symbol] = size
        return symbol

    def size(self, number: int) -> str:
        """An int64 vector of one element, which is `number` at the witness."""
        source = self.known(lambda v: v.is_tensor and v.dtype == "i64" and v.shape in ([], [1]))
        if source and self.chance(0.6):
            text, actual = f"Reshape({source}, [1])" if source.rank == 0 else source.text, source.witness.item()
        elif source := self.known(lambda v: v.is_tensor and number in v.shape) or self.known(
            lambda v: v.is_tensor and v.rank > 0
        ):
            axis = source.shape.index(number) if number in source.shape else self.random.randrange(source.rank)
            text, actual = f"Gather(Shape({source}), [{axis}])", source.shape[axis]
        else:
            return f"[{number}]"
        if abs(number - actual) > 1000:
            return f"[{number}]"
        if actual == number:
            return text
        if actual > 0 and number % actual == 0 and number != 0:
            return f"Mul({text}, [{number // actual}])"
        if number > 0 and actual // 2 == number:
            return f"Div({text}, [2])"
        return f"Add({text}, [{number - actual}])" if self.chance(0.8) else f"Sub([{number + actual}], {text})"

    def scalar(self, number: int) -> str:
        return str(number) if self.chance(0.4) else f"Gather({self.size(number)}, 0)"

    def sizes(self, numbers: list[int]) -> str:
        """An int64 vector of these numbers, of which some may follow the input sizes."""
        if not numbers or self.chance(0.4):
            return str(numbers)
        parts = [self.size(number) if self.chance(0.5) else f"[{number}]" for number in numbers]
        return parts[0] if len(parts) == 1 else f"Concat<axis = 0>({', '.join(parts)})"

    def add(self, made: Call) -> list[Value]:
        """Keeps a call that runs at the witness, and gives its results."""
        names = [self.name() for _ in range(made.results)]
        statement = f"{', '.join(names)} = {made.text}"
        mentioned = set(NAME.findall(made.text))
        operands = [value for value in self._in_scope() if value.text in mentioned]
        lines = [f"opset {self.opset}", *(value.declaration() for value in operands), statement]
        outcome = self._runtime.load(build_model("\n".join(lines))) or self._runtime.run(
            {value.text: value.witness for value in operands}
        )
        if isinstance(outcome, Failure) or not all(_is_usable(outcome[name]) for name in names):
            raise Unsuitable
        results = [Value(name, outcome[name]) for name in names]
        self.statements.append(statement)
        self.values += results
        return results

    def one(self, made: Call) -> Value:
        return self.add(made)[0]

    def grow(self, steps: int) -> None:
        wanted = len(self.statements) + steps
        for _ in range(4 * steps):
            if len(self.statements) >= wanted:
                return
            try:
                self.add(self.pick(*self._recipes)(self))
            except Unsuitable:
                continue

    @contextmanager
    def subgraph(self, *parameters: Value) -> Iterator[list[str]]:
        """Statements go to the list that this yields, and their results are forgotten afterwards."""
        outer = self.statements, self.values
        self.statements, self.values = [], [*self.values, *parameters]
        self.depth += 1
        try:
            yield self.statements
        finally:
            self.depth -= 1
            self.statements, self.values = outer


def _is_usable(result: object) -> bool:
    if isinstance(result, list):
        return 0 < len(result) <= 12 and all(map(_is_usable, result))
    if not isinstance(result, np.ndarray) or result.ndim > 5 or max((result.size, *result.shape)) > MOST_ELEMENTS:
        return False
    return result.dtype.kind != "f" or bool(np.isfinite(result).all())

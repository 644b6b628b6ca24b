"""One random graph, the options that it is analysed under, and the sizes that it is run at."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from differential.builder import NAME, Builder
from differential.claims import Sizes
from differential.oracle import neighbours, random_points
from differential.recipes import RECIPES
from differential.runtime import Runtime

MOST_NEIGHBOURS = 9
RANDOM_POINTS = 3


def _results(statement: str) -> list[str]:
    return NAME.findall(statement.partition("=")[0])


def _renamed(text: str, names: list[str], replacement: str) -> str:
    return NAME.sub(lambda name: replacement if name[0] in names else name[0], text)


@dataclass(frozen=True)
class Case:
    header: str
    inputs: list[str]
    statements: list[str]
    ranges: dict[str, tuple[int, int | None]]
    points: list[Sizes]

    @property
    def declarations(self) -> list[str]:
        read = set(NAME.findall(" ".join(self.statements)))
        return [line for line in self.inputs if line.partition(":")[0] in read]

    @property
    def symbols(self) -> list[str]:
        return sorted(set(re.findall(r"\b[a-z]\b", " ".join(self.declarations))))

    @property
    def text(self) -> str:
        return "\n".join([self.header, "   ".join(self.declarations), *self.statements])

    @property
    def options(self) -> list[str]:
        return [f"--dim={symbol}={self.ranges[symbol][0]}..{self.ranges[symbol][1] or ''}" for symbol in self.symbols]

    def distinct_points(self) -> list[Sizes]:
        symbols = self.symbols
        distinct = dict.fromkeys(tuple(point[symbol] for symbol in symbols) for point in self.points)
        return [dict(zip(symbols, sizes, strict=True)) for sizes in distinct]

    def smaller(self) -> Iterator[Case]:
        """Cases with one statement less, or a part of one."""
        for at in reversed(range(len(self.statements))):
            yield self._without(at)
        for at, statement in enumerate(self.statements):
            for operand in dict.fromkeys(NAME.findall(statement.rpartition("=")[2])):
                yield self._bypassing(at, operand)
            for inner in re.finditer(r"(?<=[{ ] )v\d+(, v\d+)* = [^{}]*?\)  ", statement):
                cut = statement[: inner.start()] + statement[inner.end() :]
                results = _results(inner[0])
                operands = dict.fromkeys(NAME.findall(inner[0].partition("=")[2]))
                is_read = set(results) & set(NAME.findall(cut))
                for shorter in [_renamed(cut, results, operand) for operand in operands] if is_read else [cut]:
                    yield replace(self, statements=[*self.statements[:at], shorter, *self.statements[at + 1 :]])

    def _without(self, at: int) -> Case:
        """Also drops whatever depends on that statement."""
        gone: set[str] = set()
        kept = []
        for index, statement in enumerate(self.statements):
            if index == at or gone & set(NAME.findall(statement)):
                gone.update(_results(statement))
            else:
                kept.append(statement)
        return replace(self, statements=kept)

    def _bypassing(self, at: int, operand: str) -> Case:
        results = _results(self.statements[at])
        later = [_renamed(statement, results, operand) for statement in self.statements[at + 1 :]]
        return replace(self, statements=self.statements[:at] + later)


def generate(seed: int, runtime: Runtime) -> Case:
    builder = Builder(seed, runtime, RECIPES)
    while not builder.statements:
        builder.grow(builder.pick(2, 3, 4, 6))
    witness = builder.witness
    least = min([builder.pick(0, 0, 1), *witness.values()])
    most = builder.pick(None, max([12, *witness.values()]))
    rng = random.Random(seed)
    near = neighbours(witness)[1:]
    points = [
        witness,
        *rng.sample(near, min(len(near), MOST_NEIGHBOURS)),
        *random_points(list(witness), [0, 1, 1, 2, 3, 4, 7], RANDOM_POINTS, rng),
    ]
    allowed = [point for point in points if all(least <= size <= (most or size) for size in point.values())]
    ranges = dict.fromkeys(witness, (least, most))
    return Case(f"opset {builder.opset}", builder.inputs, builder.statements, ranges, allowed)

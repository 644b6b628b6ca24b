"""A graph of 30 to 100 nodes composed from exporters' idioms, over ranges small enough to run at every size."""

from __future__ import annotations

import itertools
import re

from differential.builder import Builder
from differential.case import Case
from differential.recipes.tensor_idioms import RECIPES
from differential.runtime import Runtime

LEAST_NODES, MOST_NODES = 30, 100  # Constants aside.
CALL = re.compile(r"\b[A-Z]\w+[<(]")
INPUT_SHAPES = ("h,w", "2,h,w", "1,3,h,w", "1,2,w,h", "2,2,h,w", "w,4", "3,h")


def _node_count(statements: list[str]) -> int:
    return len(CALL.findall(" ".join(statements)))


def compose(seed: int, runtime: Runtime) -> Case:
    g = Builder(seed, runtime, RECIPES)
    g.opset = g.pick(11, 12, 13, 14, 17, 17, 18, 19, 21, 23)
    most = g.pick((12, 4), (4, 12), (7, 7))
    ranges = {symbol: (g.pick(0, 1, 1, 1, 2), high) for symbol, high in zip("hw", most, strict=True)}
    g.witness = {symbol: g.random.randint(2, high) for symbol, (_, high) in ranges.items()}
    for _ in range(g.pick(1, 1, 2, 3)):
        g.declare(g.pick(*INPUT_SHAPES).split(","), g.pick("f32", "f32", "f32", "f16"))

    wanted = g.random.randint(LEAST_NODES, MOST_NODES - LEAST_NODES)
    while _node_count(g.statements) < wanted:
        before = g.statements[:], g.values[:]
        g.grow(1)
        if _node_count(g.statements) > MOST_NODES:
            g.statements, g.values = before

    every_size = itertools.product(*(range(low, high + 1) for low, high in ranges.values()))
    points = [dict(zip(ranges, sizes, strict=True)) for sizes in every_size]
    header = f"opset {g.opset}" + g.pick("", "   constants as nodes")
    return Case(header, g.inputs, g.statements, dict(ranges), points)

"""Reads the rows of graphs/*.txt: a text graph, and what the specification says of it.

## a sliced position table limits the sequence
x: f32[seq, 768]   table = f32[512, 768]
n = Shape<end = 1>(x)
y = Add(x, Slice(table, [0], n, [0]))
with --dim seq=1..1000        options; a symbol with no range is any size
at seq=512                    a valid size to try, with its neighbours
=> y: f32[seq, 768]           `?` is a size that the inputs' sizes do not settle, `[...]` an unknown rank
=> y within [[1, 512], [768, 768]]
=> n = [seq]
=> n between [[1, 512]]
=> requires seq <= 512        all that is required of sizes from 1 up; by default, nothing
=> unchecked                  some node is; by default, none is
=> fails axis 2               at every size, with this in the message
=> beyond the runtime         which cannot run it from plain inputs, or not on every processor
"""

import re
import shlex
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from differential.oracle import input_options, input_symbols
from differential.text_graph import build_model


@dataclass
class Row:
    name: str
    text: str = ""
    options: list = field(default_factory=list)
    points: list = field(default_factory=list)
    facts: list = field(default_factory=list)
    requirement: str = "True"
    failure: str = ""
    unchecked: bool = False
    runs: bool = True

    def read(self, line):
        if line.startswith("with "):
            self.options += shlex.split(line)[1:]
        elif line.startswith("at "):
            self.points.append({symbol: int(size) for symbol, size in re.findall(r"(\w+)=(\d+)", line)})
        elif not line.startswith("=> "):
            self.text += line + "\n"
        elif line.startswith("=> requires "):
            self.requirement = line.removeprefix("=> requires ")
        elif line.startswith("=> fails "):
            self.failure = line.removeprefix("=> fails ")
        elif line == "=> unchecked":
            self.unchecked = True
        elif line == "=> beyond the runtime":
            self.runs = False
        else:
            self.facts.append(re.fullmatch(r"=> (\w+)(:| =| within| between) (.*)", line).groups())

    @cached_property
    def model(self):
        return build_model(self.text)

    def ranges(self, least):
        """Each symbol's range, which starts at `least` unless the row states it."""
        stated = re.findall(r"--dim[ =](\w+)=(\d+)\.\.(\d*)", " ".join(self.options))
        ranges = {symbol: (least, None) for symbol in input_symbols(self.model)}
        return ranges | {symbol: (int(low), int(high) if high else None) for symbol, low, high in stated}

    def arguments(self, least):
        dims = [f"--dim={symbol}={low}..{high or ''}" for symbol, (low, high) in self.ranges(least).items()]
        return [*input_options(self.model), *dims, *self.options]


def read_rows():
    rows = []
    for path in sorted((Path(__file__).parent / "graphs").glob("*.txt")):
        for block in path.read_text().split("## ")[1:]:
            title, *lines = block.strip().split("\n")
            rows.append(Row(f"{path.stem}: {title}"))
            for line in lines:
                rows[-1].read(line)
    return rows

"""How quickly input past each documented limit is refused, under a cap of 1 GB on the address space.

usage: limits.py BINARY

The tests run the same cases, and look at the messages alone.
"""

from __future__ import annotations

import os
import resource
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cost import measure
from wire import (
    FLOAT,
    field,
    graph_attribute,
    graph_input,
    graph_output,
    integer_attribute,
    integers,
    model,
    node,
    number,
)

EVERY_COMMAND = ("infer", "check", "simplify", "plan")
COPY = node("Identity", ["x"], "y")
LOCAL = field(7, "local")


@dataclass
class Case:
    content: bytes
    message: str
    status: int = 2
    commands: tuple[str, ...] = EVERY_COMMAND
    options: tuple[str, ...] = ()
    suffix: str = ".onnx"

    def arguments(self, command: str, folder: Path) -> list[str]:
        path = folder / f"model{self.suffix}"
        path.write_bytes(self.content)
        output = ["-o", str(folder / f"out{self.suffix}")] if command == "simplify" else []
        return [command, str(path), *self.options, *output]


def nested_branches(depth: int) -> bytes:
    graph = COPY
    for level in range(depth):
        inner = graph + graph_output(f"t{level - 1}" if level else "y")
        graph = node("If", ["c"], f"t{level}", graph_attribute("then_branch", inner))
    return model([graph, node("Identity", [f"t{depth - 1}"], "y")])


def calls(callees: list[list[int]]) -> bytes:
    """Function `i` calls each of `callees[i]` in turn, and the graph calls the first."""
    functions = []
    for index, own in enumerate(callees):
        body = b"".join(node(f"F{other}", [f"v{i}"], f"v{i + 1}", LOCAL, tag=7) for i, other in enumerate(own))
        body += node("Tanh", [f"v{len(own)}"], "result", tag=7)
        ports = field(4, "v0") + field(5, "result") + field(9, number(2, 17))
        functions.append(field(25, field(1, f"F{index}") + field(10, "local") + ports + body))
    return model([node("F0", ["x"], "y", LOCAL)]) + field(8, field(1, "local") + number(2, 1)) + b"".join(functions)


def filled(sizes: list[int]) -> bytes:
    """Each size is that of a ConstantOfShape, which is an output."""
    parts = (
        integers(f"k{i}", [size]) + node("ConstantOfShape", [f"k{i}"], f"t{i}") + graph_output(f"t{i}")
        for i, size in enumerate(sizes)
    )
    return model([COPY, *parts])


def repeated_zeros(count: int, size: int) -> bytes:
    """A GraphDef of constants that list no element, each read by a Neg."""
    nodes = (
        f'node {{ name: "k{i}" op: "Const" attr {{ key: "value" value {{ tensor {{ dtype: DT_FLOAT '
        f'tensor_shape {{ dim {{ size: {size - i} }} }} }} }} }} }} node {{ name: "t{i}" op: "Neg" input: "k{i}" }}'
        for i in range(count)
    )
    return "\n".join(nodes).encode()


def cases() -> dict[str, Case]:
    attributes = b"".join(integer_attribute(f"a{i}", 0) for i in range(100_000))
    opsets = b"".join(field(8, field(1, f"d{i}") + number(2, 1)) for i in range(100_000))
    unsqueezed = [integers("axes", range(2, 1000)), node("Unsqueeze", ["x", "axes"], "y")]
    deep_text = b"node { experimental_type { " + b"args { " * 100_000
    return {
        "nested subgraphs": Case(nested_branches(5000), "nested more than 100 deep"),
        "nested functions": Case(calls([[i + 1] for i in range(20_000)] + [[]]), "deeper than the limit of 100"),
        "nested text": Case(deep_text, "nested more than 100 deep", suffix=".pbtxt"),
        "nested expression": Case(
            model([COPY]), "nested more than 200 deep", options=("--assume", "(" * 50_000 + "n" + ")" * 50_000 + ">0")
        ),
        "long expression": Case(
            model([COPY]),
            "more than 20000 operations",
            options=("--assume", "*".join(f"(n//{i} + 1)" for i in range(2, 60)) + " > 0"),
        ),
        "recursive functions": Case(calls([[1], [0]]), "recursion is not supported"),
        "exponential functions": Case(calls([[i + 1] * 2 for i in range(60)] + [[]]), "limit of 1000000 nodes"),
        "declared rank": Case(model([graph_input("z", FLOAT, [1] * 100_000), COPY]), "more than 64 axes"),
        "computed rank": Case(model(unsqueezed), "beyond the limit of 64", status=1),
        "attributes": Case(model([node("Relu", ["x"], "y", attributes)]), "attributes has more than 1024"),
        "opsets": Case(model([COPY]) + opsets, "opsets has more than 1024"),
        "one folded constant": Case(filled([1 << 40]), "--fold-limit of 1048576 bytes", 0, ("simplify",)),
        "all folded constants": Case(
            filled([250_000 + i for i in range(5000)]), "this model's limit of", 0, ("simplify",)
        ),
        "repeated constants": Case(repeated_zeros(100, 60_000_000), "limit of", 0, ("simplify",), suffix=".pbtxt"),
    }


def main(binary: str) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    with tempfile.TemporaryDirectory() as folder:
        for name, case in cases().items():
            costs = [measure([binary, *case.arguments(c, Path(folder))], 3, case.status) for c in case.commands]
            named = all(case.message in cost.messages for cost in costs)
            seconds, megabytes = max(cost.seconds for cost in costs), max(cost.megabytes for cost in costs)
            print(f"{name:22} {seconds:6.3f} s {megabytes:5.0f} MB", "" if named else f"NOT NAMED: {costs[0].messages}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(os.path.abspath(sys.argv[1]))

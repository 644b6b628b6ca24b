"""How time, memory and instructions grow with the number of nodes, and that they do not with the weights.

usage: scale.py BINARY [--commands infer,check,simplify,plan] [--nodes 100000] [--instructions | --weights]

Each graph is measured at --nodes and at ten times that. It needs GNU time, and Valgrind to count instructions.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from cost import instructions, measure
from wire import FLOAT, INTERFACE, PREAMBLE, field, graph_attribute, graph_output, header, model, node, number


def chain(count: int) -> Iterator[bytes]:
    last = "x"
    for i in range(count - 1):
        yield node("Add", [last, "x"], f"t{i}") if i % 2 else node("Tanh", [last], f"t{i}")
        last = f"t{i}"
    yield node("Relu", [last], "y")


def fan_out(count: int) -> Iterator[bytes]:
    for i in range(count - 1):
        yield node(
            "Elu",
            ["x"],
            f"t{i}",
            field(5, field(1, "alpha") + b"\x15" + (0x3F800000 + i).to_bytes(4, "little") + number(20, 1)),
        )
    yield node("Sum", [f"t{i}" for i in range(count - 1)], "y")


def branches(count: int) -> Iterator[bytes]:
    def body(attribute: str, op: str, source: str, result: str) -> bytes:
        return graph_attribute(attribute, node(op, [source], result) + graph_output(result))

    last = "x"
    for i in range(count // 3):
        yield node(
            "If", ["c"], f"t{i}", body("then_branch", "Tanh", last, f"a{i}") + body("else_branch", "Exp", last, f"b{i}")
        )
        last = f"t{i}"
    yield node("Relu", [last], "y")


GRAPHS: dict[str, Callable[[int], Iterator[bytes]]] = {"chain": chain, "fan-out": fan_out, "branches": branches}


def write_weighted(path: Path, rows: int, external: bool) -> None:
    """A chain of 2,000 nodes and a table of `rows` by 8 floats, whose bytes are a hole in the file."""
    size = rows * 32
    tensor = number(1, rows) + number(1, 8) + number(2, FLOAT) + field(8, "w")
    if external:
        tensor += field(13, field(1, "location") + field(2, "weights.bin")) + number(14, 1)
        with (path.parent / "weights.bin").open("wb") as data:
            data.truncate(size)
    inline = 0 if external else size
    tensor += b"" if external else header(9, size)
    graph = b"".join(chain(2000)) + node("Relu", ["w"], "u") + INTERFACE + header(5, len(tensor) + inline) + tensor
    with path.open("wb") as file:
        file.write(PREAMBLE + header(7, len(graph) + inline) + graph)
        file.truncate(file.tell() + inline)


def growth_of_cost(few: list[str], many: list[str]) -> str:
    small, large = measure(few, 3), measure(many, 2)
    return (
        f"{large.seconds:6.2f} s ({large.seconds / small.seconds:4.1f}x)"
        f" {large.megabytes:6.0f} MB ({large.megabytes / small.megabytes:4.1f}x)"
    )


def growth_of_instructions(few: list[str], many: list[str]) -> str:
    small, large = instructions(few), instructions(many)
    return f"{large / 1e9:6.2f} billion instructions ({large / small:5.2f}x)"


Growth = Callable[[list[str], list[str]], str]


def report_growth(binary: str, commands: list[str], nodes: int, growth: Growth, folder: Path) -> None:
    for name, build in GRAPHS.items():
        paths = [folder / f"{count}.onnx" for count in (nodes, 10 * nodes)]
        for path in paths:
            path.write_bytes(model(build(int(path.stem))))
        for command in commands:
            output = ["-o", str(folder / "out.onnx")] if command == "simplify" else []
            calls = [[binary, command, str(path), "--dim", "n=1..8", *output] for path in paths]
            print(f"{name:9} {command:9} {growth(*calls)}", flush=True)


def report_weights(binary: str, folder: Path) -> None:
    for name, rows, external in (
        ("tiny", 1, False),
        ("1.5 GB inside", 47_000_000, False),
        ("20 GB outside", 625_000_000, True),
    ):
        write_weighted(folder / "weighted.onnx", rows, external)
        cost = measure([binary, "infer", str(folder / "weighted.onnx")], 9)
        print(f"{name:14} {cost.seconds * 1e3:6.1f} ms {cost.megabytes:6.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--commands", default="infer,check,simplify,plan")
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--instructions", action="store_true")
    parser.add_argument("--weights", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.weights:
            report_weights(os.path.abspath(args.binary), Path(folder))
        else:
            growth = growth_of_instructions if args.instructions else growth_of_cost
            report_growth(os.path.abspath(args.binary), args.commands.split(","), args.nodes, growth, Path(folder))


if __name__ == "__main__":
    main()

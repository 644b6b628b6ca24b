"""How time, memory and instructions grow with the number of nodes, and that they do not with the weights.

usage: scale.py BINARY [--commands infer,check,simplify,plan] [--nodes 100000] [--weights]

Each graph is measured at --nodes and at ten times that. Instructions are counted where `perf` can.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# Models are written as wire bytes, since onnx's own builders take a minute for a million nodes.


def varint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def number(tag: int, value: int) -> bytes:
    return varint(tag << 3) + varint(value)


def header(tag: int, length: int) -> bytes:
    return varint(tag << 3 | 2) + varint(length)


def field(tag: int, data: bytes | str) -> bytes:
    raw = data.encode() if isinstance(data, str) else data
    return header(tag, len(raw)) + raw


def node(op: str, inputs: list[str], output: str, attributes: bytes = b"") -> bytes:
    return field(1, b"".join(field(1, name) for name in inputs) + field(2, output) + field(4, op) + attributes)


def typed(name: str, dtype: int, sizes: list[int | str]) -> bytes:
    dims = b"".join(field(1, number(1, s) if isinstance(s, int) else field(2, s)) for s in sizes)
    return field(1, name) + field(2, field(1, number(1, dtype) + field(2, dims)))


FLOAT, BOOL = 1, 9
PREAMBLE = number(1, 8) + field(8, number(2, 17))
INTERFACE = field(11, typed("x", FLOAT, ["n", 8])) + field(11, typed("c", BOOL, [])) + field(12, field(1, "y"))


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
        graph = node(op, [source], result) + field(2, result) + field(12, field(1, result))
        return field(5, field(1, attribute) + field(6, graph) + number(20, 5))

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


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: list[str], repeats: int) -> Cost:
    """The least time, and the peak memory as GNU time reports it."""
    costs = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as memory:
            start = time.perf_counter()
            subprocess.run(["time", "-f", "%M", "-o", memory.name, *command], check=True, capture_output=True)
            costs.append(Cost(time.perf_counter() - start, int(memory.read()) / 1024))
    return min(costs, key=lambda cost: cost.seconds)


def instructions(command: list[str]) -> int | None:
    if not shutil.which("perf"):
        return None
    done = subprocess.run(["perf", "stat", "-x,", "-e", "instructions:u", *command], capture_output=True, text=True)
    found = re.search(r"^(\d+),,instructions", done.stderr, re.MULTILINE)
    return int(found[1]) if found else None


def report_growth(binary: str, commands: list[str], nodes: int, folder: Path) -> None:
    for name, build in GRAPHS.items():
        paths = [folder / f"{count}.onnx" for count in (nodes, 10 * nodes)]
        for path in paths:
            path.write_bytes(PREAMBLE + field(7, b"".join(build(int(path.stem))) + INTERFACE))
        for command in commands:
            output = ["-o", str(folder / "out.onnx")] if command == "simplify" else []
            calls = [[binary, command, str(path), "--dim", "n=1..8", *output] for path in paths]
            small, large = measure(calls[0], 3), measure(calls[1], 1)
            few, many = map(instructions, calls)
            print(
                f"{name:9} {command:9} {large.seconds:6.2f} s ({large.seconds / small.seconds:4.1f}x)"
                f" {large.megabytes:6.0f} MB ({large.megabytes / small.megabytes:4.1f}x)"
                + (f"  instructions {many / few:4.1f}x" if few and many else ""),
                flush=True,
            )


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
    parser.add_argument("--weights", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.weights:
            report_weights(os.path.abspath(args.binary), Path(folder))
        else:
            report_growth(os.path.abspath(args.binary), args.commands.split(","), args.nodes, Path(folder))


if __name__ == "__main__":
    main()

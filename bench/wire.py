"""ONNX models as wire bytes, since onnx's own builders take a minute for a million nodes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

FLOAT, INT64, BOOL = 1, 7, 9


def varint(value: int) -> bytes:
    value %= 1 << 64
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


def node(op: str, inputs: Iterable[str], output: str, more: bytes = b"", tag: int = 1) -> bytes:
    """`more` is further fields, such as attributes. A function lists its nodes under another `tag`."""
    return field(tag, b"".join(field(1, name) for name in inputs) + field(2, output) + field(4, op) + more)


def integer_attribute(name: str, value: int) -> bytes:
    return field(5, field(1, name) + number(3, value) + number(20, 2))


def graph_attribute(name: str, graph: bytes) -> bytes:
    return field(5, field(1, name) + field(6, graph + field(2, name)) + number(20, 5))


def graph_input(name: str, dtype: int, sizes: Sequence[int | str]) -> bytes:
    dims = b"".join(field(1, number(1, s) if isinstance(s, int) else field(2, s)) for s in sizes)
    return field(11, field(1, name) + field(2, field(1, number(1, dtype) + field(2, dims))))


def graph_output(name: str) -> bytes:
    return field(12, field(1, name))


def integers(name: str, values: Sequence[int]) -> bytes:
    """An initializer that is a vector."""
    return field(
        5, number(1, len(values)) + number(2, INT64) + field(7, b"".join(map(varint, values))) + field(8, name)
    )


PREAMBLE = number(1, 8) + field(8, number(2, 17))
INTERFACE = graph_input("x", FLOAT, ["n", 8]) + graph_input("c", BOOL, []) + graph_output("y")


def model(parts: Iterable[bytes]) -> bytes:
    """Its graph reads `x: float32[n, 8]` and `c: bool[]`, and returns `y`."""
    return PREAMBLE + field(7, b"".join(parts) + INTERFACE)

"""Builds an ONNX model from a few lines of text.

    opset 18                               # also: opset ai.onnx.ml 3
    constants as nodes                     # literals are Constant nodes, and not initializers
    x: f32[batch, seq, 8]   n: i64[]       # inputs; `?` is an unnamed size and `[...]` an unknown rank
    w = f32[8, 4]                          # an initializer of random elements
    y = Slice(MatMul(x, w), [0], Shape<start = 1, end = 2>(x), [1])
    a, _, b = my.domain::Op<mode = "fast", to = i32>(y, _, 0.5, i32([1, 2]))
    z = Loop<body = (i, go, s) { return go, Relu(s) }>(n, true, y)
    return a, z                            # by default, every result that nothing reads

Bare literals are int64, float32, bool or string constants. A node is named `Op_result`.
"""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

DEFAULT_OPSETS = {"": 21, "ai.onnx.ml": 3}
IR_VERSION = 10
DTYPES: dict[str, int] = {
    **{name.lower(): code for name, code in TensorProto.DataType.items()},
    **{f"i{bits}": getattr(TensorProto, f"INT{bits}") for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": getattr(TensorProto, f"UINT{bits}") for bits in (4, 8, 16, 32, 64)},
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
    "f32": TensorProto.FLOAT,
    "f64": TensorProto.DOUBLE,
    "str": TensorProto.STRING,
}
TOKEN = re.compile(r'#.*|"[^"]*"|\.\.\.|-?\d+\.?\d*(?:e[-+]?\d+)?|[A-Za-z_][\w.]*(?:::\w+)?|//|[^\s;]')


def constant(values: Any, dtype: int | None = None) -> np.ndarray:
    array = np.array(values)
    if dtype is None:
        kinds = {"f": TensorProto.FLOAT, "b": TensorProto.BOOL, "U": TensorProto.STRING}
        dtype = kinds.get(array.dtype.kind, TensorProto.INT64) if array.size else TensorProto.INT64
    return np.array(values, dtype=helper.tensor_dtype_to_np_dtype(dtype))


def random_array(rng: np.random.Generator, dtype: int, shape: list[int]) -> np.ndarray:
    """Floats about zero, and otherwise zeros and ones, which index nearly anything."""
    kind = helper.tensor_dtype_to_np_dtype(dtype)
    if dtype == TensorProto.STRING:
        return np.array(rng.choice(["a", "the", "b c", "", "d e f"], size=shape), dtype=object)
    return np.array(rng.standard_normal(shape) if "float" in kind.name else rng.integers(0, 2, shape)).astype(kind)


@dataclass
class _Scope:
    graph: onnx.GraphProto = field(default_factory=onnx.GraphProto)
    results: list[str] = field(default_factory=list)


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [token for token in TOKEN.findall(text) if not token.startswith("#")]
        self.at = 0
        self.opsets = {"": DEFAULT_OPSETS[""]}
        self.read: set[str] = set()
        self.unnamed = 0
        self.constants_as_nodes = False

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else ""

    def take(self, expected: str | None = None) -> str:
        token = self.peek()
        if not token or expected not in (None, token):
            near = " ".join(self.tokens[max(0, self.at - 6) : self.at + 3])
            raise SyntaxError(f"expected {expected or 'more text'} near: {near}")
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.at += found
        return found

    def until(self, closer: str) -> bool:
        """Whether a comma-separated list goes on."""
        self.accept(",")
        return not self.accept(closer)

    def fresh(self, stem: str) -> str:
        self.unnamed += 1
        return f"_{stem}{self.unnamed}"

    def graph(self, inputs: list[onnx.ValueInfoProto], closer: str) -> onnx.GraphProto:
        scope = _Scope()
        scope.graph.name = self.fresh("graph")
        scope.graph.input.extend(inputs)
        while self.peek() not in (closer, "return"):
            self.statement(scope)
        if self.accept("return"):
            outputs = [self.output(scope)]
            while self.accept(","):
                outputs.append(self.output(scope))
        else:
            outputs = [onnx.ValueInfoProto(name=name) for name in scope.results if name not in self.read]
        scope.graph.output.extend(outputs)
        return scope.graph

    def output(self, scope: _Scope) -> onnx.ValueInfoProto:
        return self.declaration() if self.peek(1) == ":" else onnx.ValueInfoProto(name=self.operand(scope))

    def statement(self, scope: _Scope) -> None:
        if self.accept("opset"):
            domain = "" if self.peek().isdigit() else self.take()
            self.opsets[domain] = int(self.take())
        elif (self.peek(), self.peek(1), self.peek(2)) == ("constants", "as", "nodes"):
            self.at += 3
            self.constants_as_nodes = True
        elif self.peek(1) == ":":
            scope.graph.input.append(self.declaration())
        else:
            names = [self.take()]
            while self.accept(","):
                names.append(self.take())
            self.take("=")
            if self.at_constant():
                self.define_constant(scope, names[0])
            else:
                self.call(scope, ["" if name == "_" else name for name in names])
                scope.results += [name for name in names if name != "_"]

    def declaration(self) -> onnx.ValueInfoProto:
        name = self.take()
        return helper.make_value_info(name, self.type()) if self.accept(":") else onnx.ValueInfoProto(name=name)

    def type(self) -> onnx.TypeProto:
        word = self.take()
        if word in DTYPES:
            return helper.make_tensor_type_proto(DTYPES[word], self.shape())
        self.take("(")
        if word == "map":
            key = DTYPES[self.take()]
            self.take(",")
            result = helper.make_map_type_proto(key, self.type())
        else:
            result = {"seq": helper.make_sequence_type_proto, "optional": helper.make_optional_type_proto}[word](
                self.type()
            )
        self.take(")")
        return result

    def shape(self) -> list[int | str | None] | None:
        self.take("[")
        sizes: list[int | str | None] = []
        while self.until("]"):
            text = ""
            while self.peek() not in (",", "]"):
                text += self.take()
            sizes.append(None if text == "?" else int(text) if text.lstrip("-").isdigit() else text)
        return None if sizes == ["..."] else sizes

    def at_constant(self) -> bool:
        token = self.peek()
        typed = token in DTYPES and self.peek(1) in ("(", "[")
        return typed or token in ("true", "false") or token[0] in '["-0123456789'

    def literal(self) -> Any:
        token = self.take()
        if token == "[":
            items = []
            while self.until("]"):
                items.append(self.literal())
            return items
        if token in ("true", "false"):
            return token == "true"
        if token.startswith('"'):
            return token[1:-1]
        return int(token) if token.lstrip("-").isdigit() else float(token)

    def array(self) -> np.ndarray:
        if self.peek() not in DTYPES:
            return constant(self.literal())
        dtype = DTYPES[self.take()]
        if self.accept("("):
            values = self.literal()
            self.take(")")
            return constant(values, dtype)
        sizes = self.literal()
        return random_array(np.random.default_rng(zlib.crc32(f"{self.at}".encode())), dtype, sizes)

    def define_constant(self, scope: _Scope, name: str) -> None:
        tensor = numpy_helper.from_array(self.array(), name)
        if self.constants_as_nodes:
            scope.graph.node.append(helper.make_node("Constant", [], [name], f"Constant_{name}", value=tensor))
        else:
            scope.graph.initializer.append(tensor)

    def operand(self, scope: _Scope) -> str:
        if self.accept("_"):
            return ""
        if self.at_constant():
            name = self.fresh("c")
            self.define_constant(scope, name)
        elif self.peek(1) in ("(", "<"):
            name = self.fresh("t")
            self.call(scope, [name])
        else:
            name = self.take()
            self.read.add(name)
        return name

    def call(self, scope: _Scope, outputs: list[str]) -> None:
        domain, _, op = self.take().rpartition("::")
        self.opsets.setdefault(domain, DEFAULT_OPSETS.get(domain, 1))
        name = f"{op}_{next(filter(None, outputs))}"
        node = onnx.NodeProto(op_type=op, domain=domain, name=name, output=outputs)
        if self.accept("<"):
            while self.until(">"):
                node.attribute.append(self.attribute())
        self.take("(")
        while self.until(")"):
            node.input.append(self.operand(scope))
        scope.graph.node.append(node)

    def attribute(self) -> onnx.AttributeProto:
        name = self.take()
        self.take("=")
        value: Any
        if self.peek() in ("(", "{"):
            value = self.subgraph()
        elif name == "type":
            value = self.type()
        elif self.peek() in DTYPES:
            value = numpy_helper.from_array(self.array()) if self.at_constant() else DTYPES[self.take()]
        else:
            value = self.literal()
        empty = isinstance(value, list) and not value
        return helper.make_attribute(name, value, attr_type=onnx.AttributeProto.INTS if empty else None)

    def subgraph(self) -> onnx.GraphProto:
        inputs = []
        if self.accept("("):
            while self.until(")"):
                inputs.append(self.declaration())
        self.take("{")
        graph = self.graph(inputs, "}")
        self.take("}")
        return graph


def build_model(text: str) -> onnx.ModelProto:
    parser = _Parser(text)
    graph = parser.graph([], "")
    if parser.peek():
        raise SyntaxError(f"unexpected {parser.peek()} after the outputs")
    opsets = [helper.make_opsetid(domain, version) for domain, version in parser.opsets.items()]
    return onnx.ModelProto(ir_version=IR_VERSION, opset_import=opsets, graph=graph)

"""Builds .tflite files with LiteRT's own bindings of its schema."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

DTYPES = {
    "f32": "float32",
    "f16": "float16",
    "i8": "int8",
    "u8": "uint8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "bool": "bool",
    "c64": "complex64",
    "resource": "resource",
}
SAME, VALID = 0, 1


def options(name: str, /, **fields: Any) -> Any:
    table = getattr(schema, f"{name}OptionsT")()
    for field, value in fields.items():
        assert hasattr(table, field), field
        setattr(table, field, value)
    return table


def parse_type(text: str) -> tuple[str, list[str] | None]:
    """`f32[n, 3]`, or `qi8` for a quantized tensor of unknown rank."""
    dtype, sizes = re.fullmatch(r"(\w+)(?:\[(.*)\])?", text).groups()
    return dtype, None if sizes is None else [size.strip() for size in sizes.split(",") if size]


def numpy_type(dtype: str) -> str:
    return DTYPES[dtype.removeprefix("q")]


class Graph:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.index = len(model.table.subgraphs)
        self.table = schema.SubGraphT()
        self.table.tensors, self.table.inputs, self.table.outputs, self.table.operators = [], [], [], []
        model.table.subgraphs.append(self.table)

    def tensor(self, kind: str, name: str | None = None, scale: float = 1 / 128, zero: int = 0) -> int:
        """A size that is no number varies, and is stored as 1."""
        dtype, sizes = parse_type(kind)
        tensor = schema.TensorT()
        tensor.name = f"t{len(self.table.tensors)}" if name is None else name
        tensor.type = getattr(schema.TensorType, numpy_type(dtype).upper())
        tensor.hasRank = sizes is not None
        tensor.shape = [int(size) if size.isdigit() else 1 for size in sizes or ()]
        if not all(size.isdigit() for size in sizes or ()):
            tensor.shapeSignature = [int(size) if size.isdigit() else -1 for size in sizes]
        if dtype.startswith("q"):
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [zero]
        self.table.tensors.append(tensor)
        return len(self.table.tensors) - 1

    def input(self, kind: str, name: str | None = None, **quantization: Any) -> int:
        self.table.inputs.append(self.tensor(kind, name, **quantization))
        return self.table.inputs[-1]

    def state(self, kind: str) -> int:
        index = self.tensor(kind)
        self.table.tensors[index].isVariable = True
        return index

    def constant(self, elements: Any, dtype: str = "i32", **quantization: Any) -> int:
        array = np.asarray(elements, numpy_type(dtype))
        index = self.tensor(f"{dtype}[{','.join(map(str, array.shape))}]", **quantization)
        self.table.tensors[index].buffer = self.model.buffer(array.tobytes())
        return index

    def weights(self, *shape: int) -> int:
        return self.constant(np.random.default_rng(len(self.table.tensors)).uniform(-1, 1, shape), "f32")

    def node(self, op: str, inputs: Sequence[int], outputs: Sequence[int], settings: Any = None) -> None:
        """`settings` are options, or the bytes of a custom operator's."""
        operator = schema.OperatorT()
        operator.opcodeIndex, operator.inputs, operator.outputs = self.model.code(op), list(inputs), list(outputs)
        name = type(settings).__name__[:-1]
        if isinstance(settings, bytes):
            operator.customOptions = list(settings)
        elif hasattr(schema.BuiltinOptions, name):
            operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, name), settings
        elif settings is not None:
            operator.builtinOptions2Type, operator.builtinOptions2 = getattr(schema.BuiltinOptions2, name), settings
        self.table.operators.append(operator)

    def add(self, op: str, inputs: Sequence[int], kind: str = "f32", settings: Any = None, **tensor: Any) -> int:
        result = self.tensor(kind, **tensor)
        self.node(op, inputs, [result], settings)
        return result

    def conv(self, x: int, channels: tuple[int, int], kind: str = "f32", stride: int = 1) -> int:
        settings = options("Conv2D", padding=SAME, strideW=stride, strideH=stride)
        filters = self.weights(channels[1], 3, 3, channels[0])
        return self.add("CONV_2D", [x, filters, self.weights(channels[1])], kind, settings)

    def returns(self, *outputs: int) -> Model:
        self.table.outputs = list(outputs)
        return self.model


class Model:
    def __init__(self) -> None:
        self.table = schema.ModelT()
        self.table.version = 3
        self.table.operatorCodes, self.table.subgraphs, self.table.buffers = [], [], [schema.BufferT()]
        self.table.metadata, self.table.signatureDefs = [], []
        self.operators: list[str] = []
        self.main = Graph(self)

    def buffer(self, data: bytes) -> int:
        self.table.buffers.append(schema.BufferT())
        self.table.buffers[-1].data = np.frombuffer(data, np.uint8)
        return len(self.table.buffers) - 1

    def code(self, op: str) -> int:
        if op not in self.operators:
            code = schema.OperatorCodeT()
            code.builtinCode = getattr(schema.BuiltinOperator, op, schema.BuiltinOperator.CUSTOM)
            code.deprecatedBuiltinCode = min(code.builtinCode, 127)
            code.customCode = op if code.builtinCode == schema.BuiltinOperator.CUSTOM else None
            code.version = 2 if op == "BROADCAST_TO" else 1
            self.table.operatorCodes.append(code)
            self.operators.append(op)
        return self.operators.index(op)

    def metadata(self, name: str, data: bytes) -> None:
        self.table.metadata.append(schema.MetadataT())
        self.table.metadata[-1].name, self.table.metadata[-1].buffer = name, self.buffer(data)

    def signature(self, key: str, graph: Graph) -> None:
        """Its aliases are `in0`, `out0` and so on."""

        def aliases(stem: str, tensors: Sequence[int]) -> list[Any]:
            made = [schema.TensorMapT() for _ in tensors]
            for number, (alias, tensor) in enumerate(zip(made, tensors, strict=True)):
                alias.name, alias.tensorIndex = f"{stem}{number}", tensor
            return made

        signature = schema.SignatureDefT()
        signature.signatureKey, signature.subgraphIndex = key, graph.index
        signature.inputs, signature.outputs = aliases("in", graph.table.inputs), aliases("out", graph.table.outputs)
        self.table.signatureDefs.append(signature)

    def bytes(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.table.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def unpack(data: bytes) -> Any:
    return schema.ModelT.InitFromPackedBuf(data, 0)


def operators_of(data: bytes, subgraph: int = 0) -> list[str]:
    model = unpack(data)
    names = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
    return [names[model.operatorCodes[op.opcodeIndex].builtinCode] for op in model.subgraphs[subgraph].operators]


def metadata_of(data: bytes) -> dict[str, bytes]:
    model = unpack(data)
    return {entry.name.decode(): model.buffers[entry.buffer].data.tobytes() for entry in model.metadata}

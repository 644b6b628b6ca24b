"""Holds `check` against ONNX Runtime on one-node models that are nearly right.

    python tools/schema_sweep.py                       every version of every operator that has a CPU kernel
    python tools/schema_sweep.py --only Conv Pad       some operators
    python tools/schema_sweep.py --sample 300          so many variants, drawn from all

Each starts from a node of tests/e2e/graphs/ with the inputs that it got in a run, and changes one thing: a type, an
attribute, the number of inputs or outputs, or a shape. A variant that the runtime refuses must not be `valid`. One that
it runs must not be `invalid`, nor get a wrong fact, and its rule must cover all its attributes and inputs.
"""

from __future__ import annotations

import argparse
import importlib
import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from differential import command
from differential.claims import bind_symbols, evaluate, wrong_fact
from differential.oracle import make_feeds, random_points
from differential.runtime import Failure, IsolatedRuntime, Runtime, Values
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnxruntime.capi import _pybind_state as registry

OPEN_END = 2**31 - 1
BATCH = 500
IR_VERSION = 10
TYPES = ["float32", "float16", "float64", "int64", "int32", "int8", "uint8", "bool"]
# Types that NumPy cannot feed are cast inside the model.
CAST_TYPES = [TensorProto.BFLOAT16]
SIZES = [1, 2, 2, 3, 3, 4, 4, 6, 8, 16]
# For operators that the tables have only in subgraphs, or in forms that the runtime does not load at some version.
MORE_ROWS = [
    "x: f32[n, 2]\ny = Flatten(Clip(Mean(Min(Sum(x, x), x), Identity(Relu(x)))))\na = Less(x, x)\nb = Greater(x, x)",
    "opset 10\nx: f32[1, 1, n]\ny = Resize(x, [1.0, 1.0, 2.0])",
    "opset 11\nx: f32[1, 1, n]\ny = Resize(x, f32([]), [1.0, 1.0, 2.0])",
    "opset 9\nx: f32[n, 3]\ny, i = TopK<k = 2>(x)",
    "x: f32[n]\ny = Loop<body = (i: i64[], go: bool[], s) { return Identity(go), Identity(s) }>(2, true, x)",
    "opset 8\ns: f32[1]   x: f32[1, n]\ny = Scan<num_scan_inputs = 1, body = (a, b) { return Add(a, b) }>(_, s, x)",
    "x: f32[n]   c: bool[]\ny = If<then_branch = { return Identity(1.0) }, else_branch = { return Identity(2.0) }>(c)",
    "opset 24\ncache: f32[2, 6, 3]   x: f32[2, 2, 3]\ny = TensorScatter(cache, x, [1, 0])",
]

Operator = tuple[str, str]  # The domain and the name.


@dataclass(frozen=True)
class Operand:
    value: Any  # An array, a list of arrays, or a map.
    type: onnx.TypeProto
    is_constant: bool = False
    cast_to: int | None = None

    @property
    def is_array(self) -> bool:
        return isinstance(self.value, np.ndarray)

    @staticmethod
    def of(value: Any, is_constant: bool = False) -> Operand:
        if isinstance(value, np.ndarray):
            code = helper.np_dtype_to_tensor_dtype(value.dtype)
            # Integers are constants, so that no refusal can be blamed on data.
            return Operand(
                value, helper.make_tensor_type_proto(code, value.shape), is_constant or value.dtype.kind in "iub"
            )
        if isinstance(value, dict):
            key = TensorProto.STRING if isinstance(next(iter(value)), str) else TensorProto.INT64
            return Operand(value, helper.make_map_type_proto(key, helper.make_tensor_type_proto(TensorProto.FLOAT, [])))
        code = helper.np_dtype_to_tensor_dtype(value[0].dtype)
        return Operand(value, helper.make_sequence_type_proto(helper.make_tensor_type_proto(code, None)))


@dataclass(frozen=True)
class Call:
    operator: Operator
    version: int
    inputs: tuple[Operand | None, ...]
    outputs: tuple[bool, ...]  # Whether each is named.
    attributes: dict[str, AttributeProto]
    change: str = "as it is"
    is_in_schema: bool = True  # Whether the schema has all of its attributes and inputs.

    def __str__(self) -> str:
        return f"{'::'.join(filter(None, self.operator))}-{self.version} {self.change}"

    def with_input(self, index: int, operand: Operand | None, change: str) -> Call:
        inputs = [*self.inputs, *[None] * (index + 1 - len(self.inputs))]
        inputs[index] = operand
        return replace(self, inputs=tuple(inputs), change=f"input {index} {change}")

    def with_attribute(self, name: str, value: Any) -> Call:
        others = {key: each for key, each in self.attributes.items() if key != name}
        own = {} if value is None else {name: helper.make_attribute(name, value)}
        return replace(self, attributes=others | own, change=f"{name}={value!r:.40}")

    def build(self) -> tuple[onnx.ModelProto, Values]:
        graph = onnx.GraphProto(name="variant")
        feeds: Values = {}
        names = []
        for index, operand in enumerate(self.inputs):
            name = f"in{index}" if operand else ""
            if operand and operand.is_constant:
                graph.initializer.append(numpy_helper.from_array(operand.value, name))
            elif operand and isinstance(operand.value, list):
                items = {f"{name}_{i}": item for i, item in enumerate(operand.value)}
                graph.input.extend(helper.make_value_info(key, Operand.of(item).type) for key, item in items.items())
                graph.node.append(helper.make_node("SequenceConstruct", list(items), [name]))
                feeds |= items
            elif operand:
                graph.input.append(helper.make_value_info(name, operand.type))
                feeds[name] = operand.value
            if operand and operand.cast_to:
                graph.node.append(helper.make_node("Cast", [name], [name + "_cast"], to=operand.cast_to))
                name += "_cast"
            names.append(name)
        outputs = [f"out{index}" if is_named else "" for index, is_named in enumerate(self.outputs)]
        domain, op = self.operator
        graph.node.add(op_type=op, domain=domain, input=names, output=outputs, attribute=self.attributes.values())
        if any(operand and operand.cast_to for operand in self.inputs):
            graph.node.append(helper.make_node("Shape", outputs[:1], ["shape"]))
            outputs = ["shape"]
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs if name)
        opsets = [helper.make_opsetid(*opset) for opset in ({"": 21} | {domain: self.version}).items()]
        return onnx.ModelProto(ir_version=IR_VERSION, opset_import=opsets, graph=graph), feeds


def kernel_schemas() -> dict[Operator, dict[int, Any]]:
    """The schemas of the operator versions that have a CPU kernel."""
    ranges = defaultdict(list)
    for kernel in registry.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            ranges[kernel.domain, kernel.op_name].append(kernel.version_range)
    found: dict[Operator, dict[int, Any]] = defaultdict(dict)
    for schema in registry.get_all_operator_schema():
        since = schema.since_version
        spans = ranges[schema.domain, schema.name]
        if not schema.deprecated and any(first == since or first < since <= last < OPEN_END for first, last in spans):
            found[schema.domain, schema.name][since] = schema
    return found


def calls_in(model: onnx.ModelProto, values: Values) -> Iterator[Call]:
    constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    for node in model.graph.node:
        given = [(constants | values).get(name) for name in node.input]
        if any(
            name and (value is None or (isinstance(value, list) and not (value and isinstance(value[0], np.ndarray))))
            for name, value in zip(node.input, given, strict=True)
        ):
            continue
        inputs = [
            Operand.of(value, name in constants) if name else None
            for name, value in zip(node.input, given, strict=True)
        ]
        attributes = {each.name: each for each in node.attribute}
        yield Call(
            (node.domain, node.op_type), opsets[node.domain], tuple(inputs), tuple(map(bool, node.output)), attributes
        )


def harvest(runtime: Runtime, wanted: set[Operator]) -> dict[Operator, list[Call]]:
    """The nodes of the table rows, each with its inputs from one run."""
    sys.path.insert(0, str(command.ROOT / "tests/e2e"))
    tables = importlib.import_module("table_rows")

    seeds = defaultdict(list)
    for row in [*tables.read_rows(), *(tables.Row("", text) for text in MORE_ROWS)]:
        model = onnx.ModelProto()
        model.CopyFrom(row.model)
        if row.failure or not any((node.domain, node.op_type) in wanted for node in model.graph.node):
            continue
        del model.graph.output[:]
        model.graph.output.extend(
            onnx.ValueInfoProto(name=name) for node in model.graph.node for name in node.output if name
        )
        if runtime.load(model):
            continue
        points = row.points + random_points(list(row.ranges(1)), SIZES, 200, random.Random(0))
        for point in [point for point in points if evaluate(row.requirement, point)][:4]:
            feeds = make_feeds(model, point, np.random.default_rng(0))
            if not isinstance(results := runtime.run(feeds), Failure):
                for call in calls_in(model, feeds | results):
                    seeds[call.operator].append(call)
                break
    return seeds


def at_version(call: Call, source: Any, target: Any) -> Call:
    """Operators have moved their parameters between attributes and inputs, mostly under the same names."""
    moved = replace(call, version=target.since_version)
    places = {formal.name: index for index, formal in enumerate(target.inputs)}
    for formal, operand in reversed(list(zip(source.inputs, call.inputs, strict=False))):
        if formal.name in target.attributes and formal.name not in places and operand and operand.is_array:
            is_list = target.attributes[formal.name].type.name.endswith("S")
            moved = moved.with_attribute(formal.name, operand.value.tolist() if is_list else operand.value.item(0))
    if not any(formal.option.name == "Variadic" for formal in target.inputs):
        moved = replace(moved, inputs=moved.inputs[: len(target.inputs)])
    if not any(formal.option.name == "Variadic" for formal in target.outputs):
        moved = replace(moved, outputs=moved.outputs[: len(target.outputs)])
    for name, attribute in call.attributes.items():
        if name not in target.attributes:
            moved = moved.with_attribute(name, None)
            if name in places:
                moved = moved.with_input(
                    places[name], Operand.of(np.array(helper.get_attribute_value(attribute)), True), ""
                )
    return replace(moved, change=call.change)


def outcome_of(runtime: Runtime, model: onnx.ModelProto, feeds: Values) -> Values | Failure:
    return runtime.load(model) or runtime.run(feeds)


def starting_calls(runtime: Runtime, seeds: Sequence[Call], schemas: dict[int, Any], version: int) -> Iterator[Call]:
    """Seeds that run at a version, the fullest first."""
    for seed in sorted(seeds, key=lambda call: -len(call.attributes) - sum(map(bool, call.inputs))):
        source = schemas[max((since for since in schemas if since <= seed.version), default=min(schemas))]
        try:
            call = at_version(seed, source, schemas[version])
        except (ValueError, IndexError):  # An empty list makes no attribute.
            continue
        if not isinstance(outcome_of(runtime, *call.build()), Failure):
            yield call


def arrays_of(call: Call) -> list[tuple[int, Operand]]:
    return [(index, operand) for index, operand in enumerate(call.inputs) if operand and operand.is_array]


def other_types(call: Call) -> Iterator[Call]:
    """Each input alone, and all those of one type together."""
    arrays = [(index, operand) for index, operand in arrays_of(call) if operand.value.dtype != object]
    groups: set[tuple[int, ...]] = {(index,) for index, _ in arrays}
    groups |= {tuple(i for i, other in arrays if other.value.dtype == operand.value.dtype) for _, operand in arrays}
    for group in sorted(groups):
        kinds: list[str | int] = [*TYPES, *(CAST_TYPES if call.operator[0] or call.version >= 13 else [])]
        for kind in kinds:
            changed = call
            for index, operand in arrays:
                if index in group:
                    cast = isinstance(kind, int)
                    other = (
                        replace(operand, cast_to=int(kind))
                        if cast
                        else Operand.of(operand.value.astype(kind), operand.is_constant)
                    )
                    changed = changed.with_input(index, other, "")
            yield replace(changed, change=f"inputs {list(group)} as {kind}")


def other_attributes(call: Call, schema: Any) -> Iterator[Call]:
    yield replace(call.with_attribute("novel", 1), is_in_schema=False)
    for name, formal in sorted(schema.attributes.items()):
        own = helper.get_attribute_value(call.attributes[name]) if name in call.attributes else None
        by_kind: dict[str, list[Any]] = {
            "INT": [-1, 0, 1, 2, 7],
            "FLOAT": [-1.0, 0.0, 2.0],
            "STRING": ["novel"],
            "INTS": [[1], [1, 1]],
            "FLOATS": [[1.0], [1.0, 1.0]],
            "STRINGS": [["novel"]],
        }
        values = by_kind.get(formal.type.name, [])
        if isinstance(own, list) and own:
            values += [own + own[-1:], *([own[1:]] if own[1:] else [])]
            values += [[first, *own[1:]] for first in (-1, 0, 7) if isinstance(own[0], int)]
        if own is not None:
            values += [None, 1 if formal.type.name == "STRING" else "1"]
        yield from (call.with_attribute(name, value) for value in values if value != own)


def other_arities(call: Call, schema: Any) -> Iterator[Call]:
    for index, operand in enumerate(call.inputs):
        if operand:
            yield call.with_input(index, None, "omitted")
    if call.inputs:
        yield replace(call, inputs=call.inputs[:-1], change="one input less")
    spares = {"a vector": Operand.of(np.ones(3, np.float32)), "integers": Operand.of(np.ones(3, np.int64))}
    for index in range(max(len(schema.inputs), len(call.inputs)) + 1):
        if index >= len(call.inputs) or not call.inputs[index]:
            for name, spare in spares.items():
                yield replace(
                    call.with_input(index, spare, f"added as {name}"), is_in_schema=index < len(schema.inputs)
                )
    for count in range(1, max(len(schema.outputs), len(call.outputs)) + 2):
        if (True,) * count != call.outputs:
            yield replace(call, outputs=(True,) * count, change=f"{count} outputs")
    if len(call.outputs) > 1:
        yield replace(call, outputs=(False, *call.outputs[1:]), change="output 0 omitted")


def other_shapes(call: Call) -> Iterator[Call]:
    for index, operand in arrays_of(call):
        shape = operand.value.shape
        for other in sorted(
            {(), (1, *shape), (*shape, 1), shape[1:], (*shape[:-1], shape[-1] + 1 if shape else 2)} - {shape}
        ):
            if operand.value.size:
                resized = Operand.of(np.resize(operand.value, other), operand.is_constant)
                yield call.with_input(index, resized, f"of shape {list(other)}, not {list(shape)}")


def variants(call: Call, schema: Any) -> list[Call]:
    return [
        call,
        *other_types(call),
        *other_attributes(call, schema),
        *other_arities(call, schema),
        *other_shapes(call),
    ]


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def fault_in(call: Call, report: command.Report, outcome: Values | Failure) -> str | None:
    if isinstance(outcome, Failure):
        is_on_data = report.get("data_conditions") and "while running" in outcome.message
        is_excused = is_on_data or "No corresponding Numpy type" in outcome.message
        return f"false valid: {outcome.message[-200:]}" if report.get("verdict") == "valid" and not is_excused else None
    if report.get("verdict") not in ("valid", "undecided"):
        return (
            f"false invalid: {[each['message'] for each in report['diagnostics'] if each['severity'] == 'error'][:1]}"
        )
    gaps = [each["message"] for each in report["diagnostics"] if each["code"] == "no-rule" and call.is_in_schema]
    wrong = wrong_fact(report, outcome, bind_symbols(report, outcome, {}))
    return f"no rule: {gaps[0]}" if gaps else f"wrong fact: {wrong}" if wrong else None


def judge(runtime: Runtime, calls: Sequence[Call], tally: Tally) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.onnx" for number in range(len(calls))]
        outcomes = []
        for call, path in zip(calls, paths, strict=True):
            model, feeds = call.build()
            path.write_bytes(model.SerializeToString())
            outcomes.append(outcome_of(runtime, model, feeds))
        printed = command.run("check", *paths, "--json", "-", status=None).stdout
    reports = [json.loads(line) for line in printed.splitlines()] if len(calls) > 1 else [json.loads(printed)]
    for call, outcome, report in zip(calls, outcomes, reports, strict=True):
        tally.counts[
            f"{'refused' if isinstance(outcome, Failure) else 'run'}, {report.get('verdict', 'not read')}"
        ] += 1
        if fault := fault_in(call, report, outcome):
            tally.faults.append(f"{call}: {fault}")
            print(tally.faults[-1], flush=True)


def sweep(only: Iterable[str] = (), sample: int | None = None, seeds_each: int = 1, newest: bool = False) -> Tally:
    names = set(only)
    schemas = {operator: each for operator, each in kernel_schemas().items() if not names or operator[1] in names}
    versions = sorted((op, since) for op, each in schemas.items() for since in ([max(each)] if newest else each))
    chance = random.Random(0)
    if sample:
        versions = chance.sample(versions, min(len(versions), max(sample // 10, 1)))
    tally = Tally()
    np.seterr(invalid="ignore", over="ignore")  # Any elements will do for another type.
    runtime = IsolatedRuntime()
    try:
        seeds = harvest(runtime, {operator for operator, _ in versions})
        calls: list[Call] = []
        for operator, since in versions:
            starts = starting_calls(runtime, seeds[operator], schemas[operator], since)
            found = [call for _, call in zip(range(seeds_each), starts, strict=False)]
            tally.counts["operator versions" if found else "operator versions with no node that runs"] += 1
            if not found:
                print(f"no node of {operator[1]}-{since} runs", file=sys.stderr)
            calls += [variant for call in found for variant in variants(call, schemas[operator][since])]
        if sample:
            calls = chance.sample(calls, min(sample, len(calls)))
        for first in range(0, len(calls), BATCH):
            judge(runtime, calls[first : first + BATCH], tally)
    finally:
        runtime.close()
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[], metavar="OPERATOR")
    parser.add_argument("--sample", type=int, help="how many variants to draw")
    parser.add_argument("--seeds", type=int, default=1, help="how many nodes of each version to start from")
    parser.add_argument("--newest", action="store_true", help="only the newest version of each operator")
    arguments = parser.parse_args()
    tally = sweep(arguments.only, arguments.sample, arguments.seeds, arguments.newest)
    print(*(f"{count} {name}" for name, count in sorted(tally.counts.items())), sep="\n")
    print(f"{len(tally.faults)} faults")
    return 1 if tally.faults else 0


if __name__ == "__main__":
    sys.exit(main())

"""Holds what the entries of operators declare against ONNX Runtime."""

import itertools
import json
import subprocess

import numpy as np
import onnx
from differential.case import generate
from differential.command import BINARY
from differential.oracle import input_symbols, make_feeds
from differential.runtime import Failure
from differential.text_graph import build_model
from onnx import helper, numpy_helper
from table_rows import read_rows

RANDOM_GRAPHS = 150
MOST_ELEMENTS = 20_000
NEWEST_OPSETS = [helper.make_opsetid("", 24), helper.make_opsetid("com.microsoft", 1)]
IR_VERSION = 11


def describe(*paths):
    done = subprocess.run([BINARY.with_name("describe_properties"), *paths], capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


class Call:
    """One node with its operands."""

    def __init__(self, node, opsets, values):
        self.node, self.opsets = node, opsets
        self.operands = [values[name] if name else None for name in node.input]
        self.outputs = [name for name in node.output if name]

    def __repr__(self):
        return f"{helper.printable_node(self.node)} on {[getattr(x, 'shape', None) for x in self.operands]}"

    def _named(self, operands):
        return {f"in{port}": operand for port, operand in enumerate(operands) if operand is not None}

    def model(self, constant):
        """The operands are initializers, or else inputs."""
        node = onnx.NodeProto()
        node.CopyFrom(self.node)
        node.input[:] = [f"in{port}" if name else "" for port, name in enumerate(node.input)]
        stored = [numpy_helper.from_array(array, name) for name, array in self._named(self.operands).items()]
        inputs = [helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims) for tensor in stored]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph([node], "call", [] if constant else inputs, outputs, stored if constant else [])
        return helper.make_model(graph, opset_imports=self.opsets, ir_version=IR_VERSION)

    def run(self, runtime, operands):
        return runtime.run(self._named(operands))


def calls_in(model, runtime):
    """The nodes of the main graph on plain tensors, with what they read at some sizes that the model runs at."""
    graph = model.graph
    exposed = {output.name for output in graph.output}
    hidden = [name for node in graph.node for name in node.output if name and name not in exposed]
    graph.output.extend(map(helper.make_empty_tensor_value_info, hidden))
    if runtime.load(model):
        return
    symbols = input_symbols(model)
    for sizes in (itertools.count(3), itertools.repeat(4), itertools.repeat(2)):
        feeds = make_feeds(model, dict(zip(symbols, sizes, strict=False)), np.random.default_rng(0))
        if not isinstance(results := runtime.run(feeds), Failure):
            break
    else:
        return
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer} | feeds | results
    for node in graph.node:
        touched = [values.get(name) for name in [*node.input, *node.output] if name]
        is_plain = all(isinstance(x, np.ndarray) and 0 < x.size <= MOST_ELEMENTS for x in touched)
        if node.input and is_plain and not any(attribute.HasField("g") for attribute in node.attribute):
            yield Call(node, model.opset_import, values)


def described(calls, save):
    return zip(calls, describe(*(save(call.model(constant=True)) for call in calls)), strict=True)


def same(a, b):
    return np.allclose(a, b, rtol=2e-3, atol=1e-4, equal_nan=True) if a.dtype.kind == "f" else np.array_equal(a, b)


def picked_operands(call, uses, axis, picks):
    """Takes `picks` along every input axis that is kept as `axis`. None if nothing is claimed of it."""
    operands, is_claimed = list(call.operands), False
    for use in uses:
        operand = operands[use["input"]]
        if operand.shape[use["axis"]] != len(picks):
            continue
        if use["kept_as"] == axis:
            operands[use["input"]], is_claimed = operand.take(picks, use["axis"]), True
        elif use["is_unknown"] and (operand.dtype != np.int64 or operand.ndim > 1):
            return None  # It may run along with the axis. A list of sizes or axes does not.
    return operands if is_claimed else None


def refuted_axes(call, uses_by_output, runtime):
    """Yields, for each kept axis, whether the runtime refutes it.

    Picking indices of the inputs must pick the same ones of the output. The picks move every index, which shows a
    dependence on position, and repeat one in place of another, which shows a dependence on neighbours.
    """
    before = runtime.load(call.model(constant=False)) or call.run(runtime, call.operands)
    if isinstance(before, Failure):
        return
    for name, uses in zip(call.node.output, uses_by_output, strict=True):
        if not name:
            continue
        for axis, size in enumerate(before[name].shape):
            picks = [size - 1, size - 1, *range(1, size - 1)]
            if size > 1 and (operands := picked_operands(call, uses, axis, picks)):
                after = call.run(runtime, operands)
                yield axis, isinstance(after, Failure) or not same(after[name], before[name].take(picks, axis))


def test_a_kept_axis_is_kept_apart(runtime, save):
    models = [row.model for row in read_rows() if row.runs and not row.failure]
    models += [build_model(generate(seed, runtime).text) for seed in range(RANDOM_GRAPHS)]
    calls = [call for model in models for call in calls_in(model, runtime)]
    verdicts = [
        (call, axis, is_refuted)
        for call, entry in described(calls, save)
        if not entry["is_impure"]
        for axis, is_refuted in refuted_axes(call, entry["axes"], runtime)
    ]
    assert [f"axis {axis} of {call}" for call, axis, is_refuted in verdicts if is_refuted] == []
    assert len({call.node.op_type for call, _, _ in verdicts}) >= 100


def test_a_false_claim_is_refuted(runtime):
    node = helper.make_node("Softmax", ["x"], ["y"], axis=1)
    call = Call(node, NEWEST_OPSETS, {"x": np.float32([[1, 2, 4], [0, 5, 3]])})
    uses = [{"input": 0, "axis": axis, "kept_as": axis, "is_unknown": False} for axis in (0, 1)]
    assert list(refuted_axes(call, [uses], runtime)) == [(0, False), (1, True)]


def calls_on_zeros(domain, op):
    """At each arity and type, with every operand either zeros or one number, but for one that is zeros."""
    attributes = {"to": onnx.TensorProto.INT32} if op == "Cast" else {}
    schema = None if domain else onnx.defs.get_schema(op)
    arities = range(schema.min_input, min(schema.max_input, 3) + 1) if schema else (1, 2)
    for dtype, numbers in ((np.float32, (0, 2, -2, np.inf)), (np.int32, (0, 2)), (np.bool_, (0, 1))):
        choices = [np.zeros(3, dtype), *(np.array(number, dtype) for number in numbers)]
        for operands in itertools.chain(*(itertools.product(choices, repeat=arity) for arity in arities)):
            if any(operand.size > 1 for operand in operands):
                values = {f"x{port}": operand for port, operand in enumerate(operands)}
                if op == "Where":
                    values["x0"] = values["x0"].astype(bool)
                yield Call(helper.make_node(op, values, ["y"], domain=domain, **attributes), NEWEST_OPSETS, values)


def test_zeros_stay_zeros(runtime, save):
    declared = {tuple(operator) for operator in describe()}
    calls = [call for operator in sorted(declared) for call in calls_on_zeros(*operator)]
    tried = set()
    for call, entry in described(calls, save):
        if not entry["keeps_zeros"]:
            continue
        result = runtime.load(call.model(constant=False)) or call.run(runtime, call.operands)
        if not isinstance(result, Failure):
            assert not result["y"].any(), f"{call} with {call.operands}"
            tried.add((call.node.domain, call.node.op_type))
    assert declared - tried == {("", "Expm1"), ("", "Log1p")}, "the runtime has a kernel for all others"

"""Writes src/ops/onnx/schemas/tables.inc from the installed onnx and onnxruntime packages.

    python tools/schema_tables.py            writes the file
    python tools/schema_tables.py --check    exits with 1 if the file is stale

Where both packages define a version of an operator the runtime's definition counts, since that is the one it enforces.
What neither package lists is found by asking the runtime to load a model of one node: which numbers of inputs and
outputs it takes, whether it takes attributes that it does not know, and for which types a function body runs.
"""

import argparse
import itertools
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from onnx import AttributeProto, NodeProto, TensorProto, TypeProto, ValueInfoProto, helper
from onnxruntime.capi import _pybind_state as registry

TABLES = Path(__file__).resolve().parents[1] / "src/ops/onnx/schemas/tables.inc"
# The end of a kernel's range of versions, when it has none.
OPEN_END = 2**31 - 1
# A function body is tried at every combination of its input types, or of the common ones if they are more than this.
MAX_COMBINATIONS = 64
HALF, SINGLE = "tensor(float16)", "tensor(float)"
COMMON_TYPES = frozenset([HALF, SINGLE, "tensor(double)", "tensor(bool)", "tensor(int64)"])
# As the enumerators of `TypeForm` are ordered.
FORMS = ["tensor", "seq tensor", "optional tensor", "optional seq tensor", "map", "seq map"]
KINDS = {
    "INT": "Int",
    "FLOAT": "Float",
    "STRING": "String",
    "INTS": "Ints",
    "FLOATS": "Floats",
    "STRINGS": "Strings",
    "TENSOR": "Tensor",
    "SPARSE_TENSOR": "Tensor",
    "GRAPH": "Graph",
    "TYPE_PROTO": "Type",
}

Types = frozenset[str]
Signature = tuple[Types, ...]  # One set for each type variable.


@dataclass(frozen=True)
class Parameter:
    name: str
    variable: int
    presence: str  # An enumerator of `Presence`.


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # An enumerator of `AttributeKind`.
    required: bool


@dataclass
class Schema:
    domain: str
    name: str
    since: int
    deprecated: bool
    inputs: list[Parameter]
    outputs: list[Parameter]
    attributes: list[Attribute]
    variables: dict[str, int]  # By the name of a type variable, or of a parameter.
    allowed: Signature
    input_counts: list[int]  # A variadic list may be longer than the last.
    output_counts: list[int]
    takes_any_attribute: bool = False
    kernels: list[Signature] = field(default_factory=list)


def read_schema(source: Any) -> Schema:
    """From either package's OpSchema. A parameter of one fixed type gets a variable too."""
    constraints = {each.type_param_str: frozenset(each.allowed_type_strs) for each in source.type_constraints}
    variables: dict[str, int] = {}
    allowed: list[Types] = []

    def parameter(formal: Any) -> Parameter:
        is_onnx = hasattr(formal, "type_str")
        type_name = formal.type_str if is_onnx else formal.typeStr
        if type_name not in variables:
            variables[type_name] = len(allowed)
            allowed.append(constraints.get(type_name, frozenset([type_name])))
        presence = {"Single": "Required", "Optional": "Optional", "Variadic": "Variadic"}[formal.option.name]
        if presence == "Variadic" and not (formal.is_homogeneous if is_onnx else formal.isHomogeneous):
            presence = "Mixed"
        return Parameter(formal.name, variables[type_name], presence)

    def attribute(formal: Any) -> Attribute:
        return Attribute(formal.name, KINDS[AttributeProto.AttributeType.Name(int(formal.type))], formal.required)

    inputs = [parameter(formal) for formal in source.inputs]
    outputs = [parameter(formal) for formal in source.outputs]
    return Schema(
        source.domain,
        source.name,
        source.since_version,
        source.deprecated,
        inputs,
        outputs,
        [attribute(source.attributes[name]) for name in sorted(source.attributes)],
        {each.name: each.variable for each in inputs + outputs} | variables,
        tuple(allowed),
        list(range(source.min_input, max(source.min_input, len(inputs)) + 1)),
        list(range(source.min_output, max(source.min_output, len(outputs)) + 1)),
    )


def load_error(node: NodeProto, inputs: Iterable[ValueInfoProto], opsets: dict[str, int], ir_version: int = 10) -> str:
    """Why the runtime does not load a model of this node; empty if it does."""
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output]
    model = helper.make_model(
        helper.make_graph([node], "probe", list(inputs), outputs),
        opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
        ir_version=ir_version,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=0)
    except Exception as error:  # The runtime's errors have no narrower base.
        return str(error)
    return ""


def tensor(name: str, type_name: str = SINGLE) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, element_code(type_name), None)


def element_code(type_name: str) -> int:
    """ONNX's number for the innermost type of `seq(tensor(float))` or `map(string, float)`."""
    return int(TensorProto.DataType.Value(re.findall(r"\w+", type_name)[-1].upper()))


def newest_loaded(domain: str, newest: int) -> int:
    """The runtime refuses a model that imports an opset which was not released when it was."""
    node = helper.make_node("Identity", ["x"], ["y"])
    return next(v for v in range(newest, 0, -1) if not load_error(node, [tensor("x")], {"": 13, domain: v}))


def newest_ir_version() -> int:
    node = helper.make_node("Identity", ["x"], ["y"])
    return next(v for v in itertools.count(10) if load_error(node, [tensor("x")], {"": 13}, v + 1))


def probe_structure(schema: Schema) -> None:
    """The inputs are of a type that no operator takes, so the runtime stops right after its checks of structure."""
    stranger = helper.make_value_info("x", TypeProto(opaque_type=TypeProto.Opaque(name="stranger")))

    def error(inputs: int, outputs: int) -> str:
        results = [f"y{i}" for i in range(outputs)]
        node = helper.make_node(schema.name, ["x"] * inputs, results, domain=schema.domain, unheard_of=0)
        return load_error(node, [stranger], {"": 13, schema.domain: schema.since})

    inputs, outputs = schema.input_counts[0], max(schema.output_counts[0], 1)
    schema.takes_any_attribute = "Unrecognized attribute" not in error(inputs, outputs)
    schema.input_counts[1:] = [n for n in schema.input_counts[1:] if "allowed input sizes" not in error(n, outputs)]
    schema.output_counts[1:] = [n for n in schema.output_counts[1:] if "allowed output sizes" not in error(inputs, n)]


def registered_kernels(schema: Schema, kernels: Iterable[Any]) -> Iterator[Signature]:
    for kernel in kernels:
        first, last = kernel.version_range
        # A kernel with an open end serves only the version that it was written for.
        if first == schema.since or first < schema.since <= last < OPEN_END:
            signature = list(schema.allowed)
            for name, types in kernel.type_constraints.items():
                spelled = {re.sub(r",tensor\((\w+)\)", r", \1", each) for each in types}
                signature[schema.variables[name]] &= spelled
            if all(signature):
                yield tuple(signature)


def widened_kernels(schema: Schema) -> Iterator[Signature]:
    """Where a float16 input finds no kernel, the runtime casts all the node's float16 tensors to float32 and back."""
    for kernel in schema.kernels:
        served = [types | {HALF} if SINGLE in types else types - {HALF} for types in kernel]
        for variable in {each.variable for each in schema.inputs if each.presence != "Optional"}:
            signature = [types & allowed for types, allowed in zip(served, schema.allowed, strict=True)]
            signature[variable] &= {HALF}
            if all(signature):
                yield tuple(signature)


def expanded_kernels(schema: Schema, opset: int) -> Iterator[Signature]:
    """The input types without a kernel that the runtime takes all the same, by way of the operator's function body."""
    variables = sorted({each.variable for each in schema.inputs})
    choices = [schema.allowed[variable] for variable in variables]
    if math.prod(map(len, choices)) > MAX_COMBINATIONS:
        choices = [types & COMMON_TYPES for types in choices]
    attributes: dict[str, Any] = {each.name: 1 for each in schema.attributes if each.required}
    outputs = [f"y{i}" for i in range(schema.output_counts[0])]
    node = helper.make_node(schema.name, [each.name for each in schema.inputs], outputs, **attributes)
    for choice in itertools.product(*choices):
        bound = dict(zip(variables, choice, strict=True))
        if any(all(bound[variable] in kernel[variable] for variable in bound) for kernel in schema.kernels):
            continue
        if not load_error(node, [tensor(each.name, bound[each.variable]) for each in schema.inputs], {"": opset}):
            yield tuple(frozenset([bound[i]]) if i in bound else types for i, types in enumerate(schema.allowed))


def by_opset(schema: Schema, last: int) -> Iterator[Schema]:
    """A body is made of the model's own operator versions, so its types may change while the schema does not."""
    previous = None
    for opset in range(schema.since, last + 1):
        kernels = merged([*schema.kernels, *expanded_kernels(schema, opset)])
        if kernels != previous:
            yield replace(schema, since=opset, kernels=kernels)
        previous = kernels


def merged(signatures: Iterable[Signature]) -> list[Signature]:
    """Joins signatures that differ in one variable only, which keeps the combinations that they allow."""
    result: list[Signature] = []
    for signature in sorted(set(signatures), key=lambda each: [sorted(types) for types in each]):
        while near := [each for each in result if sum(a != b for a, b in zip(each, signature, strict=True)) <= 1]:
            result.remove(near[0])
            signature = tuple(a | b for a, b in zip(near[0], signature, strict=True))
        result.append(signature)
    return result


def gather() -> tuple[list[Schema], dict[str, tuple[int, int]]]:
    """Every schema in order, and for each domain its newest opset and the newest that the runtime loads."""
    published = {(s.domain, s.name, s.since_version): s for s in onnx.defs.get_all_schemas_with_history()}
    enforced = {(s.domain, s.name, s.since_version): s for s in registry.get_all_operator_schema()}
    schemas = {key: read_schema(source) for key, source in sorted((published | enforced).items())}
    domains = {}
    for domain in sorted({key[0] for key in schemas}):
        newest = max(key[2] for key in schemas if key[0] == domain)
        domains[domain] = newest, newest_loaded(domain, newest) if any(key[0] == domain for key in enforced) else 0

    kernels = defaultdict(list)
    for kernel in registry.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            kernels[kernel.domain, kernel.op_name].append(kernel)

    rows: list[Schema] = []
    for key, schema in schemas.items():
        loaded = domains[schema.domain][1]
        if key not in enforced or schema.deprecated or schema.since > loaded:
            rows.append(schema)
            continue
        probe_structure(schema)
        schema.kernels = list(registered_kernels(schema, kernels[key[:2]]))
        source: Any = published.get(key)
        if key[:2] in {("", "Constant"), ("", "SequenceMap")}:  # They become an initializer and a Loop.
            rows.append(replace(schema, kernels=[schema.allowed]))
        elif key[:2] == ("", "CastLike"):
            cast = [row for row in rows if row.name == "Cast" and row.since <= schema.since][-1]
            rows.append(replace(schema, kernels=cast.kernels))
        elif source and (source.has_function or source.has_context_dependent_function):
            ends = [other[2] - 1 for other in schemas if other[:2] == key[:2] and other[2] > schema.since]
            rows += by_opset(schema, min([loaded, *ends]))
        else:
            rows.append(replace(schema, kernels=merged([*schema.kernels, *widened_kernels(schema)])))
    return rows, domains


class Array:
    """A C++ array that is filled in runs, of which equal ones are stored once."""

    def __init__(self, element: str, name: str) -> None:
        self.heading = f"constexpr {element} {name}[] = {{"
        self.starts: dict[tuple[str, ...], int] = {(): 0}
        self.lines: list[str] = []
        self.size = 0

    def append(self, run: Sequence[str]) -> None:
        self.lines.append(",".join(run) + ",")
        self.size += len(run)

    def place(self, items: Iterable[str]) -> int:
        run = tuple(items)
        if run not in self.starts:
            self.starts[run] = self.size
            self.append(run)
        return self.starts[run]

    def run(self, items: Sequence[str]) -> str:
        return f"{{{self.place(items)},{len(items)}}}"

    def text(self) -> str:
        return "\n".join([self.heading, *self.lines, "};\n"])


def type_set(types: Types) -> str:
    masks = [0] * len(FORMS)
    for each in types:
        form = " ".join(re.findall(r"(\w+)\(", each))
        if form != "sparse_tensor":  # A reader makes these dense.
            masks[FORMS.index(form)] |= 1 << element_code(each)
    while len(masks) > 1 and not masks[-1]:
        masks.pop()
    return f"{{{{{','.join(map(hex, masks))}}}}}"


def render(schemas: Sequence[Schema], domains: dict[str, tuple[int, int]]) -> str:
    sets = Array("TypeSet", "kTypeSets")
    signatures = Array("TypeSetIndex", "kSignatures")
    parameters = Array("Parameter", "kParameters")
    attributes = Array("AttributeSchema", "kAttributes")
    operators = Array("OperatorSchema", "kOperators")
    domain_rows = Array("DomainSchema", "kDomains")

    def parameter_run(run: Sequence[Parameter]) -> str:
        return parameters.run([f'{{"{each.name}",{each.variable},{each.presence}}}' for each in run])

    def row(schema: Schema) -> str:
        types = [str(sets.place([type_set(each)])) for one in [schema.allowed, *schema.kernels] for each in one]
        fields = [
            f'"{schema.name}"',
            schema.since,
            int(schema.deprecated),
            int(schema.takes_any_attribute),
            len(schema.allowed),
            parameter_run(schema.inputs),
            parameter_run(schema.outputs),
            attributes.run([f'{{"{each.name}",{each.kind},{int(each.required)}}}' for each in schema.attributes]),
            signatures.run(types),
            hex(sum(1 << count for count in schema.input_counts)),
            hex(sum(1 << count for count in schema.output_counts)),
        ]
        return f"{{{','.join(map(str, fields))}}}"

    for domain, (newest, loaded) in domains.items():
        first = operators.size
        for schema in schemas:
            if schema.domain == domain:
                operators.append([row(schema)])
        domain_rows.append([f'{{"{domain}",{newest},{loaded},{{{first},{operators.size - first}}}}}'])

    versions = f"onnx {onnx.__version__} and onnxruntime {onnxruntime.__version__}"
    head = [
        f"// Made by tools/schema_tables.py from {versions}. Do not edit.",
        "// The rows' types are in tables.h.\n",
        f'constexpr std::string_view kRuntimeVersion = "{onnxruntime.__version__.rpartition(".")[0]}";',
        f"constexpr int64_t kNewestIrVersion = {newest_ir_version()};\n",
    ]
    return "\n".join(
        head + [each.text() for each in (domain_rows, operators, parameters, attributes, signatures, sets)]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing, and say whether the file is stale")
    check = parser.parse_args().check
    onnxruntime.set_default_logger_severity(4)
    text = render(*gather())
    if not check:
        TABLES.write_text(text)
    elif TABLES.read_text() != text:
        print(f"{TABLES} is stale: run {sys.argv[0]}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

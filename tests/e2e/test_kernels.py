"""Constant folding against ONNX's own node tests, and against the runtime where those say nothing."""

import importlib
import re

import numpy as np
import onnx
import pytest
from differential.command import run
from differential.runtime import open_session, run_session
from onnx import numpy_helper
from onnx.backend.test.case import node as node_tests
from rewriting import operators

MODULES = """
    abs add and_ bitwiseand bitwiseor bitwisexor cast castlike ceil clip concat constantofshape cos cumsum div equal
    erf exp expand flatten floor gather gatherelements gathernd greater greater_or_equal isnan less less_or_equal
    log matmul max min mod mul neg not_ or_ pad pow rangeop reciprocal reducemax reducemean reducemin reduceprod
    reducesum relu reshape round scatternd sigmoid sign sin slice split sqrt squeeze sub sum tanh tile transpose
    trilu unsqueeze where xor
""".split()
# The tests of what kernels decline on purpose.
DECLINED = re.compile("(edge|reflect|wrap|negative)_pad|empty_set|scatternd_|mod_b?float.*fmod_0|range_b?float16")
OTHER_PASSES = "fold-shapes,remove-no-ops,merge-chains"


def is_plain(tensor):
    return tensor.dtype.kind in "biu" or tensor.dtype.name in ("float16", "bfloat16", "float32", "float64")


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def cases_of(module):
    """Importing a module adds its tests to one list; importing them all would take half a minute."""
    importlib.import_module(f"{node_tests.__name__}.{module}")
    op = re.sub("_|(?<=range)op", "", module)
    for case in node_tests._NodeTestCases:
        nodes = case.model.graph.node
        if len(nodes) == 1 and nodes[0].op_type.lower() == op and not DECLINED.search(case.name):
            inputs, outputs = ([as_array(value) for value in values] for values in case.data_sets[0])
            if all(map(is_plain, inputs + outputs)):
                yield case, inputs, outputs


def folded(path, out):
    run("simplify", path, "--skip", OTHER_PASSES, "--fold-limit", "10000000", "-o", out)
    graph = onnx.load(out).graph
    values = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        assert node.op_type in ("Constant", "Identity"), path.stem
        values[node.output[0]] = node.attribute[0].t if node.attribute else values[node.input[0]]
    return [numpy_helper.to_array(values[output.name]) for output in graph.output]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("module", MODULES)
def test_node_tests(module, save, tmp_path):
    cases = list(cases_of(module))
    assert cases
    for case, inputs, outputs in cases:
        graph = case.model.graph
        graph.initializer.extend(
            numpy_helper.from_array(x, value.name) for value, x in zip(graph.input, inputs, strict=True)
        )
        del graph.input[:]
        for got, expected in zip(
            folded(save(case.model, f"{case.name}.onnx"), tmp_path / "out.onnx"), outputs, strict=True
        ):
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape), case.name
            if expected.dtype.kind in "biu":
                np.testing.assert_array_equal(got, expected, case.name)
            else:
                np.testing.assert_allclose(
                    got.astype(float), expected.astype(float), case.rtol, 1e-6, err_msg=case.name
                )


@pytest.mark.parametrize(
    "graph",
    [
        "y = Cast<to = f16>([65519.0, 65520.0, 2049.0, 2051.0, 3e-8, 2.9e-8, 6.1e-5, -0.0])",
        "y = Cast<to = f32>([9007199791611905, 16777217])",
        "y = Cast<to = i8>([127, 128, -129, 300])",
        "y = Mul(i32([2147483647]), i32([3]))",
        "y = Div([7, -7, 7, -7], [2, 2, -2, -2])",
        "y = Range(0.0, 30.0, 0.1)",
        "y = Slice(f32([[1, 2, 3], [4, 5, 6]]), [9, -9], [-9, 9], [0, 1], [-1, 9223372036854775807])",
        "y = Pad(f32([[1, 2, 3], [4, 5, 6]]), [1, -1, -1, 2], 7.0)",
        "opset 9  y = Slice<starts = [1], ends = [-1]>(Pad<pads = [2, 1], value = 3.0>(Clip<max = 1.5>([1.0, 2.0])))",
    ],
)
def test_bit_for_bit_with_the_runtime(graph, save, tmp_path):
    path = save(graph)
    (got,) = folded(path, tmp_path / "out.onnx")
    assert got.tobytes() == run_session(open_session(path), {})["y"].tobytes()


@pytest.mark.parametrize(
    "graph", ["y = Cast<to = i32>([3e9])", "y = Cast<to = u8>([-1.0])", "y = Max([1.0], Sqrt([-1.0]))"]
)
def test_what_a_processor_decides_is_left_to_it(graph, save, tmp_path):
    run("simplify", save(graph), "-o", tmp_path / "out.onnx")
    assert operators(tmp_path / "out.onnx") == [graph.split()[2].split("<")[0].split("(")[0]]

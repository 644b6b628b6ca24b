"""The rarer operators by family, each called by its own name, and a test that none in the table is left out."""

import inspect
import json
import re
from pathlib import Path

import pytest
import tensorflow.compat.v1 as tf
import test_control_flow
import test_operators
from harness import Case, command

HERE = Path(__file__).parent
ONES = [1, 1, 1, 1]
raw = tf.raw_ops


def each(names, *arguments, **attributes):
    """Applies several operators to the same inputs, which are given in order."""
    functions = [getattr(raw, name) for name in names.split()]
    return [f(**dict(zip(inspect.signature(f).parameters, arguments, strict=False)), **attributes) for f in functions]


def after(earlier, build):
    with tf.control_dependencies(tf.nest.flatten(earlier)):
        return build()


def size(x, axis=0):
    return tf.shape(x)[axis]


def complex_of(x):
    return raw.Complex(real=x, imag=x)


def reference(x):
    return raw.Assign(ref=raw.VariableV2(shape=[4, 2], dtype=tf.float32), value=tf.ones([4, 2]) * tf.reduce_sum(x))


def scattered_references(x):
    rows = tf.range(size(x))
    return [
        *each("ScatterAdd ScatterDiv ScatterMax ScatterMin ScatterMul ScatterSub ScatterUpdate", reference(x), rows, x),
        *each("ScatterNdAdd ScatterNdSub ScatterNdUpdate", reference(x), rows[:, None], x),
    ]


def references(x):
    less = raw.AssignSub(ref=reference(x), value=tf.ones([4, 2]))
    scratch = raw.Assign(ref=raw.TemporaryVariable(shape=[2], dtype=tf.float32, var_name="t"), value=[1.0, 2.0])
    return [
        raw.RefIdentity(input=less),
        raw.IsVariableInitialized(ref=less),
        raw.DestroyTemporaryVariable(ref=scratch, var_name="t"),
        raw.Assign(ref=raw.Variable(shape=[2], dtype=tf.float32), value=[1.0, 2.0]),
    ]


def reference_in_a_loop(x):
    entered = raw.RefEnter(data=reference(x), frame_name="loop")
    merged = raw.RefMerge(inputs=[entered, entered]).output
    leaving, staying = raw.RefSwitch(
        data=merged, pred=raw.LoopCond(input=raw.Less(x=raw.Size(input=merged), y=raw.Rank(input=merged)))
    )
    merged.op._update_input(1, raw.RefNextIteration(data=staying))
    return raw.RefExit(data=leaving)


def resources(x):
    handle = raw.VarHandleOp(dtype=tf.float32, shape=[4, 2], shared_name="table")
    rows = tf.range(size(x))
    written = after(
        raw.AssignVariableOp(resource=handle, value=tf.ones([4, 2])),
        lambda: [
            *each("AssignAddVariableOp AssignSubVariableOp", handle, tf.ones([4, 2])),
            *each("ResourceScatterAdd ResourceScatterSub ResourceScatterUpdate", handle, rows, x),
            raw.DisableCopyOnRead(resource=handle),
        ],
    )
    return after(
        written,
        lambda: [
            raw.ReadVariableOp(resource=handle, dtype=tf.float32),
            raw.ResourceGather(resource=handle, indices=rows, dtype=tf.float32),
            *each("VarIsInitializedOp VariableShape", handle),
        ],
    )


def lists(x):
    rows, item = tf.range(size(x)), tf.shape(x)[1:]
    empty = raw.EmptyTensorList(element_shape=item, max_num_elements=-1, element_dtype=tf.float32)
    pushed = raw.TensorListPushBack(input_handle=empty, tensor=x[0])
    filled = [
        raw.TensorListScatter(tensor=x, indices=rows, element_shape=item),
        raw.TensorListScatterV2(tensor=x, indices=rows, element_shape=item, num_elements=-1),
        raw.TensorListScatterIntoExistingList(input_handle=pushed, tensor=x, indices=rows),
    ]
    return [
        raw.TensorListPopBack(input_handle=pushed, element_shape=item, element_dtype=tf.float32).tensor,
        raw.TensorListLength(input_handle=raw.TensorListResize(input_handle=pushed, size=size(x))),
        raw.TensorListConcat(input_handle=filled[0], element_dtype=tf.float32, element_shape=[None]).tensor,
        *(each("TensorListGather", handle, rows, item, tf.float32) for handle in filled),
    ]


def effects(x):
    array = raw.TensorArrayV3(size=1, dtype=tf.float32)
    done = [
        raw.Assert(condition=size(x) < 3, data=[x]),
        raw.PrintV2(input=""),
        raw.TensorArrayCloseV3(handle=array.handle),
        raw.ControlTrigger(),
        raw.NoOp(),
    ]
    return after(done, lambda: raw.Print(input=x, data=[x], first_n=0))


def functions(x):
    def traced(build, *arguments):
        function = tf.function(build, autograph=False).get_concrete_function(*arguments)
        function.add_to_graph()
        return function

    vector = tf.TensorSpec([None])
    twice, same = traced(lambda v: tf.concat([v, v], 0), vector), traced(tf.nn.relu, vector)
    longer, is_short = traced(lambda v: tf.pad(v, [[0, 1]]), vector), traced(lambda v: size(v) < 5, vector)
    return [
        *each("PartitionedCall StatefulPartitionedCall", [x], [tf.float32], twice),
        raw.If(cond=size(x) > 1, input=[x], Tout=[tf.float32], then_branch=twice, else_branch=same),
        raw.Case(branch_index=size(x) - 1, input=[x], Tout=[tf.float32], branches=[twice, same]),
        raw.While(input=[x], cond=is_short, body=longer),
    ]


def random_tensors(x):
    shape, seed = tf.shape(x), [1, 2]
    state = [*raw.StatelessRandomGetKeyCounter(seed=seed), 1]
    return [
        *each("RandomUniform TruncatedNormal", shape, tf.float32),
        *each("StatelessRandomNormal StatelessRandomUniform StatelessTruncatedNormal", shape, seed),
        *each("StatelessRandomNormalV2 StatelessTruncatedNormalV2", shape, *state),
        *each("RandomUniformInt", shape, 0, 9),
        *each("StatelessRandomUniformInt", shape, seed, 0, 9),
        *each("StatelessRandomUniformIntV2", shape, *state, 0, 9),
        *each("Multinomial", x, size(x) + 1),
        *each("RandomShuffle", x),
    ]


def decoded_images(_):
    with tf.Graph().as_default(), tf.Session() as session:
        image = tf.zeros([2, 5, 3], tf.uint8)
        jpeg, png = session.run([tf.image.encode_jpeg(image), tf.image.encode_png(image)])
    return each("DecodeJpeg", jpeg, 3), each("DecodePng", png, 1)


def suppressions(boxes, scores):
    return [
        *each("NonMaxSuppression", boxes, scores, 2),
        *each("NonMaxSuppressionV2", boxes, scores, 2, 0.5),
        *each("NonMaxSuppressionV3", boxes, scores, 2, 0.5, 0.0),
    ]


EXACT = {
    "functions of one number": (
        "a,b",
        lambda x: each(
            """Abs Acos Acosh Asin Asinh Atan Atanh BesselI0e BesselI1e Cos Cosh Digamma Elu Erf Erfc Erfinv Exp Expm1
            Floor Inv IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p Ndtri Neg Reciprocal Relu Relu6 Rint Rsqrt Selu
            Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh""",
            x,
        ),
    ),
    "functions of two numbers": (
        "a,b c",
        lambda x, y: each(
            """Add Atan2 Div DivNoNan GreaterEqual Igamma Igammac LessEqual Mod MulNoNan NextAfter NotEqual Polygamma
            Pow Xdivy Xlog1py Xlogy Zeta""",
            x,
            y,
        ),
    ),
    "functions of sizes": (
        "a b",
        lambda x, y: [
            *each("Abs Neg Sign Square Invert", size(x) - 2),
            *each("Add Div Mod BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", size(x) - 2, size(y)),
            *each("GreaterEqual LessEqual NotEqual", size(x), size(y)),
            *each("Pow", size(x), 2),
        ],
    ),
    "logic": (
        "b:a,b b:c",
        lambda x, y: [*each("LogicalAnd LogicalOr", x, y), *each("LogicalNot", x), *each("All Any", x, 0)],
    ),
    "complex numbers": (
        "a,b",
        lambda x: [
            *each("Angle ComplexAbs Conj Imag Real FFT FFT2D IFFT IFFT2D", complex_of(x)),
            *each("ConjugateTranspose", complex_of(x), [1, 0]),
        ],
    ),
    "real transforms": (
        "a,b",
        lambda x: [
            each("RFFT2D", x, [2, 2]),
            each("IRFFT", complex_of(x), [2]),
            each("IRFFT2D", complex_of(x), [2, 2]),
        ],
    ),
    "copies": (
        "a,b",
        lambda x: [
            *each("DeepCopy GuaranteeConst PreventGradient Snapshot StopGradient", x),
            *each("CheckNumerics CheckNumericsV2", x, "finite"),
            *each("IdentityN", [x, tf.shape(x)]),
            *each("Empty", tf.shape(x), tf.float32),
        ],
    ),
    "a placeholder's default": ("a", lambda x: each("PlaceholderWithDefault", tf.ones([2]), [2])[0] + x),
    "reductions and scans": (
        "a,b",
        lambda x: [*each("ArgMin Cumprod CumulativeLogsumexp EuclideanNorm Min", x, 1), *each("L2Loss LogSoftmax", x)],
    ),
    "an accumulated sum": ("a,2 b,2", lambda x, y: each("AccumulateNV2", [x, y], [2, 2])),
    "matrices": (
        "2,a,b",
        lambda x: each(
            "Cholesky MatrixDeterminant MatrixInverse", x * 0 + tf.one_hot(tf.range(size(x, 1)), size(x, 2))
        ),
    ),
    "diagonals": ("a,b", lambda x: [each("MatrixDiag", x), each("MatrixDiagV2", x, 0, -1, -1, 0.0)]),
    "a typed product": ("a,2,b c,3", lambda x, y: each("BatchMatMulV3", x, y, tf.float32)),
    "quantization": (
        "a,b c",
        lambda x, c: [
            *each("FakeQuantWithMinMaxArgs", x),
            *each("FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", x, -1.0, 1.0),
            *each("FakeQuantWithMinMaxVarsPerChannel", x, c * 0 - 1, c * 0 + 1),
            *each("QuantizeAndDequantizeV3", x, -1.0, 1.0, 8),
            *each("Dequantize", tf.zeros([2], tf.quint8), -1.0, 1.0),
            *each("Bucketize", x, [0.0, 1.0]),
        ],
    ),
    "normalizations": (
        "1,a,2,b c",
        lambda x, c: [
            [y[:3] for y in each("FusedBatchNorm FusedBatchNormV2", x, c, c, c, c, is_training=False)],
            *each("BiasAddV1", x, c),
            *each("LRN", x),
        ],
    ),
    "colours": ("a,2,b", lambda x: each("AdjustContrastv2 AdjustHue AdjustSaturation", x, 0.5) + each("HSVToRGB", x)),
    "resizing": (
        "1,a,b,2",
        lambda x: [
            *each("ResizeArea ResizeBicubic", x, [2 * size(x, 1), 3]),
            *each("ScaleAndTranslate", x, [size(x, 2), 3], [1.0, 1.0], [0.0, 0.0]),
        ],
    ),
    "windows": (
        "1,a+1,b+1,2",
        lambda x: [
            *each("MaxPoolV2 MaxPoolWithArgmax", x, [1, 2, 2, 1], [1, 2, 1, 1], "VALID"),
            *each("Dilation2D", x, tf.ones([2, 2, 2]), [1, 2, 1, 1], ONES, "SAME"),
            *each("AvgPool3D", x[None], [1, 1, 2, 2, 1], [1, 1, 2, 1, 1], "VALID"),
        ],
    ),
    "a transposed volume": (
        "1,a,2,2,4",
        lambda x: each(
            "Conv3DBackpropInputV2", [1, 2 * size(x, 1), 4, 4, 3], tf.ones([2, 2, 2, 3, 4]), x, [1, 2, 2, 2, 1], "SAME"
        ),
    ),
    "blocks": (
        "a,b,2,1",
        lambda x: each("BatchToSpace", each("SpaceToBatch", x, [[1, 0], [0, 0]], 2)[0], [[0, 1], [0, 0]], 2),
    ),
    "indexing": (
        "a,b i:c",
        lambda x, i: [
            *each("Gather", x, i),
            *each("PadV2", x, [[1, 2], [0, 1]], 1.0),
            *each("ReverseSequence", x, i, 1),
            *each("SparseSoftmaxCrossEntropyWithLogits", x, i),
            *each("UpperBound", x, x[:, :1]),
            *each("SparseToDense", [[0, 0]], tf.shape(x), 1.0, 0.0),
        ],
    ),
    "scatters": (
        "a,b i:c,1 c,2",
        lambda x, i, updates: each(
            "TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate", x, i, updates
        ),
    ),
    "unsorted segments": (
        "a,b i:c",
        lambda x, i: each(
            "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum", x, i, size(x) + 1
        ),
    ),
    "combined suppression": (
        "a,b,1,4 a,c,2",
        lambda boxes, scores: each("CombinedNonMaxSuppression", boxes, scores, 2, 3, 0.5, 0.0),
    ),
    "random tensors": ("a,b", random_tensors),
    "effects": ("a", effects),
    "functions": ("a", functions),
    "resources": ("a,2", resources),
    "references": ("a", references),
    "scattered references": ("a,2", scattered_references),
}

SOUND = {
    "segments": (
        "a,b",
        lambda x: each("SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum", x, tf.range(size(x)) // 2),
    ),
    "stitches": ("a,b", lambda x: each("DynamicStitch ParallelDynamicStitch", [tf.range(size(x)) * 2], [x])),
    "unique": ("a,b", lambda x: [each("Unique", x[0]), each("UniqueV2 UniqueWithCountsV2", tf.sign(x), [1])]),
    "suppressions": ("a,4 b", suppressions),
    "decoded images": ("a", decoded_images),
    "lists": ("a,b", lists),
    "a reference in a loop": ("a", reference_in_a_loop),
}


@pytest.mark.parametrize("name", [*EXACT, *SOUND])
def test_the_facts_hold(tmp_path, name):
    case = Case(tmp_path, *(EXACT | SOUND)[name], low=1, high=3)
    case.examine(exact=name in EXACT, checked=not case.report().get("unchecked"))


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ('op: "PlaceholderV2" attr { key: "shape" value { shape { dim { size: 5 } } } }', [5]),
        ('op: "HostConst" attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} } } }', []),
        ('op: "TopK" input: "x" attr { key: "k" value { i: 2 } }', [1, 2, 3, 2]),
        ('op: "QuantizeAndDequantize" input: "x"', [1, 2, 3, 4]),
        ('op: "BatchNormWithGlobalNormalization" input: ["x", "c", "c", "c", "c"]', [1, 2, 3, 4]),
        ('op: "_SwitchN" input: ["x", "i"] attr { key: "num_outs" value { i: 1 } }', [1, 2, 3, 4]),
    ],
)
def test_operators_that_python_does_not_build_have_their_documented_shapes(tmp_path, node, shape):
    inputs = {"x": (tf.float32, [1, 2, 3, 4]), "c": (tf.float32, [4]), "i": (tf.int32, [])}
    with tf.Graph().as_default() as graph:
        for name, (dtype, sizes) in inputs.items():
            tf.placeholder(dtype, sizes, name)
    path = tmp_path / "graph.pbtxt"
    typed = 'attr { key: "dtype" value { type: DT_FLOAT } }'
    path.write_text(f'{graph.as_graph_def()} node {{ name: "y" {node} {typed} }}')
    report = json.loads(command("infer", path, "--output=y:0", "--json", "-").stdout)
    assert report["tensors"]["y:0"]["shape"] == shape


def test_every_operator_with_a_rule_is_in_some_test(tmp_path):
    """It is in a graph of the tables, or else some test calls it or spells out its node."""
    page = (HERE.parents[1] / "docs/operators.md").read_text()
    untested = set(re.findall(r"\| (\w+) \| \d", page.partition("## TensorFlow")[2].partition("\n## ")[0]))
    assert "Conv2D" in untested

    tables = [EXACT, SOUND, test_operators.EXACT, test_operators.BOUNDED]
    cases = [Case(tmp_path, *row) for table in tables for row in table.values()]
    flows = (test_control_flow.EXACT | test_control_flow.SOUND).values()
    cases += [Case(tmp_path, *row, version=version) for row in flows for version in (1, 2)]
    for graph in (case.graph_def for case in cases):
        untested -= {node.op for nodes in [graph.node, *(f.node_def for f in graph.library.function)] for node in nodes}
    for path in HERE.glob("test_*.py"):
        untested -= set(re.findall(r'(?:raw\.|op: ")(\w+)', path.read_text()))
    assert sorted(untested) == []

import numpy as np
import onnx
import pytest
from differential.command import report_of, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model
from onnx import helper, numpy_helper
from rewriting import assert_same_results, feeds_at, operators

SIZE = "Shape<start = {0}, end = {1}>(x)"
N, M = SIZE.format(0, 1), SIZE.format(1, 2)
CONV = "x: f32[n, 4, 5, 5]  w = f32[6, 4, 3, 3]  b = f32[6]"
NORM = "s = f32[6]  t = f32[6]  mean = f32[6]  v = f32[6]"
POSITIVE = ["--dim", "n=1..3", "--dim", "m=1..3"]

# name: (graph, the operators left, options)
CASES = {
    # Nodes that do nothing, and look-alikes that do something.
    "reshape to its own shape": ("x: f32[n, 4]  y = Relu(Reshape(x, Shape(x)))", "Relu"),
    "reshape that swaps sizes": ("x: f32[2, 3]  y = Relu(Reshape(x, [3, 2]))", "Relu Reshape"),
    "flatten of a matrix": ("x: f32[n, m]  y = Relu(Flatten(x))", "Relu"),
    "squeeze of an unsqueeze": ("x: f32[n, m]  y = Relu(Squeeze(Unsqueeze(x, [1]), [1]))", "Relu"),
    "expand by ones": ("x: f32[n, m]  y = Relu(Expand(x, [1, 1]))", "Relu"),
    "expand that adds an axis": ("x: f32[n]  y = Relu(Expand(x, [1, 1]))", "Expand Relu"),
    "whole slice": (f"x: f32[n, m]  y = Relu(Slice(x, [0], {M}, [1]))", "Relu"),
    "slice within the stated range": ("x: f32[n, m]  y = Relu(Slice(x, [0], [3], [1]))", "Relu", *POSITIVE),
    "slice beyond no stated range": ("x: f32[n, m]  y = Relu(Slice(x, [0], [2], [1]))", "Relu Slice"),
    "reversal": ("x: f32[4]  y = Relu(Slice(x, [-1], [-9], [0], [-1]))", "Relu Slice"),
    "pad by nothing": ("x: f32[n]  y = Relu(Pad(x, [0, 0]))", "Relu"),
    "pad that shifts": ("x: f32[4]  y = Relu(Pad(x, [1, -1]))", "Pad Relu"),
    "tile once": ("x: f32[n, m]  y = Relu(Tile(x, [1, 1]))", "Relu"),
    "cast to its own type": ("x: f32[n]  y = Relu(Cast<to = f32>(x))", "Relu"),
    "transpose of a square": ("x: f32[n, n]  y = Relu(Transpose(x))", "Relu Transpose"),
    "transpose of units": ("x: f32[1, n, 1]  y = Relu(Transpose(x))", "Relu"),
    "dropout": ("x: f32[n]  y = Relu(Dropout(x))", "Relu"),
    "neutral arithmetic": ("x: f32[n]  y = Relu(Sub(Div(Mul(1.0, x), 1.0), 0.0))", "Relu"),
    "adding zero clears a sign": ("x: f32[n]  y = Reciprocal(Add(Neg(Relu(x)), 0.0))", "Add Neg Reciprocal Relu"),
    "neutral operand that broadcasts": ("x: f32[1]  y = Mul(x, [1.0, 1.0])", "Mul"),
    "empty operand": ("x: f32[n, 2]  e: f32[n, 0]  y = Relu(Concat<axis = 1>(e, x))", "Relu"),
    "input as output": ("x: f32[n]  y = Reshape(x, Shape(x))", "Identity"),
    "two names for one result": (
        "x: f32[n]  a = Relu(x)  b = Identity(a)  c = Relu(x)  return a, b, c",
        "Identity Identity Relu",
    ),
    # Chains.
    "reshapes": ("x: f32[n, 12]  y = Reshape(Reshape(x, [0, 3, 4]), [0, 2, 6])", "Reshape"),
    "reshape that copies a new size": ("x: f32[4, 6]  y = Reshape(Reshape(x, [2, 12]), [0, 3, 4])", "Reshape"),
    "unsqueezes": ("x: f32[n, m]  y = Unsqueeze(Unsqueeze(x, [0]), [2])", "Unsqueeze"),
    "transposes": ("x: f32[n, m, 2]  y = Transpose<perm = [0, 2, 1]>(Transpose<perm = [1, 0, 2]>(x))", "Transpose"),
    "transposes that cancel": ("x: f32[n, m]  y = Relu(Transpose(Transpose(x)))", "Relu"),
    "casts through a wider type": ("x: f32[n]  y = Relu(Cast<to = f32>(Cast<to = f64>(x)))", "Relu"),
    "casts through an integer": ("x: f32[n]  y = Cast<to = f32>(Cast<to = i32>(x))", "Cast Cast"),
    "casts through too few digits": ("x: i32[n]  y = Cast<to = i32>(Cast<to = f32>(x))", "Cast Cast"),
    "slices": ("x: f32[9, m]  y = Slice(Slice(Slice(x, [1], [8], [0]), [1], [3], [1]), [2], [99], [0], [2])", "Slice"),
    "pads": ("x: f32[3]  y = Pad(Pad(x, [1, 2]), [3, 0])", "Pad"),
    "pads of two values": ("x: f32[3]  y = Pad(Pad(x, [1, 2], 1.0), [3, 0])", "Pad Pad"),
    "tiles": ("x: f32[n, 2]  y = Tile(Tile(x, [2, 1]), [3, 2])", "Tile"),
    "expands": ("x: f32[1, 1]  y = Expand(Expand(x, [3, 1]), [1, 4])", "Expand"),
    "concats": ("x: f32[n]  y = Concat<axis = 0>(x, Concat<axis = 0>(Neg(x), x))", "Concat Neg"),
    "expand before a broadcast": ("x: f32[n, m]  z: f32[m]  y = Add(x, Expand(z, Shape(x)))", "Add"),
    # Sizes.
    "static part of a shape": ("x: f32[n, 3]  y = Mul(x, Cast<to = f32>(Gather(Shape(x), 1)))", "Mul"),
    "target of copied sizes": (f"x: f32[n, m, 6]  y = Reshape(x, Concat<axis = 0>({N}, {M}, [2, 3]))", "Reshape"),
    "target of a product": (
        f"x: f32[n, m, 6]  y = Reshape(x, Concat<axis = 0>(Mul({N}, {M}), [6]))",
        "Reshape",
        *POSITIVE,
    ),
    "target whose other size may be 0": (
        f"x: f32[n, m, 6]  y = Reshape<allowzero = 1>(x, Concat<axis = 0>({N}, Mul({M}, [6])))",
        "Concat Mul Reshape Shape Shape",
    ),
    "sizes shared by layers": (
        """x: f32[n, m]  a = Relu(x)  b = Neg(a)
           s = Concat<axis = 0>(Unsqueeze(Gather(Shape(a), 1), [0]), Unsqueeze(Gather(Shape(a), 0), [0]))
           t = Concat<axis = 0>(Unsqueeze(Gather(Shape(b), 1), [0]), Unsqueeze(Gather(Shape(b), 0), [0]))
           y = Add(Reshape<allowzero = 1>(a, s), Reshape<allowzero = 1>(b, t))""",
        "Add Gather Neg Relu Reshape Reshape Shape",
    ),
    "tensor needed only for its shape": (
        "x: f32[n, m]  y = ConstantOfShape(Shape(Exp(Neg(x))))",
        "ConstantOfShape Shape",
    ),
    "size that depends on data": (
        "x: f32[n]  y = ConstantOfShape(Shape(NonZero(Relu(x))))",
        "ConstantOfShape NonZero Relu Shape",
    ),
    "division that truncates": (f"x: f32[n]  y = Add(Div(Sub({N}, [2]), [2]), [0])", "Div Shape Sub"),
    "requirements that imply another": ("x: f32[n, m]  z: f32[n, 2]  y = MatMul(Reshape(x, [3]), z)", "MatMul Reshape"),
    # Constants.
    "constant cone": ("x: f32[n, 3]  w = f32[4, 3]  y = MatMul(x, Transpose(Mul(w, Sqrt(2.0))))", "MatMul"),
    "listed constant": ("x: f32[2, 3]  w = f32[6]  y = Add(x, Reshape(w, Constant<value_ints = [2, 3]>()))", "Add"),
    "constant output": ("x: f32[2, 3]  y = Shape(x)", ""),
    "fill beyond the budget": ("x: f32[1]  y = Add(x, ConstantOfShape([600, 600]))", "Add ConstantOfShape"),
    "fill within a larger budget": (
        "x: f32[1]  y = Add(x, ConstantOfShape([600, 600]))",
        "Add",
        "--fold-limit",
        "2000000",
    ),
    "quantized weight": ("x: f32[9, 9]  q = i8[9, 9]  y = Add(x, DequantizeLinear(q, 0.5))", "Add DequantizeLinear"),
    "weight dequantized by hand": (
        "x: f32[9, 9]  q = i8[9, 9]  y = Add(x, Mul(Cast<to = f32>(q), 0.5))",
        "Add Cast Mul",
    ),
    "old opset": ("opset 9  x: f32[n, 6]  y = Unsqueeze<axes = [0]>(Unsqueeze<axes = [1]>(Relu(x)))", "Relu Unsqueeze"),
    # Duplicates.
    "duplicates": ("x: f32[n]  z: f32[n]  y = Mul(Add(x, z), Add(z, x))", "Add Mul"),
    "operands in another order": ("x: f32[n]  z: f32[n]  y = Mul(Sub(x, z), Sub(z, x))", "Mul Sub Sub"),
    "other attributes": (
        "x: f32[2, 2, 2]  y = Add(Transpose<perm = [1, 0, 2]>(x), Transpose<perm = [0, 2, 1]>(x))",
        "Add Transpose Transpose",
    ),
    "dead nodes": ("x: f32[n]  a = Exp(x)  y = Relu(x)  return y", "Relu"),
    # Control flow and sequences.
    "decided branch": (
        f"x: f32[n, 3]  y = If<then_branch = {{ return Relu(x) }}, else_branch = {{ return Neg(x) }}>(Equal({M}, [3]))",
        "Relu",
    ),
    "branch for an empty input": (
        f"""x: f32[n]  y = If<then_branch = {{ return Relu(x) }},
           else_branch = {{ return Concat<axis = 0>(x, [1.0]) }}>(Greater({N}, [0]))""",
        "Concat Greater If Relu Shape",
    ),
    "inlined names that clash": (
        """x: f32[n]  a = If<then_branch = { t = Neg(x)  return Exp(t) }, else_branch = { return Abs(x) }>(true)
           y = If<then_branch = { t = Relu(a)  return Sin(t) }, else_branch = { return Abs(x) }>(true)""",
        "Exp Neg Relu Sin",
    ),
    "inside a branch": (
        """x: f32[n]  c: bool[]  y = If<then_branch = { return Reshape(x, Shape(x)) },
           else_branch = { return Neg(Identity(x)) }>(c)""",
        "Identity If Neg",
    ),
    "inside a loop": (
        """x: f32[n]
           y = Loop<body = (i: i64[], go: bool[], s: f32[n]) {
               return Identity(go), Neg(Reshape(s, Shape(x))) }>(3, true, x)""",
        "Identity Loop Neg",
    ),
    "split through a sequence": (
        "x: f32[n, 5]  s = SplitToSequence<axis = 1>(x, 2)  y = Add(SequenceAt(s, 0), SequenceAt(s, -1))",
        "Add Split",
    ),
    "sequence built and stacked": (
        """x: f32[n]  s = SequenceInsert(SequenceInsert(SequenceInsert(SequenceEmpty(), x), Neg(x), 0), Exp(x))
           y = ConcatFromSequence<axis = 0, new_axis = 1>(SequenceErase(s, 1))""",
        "Concat Exp Neg Unsqueeze Unsqueeze",
    ),
    "an empty item whose other sizes differ": (
        "x: f32[n, 3]  z: f32[0, 2]  y = ConcatFromSequence<axis = 0>(SequenceConstruct(x, z))",
        "ConcatFromSequence SequenceConstruct",
    ),
    # Fusions.
    "batch norm": (f"{CONV}  {NORM}  y = BatchNormalization(Conv(x, w, b), s, t, mean, Abs(v))", "Conv"),
    "batch norm after a grouped transposed convolution": (
        f"""x: f32[n, 4, 3, 3]  w = f32[4, 3, 2, 2]  {NORM}
           y = BatchNormalization(ConvTranspose<group = 2>(x, w), s, t, mean, Abs(v))""",
        "ConvTranspose",
    ),
    "scale and bias": (f"{CONV}  k = f32[6, 1, 1]  y = Sub(Div(Add(k, Conv(x, w)), 3.0), k)", "Conv"),
    "scale along the width": (f"{CONV}  k = f32[3]  y = Mul(Conv(x, w), k)", "Conv Mul"),
    "constant minus a convolution": (f"{CONV}  y = Sub(1.0, Conv(x, w))", "Conv Sub"),
    "convolution with another reader": (f"{CONV}  c = Conv(x, w)  y = Mul(c, 2.0)  return c, y", "Conv Mul"),
    "shared weights": (f"{CONV}  y = Mul(Conv(x, w), 2.0)  z = Conv(Neg(x), w)", "Conv Conv Neg"),
    "scale that overflows": (
        "x: f16[1, 1, 2]  y = Mul(Conv(Mul(x, f16(0.0001)), f16([[[300.0]]])), f16(300.0))",
        "Conv Mul Mul",
    ),
    "pad": (f"{CONV}  y = Conv<pads = [1, 0, 0, 1]>(Pad(x, [0, 0, 1, 2, 0, 0, 0, 1]), w)", "Conv"),
    "reflecting pad": (f'{CONV}  y = Conv(Pad<mode = "reflect">(x, [0, 0, 1, 1, 0, 0, 1, 1]), w)', "Conv Pad"),
    "pad before automatic padding": (
        f'{CONV}  y = Conv<auto_pad = "SAME_UPPER">(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1]), w)',
        "Conv Pad",
    ),
    "gemm": (
        f"""x: f32[n, 3]  w = f32[3, 6]  b = f32[6]  {NORM}
           y = BatchNormalization(Add(MatMul(x, w), b), s, t, mean, Abs(v))""",
        "Gemm",
    ),
    "transposed gemm": (
        "x: f32[n, 3]  w = f32[3, 3]  k = f32[3]  y = Mul(Gemm<transB = 1, alpha = 2.0>(x, w, k), k)",
        "Gemm",
    ),
    "product of rank 3": ("x: f32[n, m, 3]  w = f32[3, 6]  b = f32[6]  y = Add(MatMul(x, w), b)", "Add MatMul"),
    "product of integers": ("x: i64[n, 3]  w = i64[3, 2]  y = Add(MatMul(x, w), [1, 2])", "Add MatMul"),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name, save, tmp_path):
    graph, left, *options = CASES[name]
    original, once, twice = save(graph), tmp_path / "once.onnx", tmp_path / "twice.onnx"
    run("simplify", original, *options, "-o", once)
    assert operators(once) == left.split()
    assert_same_results(original, once, (1, 2, 3) if "--dim" in options else (0, 1, 2, 3))
    onnx.checker.check_model(once)
    run("simplify", once, *options, "-o", twice)
    assert twice.read_bytes() == once.read_bytes()


def test_random_nodes_are_neither_folded_nor_merged(save, tmp_path):
    run("simplify", save("y = Sub(RandomNormalLike([1.0]), RandomNormalLike([1.0]))"), "-o", tmp_path / "out.onnx")
    assert operators(tmp_path / "out.onnx") == ["RandomNormalLike", "RandomNormalLike", "Sub"]


def test_equal_weights_are_stored_once_and_nearly_equal_ones_twice(save, tmp_path):
    model = build_model("x: f32[400]  a = f32[400]  b = f32[400]  c = f32[400]  y = Max(Mul(Add(x, a), b), c)")
    same = np.arange(400, dtype=np.float32)
    for tensor, array in zip(model.graph.initializer, [same, same, np.where(same == 200, 0, same)], strict=True):
        tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    run("simplify", save(model), "-o", tmp_path / "out.onnx")
    assert [tensor.name for tensor in onnx.load(tmp_path / "out.onnx").graph.initializer] == ["a", "c"]


@pytest.mark.parametrize("use", ["k", "Reshape(k, [2, 1, 2])", "Neg(k)"])
def test_sparse_constants(use, save, tmp_path):
    model = build_model(f"x: f32[2, 2]  k = Constant<value_float = 0.0>()  y = Add(x, {use})")
    values, indices = numpy_helper.from_array(np.float32([5, 7]), "k"), numpy_helper.from_array(np.array([0, 3]))
    sparse = helper.make_attribute("sparse_value", helper.make_sparse_tensor(values, indices, [2, 2]))
    next(node for node in model.graph.node if node.output == ["k"]).attribute[0].CopyFrom(sparse)
    original, out = save(model), tmp_path / "out.onnx"
    run("simplify", original, "-o", out)
    assert_same_results(original, out)


def test_calls_are_inlined_with_their_attributes(save, tmp_path):
    leaky = helper.make_node("LeakyRelu", ["a"], ["b"])
    leaky.attribute.append(onnx.AttributeProto(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT))
    default = [helper.make_attribute("slope", 0.5)]
    model = build_model("x: f32[n]  y = local::Leak(local::Leak<slope = 3.0>(x))")
    opsets = [helper.make_opsetid("", 21)]
    model.functions.append(
        helper.make_function("local", "Leak", ["a"], ["b"], [leaky], opsets, attribute_protos=default)
    )
    original, out = save(model), tmp_path / "out.onnx"
    run("simplify", original, "-o", out)
    assert operators(out) == ["LeakyRelu", "LeakyRelu"]
    assert not onnx.load(out).functions
    assert_same_results(original, out)


def test_table_and_skip(save):
    path = save("x: f32[n]  y = Relu(Identity(Identity(x)))")
    assert ["Identity", "2", "0"] in [line.split() for line in run("simplify", path).stdout.splitlines()]
    counts = report_of("simplify", path, "--skip", "Remove-No-Ops, fuse")["simplify"]
    assert counts["nodes"] == {"before": 3, "after": 3}
    assert "remove-no-ops" in run("simplify", path, "--skip", "nothing", status=2).stderr


def test_requirements_outlive_their_nodes(save, tmp_path):
    original = save("x: f32[n]  y = Relu(Reshape(Reshape(x, [-1, 4]), [-1]))")
    run("simplify", original, "-o", tmp_path / "out.onnx")
    assert operators(tmp_path / "out.onnx") == ["Relu"]
    assert [r["condition"] for r in report_of("infer", tmp_path / "out.onnx")["requirements"]] == ["n % 4 == 0"]


def test_warnings_do_not_speak_of_size_0(save):
    graph = "x: f32[1, 1, n]  w = f32[1, 1, {}]  y = Conv(x, w)"
    assert run("simplify", save(graph.format(1))).stderr == ""
    assert "n >= 3" in run("simplify", save(graph.format(3))).stderr


def test_an_input_that_stops_mattering_stays_with_a_warning(save, tmp_path):
    original, out = save("k: i64[1]  x: f32[6]  y = Tile(x, k)"), tmp_path / "out.onnx"
    assert "'k' no longer affects" in run("simplify", original, "--value", "k=2", "-o", out).stderr
    assert [value.name for value in onnx.load(out).graph.input] == ["k", "x"]


def test_a_named_initializer_can_still_be_fed(save, tmp_path):
    model = build_model("x: f32[2]  w = f32[2]  y = Add(x, Neg(w))")
    model.graph.input.append(helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, [2]))
    original, out = save(model), tmp_path / "out.onnx"
    assert "now constants: 'w'" in run("simplify", original, "-o", out).stderr
    assert [value.name for value in onnx.load(out).graph.input] == ["x"]
    run("simplify", original, "--input", "w:2", "-o", out)
    ones = np.ones(2, np.float32)
    assert run_session(open_session(out), {"x": ones, "w": ones})["y"].tolist() == [0, 0]


def test_a_model_that_cannot_run_leaves_the_output_alone(save):
    path = save("x: f32[2, 3]  y = MatMul(x, x)")
    before = path.read_bytes()
    assert "MatMul_y" in run("simplify", path, "-o", path, status=1).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("place", ["model.onnx", "elsewhere/out.onnx"])
def test_external_data(place, tmp_path):
    model = build_model(
        "x: f32[n, 40]  w = f32[1600]  v = f32[40, 40]  y = MatMul(MatMul(x, Reshape(w, [40, 40])), Transpose(v))"
    )
    path, out = tmp_path / "model.onnx", tmp_path / place
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    feeds = feeds_at(path, {"n": 2})
    expected = run_session(open_session(path), feeds)["y"]
    out.parent.mkdir(exist_ok=True)
    run("simplify", path, "-o", out)
    assert operators(out) == ["MatMul", "MatMul"]
    np.testing.assert_allclose(run_session(open_session(out), feeds)["y"], expected, 1e-5)

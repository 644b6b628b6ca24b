"""Each spelling of a compound operator, and look-alikes that must stay."""

import onnx
import onnxruntime
import pytest
from differential.command import run
from rewriting import assert_same_results, operators

X = "x: f32[n, 3, 4]  g = f32[4]  b = f32[4]"
IMAGE = "x: f32[n, 4, 2, m]  g = f32[4, 1, 1]  b = f32[4, 1, 1]"
CENTRED = f"{X}  d = Sub(x, ReduceMean(x, [-1]))"
DEVIATION = "Sqrt(Add(ReduceMean(Pow(d, 2.0), [-1]), 0.01))"
SQUARES = "Add(ReduceMean(Mul(x, x), [2]), 0.01)"
MOMENTS = f"""{X}  mean = Mul(ReduceSum<keepdims = 0>(x, [2]), 0.25)
              v = Max(0.0, Sub(Mul(ReduceSum<keepdims = 0>(Mul(x, x), [2]), 0.25), {{}}))
              k = Mul(Reciprocal(Sqrt(Add(Unsqueeze(v, [2]), 0.01))), g)
              y = Add(Mul(Sub(x, Unsqueeze(mean, [2])), k), b)"""
TANH = "Tanh(Mul(Add(x, Mul(Pow(x, 3.0), {})), 0.7978845608))"
GROUPS = "InstanceNormalization<epsilon = 0.01>(Reshape(x, [0, 2, -1]), {}, [0.0, 0.0])"
HEADS = "x: f32[n, 2, m, 4]  a: f32[n, 1, m, 2]  low = Slice(x, [0], [2], [3])  high = Slice(x, [2], [4], [3])"
TURN = "y = Add(Mul(x, Cos(t)), Mul(Concat<axis = -1>({}), Sin(t)))"
HALVES = "low, high = Split<axis = -1, num_outputs = 2>(x)"
TWICE = "t = Concat<axis = -1>(a, a)"
PAIRS = """x: f32[2, 2, 3, 4]  a: f32[3, 2, 1]  t = Reshape(Expand(a, [1, 1, 2]), [3, 4])
           even = Unsqueeze(Slice(x, [0], [4], [3], [2]), [4])  odd = Unsqueeze(Slice(x, [1], [4], [3], [2]), [4])"""


def shuffle(shape, cut, order, result):
    return f"x: f32[{shape}]  y = Reshape(Transpose<perm = [{order}]>(Reshape(x, [{cut}])), [{result}])"


# The operator: {name: graph}
FUSED = {
    "LayerNormalization": {
        "pytorch": f"{CENTRED}  y = Add(Mul(Div(d, {DEVIATION}), g), b)",
        "no parameters": f"{CENTRED}  y = Mul(Reciprocal({DEVIATION}), d)",
        "scale first": f"{CENTRED}  y = Add(b, Mul(d, Div(g, {DEVIATION})))",
        "tensorflow": f"""{X}  mean = ReduceMean(x, [2])  d = Sub(x, mean)  k = Mul(Reciprocal({DEVIATION}), g)
                          y = Add(Mul(x, k), Sub(b, Mul(mean, k)))""",
        "jax": MOMENTS.format("Mul(mean, mean)"),
        "sums over two axes": f"""{X}  d = Sub(x, Div(ReduceSum(x, [1, 2]), 12.0))
                                  y = Mul(d, Pow(Add(Div(ReduceSumSquare(d, [2, 1]), 12.0), 0.01), -0.5))""",
        "channels first": f"""{IMAGE}  d = Sub(x, ReduceMean(x, [1]))
                              y = Add(Mul(g, Div(d, Sqrt(Add(ReduceMean(Mul(d, d), [1]), 0.01)))), b)""",
    },
    "RMSNormalization": {
        "llama": f"{X}  y = Mul(g, Mul(x, Div(1.0, Sqrt({SQUARES}))))",
        "bias stays outside": f"{X}  y = Add(Div(x, Sqrt({SQUARES})), b)",
        "float16": "x: f16[n, 4]  y = Div(x, Sqrt(Add(ReduceMean(Mul(x, x), [1]), f16(0.01))))",
    },
    "GroupNormalization": {
        "pytorch": f"""{IMAGE.replace("m]", "5]")}
                       y = Add(Mul(Reshape({GROUPS.format("[1.0, 1.0]")}, Shape(x)), g), b)""",
        "flattened": f"x: f32[2, 4, 2, 3]  y = Reshape({GROUPS.format('[1.0, 1.0]')}, [0, 4, -1])",
        "by hand": """x: f32[2, 4, 3]  r = Reshape(x, [2, 2, 2, 3])  d = Sub(r, ReduceMean(r, [2, 3]))
                      y = Reshape(Div(d, Sqrt(Add(ReduceMean(Mul(d, d), [2, 3]), 0.01))), [2, 4, 3])""",
    },
    "Gelu": {
        "pytorch": f"{X}  y = Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1.0)), 0.5)",
        "distributed": f"{X}  y = Mul(x, Add(0.5, Mul(Erf(Mul(0.70710678, x)), 0.5)))",
        "complement": f"{X}  y = Mul(Mul(0.5, x), Sub(1.0, Erf(Mul(Neg(x), 0.70710678))))",
        "float16": "x: f16[n]  y = Mul(Mul(x, Add(Erf(Div(x, f16(1.414))), f16(1.0))), f16(0.5))",
        "tanh": f"{X}  y = Mul(Mul(x, 0.5), Add({TANH.format(0.044715)}, 1.0))",
        "tanh factored": f"""{X}  inner = Mul(Mul(x, 0.79788456), Add(1.0, Mul(Mul(0.044715, x), x)))
                             y = Mul(Mul(0.5, x), Add(1.0, Tanh(inner)))""",
    },
    "HardSwish": {
        "hard sigmoid": f"{X}  y = Mul(x, HardSigmoid<alpha = 0.16666667>(x))",
        "paddle": f"{X}  y = Div(Mul(x, Clip(Add(x, 3.0), 0.0, 6.0)), 6.0)",
        "two bounds": f"{X}  y = Mul(Mul(Min(Relu(Add(x, 3.0)), 6.0), 0.16666667), x)",
    },
    "Swish": {
        "silu": f"{X}  y = Mul(Sigmoid(x), x)",
        "with a slope": f"{X}  y = Mul(x, Sigmoid(Mul(x, 1.702)))",
    },
    "RotaryEmbedding": {
        "halves": f"{HEADS}  {TWICE}  {TURN.format('Neg(high), low')}",
        "tables shared by the batch": f"""x: f32[n, 2, m, 4]  a: f32[m, 2]  {TWICE}
                                          {HALVES}  {TURN.format("Neg(high), low")}""",
        "tokens before heads": f"""x: f32[n, m, 3, 4]  a: f32[m, 1, 2]  {TWICE}
                                   {HALVES}  {TURN.format("Neg(high), low")}""",
        "rows of a constant": f"""x: f32[n, 2, 4]  k = f32[3, 2]  i: bool[2]  {HALVES}
                                  t = Gather(Concat<axis = 1>(k, k), Cast<to = i64>(i))
                                  {TURN.format("Neg(high), low")}""",
        "transposed tables": f"""x: f32[n, m, 4]  a: f32[2, m]  t = Transpose(Concat<axis = 0>(a, a))
                                 {HALVES}  {TURN.format("Neg(high), low")}""",
        "neighbours": f"""{PAIRS}  turned = Reshape(Concat<axis = 4>(Neg(odd), even), [2, 2, 3, 4])
                          y = Add(Mul(x, Cos(t)), Mul(turned, Sin(t)))""",
        "in parts": f"""{HEADS}  c = Cos(a)  s = Sin(a)
                        y = Concat<axis = 3>(Sub(Mul(low, c), Mul(high, s)), Add(Mul(low, s), Mul(high, c)))""",
    },
    "DepthToSpace": {
        "blocks first": shuffle("n, 8, 3, 5", "0, 2, 2, 2, 3, 5", "0, 3, 4, 1, 5, 2", "0, 2, 6, 10"),
        "channels first": shuffle("n, 8, 3, 5", "0, 2, 2, 2, 3, 5", "0, 1, 4, 2, 5, 3", "0, 2, 6, 10"),
        "one channel": shuffle("n, 9, 2, 5", "0, 3, 3, 2, 5", "0, 3, 1, 4, 2", "0, 1, 6, 15"),
    },
    "SpaceToDepth": {
        "blocks first": shuffle("n, 3, 4, 6", "0, 3, 2, 2, 3, 2", "0, 3, 5, 1, 2, 4", "0, 12, 2, 3"),
        "channels first": shuffle("n, 3, 4, 6", "0, 3, 2, 2, 3, 2", "0, 1, 3, 5, 2, 4", "0, 12, 2, 3"),
    },
    "Gather": {"channel shuffle": shuffle("n, 6, 4, 5", "0, 2, 3, 20", "0, 2, 1, 3", "0, 6, 4, 5")},
}

KEPT = {
    "LayerNormalization": {
        "epsilon outside the root": f"{CENTRED}  y = Div(d, Add(Sqrt(ReduceMean(Mul(d, d), [-1])), 0.01))",
        "no variance": MOMENTS.format("Mul(Mul(mean, mean), 0.5)"),
        "unbiased variance": f"{CENTRED}  y = Div(d, Sqrt(Add(Div(ReduceSum(Mul(d, d), [-1]), 3.0), 0.01)))",
        "mean of another axis": f"{X}  d = Sub(x, ReduceMean(x, [1]))  y = Div(d, {DEVIATION})",
        "transposed mean": f"x: f32[4, 4]  d = Sub(x, ReduceMean<keepdims = 0>(x, [1]))  y = Div(d, {DEVIATION})",
    },
    "RMSNormalization": {
        "another tensor": f"{X}  z: f32[n, 3, 4]  y = Div(z, Sqrt({SQUARES}))",
        "no root": f"{X}  y = Div(x, {SQUARES})",
        "float64": "x: f64[n, 4]  y = Div(x, Sqrt(Add(ReduceMean(Mul(x, x), [1]), f64(0.01))))",
    },
    "GroupNormalization": {
        "a scale for each group": f"{IMAGE}  y = Reshape({GROUPS.format('[1.0, 2.0]')}, Shape(x))",
        "image that may be empty": f"{IMAGE}  y = Reshape({GROUPS.format('[1.0, 1.0]')}, [0, 4, -1])",
        "groups that cut a channel": f"x: f32[2, 3, 4]  y = Reshape({GROUPS.format('[1.0, 1.0]')}, Shape(x))",
    },
    "Gelu": {
        "another width": f"{X}  y = Mul(Mul(x, Add(Erf(Div(x, 1.42)), 1.0)), 0.5)",
        "another cubic": f"{X}  y = Mul(Mul(x, 0.5), Add({TANH.format(0.045)}, 1.0))",
        "another gate": f"{X}  z: f32[n, 3, 4]  y = Mul(Mul(z, Add(Erf(Div(x, 1.4142135)), 1.0)), 0.5)",
        "constant that adds an axis": "x: f32[n]  y = Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1.0)), [[0.5]])",
    },
    "HardSwish": {
        "default slope": f"{X}  y = Mul(x, HardSigmoid(x))",
        "another bound": f"{X}  y = Div(Mul(x, Clip(Add(x, 3.0), 0.0, 5.0)), 6.0)",
    },
    "Swish": {"shifted gate": f"{X}  y = Mul(x, Sigmoid(Add(x, 1.0)))"},
    "RotaryEmbedding": {
        "an angle for each lane": f"{HEADS}  t: f32[n, 1, m, 4]  {TURN.format('Neg(high), low')}",
        "an angle for each head": f"{HEADS.replace('n, 1, m', 'n, 2, m')}  {TWICE}  {TURN.format('Neg(high), low')}",
        "no negation": f"{HEADS}  {TWICE}  {TURN.format('high, low')}",
        "neighbours' angles for halves": f"""{PAIRS}  {HALVES}
                                             {TURN.format("Neg(high), low")}  return y""",
    },
    "DepthToSpace": {"transposed blocks": shuffle("n, 8, 3, 5", "0, 2, 2, 2, 3, 5", "0, 1, 4, 3, 5, 2", "0, 2, 6, 10")},
    "SpaceToDepth": {"whole tiles": shuffle("n, 3, 4, 6", "0, 3, 2, 2, 2, 3", "0, 2, 4, 1, 3, 5", "0, 12, 2, 3")},
    "Gather": {
        "shuffle of the last axis": shuffle("n, 20, 6", "0, 20, 2, 3", "0, 1, 3, 2", "0, 20, 6"),
        "shuffle across axes": shuffle("n, 6, 4, 20", "0, 3, 8, 20", "0, 2, 1, 3", "0, 6, 4, 20"),
    },
}


def rows(table):
    return [pytest.param(op, graph, id=f"{op}: {name}") for op, named in table.items() for name, graph in named.items()]


@pytest.fixture
def simplified(save, tmp_path):
    """The operators that are left, once the results are found equal and a second run has changed nothing."""

    def simplify(graph, *options, sizes=(0, 1, 3)):
        original, once, twice = save(graph), tmp_path / "once.onnx", tmp_path / "twice.onnx"
        run("simplify", original, *options, "-o", once)
        assert_same_results(original, once, sizes)
        onnx.checker.check_model(once)
        run("simplify", once, *options, "-o", twice)
        assert twice.read_bytes() == once.read_bytes()
        return operators(once)

    return simplify


@pytest.mark.parametrize(("op", "graph"), rows(FUSED))
def test_fused(op, graph, simplified):
    left = simplified(graph, "--opset", 24)
    assert left.count(op) == 1 and not {"Mul", "Div", "Sub"} & set(left)


@pytest.mark.parametrize(("op", "graph"), rows(KEPT))
def test_kept(op, graph, simplified):
    assert op not in simplified(graph, "--opset", 24)


def test_a_shuffle_is_fused_after_folding_has_spent_its_budget(save, tmp_path):
    fills = "".join(f"  f{n} = Add(z, ConstantOfShape([{1 << n}]))" for n in range(13, -1, -1))
    run("simplify", save(f"z: f32[1]{fills}  {FUSED['Gather']['channel shuffle']}"), "-o", tmp_path / "out.onnx")
    assert {"ConstantOfShape", "Gather"} <= set(operators(tmp_path / "out.onnx"))


def test_only_what_the_opset_has_is_made(simplified):
    graph = FUSED["Gelu"]["pytorch"]
    assert simplified(f"opset 19  {graph}") == ["Add", "Div", "Erf", "Mul", "Mul"]
    assert simplified(f"opset 20  {graph}") == ["Gelu"]


@pytest.mark.parametrize("op", ["Swish", "GroupNormalization"])
def test_what_the_runtime_would_expand_again_waits_for_the_option(op, simplified):
    assert op not in simplified("opset 24  " + next(iter(FUSED[op].values())))


@pytest.mark.parametrize(("fill", "left"), [(0.0, ["LSTM"]), (1.0, ["Concat", "Expand", "LSTM", "Shape", "Slice"])])
def test_recurrent_states(fill, left, simplified):
    graph = f"""x: f32[2, n, 3]  w = f32[1, 8, 3]  r = f32[1, 8, 2]
                s = Slice(Expand({fill}, Concat<axis = 0>([2], Shape<start = 1, end = 2>(x), [2])), [0], [1])
                y = LSTM<hidden_size = 2>(x, w, r, _, _, s, s)"""
    assert simplified(graph, sizes=(1, 3)) == left


def test_the_forms_that_the_transformer_optimizer_seeks_stay(simplified):
    bias = "Mul(Sub(1.0, Unsqueeze(Unsqueeze(mask, [1]), [2])), -9.0)"
    inputs = "mask: f32[n, m]  scores: f32[n, 2, m, m]"
    assert simplified(f"{inputs}  y = Softmax(Add(scores, {bias}))").count("Unsqueeze") == 2
    assert simplified(f"{inputs}  y = Relu(Add(scores, {bias}))").count("Unsqueeze") == 1


@pytest.mark.parametrize(
    ("first", "joint"), [("Neg(x)", 1), ("Add(x, Slice(f32[9, 4], [0], Shape<start = 1, end = 2>(x)))", 0)]
)
def test_the_runtime_joins_a_sum_and_its_normalization_just_where_it_did(first, joint, save, simplified, tmp_path):
    def joint_nodes(path):
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
        onnxruntime.InferenceSession(path, options)
        return operators(options.optimized_model_filepath).count("SkipLayerNormalization")

    graph = f"x: f32[n, m, 4]  h = {first}  y = LayerNormalization(Add(Relu(h), h), f32[4], f32[4])"
    simplified(graph, sizes=(2, 3))
    assert joint_nodes(save(graph)) == joint_nodes(tmp_path / "once.onnx") == joint


def test_a_branch_holds_the_constant_that_it_returns(simplified):
    branches = "then_branch = () { return Identity(true) }, else_branch = () { return Not(d) }"
    assert simplified(f"c: bool[]  d: bool[]  y = If<{branches}>(c)") == ["If", "Not"]

"""Written models against what ONNX Runtime infers when it loads one.

Each original hides from that inference something that it would get wrong, and each command then brings it to light.
"""

from dataclasses import dataclass

import numpy as np
import onnx
import onnx.parser
import onnxruntime as ort
import pytest
from differential.command import report_of, run
from differential.text_graph import build_model
from rewriting import operators


@dataclass
class Case:
    """`nodes` compute `y` from `x`. `size` is the troublesome value of `n`, and `other` one more that runs."""

    name: str
    shape: str
    nodes: str
    size: int
    other: int
    opset: int = 18

    def model(self):
        graph = f"g (float[{self.shape}] x) => (float[] y, int64[] s) {{ {self.nodes} s = Shape(y) }}"
        ir_version = 10 if self.opset > 10 else 5
        return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {self.opset}]> {graph}')

    def feeds(self, n):
        shape = [n if size == "n" else int(size) for size in self.shape.split(",")]
        return {"x": np.random.default_rng(n).standard_normal(shape).astype(np.float32)}


def ints(name, *values):
    return f"{name} = Constant<value = int64[{len(values)}] {{{', '.join(map(str, values))}}}>() "


def floats(name, shape, *values):
    return f"{name} = Constant<value = float{shape} {{{', '.join(map(str, values))}}}>() "


def loop(trips, item, declared="float[]"):
    return f"""y = Loop({trips}, "") <body = step (int64 i, bool go) => (bool more, {declared} item) {{
                   more = Identity(go) {item} }}> """


# Inference cannot see through Abs, so to it `n`, a vector of one element, is unknown even where `x` is static.
N = "shape = Shape(x) sizes = Abs(shape) " + ints("last", -1) + ints("one", 1) + "n = Gather(sizes, last) "
TRIPS = N + "fewer = Sub(n, one) trips = Squeeze(fewer) "
POOL = "y = MaxPool<ceil_mode = 1, kernel_shape = [2], pads = [1, 1], strides = [2]>(x)"
SQUEEZE_IF_SINGLE = """single = Equal(n, one) y = If(single) <
    then_branch = squeeze () => (float[] a) { a = Squeeze(t, last) },
    else_branch = keep () => (float[] b) { b = Identity(t) }>"""

CASES = [
    Case("a pool's last window", "1,2,n,1", POOL.replace("[2]", "[2, 1]").replace("[1, 1]", "[1, 0, 1, 0]"), 5, 4),
    Case("a pool of opset 10", "1,2,n", POOL, 5, 4, opset=10),
    Case(
        "a dilated SAME pool",
        "1,2,n",
        'y = MaxPool<auto_pad = "SAME_UPPER", kernel_shape = [3], dilations = [2]>(x)',
        7,
        8,
        opset=22,
    ),
    Case(
        "a SAME ConvTranspose with output padding",
        "1,1,n",
        floats("w", "[1,1,3]", 1, 2, 3)
        + 'y = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2], output_padding = [1]>(x, w)',
        3,
        4,
    ),
    Case("a scale of 0.7", "2,n", floats("k", "[2]", 1, 0.7) + 'y = Resize(x, "", k)', 10, 4),
    Case(
        "a backward slice to the largest integer",
        "n",
        ints("back", -1) + ints("end", 2**63 - 1) + ints("axis", 0) + "y = Slice(x, back, end, axis, back)",
        3,
        4,
    ),
    Case("an empty input of Concat", "0,n", floats("c", "[1,2]", 1, 2) + "y = Concat<axis = 0>(c, x)", 3, 2),
    Case(
        "a Range to a vector",
        "n",
        N + "z = Constant<value = int64 {0}>() d = Squeeze(one) r = Range(z, n, d) y = Cast<to = 1>(r)",
        3,
        4,
    ),
    Case(
        "an Einsum that broadcasts",
        "n,2",
        floats("c", "[2,2]", 1, 2, 3, 4) + 'y = Einsum<equation = "ij,ij->ij">(x, c)',
        1,
        2,
    ),
    Case(
        "a size beyond float16",
        "n",
        N
        + ints("k", 20000)
        + """large = Mul(n, k) half = Cast<to = 10>(large) small = Cast<to = 10>(n) ratio = Div(small, half)
             back = Sqrt(ratio) y = Cast<to = 1>(back)""",
        4,
        3,
    ),
    Case("a branch that cannot run", "2,n", N + "t = Relu(x) " + SQUEEZE_IF_SINGLE, 5, 1),
    Case(
        "a branch that only fails",
        "2,n",
        N
        + floats("c", "[1,3]", 1, 2, 3)
        + """top = ReduceMax<keepdims = 0>(x) far = Constant<value = float {99}>() odd = Greater(top, far)
             y = If(odd) <then_branch = join () => (float[] a) { t = Relu(x) a = Concat<axis = 0>(t, c) },
                          else_branch = keep () => (float[] b) { b = Identity(x) }>""",
        5,
        3,
    ),
    Case("a body that cannot run", "2,n", TRIPS + loop("trips", "item = Gather<axis = 1>(x, one)"), 1, 3),
    Case(
        "a body that cannot run, and carries",
        "2,n",
        TRIPS
        + ints("two", 2)
        + """y = Loop(trips, "", x) <body = step (int64 i, bool go, float[] old) => (bool more, float[] new) {
                 more = Identity(go) best, places = TopK(x, two) top = ReduceMax(best) new = Add(old, top) }>""",
        1,
        3,
    ),
    Case("no trip, and an item of the input's shape", "2,n", TRIPS + loop("trips", "item = Relu(x)"), 1, 3),
    Case(
        "no trip, and an item of a folded size",
        "2,n",
        TRIPS
        + ints("zero", 0)
        + floats("c", "[1]", 1)
        + "rows = Gather(sizes, zero) t = Expand(c, rows) "
        + loop("trips", "item = Relu(t)"),
        1,
        3,
    ),
    Case("no trip, and a declared item", "2,n", TRIPS + loop("trips", "item = Relu(x)", "float[2,k]"), 1, 3),
    Case("branches of two shapes before opset 11", "n,3", "y = Relu(x)", 1, 4, opset=9),
]


def results(path, feeds, optimized):
    """With the runtime's own reuse of buffers, which goes by the inferred shapes."""
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if not optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"]).run(None, feeds)


def assert_agrees(written, original, feeds):
    for optimized in (False, True):
        for got, wanted in zip(results(written, feeds, optimized), results(original, feeds, optimized), strict=True):
            np.testing.assert_allclose(got, wanted, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.parametrize("command", ["infer", "simplify", "layout --target ascend"])
def test_a_model_written_for_one_size_or_for_all_agrees(case, command, save, tmp_path):
    original, fixed, free = save(case.model()), tmp_path / "fixed.onnx", tmp_path / "free.onnx"
    run(*command.split(), original, f"--dim=n={case.size}", "-o", fixed)
    assert_agrees(fixed, original, case.feeds(case.size))
    run(*command.split(), original, "-o", free)
    for n in (case.size, case.other):
        assert_agrees(free, original, case.feeds(n))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_gears_in_one_file_agree(case, save, tmp_path):
    original, written = save(case.model()), tmp_path / "gears.onnx"
    run("specialize", original, f"--gear=n={case.size}", f"--gear=n={case.other}", "--single-file", "-o", written)
    for n in (case.size, case.other):
        assert_agrees(written, original, case.feeds(n))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_second_writing_adds_no_veil(case, save, tmp_path):
    once, twice = tmp_path / "once.onnx", tmp_path / "twice.onnx"
    run("infer", save(case.model()), f"--dim=n={case.size}", "-o", once)
    run("infer", once, "-o", twice)
    assert operators(twice) == operators(once)


@pytest.mark.parametrize(("opset", "size", "veils"), [(18, 5, 1), (18, 4, 0), (22, 5, 0)])
def test_a_pool_is_veiled_only_where_inference_is_wrong(opset, size, veils, save, tmp_path):
    run("simplify", save(Case("", "1,2,n", POOL, 0, 0, opset).model()), f"--dim=n={size}", "-o", tmp_path / "out.onnx")
    assert operators(tmp_path / "out.onnx").count("Loop") == veils


def test_a_pool_in_a_function_is_veiled_at_its_call(save, tmp_path):
    original = save(
        onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18, "own": 1]>
            g (float[1,2,n] x) => (float[] y, int64[] s) {{ y = own.pool(x) s = Shape(y) }}
            <domain: "own", opset_import: ["": 18]> pool (x) => (y) {{ {POOL} }}""")
    )
    run("infer", original, "--dim=n=5", "-o", tmp_path / "out.onnx")
    assert operators(tmp_path / "out.onnx").count("Loop") == 1
    assert_agrees(tmp_path / "out.onnx", original, {"x": np.ones((1, 2, 5), np.float32)})


def test_an_old_if_keeps_its_two_shapes_when_they_are_folded(save, tmp_path):
    text = f"""<ir_version: 4, opset_import: ["": 9]> g (float[n,2,3] x, bool flag) => (float[?] y) {{
        {ints("second", 1)} {ints("third", 2)} {floats("c", "[1]", 1)} shape = Shape(x) sizes = Abs(shape)
        y = If(flag) <then_branch = short () => (float[] a) {{ two = Gather(sizes, second) a = Expand(c, two) }},
                      else_branch = long () => (float[] b) {{ three = Gather(sizes, third) b = Expand(c, three) }}>
    }}"""
    original = save(onnx.parser.parse_model(text))
    for command in ("infer", "simplify"):
        run(command, original, "-o", tmp_path / "out.onnx")
        for flag in (True, False):
            assert_agrees(
                tmp_path / "out.onnx", original, {"x": np.ones((1, 2, 3), np.float32), "flag": np.array(flag)}
            )


@pytest.mark.parametrize("shape_first", [False, True])
def test_an_inlined_branch_keeps_what_it_reads(shape_first, save, tmp_path):
    branch = """y = If(yes) <then_branch = plus () => (float[] a) { a = Abs(t) },
                             else_branch = minus () => (float[] b) { b = Neg(t) }>"""
    nodes = f"s = Shape(t) {branch}" if shape_first else f"{branch} s = Shape(t)"
    text = f"""<ir_version: 10, opset_import: ["": 18]> g (float[n] x) => (float[] y, int64[] s) {{
        yes = Constant<value = bool {{1}}>() t = Tanh(x) {nodes} }}"""
    original = save(onnx.parser.parse_model(text))
    run("infer", original, "--dim=n=3", "-o", tmp_path / "out.onnx")
    assert_agrees(tmp_path / "out.onnx", original, {"x": np.ones(3, np.float32)})


NEGATED_IF = "If<then_branch = { return Neg(v) }, else_branch = { return Abs(v) }>(true)"


@pytest.mark.parametrize(("measured", "carried"), [("v", "Neg(v)"), ("Tanh(v)", "Neg(v)"), ("v", NEGATED_IF)])
def test_a_branch_that_is_inlined_in_a_body_keeps_its_result(measured, carried, save, tmp_path):
    original = save(f"""x: f32[n]
        y, sizes = Loop<body = (i: i64[], go: bool[], p: f32[?]) {{
            v = If<then_branch = {{ return Relu(p) }}, else_branch = {{ return Abs(p) }}>(true)
            s = Add(Shape({measured}), i)
            return Identity(go), {carried}, s }}>(2, true, x)""")
    run("infer", original, "--dim=n=3", "-o", tmp_path / "out.onnx")
    assert_agrees(tmp_path / "out.onnx", original, {"x": np.ones(3, np.float32)})


RESIZED_LIKE = "Resize(t, f32([]), f32([]), Concat<axis = 0>(Slice(Shape({}), [0], [-1]), [3]))"
HIDDEN_RANK = "t = Reshape(x, Slice(Shape(x), [0], Add([4], Size(x))))"
CARRIED_IN_BRANCH = "k = Loop<body = (i: i64[], go: bool[], c: f32[...]) { return Identity(go), Relu(c) }>(1, true, x)"


@pytest.mark.parametrize(
    ("command", "before", "branch"),
    [
        ("infer", HIDDEN_RANK, f"{CARRIED_IN_BRANCH}  return {RESIZED_LIKE.format('k')}"),
        ("layout --target ascend", "t = Conv(x, f32[2, 2, 1, 1])", f"return {RESIZED_LIKE.format('t')}"),
    ],
    ids=["infer", "layout"],
)
def test_a_resize_that_never_runs_still_loads(command, before, branch, save, tmp_path):
    original = save(f"""opset 12
        x: f32[1, 2, n, 4]  {before}
        y = If<then_branch = {{ {branch} }}, else_branch = {{ return Relu(t) }}>(Less(Size(x), 0))""")
    run(*command.split(), original, "-o", tmp_path / "out.onnx")
    assert_agrees(tmp_path / "out.onnx", original, {"x": np.ones((1, 2, 3, 4), np.float32)})
    run("infer", tmp_path / "out.onnx", "-o", tmp_path / "again.onnx")
    assert operators(tmp_path / "again.onnx") == operators(tmp_path / "out.onnx")


def never(result):
    return f"x: f32[n, 5]  y = If<then_branch = {{ return {result} }}, else_branch = {{ return Relu(x) }}>(false)"


CARRIED = """x: f32[n, 4]
    t, k = Loop<body = (i: i64[], go: bool[], v: f32[...], c: i64[]) {
        return Identity(go), Relu(v), Add(c, 1) }>(2, true, x, 3)
    sizes = Concat<axis = 0>([2], Unsqueeze(k, [0]))"""
TWO_SHAPES = "c: bool[]  x: f32[2]  y = If<then_branch = { return Relu(x) }, else_branch = { return Tile(x, [2]) }>(c)"
UNLOADABLE = {
    "sizes that a loop carried": f"{CARRIED}  y = Resize(x, _, _, sizes)",
    "the same in a branch": f"""{CARRIED}
        y = If<then_branch = {{ return Resize(x, _, _, sizes) }}, else_branch = {{ return Relu(x) }}>(true)""",
    "sizes from a Range": "x: f32[n, 5]  y = Resize(x, _, _, Range(1, Add(Mul(Size(x), 0), 3), 1))",
    "the sizes of an old Reshape": """opset 13
        x: f32[n, 5]  y = Resize(x, _, _, Shape(Reshape(x, Abs(Shape(x)))))""",
    "a Squeeze that never runs": never("Squeeze(x, [1])"),
    "a MatMul that never runs": never("MatMul(Relu(x), f32[4, 3])"),
    "a size that inference computes": never("Add(ConstantOfShape(Shape<start = 1>(x)), f32[3])"),
    "a body that never runs": """x: f32[n, 5]
        y = Loop<body = (i: i64[], go: bool[], v: f32[...]) { return Identity(go), Add(x, f32[3]) }>(0, true, x)""",
    "an empty input of Concat": "x: f32[0, 5]  y = Concat<axis = 0>(x, f32[1, 3])",
    "a -1 beside a 0": "x: f32[0, 5]  y = Reshape<allowzero = 1>(x, [0, -1])",
    "two shapes before opset 11": f"opset 10\n{TWO_SHAPES}",
}
LOADABLE = {
    "a carried tensor, which has no rank": f"{CARRIED}  y = Resize(Pad(t, [0, 0, 0, 1]), _, _, sizes)",
    "carried sizes under a Reshape": f"{CARRIED}  y = Resize(x, _, _, Reshape(sizes, [2]))",
    "an index that never runs": never("Gather<axis = 1>(x, [7])"),
    "a Reshape that never runs": never("Reshape(f32[2, 5], [3, 3])"),
    "a size that inference does not compute": never("Add(ConstantOfShape(Abs(Shape<start = 1>(x))), f32[3])"),
    "two shapes from opset 11": f"opset 11\n{TWO_SHAPES}",
}


@pytest.mark.parametrize("name", UNLOADABLE | LOADABLE)
def test_only_a_model_that_loads_is_valid(name, save, runtime):
    model = build_model((UNLOADABLE | LOADABLE)[name])
    assert (runtime.load(model) is None) == (name in LOADABLE)
    assert report_of("check", save(model), status=None)["verdict"] == ("valid" if name in LOADABLE else "undecided")


def test_declared_sizes_let_a_resize_load(save, runtime, tmp_path):
    original, written = save(UNLOADABLE["sizes that a loop carried"]), tmp_path / "out.onnx"
    assert "infer -o" in run("check", original, status=3).stdout
    run("infer", original, "-o", written)
    assert runtime.load(onnx.load(written)) is None
    run("check", written)


def test_a_stale_declaration_on_a_branch_says_nothing_of_its_operand(save, runtime):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[n] x, bool c) => (float[] y) <float[3] a, float[4] b> {
            a = If(c) <then_branch = p () => (float[] t) { t = Relu(x) },
                       else_branch = q () => (float[] e) { e = Abs(x) }>
            b = Neg(x)  y = Add(a, b) }""")
    assert runtime.load(model)
    run("check", save(model), status=3)


def test_a_stale_declaration_that_stops_the_runtime_is_not_valid(save, runtime):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[n] x) => (float[] y) <float[3] a, float[4] b> { a = Relu(x)  b = Neg(x)  y = Add(a, b) }""")
    assert runtime.load(model)
    run("check", save(model), status=3)


@pytest.mark.parametrize(
    ("declared", "item", "is_written"),
    [("float[]", "Relu(x)", False), ("float[2,3]", "Relu(x)", False), ("float[2]", "Add(c, c)", True)],
)
def test_generalize_keeps_the_result_of_a_loop_with_no_trip(declared, item, is_written, save, tmp_path):
    nodes = N + floats("k", "[1]", 1) + ints("three", 3) + "left = Sub(n, three) trips = Squeeze(left) "
    nodes += ints("two", 2) + "hidden = Abs(two) c = Expand(k, hidden) "
    case = Case("", "2,3", nodes + loop("trips", f"item = {item}", declared), 3, 3)
    original, written = save(case.model()), tmp_path / "out.onnx"
    done = run("generalize", original, "--input=x:batch,3", "-o", written, status=0 if is_written else 1)
    if is_written:
        assert_agrees(written, original, case.feeds(3))
    else:
        assert "may make no trip" in done.stderr

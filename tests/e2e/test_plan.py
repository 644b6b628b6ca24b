"""`plan`: sizes, sharing, safety against lifetimes worked out here, and budgets."""

import itertools
import json
import random

import onnx
import pytest
from differential.claims import evaluate
from differential.command import report_of, run
from differential.text_graph import build_model
from onnx import helper


def reads(node):
    yield from node.input
    for attribute in node.attribute:
        yield from (output.name for output in attribute.g.output)
        for inner in attribute.g.node:
            yield from reads(inner)


def overlap(a, b):
    return max(a["offset"], b["offset"]) < min(a["offset"] + a["bytes"], b["offset"] + b["bytes"])


def replay(graph, nodes, plan):
    """Runs the nodes on the arena: whatever one reads must not have been written over."""
    buffers = plan["buffers"] | {b["name"]: b for b in plan["converted_buffers"]}
    arena = {name: b for name, b in buffers.items() if b.get("in_arena", True)}
    intact = set()
    for node in nodes:
        needed = arena.keys() & set(reads(node))
        assert needed <= intact, node.name
        for name in arena.keys() & set(node.output):
            buffer = arena[name]
            assert buffer["offset"] % plan["alignment"] == 0
            assert buffer["offset"] + buffer["bytes"] <= plan["arena_bytes"]
            if not node.op_type.startswith(("Reshape", "Flatten", "Identity")) or "alias_of" not in buffer:
                hit = {other for other in intact if overlap(arena[other], buffer)}
                assert "alias_of" in buffer or not hit & needed, name
                intact -= hit
            intact.add(name)
    assert arena.keys() & {output.name for output in graph.output} <= intact


def plan_of(path, *options):
    plan = report_of("plan", path, *options)["plan"]
    if "--target" not in options:
        graph = onnx.load(path).graph
        assert sorted(plan["order"]) == list(range(len(graph.node)))
        replay(graph, [graph.node[i] for i in plan["order"]], plan)
    return plan


def aliases(plan):
    return {name: b["alias_of"] for name, b in plan["buffers"].items() if "alias_of" in b}


def test_a_range_is_planned_at_its_largest(save):
    plan = plan_of(save("x: f32[n, 1024]   w = f32[1024, 10]   a = Relu(x)   y = MatMul(a, w)"), "--dim", "n=1..8")
    assert (plan["buffers"]["a"]["bytes"], plan["buffers"]["y"]["bytes"]) == (32768, 320)
    assert (plan["arena_bytes"], plan["lower_bound_bytes"], plan["alignment"]) == (33088, 33088, 64)
    assert (plan["weight_bytes"], plan["input_bytes"], plan["total_bytes"]) == (40960, 32768, 106816)
    assert (plan["steps"], plan["live_bytes"]) == (["Relu_a", "MatMul_y"], [32768, 33088])
    assert plan["peak"] == {
        "workspace_bytes": 0,
        "formula": "4136*n",
        "formula_is_exact": True,
        "step": 1,
        "live": [{"tensor": "a", "bytes": 32768}, {"tensor": "y", "bytes": 320}],
    }


def test_the_worst_size_need_not_be_the_largest(save):
    path = save("x: f32[100]   z: f32[n]   y = Slice(x, Shape(z), [100])")
    assert plan_of(path, "--dim", "n=10..90")["buffers"]["y"]["bytes"] == 360


def test_the_formula_follows_whichever_step_is_the_peak(save):
    path = save(
        "x: f32[n, 1]   a = ReduceSum(Tile(x, [1, 50]))   b = MatMul(x, Transpose(x))   y = Add(a, ReduceSum(b))"
    )
    peak = plan_of(path, "--dim", "n=1..200")["peak"]
    assert peak["formula_is_exact"]
    # The product runs first, so that no sum is held beside it. Both sums are then live beside the tiles.
    assert evaluate(peak["formula"], {"n": 2}) == 2 * 50 * 4 + 4 + 4
    assert evaluate(peak["formula"], {"n": 200}) == 200 * 200 * 4 + 200 * 4


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        ("a = Neg(x)  b = Reshape(a, [6, 4])  c = Relu(b)", {"b": "a", "c": "b"}),
        ("a = Reshape(x, [6, 4])  b = Relu(a)", {"a": "x"}),
        ("a = Neg(x)  b = Relu(a)  return a, b", {}),
        ("a = Neg(x)  v = Identity(a)  b = Relu(a)  c = Concat<axis = 0>(b, v)", {"v": "a"}),
        ("a = ReduceSum(x, [2])  b = Add(a, x)", {}),
        ("a = Neg(x)  b = Cast<to = f64>(a)  c = Cast<to = i64>(b)", {"c": "b"}),
        ("a = Neg(x)  b = Transpose(a)  c = Softmax(b)", {}),
        ("a = Neg(x)  b = Dropout(a, 0.5, true)  return a, b", {}),
        (
            "k: bool[]  a = Neg(x)  b = Relu(a)  "
            "c = If<then_branch = { return Abs(a) }, else_branch = { return Abs(b) }>(k)",
            {},
        ),
    ],
)
def test_what_shares_bytes(save, graph, expected):
    assert aliases(plan_of(save(f"x: f32[2, 3, 4]  {graph}"))) == expected


@pytest.mark.parametrize(
    ("before", "after", "is_view"), [("32, 32", "16, 64", False), ("2, 3, 17, 40", "6, 17, 40", True)]
)
def test_a_reshape_is_a_view_only_if_the_index_maps_agree(save, tmp_path, before, after, is_view):
    chip = tmp_path / "chip.json"
    reshape = {"names": "Reshape", "inputs": ["FRACTAL_NZ"], "outputs": ["FRACTAL_NZ"]}
    chip.write_text(json.dumps({"format": 1, "blocks": {"default": 16}, "operators": [reshape]}))
    path = save(f"x: f16[{before}]   a = Neg(x)   b = Reshape(a, [{after}])   y = Relu(b)")
    assert ("b" in aliases(plan_of(path, "--target", chip, "--io-layout", "x:FRACTAL_NZ"))) == is_view


def test_device_bytes_and_conversions(save):
    path = save("x: f32[1, 3, 224, 224]   y = MaxPool<kernel_shape = [1, 1]>(x)")
    plan = plan_of(path, "--target", "ascend", "--precision", "fp16")
    assert plan["buffers"]["y"]["bytes"] == 301088
    assert {b["name"]: b["bytes"] for b in plan["converted_buffers"]} == {"x@NC1HWC0": 1605664, "y@NC1HWC0": 1605664}
    assert (plan["arena_bytes"], plan["input_bytes"], plan["alignment"]) == (2 * 1606144, 301568, 512)


def test_branches_share_and_captures_stay_live(save):
    path = save("""k: bool[]   x: f32[256]   a = Neg(x)
                   y = If<then_branch = { t = Tile(a, [8])  u = ReduceSum(t)  return u },
                          else_branch = { e = Tile(a, [4])  f = ReduceSum(e)  return f }>(k)""")
    plan = plan_of(path)
    inner = {b["name"]: b for b in plan["subgraph_buffers"]}
    assert (inner["t"]["bytes"], inner["t"]["node"], inner["t"]["attribute"]) == (8192, "If_y", "then_branch")
    assert plan["arena_bytes"] == 1024 + 8192 + 64
    assert not any(overlap(buffer, plan["buffers"]["a"]) for buffer in inner.values())
    assert not any(overlap(inner[result], plan["buffers"]["y"]) for result in "uf")


def test_a_loop_body_overwrites_nothing_that_the_next_trip_needs(save):
    path = save("""x: f32[4, 16]   a = Neg(x)
                   y = Loop<body = (i: i64[], go: bool[], s) {
                       r = Relu(a)  t = Concat<axis = 0>(s, r)  return go, t }>(5, true, x)""")
    plan = plan_of(path)
    inner = {b["name"]: b for b in plan["subgraph_buffers"]}
    assert [inner[name]["bytes"] for name in "srt"] == [20 * 64, 4 * 64, 24 * 64]
    buffers = [plan["buffers"]["a"], plan["buffers"]["y"], *(inner[name] for name in "srt")]
    assert not any(overlap(a, b) for a, b in itertools.combinations(buffers, 2))


def test_bounds_that_no_shape_gives(save):
    path = save("""k: bool[]   x: f32[6, 4]   sizes: i64[2]   r = Reshape(Neg(x), sizes)
                   q = SplitToSequence(x, [2, 4])
                   y = If<then_branch = { return Tile(x, [2, 1]) },
                          else_branch = { return ReduceSum<keepdims = 0>(x) }>(k)""")
    buffers = plan_of(path)["buffers"]
    assert [buffers[name]["bytes"] for name in "rqy"] == [96, 96, 192]


def test_a_wasteful_order_is_improved(save):
    large = "  ".join(f"t{i} = Tile(x, [100])" for i in range(8))
    small = "  ".join(f"s{i} = ReduceSum(t{i})" for i in range(8))
    assert plan_of(save(f"x: f32[16]  {large}  {small}"))["arena_bytes"] == 6400 + 8 * 64


def random_graph(seed, *more_operations):
    """The text, and how many times as large as the input each tensor is."""
    rng = random.Random(seed)
    rows, lines = {"x": 1}, ["x: f32[n, 4, 2, 2]"]
    for name in (f"t{i}" for i in range(40)):
        a = rng.choice(list(rows)[-6:])
        b = rng.choice([other for other in rows if rows[other] == rows[a]])
        operations = ["Relu(A)", "Add(A, B)", "Identity(A)", "Reshape(A, [0, 4, 2, 2])", "Softmax(A)"]
        operation = rng.choice([*operations, "Concat<axis = 0>(A, B)", *more_operations])
        rows[name] = rows[a] * (2 if operation.startswith("Concat") else 1)
        lines.append(f"{name} = " + operation.replace("(A", f"({a}").replace("B)", f"{b})"))
    return "\n".join(lines), rows


@pytest.mark.parametrize("seed", range(10))
def test_random_graphs_are_safe_with_their_conversions(save, tmp_path, seed):
    """The written device model shows which copy of a tensor each node reads."""
    path = save(random_graph(seed, "Conv(A, f32[4, 4, 1, 1])", "MatMul(A, B)")[0])
    options = ["--dim", "n=1..3", "--target", "ascend"]
    plan = plan_of(path, *options)
    run("layout", path, *options, "-o", tmp_path / "device.onnx")
    graph = onnx.load(tmp_path / "device.onnx").graph
    steps = [[]]
    for node in graph.node:
        if "@to_" not in node.name:
            steps.append([])
        steps[-1].append(node)
    assert {b["name"] for b in plan["converted_buffers"]} <= {name for node in graph.node for name in node.output}
    replay(graph, steps[0] + [node for i in plan["order"] for node in steps[i + 1]], plan)


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_are_safe(save, seed):
    text, rows = random_graph(seed)
    plan = plan_of(save(text), "--dim", "n=1..3")
    assert all(b["bytes"] == rows[name] * 3 * 64 for name, b in plan["buffers"].items())
    assert evaluate(plan["peak"]["formula"], {"n": 3}) == plan["lower_bound_bytes"] <= plan["arena_bytes"]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("x: f32[n, 4]   y = Relu(x)", "add --dim n=1..HIGH"),
        ("x: f32[n]   y = NonZero(Relu(x))", "add --dim n=1..HIGH"),
        ("x: f32[...]   y = Relu(x)", "add --input x:SIZES"),
        ("count: i64[]   y = Range(0, count, 1)", "add --dim count="),
        ("x: f32[4]   y = my.domain::Op(x)", "--rules"),
        ("x: f32[3000000000, 3000000000]   y = Relu(x)", "2^63"),
    ],
)
def test_an_unbounded_size_names_the_option(save, graph, message):
    assert message in run("plan", save(graph), status=1).stderr


def test_a_limit_on_a_size_from_data(save):
    path = save("x: f32[1000]   y = NonZero(x)")
    assert plan_of(path)["buffers"]["y"]["bytes"] == 8000
    report = report_of("plan", path, "--limit", "nonzero0=10")
    assert report["plan"]["buffers"]["y"]["bytes"] == 80
    assert "nonzero0 <= 10" in report["assumptions"]


BUDGETED = "x: f32[batch, 256]   w = f32[256, 256]   y = MatMul(x, w)"


@pytest.mark.parametrize(
    ("options", "largest", "limited_by"),
    [
        (["--budget", "1MiB"], 384, "budget"),
        (["--budget", "1 mb"], 360, "budget"),
        (["--budget", "0.5m", "--dim", "batch=10..1000:25"], 110, "budget"),
        (["--budget", "1MiB", "--assume", "batch % 100 == 0"], 300, "budget"),
        (["--budget", "2GiB", "--dim", "batch=1..8"], 8, "range"),
    ],
)
def test_the_largest_size_that_fits(save, options, largest, limited_by):
    plan = plan_of(save(BUDGETED), "--maximize", "batch", *options)
    assert (plan["budget"]["largest"], plan["budget"]["limited_by"]) == (largest, limited_by)
    assert plan["total_bytes"] == 262144 + 2048 * largest


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--budget", "1MiB", "--dim", "batch=385"], 1, "2.00 KiB over the budget"),
        (["--budget", "100KiB", "--maximize", "batch"], 1, "even for batch = 1"),
        (["--budget", "lots"], 2, "no amount of memory"),
        (["--maximize", "batch"], 2, "needs --budget"),
        (["--budget", "1GiB", "--maximize", "bach"], 2, "'batch'"),
        (["--limit", "batch"], 2, "SYMBOL=HIGH"),
    ],
)
def test_budgets_that_fail(save, options, status, message):
    assert message in run("plan", save(BUDGETED), *options, status=status).stderr


def test_tensors_inside_a_function_are_counted_for_each_call(save):
    model = build_model("a: f32[16]   b: f32[160]   y = local::Spread(a)   z = local::Spread(b)")
    body = [helper.make_node("Concat", ["p"] * 8, ["t"], axis=0), helper.make_node("ReduceSum", ["t"], ["r"])]
    model.functions.append(helper.make_function("local", "Spread", ["p"], ["r"], body, [helper.make_opsetid("", 21)]))
    plan = plan_of(save(model))
    inner = {(b["node"], b["name"]): b for b in plan["subgraph_buffers"]}
    assert [inner[call, "t"]["bytes"] for call in ("Spread_y", "Spread_z")] == [512, 5120]
    assert inner["Spread_z", "p"]["alias_of"] == "b"
    assert plan["arena_bytes"] == 5120 + 2 * 64


def test_maps_are_left_out_and_said_to_be(save):
    plan = plan_of(save("x: f32[2, 3]   y = ai.onnx.ml::ZipMap<classlabels_int64s = [1, 2, 3]>(Relu(x))"))
    assert plan["arena_bytes"] == 64
    assert "maps" in plan["not_counted"][-1]


def test_a_body_whose_rank_grows_is_bounded_by_its_largest_trip(save):
    path = save("""x: f32[n]
                   y = Loop<body = (i: i64[], go: bool[], s) {
                       u = Unsqueeze(s, [0])  t = Concat<axis = 0>(u, u)  return go, t }>(3, true, x)""")
    inner = {b["name"]: b["bytes"] for b in plan_of(path, "--dim", "n=1..16")["subgraph_buffers"]}
    assert (inner["u"], inner["t"]) == (4 * 64, 8 * 64)

"""`layout`, the device views of other commands, and `generalize --unknown-rank`."""

import graphlib
import json
import random

import onnx
import pytest
from differential.command import report_of, run

TWO_CONVS = """
    x: f32[n, 3, 8, 8]   w = f32[20, 3, 3, 3]   v = f32[5, 20, 1, 1]
    a = Conv(x, w)   b = Relu(a)   y = Conv(b, v)
"""


def layout(path, *options, target="ascend", status=0):
    return report_of("layout", path, "--target", target, *options, status=status)


def run_time_conversions(report):
    return sorted((c["tensor"], c["from"], c["to"]) for c in report["conversions"] if not c["constant"])


def device_node(report, name):
    return next((node for node in report["device_nodes"] if node["node"] == name), None)


@pytest.fixture
def target(tmp_path):
    def write(**settings):
        path = tmp_path / "chip.json"
        path.write_text(json.dumps({"format": 1, **settings}))
        return path

    return write


def test_nothing_is_converted_between_convolutions(save):
    report = layout(save(TWO_CONVS), "--dim", "n=1..4")
    assert run_time_conversions(report) == [("x", "NCHW", "NC1HWC0"), ("y", "NC1HWC0", "NCHW")]
    assert sorted(c["tensor"] for c in report["conversions"] if c["constant"]) == ["v", "w"]
    b = report["tensors"]["b"]
    assert (b["layout"], b["origin_layout"], b["shape"]) == ("NC1HWC0", "NCHW", ["n", 20, 6, 6])
    assert b["device_shape"] == ["n", 2, 6, 6, 16]
    assert b["device_shape_range"][0] == [1, 4]
    assert report["tensors"]["w"]["device_shape"] == [9, 2, 16, 16]
    assert device_node(report, "Conv_a")["inputs"] == ["NC1HWC0", "FRACTAL_Z"]


def test_padding_is_listed_worst_first(save):
    padding = layout(save(TWO_CONVS), "--dim", "n=1..4")["padding"]
    wasted = [entry["wasted_bytes"] for entry in padding]
    assert wasted == sorted(wasted, reverse=True)
    assert [(entry["tensor"], entry["wasted_bytes"]) for entry in padding[:2]] == [
        ("w", (9 * 2 * 16 * 16 - 20 * 3 * 9) * 4),
        ("x", 4 * 13 * 64 * 4),
    ]


@pytest.mark.parametrize(
    ("name", "tensor", "weight"),
    [
        ("cpu", ["n", 20, 6, 6], [20, 3, 3, 3]),
        ("NHWC", ["n", 6, 6, 20], [20, 3, 3, 3]),
        ("nchw8c", ["n", 3, 6, 6, 8], [3, 1, 3, 3, 8, 8]),
    ],
)
def test_built_in_targets(save, name, tensor, weight):
    tensors = layout(save(TWO_CONVS), target=name)["tensors"]
    assert (tensors["b"]["device_shape"], tensors["w"]["device_shape"]) == (tensor, weight)


def test_equal_conversions_merge(save):
    report = layout(
        save("x: f32[1, 3, 8, 8]  a = Conv(x, f32[4, 3, 1, 1])  b = Conv(x, f32[4, 3, 1, 1])  y = Add(a, b)")
    )
    assert run_time_conversions(report) == [("x", "NCHW", "NC1HWC0"), ("y", "NC1HWC0", "NCHW")]


def test_the_conversion_goes_where_the_bytes_are_fewest(save):
    graph = """x: f32[1, 16, 8, 8]   a = Conv(x, f32[16, 16, 1, 1])
               b = Cast<to = f16>(a)   c = Cast<to = f64>(b)   y = Relu(c)"""
    assert ("b", "NC1HWC0", "NCHW") in run_time_conversions(layout(save(graph)))


def test_a_neutral_node_follows_its_readers(save):
    graph = """p: f32[1, 16, 8, 8]   q: f32[1, 16, 8, 8]
               a = Conv(p, f32[16, 16, 1, 1])   b = Conv(q, f32[16, 16, 1, 1])
               s = Add(p, q)   y = GlobalMaxPool(Add(Add(a, b), s))"""
    assert [name for name, _, _ in run_time_conversions(layout(save(graph)))] == ["p", "q", "y"]


@pytest.mark.parametrize(
    ("operation", "is_neutral", "rezeroes"),
    [
        ("Relu(a)", True, False),
        ("Sigmoid(a)", True, True),
        ("Add(a, 1.0)", True, True),
        ("Mul(a, 2.0)", True, False),
        ("Div(a, a)", True, True),
        ("Clip(a, 0.0, 6.0)", True, False),
        ("Clip(a, 1.0, 6.0)", True, True),
        ("Add(a, f32[20, 1, 1])", True, False),
        ("Add(a, f32[1, 1, 8, 8])", False, False),
        ("Add(a, f32[8])", False, False),
        ("Softmax(a)", False, False),
    ],
)
def test_neutral_operators(save, target, operation, is_neutral, rezeroes):
    path = save(f"x: f32[1, 3, 8, 8]  a = Conv(x, f32[20, 3, 1, 1])  b = {operation}  y = Conv(b, f32[4, 20, 1, 1])")
    name = operation.partition("(")[0] + "_b"
    node = device_node(layout(path), name)
    assert (node is not None, bool(node and node["rezeroes_padding"])) == (is_neutral, rezeroes)

    conv = {"names": "Conv", "inputs": ["NC1HWC0"], "outputs": ["NC1HWC0"]}
    strict = target(blocks={"default": 16}, rezero_padding=False, operators=[conv])
    assert (device_node(layout(path, target=strict), name) is not None) == (is_neutral and not rezeroes)


def test_device_shapes_follow_the_inferred_dtype(save):
    path = save("x: f16[1, 40, 4, 4]   y = Cast<to = i8>(x)")
    report = layout(path, "--io-layout", "x:NC1HWC0", "--io-layout", "y:nc1hwc0")
    assert [report["tensors"][name]["device_shape"] for name in "xy"] == [[1, 3, 4, 4, 16], [1, 2, 4, 4, 32]]
    assert report["conversions"] == []


def test_origin_layouts_spread_through_transposes(save):
    graph = """x: f32[1, 8, 8, 3]   t = Transpose<perm = [0, 3, 1, 2]>(Relu(x))   a = Conv(t, f32[4, 3, 1, 1])
               c = Concat<axis = 1>(a, a)   y = Flatten(c)"""
    tensors = layout(save(graph), target="cpu")["tensors"]
    assert [tensors[name]["origin_layout"] for name in "xtcy"] == ["NHWC", "NCHW", "NCHW", "ND"]


def test_precision_sets_dtype_block_and_bytes(save, target):
    path = save("x: f32[1, 40, 4, 4]   i: i64[3]   y = Relu(x)   j = Slice(i, [1], [9223372036854775807])")
    assert layout(path)["tensors"]["x"]["device_dtype"] == "float32"
    tensors = layout(path, "--precision", "fp16")["tensors"]
    assert [(tensors[name]["device_dtype"], tensors[name]["device_bytes"]) for name in "xi"] == [
        ("float16", 1280),
        ("int32", 12),
    ]
    assert [t["device_dtype"] for t in tensors.values() if t.get("values") == [2**63 - 1]] == ["int64"]

    chip = target(blocks={"default": 8, "int8": 32}, precisions={"q8": {"float32": "int8"}})
    x = layout(path, "--precision", "q8", "--io-layout", "x:NC1HWC0", target=chip)["tensors"]["x"]
    assert (x["device_shape"], x["device_bytes"]) == ([1, 2, 4, 4, 32], 1024)


@pytest.mark.parametrize("command", [["infer"], ["check"], ["explain", "y"]])
def test_errors_give_both_views(save, command):
    path = save("x: f32[n, 3, 8, 8]   a = Conv(x, f32[20, 3, 1, 1])   y = Conv(a, f32[4, 21, 1, 1])")
    done = run(command[0], path, *command[1:], "--dim", "n=1..4", "--target", "ascend", "--json", "-", status=1)
    assert "NCHW, on the device NC1HWC0 float32[n, 2, 8, 8, 16] [1..4, 2, 8, 8, 16]" in done.stderr
    first = next(d for d in done.report["diagnostics"] if d["severity"] == "error")["inputs"][0]
    assert (first["shape"], first["origin_layout"], first["dtype"]) == (["n", 20, 8, 8], "NCHW", "float32")
    assert (first["device_shape"], first["layout"], first["device_dtype"]) == (["n", 2, 8, 8, 16], "NC1HWC0", "float32")
    assert first["device_shape_range"][0] == first["shape_range"][0] == [1, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "ascent"], "cpu, onnxruntime, ascend, nhwc, nchw8c"),
        (["--precision", "fp8"], "bf16, fp16"),
        (["--io-layout", "x"], "NAME:LAYOUT"),
        (["--io-layout", "b:NHWC"], "no input or output 'b'"),
        (["--io-layout", "x:NCHW8"], "is no layout"),
        (["--io-layout", "x:NC1HWC0"], "cannot be held as NC1HWC0 on the target 'cpu'"),
    ],
)
def test_wrong_options(save, options, message):
    assert message in run("layout", save(TWO_CONVS), *options, status=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is not JSON"),
        ("[]", "one JSON object"),
        ("{}", "needs the key 'format'"),
        ('{"format": 2}', "newer format"),
        ('{"format": 1, "memory": {"alinement": 8}}', "'memory.alinement' is no setting"),
        ('{"format": 1, "memory": {"alignment": 0}}', "'memory.alignment' must be a whole number"),
        ('{"format": 1, "blocks": {"float33": 8}}', "no numeric dtype"),
        ('{"format": 1, "operators": [{"names": ["Conv"], "inputs": ["NC1HWC0"]}]}', "needs 'blocks'"),
        ('{"format": 1, "operators": [{"names": ["Conv", "Conv"]}]}', "a second time"),
        ("[" * 100_000, "is not JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_target_files(save, tmp_path, text, message):
    (tmp_path / "chip.json").write_text(text)
    assert message in run("layout", save(TWO_CONVS), "--target", tmp_path / "chip.json", status=2).stderr


def test_a_target_file_as_windows_saves_it(save, tmp_path):
    text = '\ufeff{\r\n"format": 1.0, // mine\r\n"operators": {"names": "Conv", "outputs": "nhwc"}}\r\n'
    (tmp_path / "my chip.json").write_bytes(text.encode())
    report = layout(save(TWO_CONVS), target=tmp_path / "my chip.json")
    assert (report["target"], report["tensors"]["a"]["layout"]) == ("my chip", "NHWC")


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (
            "x: f32[8, 16]  a = Relu(x)  b = NonZero(a)  c = Cast<to = f32>(b)  "
            "d = ReduceSum<keepdims = 0>(c)  e = Sqrt(d)",
            [(None, "a"), ("NonZero_b", "bcd"), (None, "e")],
        ),
        # A static node between two adjacent dynamic ones joins them.
        ("x: f32[n, 4]  a = Relu(x)  b = Shape(a)  c = Abs(b)  d = Reshape(a, c)", [("Relu_a", "abcd")]),
        # Joining the static neighbours a and d would make a cycle.
        (
            "x: f32[4]  a = Relu(x)  b = NonZero(a)  c = Size(b)  d = Add(a, CastLike(c, a))",
            [(None, "a"), ("NonZero_b", "bc"), (None, "d")],
        ),
        (
            "x: f32[4]  z: f32[n]  a = Relu(x)  b = ReduceSum(z)  c = Neg(b)  d = Add(a, c)",
            [(None, "acd"), ("ReduceSum_b", "b")],
        ),
        (
            "c: bool[]  x: f32[4]  "
            "a = If<then_branch = { return Size(NonZero(x)) }, else_branch = { return Size(x) }>(c)",
            [("If_a", "a")],
        ),
    ],
)
def test_static_dynamic_split(save, graph, expected):
    def members(cluster):
        return "".join(name[-1] for name in cluster["nodes"] if not name.startswith("CastLike"))

    assert [(cluster.get("cause"), members(cluster)) for cluster in layout(save(graph))["clusters"]] == expected


@pytest.mark.parametrize("seed", range(15))
def test_random_splits_have_no_cycle_and_no_adjacent_dynamic_clusters(save, seed):
    rng = random.Random(seed)
    varies, operands, lines = {"x": False, "z": True}, {}, ["x: f32[1]   z: f32[n]"]
    for name in (f"t{i}" for i in range(30)):
        a, b = rng.choices(list(varies)[-8:] + ["x"], k=2)
        operands[name] = rng.choice([[a], [a], [a, b], [a, b], [a, b], [a, "z"]])
        varies[name] = len(operands[name]) == 2 and any(varies[v] for v in operands[name])
        lines.append(f"{name} = {'Add' if len(operands[name]) == 2 else 'ReduceSum'}({', '.join(operands[name])})")
    clusters = layout(save("\n".join(lines)))["clusters"]
    home = {node.partition("_")[2]: i for i, cluster in enumerate(clusters) for node in cluster["nodes"]}
    assert home.keys() == operands.keys()
    assert all(clusters[home[name]]["dynamic"] for name in home if any(varies[v] for v in operands[name]))

    order = graphlib.TopologicalSorter()
    for later, earlier in {(home[name], home[v]) for name in home for v in operands[name] if v in home}:
        if later != earlier:
            assert not (clusters[later]["dynamic"] and clusters[earlier]["dynamic"])
            order.add(later, earlier)
    order.prepare()


BRANCHING = """
    c: bool[]   x: f32[1, 3, 8, 8]   w = f32[4, 3, 1, 1]   a = Conv(x, w)
    y = If<then_branch = { t = Relu(a)  return t }, else_branch = { e = OPERATION  return e }>(c)
"""


def test_generalized_build(save, tmp_path):
    shaped, out = tmp_path / "shaped.onnx", tmp_path / "out.onnx"
    run("infer", save(BRANCHING.replace("OPERATION", "Neg(a)")), "-o", shaped)
    report = report_of("generalize", shaped, "--unknown-rank", "--target", "ascend", "-o", out)
    tensors = {name: t for graph in [report, *report["subgraphs"]] for name, t in graph["tensors"].items()}
    assert {name for name, t in tensors.items() if t["device_shape"] is not None} == {"w"}
    assert {"a", "t", "e"} < tensors.keys()

    graph = onnx.load(out).graph
    inner = [*graph.value_info, *(v for attribute in graph.node[-1].attribute for v in attribute.g.output)]
    assert len(inner) >= 3 and not any(value.type.tensor_type.HasField("shape") for value in inner)
    names = [d.dim_param for value in [*graph.input, *graph.output] for d in value.type.tensor_type.shape.dim]
    assert len(set(names)) == 8 and all(names)


@pytest.mark.parametrize(
    ("name", "message"), [("ascend", "LRN 'LRN_e'"), ("cpu", "no operator runs on the accelerator")]
)
def test_generalized_build_is_refused(save, tmp_path, name, message):
    path = save(BRANCHING.replace("OPERATION", "LRN<size = 3>(a)"))
    done = run("generalize", path, "--unknown-rank", "--target", name, "-o", tmp_path / "out.onnx", status=1)
    assert message in done.stderr
    assert not (tmp_path / "out.onnx").exists()

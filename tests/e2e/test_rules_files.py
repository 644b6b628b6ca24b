import re

import pytest
from differential.claims import broken_requirement, evaluate
from differential.command import ROOT, run

FUSE = "my.domain::Fuse(x: [b, s, h], w: [h, k]) -> [b, s, k]\n"
FUSED = "x: f32[batch, seq, width]   y = my.domain::Fuse(x, f32[8, 3])"


@pytest.fixture
def infer(save, tmp_path):
    def infer(rules, graph, *options, status=0):
        path = tmp_path / "custom.rules"
        path.write_bytes(rules if isinstance(rules, bytes) else rules.encode())
        return run("infer", save(graph), "--rules", path, *options, "--json", "-", status=status)

    return infer


def facts(report, name):
    return report["tensors"][name]["dtype"], report["tensors"][name]["shape"]


@pytest.mark.parametrize(
    "rules",
    [
        FUSE,
        "\ufeff# Fused projection\r\nformat 1\r\n\r\n  " + FUSE.replace("\n", " ; \r\n"),
        "my.domain :: Fuse (\n\tx: [b, s, h,],  # tokens\n\tw: [h, k],\n) -> ([b, s, k])",
    ],
)
def test_a_signature_gives_shapes_and_requirements(infer, rules):
    report = infer(rules, FUSED).report
    assert facts(report, "y") == ("float32", ["batch", "seq", 3])
    assert [requirement["condition"] for requirement in report["requirements"]] == ["width == 8"]
    assert not report["unchecked"]
    assert any("Fuse" in assumption for assumption in report["assumptions"])


def test_attributes_defaults_and_conditions(infer):
    rules = "my::Pool<stride = 2, to, kernel: [k]>(x: [..., n]) -> to[..., (n - k)//stride + 1] where n >= k"
    graph = """x: f32[3, 5, n]   y = my::Pool<kernel = [4], to = i32>(x)
               z = my::Pool<kernel = [1], stride = 1, to = f16>(x)"""
    report = infer(rules, graph).report
    dtype, shape = facts(report, "y")
    assert (dtype, [evaluate(size, {"n": 11}) for size in shape]) == ("int32", [3, 5, 4])
    assert facts(report, "z") == ("float16", [3, 5, "n"])
    assert [broken_requirement(report, {"n": n}) is None for n in (3, 4)] == [False, True]


def test_elements_optional_inputs_and_data_dependent_sizes(infer):
    rules = "my::Find(x: [n], to: int64[2] = [*dims], mask?: bool[n], other) -> x, other[*dims], int64[? <= 2*n]"
    graph = "x: f32[n]   z: u8[h, w]   a, b, c = my::Find(x, Shape(z), _, z)"
    report = infer(rules, graph, "--dim", "n=1..5").report
    assert facts(report, "a") == ("float32", ["n"])
    assert facts(report, "b") == ("uint8", ["h", "w"])
    assert report["tensors"]["c"]["shape_range"] == [[0, 10]]


def test_the_first_signature_of_the_right_rank_applies(infer):
    rules = "my::Last(x: [a]) -> []\nmy::Last(x: [a, b]) -> [b]"
    report = infer(
        rules, "p: f32[n]  q: f32[n, 4]  r: f32[...]  x = my::Last(p)  y = my::Last(q)  z = my::Last(r)"
    ).report
    assert [report["tensors"][name]["shape"] for name in "xyz"] == [[], [4], None]


def test_an_expression_may_use_a_later_input(infer):
    report = infer("my::Halves(x: [2*n], z: [n]) -> [n]", "x: f32[a]   y = my::Halves(x, f32[3])").report
    assert [requirement["condition"] for requirement in report["requirements"]] == ["a == 6"]


def test_a_rule_replaces_every_version_of_a_built_in_one(infer):
    assert facts(infer("Squeeze(x: [n, 3]) -> [n, 3]", "x: f32[n, 3]   y = Squeeze(x)").report, "y")[1] == ["n", 3]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("x: f32[2, 2, 7]   y = my.domain::Fuse(x, f32[8, 3])", "'w' must have h"),
        ("x: f32[2, 8]   y = my.domain::Fuse(x, f32[8, 3])", "'x' must have 3 entries, not 2"),
        ("x: f32[2, 2, 8]   y = my.domain::Fuse(x, f32[8, 3], x)", "only 2 inputs"),
    ],
)
def test_a_node_that_does_not_fit_its_rule_fails(infer, graph, message):
    assert any(message in finding["message"] for finding in infer(FUSE, graph, status=1).report["diagnostics"])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("\n\nmy::F(x: [n]) -> [m]", ":3: 'm' is named by no"),
        ("my::F(x: [n], z?: [m]) -> [m]", "'m' is named by no"),
        ("my::F(x: [n]) -> [...]", "'...' is named by no"),
        ("my::F(x: [*a, *b]) -> x", "only one run"),
        ("my::F(x: [n])\n[n]", ":2: expected '->'"),
        ("my::F(x: [n]) -> [n", "the file ends"),
        ("my::F(x: [n]) -> [n//0]", ":1: "),
        ("my::F(x: real[n]) -> x", "a dtype"),
        ("my::F(x: [n]) -> real[n]", "'real' is no dtype"),
        ("my::F() -> [1]", "needs a dtype"),
        ("format 2", "format 1 only"),
        (FUSE.encode("utf-16"), "not UTF-8"),
    ],
)
def test_mistakes_are_named_with_their_line(infer, rules, message):
    stderr = infer(rules, FUSED, status=2).stderr
    assert "custom.rules" in stderr and message in stderr


def test_the_manuals_examples_are_read(infer):
    examples = re.findall(r"```text\n(.*?)```", (ROOT / "docs" / "rules-files.md").read_text(), re.DOTALL)
    assert facts(infer("".join(examples), FUSED).report, "y")[1] == ["batch", "seq", 3]

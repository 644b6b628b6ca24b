"""A node that looks like an earlier one gets its facts only where they are its own."""

import onnx.parser
import pytest
from differential.command import run


@pytest.fixture
def shapes(save, tmp_path):
    def of(text):
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> {text}')
        run("infer", save(model), "-o", tmp_path / "out.onnx")
        outputs = onnx.load(tmp_path / "out.onnx").graph.output
        return [[size.dim_param or size.dim_value for size in each.type.tensor_type.shape.dim] for each in outputs]

    return of


def test_weights_count_where_a_rule_reads_them(shapes):
    text = """g (float[1,1,4] x) => (float[] a, float[] b) <float[3] two = {1, 1, 2}, float[3] three = {1, 1, 3}> {
        a = Resize(x, "", two)  b = Resize(x, "", three) }"""
    assert shapes(text) == [[1, 1, 8], [1, 1, 12]]


def test_weights_count_where_a_rule_hands_them_on(shapes):
    few, many = ", ".join(["0"] * 98 + ["1"] * 2), ", ".join(["1"] * 100)
    text = f"""g () => (int64[] a, int64[] b) <float[100] few = {{{few}}}, float[100] many = {{{many}}}> {{
        p = Identity(few)  q = Identity(many)  a = NonZero(p)  b = NonZero(q) }}"""
    assert shapes(text) == [[1, 2], [1, 100]]


def test_the_shapes_of_weights_count(shapes):
    text = """g (float[n,1] x) => (float[] a, float[] b) <float[1,2] v = {1, 2}, float[1,3] w = {1, 2, 3}> {
        a = MatMul(x, v)  b = MatMul(x, w) }"""
    assert shapes(text) == [["n", 2], ["n", 3]]


def test_what_a_branch_knows_ends_with_it(shapes):
    text = """g (float[n] x) => (float[] inside, float[] outside) <int64[1] four = {4}, int64[1] zero = {0}> {
        size = Shape(x)  is_long = Greater(size, four)
        inside = If(is_long) <then_branch = cut () => (float[] a) { a = Slice(x, zero, four) },
                              else_branch = whole () => (float[] b) { b = Neg(x) }>
        outside = Slice(x, zero, four) }"""
    assert shapes(text)[1] == ["min(n, 4)"]

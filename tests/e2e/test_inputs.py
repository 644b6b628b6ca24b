"""Saying what the inputs are: our own options, trtexec's, ATC's and profiles."""

import json

import onnx
import pytest
from differential.command import report_of, run
from differential.text_graph import build_model

PAIR = "x: f32[batch, seq]   y: f32[batch, 4]   z = Concat<axis = 1>(x, y)"
IMAGE = "image: f32[?, 3, ?, ?]   y = Relu(image)"
TOKENS = "ids: f32[?, ?]   mask: f32[?, ?]   y = Add(ids, mask)"
FILL = "sizes: i64[2]   y = ConstantOfShape(sizes)"


def renamed(text, sizes):
    """A model whose inputs' sizes have names that a text graph cannot spell."""
    model = build_model(text)
    for tensor, names in zip(model.graph.input, sizes, strict=True):
        for dim, name in zip(tensor.type.tensor_type.shape.dim, names, strict=True):
            dim.dim_param = name
    return model


@pytest.mark.parametrize(
    ("options", "shape", "ranges"),
    [
        ([], ["batch", "seq + 4"], [[1, None], [5, None]]),
        (["--dim", "batch=2..8", "--dim", "seq=0.."], ["batch", "seq + 4"], [[2, 8], [4, None]]),
        (["--dim", "batch=4"], [4, "seq + 4"], [[4, 4], [5, None]]),
        (["--dim", "seq=32..100:32"], ["batch", "seq + 4"], [[1, None], [36, 100]]),
        (["--dim", " batch = 1 ~ 8 , seq=2..3,"], ["batch", "seq + 4"], [[1, 8], [6, 7]]),
        (["--dim", "batch=1..2", "--dim", "batch=3..5"], ["batch", "seq + 4"], [[3, 5], [5, None]]),
        (["--input", "x:batch,7"], ["batch", 11], [[1, None], [11, 11]]),
        (["--input", "x:[batch, 2*n]", "--dim", "n=1..3"], ["batch", "2*n + 4"], [[1, None], [6, 10]]),
        (["--input", "x:batch,1..8"], ["batch", "seq + 4"], [[1, None], [5, 12]]),
        (["--input", "x:batch,1~8,"], ["batch", "seq + 4"], [[1, None], [5, 12]]),
        (["--input", "x:batch,-1", "--input", "y:batch,0"], ["batch", "seq"], [[1, None], [1, None]]),
        (["--assume", "seq <= 6 and batch < 3"], ["batch", "seq + 4"], [[1, 2], [5, 10]]),
    ],
)
def test_options_set_shapes_and_ranges(save, options, shape, ranges):
    z = report_of("infer", save(PAIR), *options)["tensors"]["z"]
    assert (z["shape"], z["shape_range"]) == (shape, ranges)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--input", "X:1,2"], "there is no input 'X'; the inputs are 'x', 'y'"),
        (["--dim", "sq=1..4"], "there is no symbol 'sq'; the symbols are 'batch', 'seq'"),
        (["--assume", "sq < 4"], "the symbols are 'batch', 'seq'"),
        (["--output", "w"], "there is no tensor 'w'"),
        (["--input", "x"], "expected a name, a colon and sizes"),
        (["--input", "x:1,,2"], "an entry of the list is empty"),
        (["--input", "x:1,-2"], "cannot be negative"),
        (["--input", "x:1,2+"], "axis 1 of 'x'"),
        (["--input", "x:1,8..2"], "cannot hold"),
        (["--dim", "seq=8..2"], "the range is empty"),
        (["--dim", "seq=1..8:0"], "the step must be at least 1"),
        (["--dim", "seq=1:8"], "LOW..HIGH"),
        (["--dim", "seq=-4..-2"], "cannot be negative"),
        (["--dim", "seq=1..99999999999999999999"], "not a 64-bit integer"),
        (["--dim", "seq=1..4", "--assume", "seq > 4"], "cannot hold"),
        (["--value", "x=n"], "holds floats, so it takes numbers"),
        (["--minShapes=x:1x1;x:2x2", "--maxShapes=x:4x4"], "number of profiles"),
        (["--minShapes=x:4x1", "--maxShapes=x:2x1"], "axis 0 of 'x'"),
        (["--shapes=x:1x2x3"], "its rank is 2"),
        (["--dynamic_batch_size=1,2"], "needs --input_shape"),
        (["--input_shape=x:-1,-1", "--dynamic_batch_size=1,2"], "has 2 at -1"),
        (["--input_shape=x:-1,3", "--dynamic_batch_size=2,2"], "twice"),
        (["--input_shape=x:-1,3", "--dynamic_batch_size=0,2"], "not a positive size"),
        (["--input_shape=x:-1,3", "--dynamic_batch_size=1,2", "--dynamic_dims=1;2"], "exclude each other"),
    ],
)
def test_a_mistake_names_its_cause(save, options, cause):
    done = run("infer", save(PAIR), *options, status=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_placeholders_tie_nothing_and_other_names_do(save):
    text = "a: f32[p, q, r]   b: f32[s, t, u]   c = Relu(a)   d = Relu(b)"
    model = renamed(text, [["?", "None", "p2o.Dim.0"]] * 2)
    report = report_of("infer", save(model), "--dim", "p2o.Dim.0=2..3")
    assert report["tensors"]["c"]["shape"] == ["a_dim0", "a_dim1", "p2o_Dim_0"]
    assert report["tensors"]["d"]["shape"] == ["b_dim0", "b_dim1", "p2o_Dim_0"]
    assert report["symbols"]["p2o_Dim_0"]["original"] == "p2o.Dim.0"
    assert report["symbols"]["p2o_Dim_0"]["range"] == [2, 3]


def test_names_that_become_alike_stay_apart(save):
    report = report_of("infer", save(renamed("a: f32[p, q]   c = Relu(a)", [["n.0", "n_0"]])))
    first, second = report["tensors"]["c"]["shape"]
    assert (first != second, second) == (True, "n_0")


def test_assumptions_are_listed(save):
    listed = "\n".join(report_of("infer", save(PAIR), "--dim", "batch=1..4", "--assume", "seq != 3")["assumptions"])
    assert "any size from 1 up: seq" in listed
    assert "the sizes named 'batch' are equal" in listed
    assert "seq != 3" in listed


@pytest.mark.parametrize(
    ("value", "shape", "ranges"),
    [
        ("sizes=3,5", [3, 5], [[3, 3], [5, 5]]),
        ("sizes=4", [4, 4], [[4, 4], [4, 4]]),
        ("sizes=n,2*n", ["n", "2*n"], [[1, None], [2, None]]),
        ("sizes=1..8", ["sizes_0", "sizes_1"], [[1, 8], [1, 8]]),
    ],
)
def test_values_set_shapes(save, value, shape, ranges):
    y = report_of("infer", save(FILL), "--value", value)["tensors"]["y"]
    assert (y["shape"], y["shape_range"]) == (shape, ranges)


def test_one_value_for_a_tensor_of_any_size_limits_an_index(save):
    path = save("at: i64[n]   table = f32[10]   y = Gather(table, at)")
    assert report_of("infer", path, "--value", "at=k")["symbols"]["k"]["range"] == [1, 9]


def test_a_wrong_number_of_values_is_refused(save):
    assert "3 values are given for 'sizes'" in run("infer", save(FILL), "--value", "sizes=1,2,3", status=2).stderr


def test_an_initializer_is_a_constant_unless_named(save):
    model = build_model("w = f32[3, 4]   y = Relu(w)")
    model.graph.input.append(onnx.helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, ["rows", 4]))
    assert report_of("infer", save(model))["tensors"]["y"]["shape"] == [3, 4]
    assert report_of("infer", save(model), "--input", "w:n,4")["tensors"]["y"]["shape"] == ["n", 4]


def test_a_sequence_input_has_a_length(save):
    report = report_of("infer", save("s: seq(f32[2, 3])   n = SequenceLength(s)   y = SequenceAt(s, 0)"))
    assert report["tensors"]["n"]["values"] == ["s_length"]
    assert report["tensors"]["y"]["shape"] == [2, 3]


@pytest.mark.parametrize(
    ("flags", "ranges"),
    [
        (["--shapes=image:2x3x8x9"], [[2, 2], [3, 3], [8, 8], [9, 9]]),
        (["--optShapes='image':2x3x8x9"], [[2, 2], [3, 3], [8, 8], [9, 9]]),
        (["--minShapes=*:1x3x8x8", "--maxShapes=im*:4x3x8x16"], [[1, 4], [3, 3], [8, 8], [8, 16]]),
        (["--input_shape", "image:2,3,8,9;"], [[2, 2], [3, 3], [8, 8], [9, 9]]),
        (["--input_shape_range=image:[1~6,3,96,-1]"], [[1, 6], [3, 3], [96, 96], [1, None]]),
        (["--input_shape_range=[1~6,3,96,4]"], [[1, 6], [3, 3], [96, 96], [4, 4]]),
        (["--input_shape=image:-1,3,8,9", "--dynamic_batch_size=1,3,6,"], [[1, 6], [3, 3], [8, 8], [9, 9]]),
        (["--input_shape=image:1,3,-1,-1", "--dynamic_image_size=96,64;192,32"], [[1, 1], [3, 3], [96, 192], [32, 64]]),
        (["--input_shape=image:-1,3,8,-1", "--dynamic_dims=1,32;3,64"], [[1, 3], [3, 3], [8, 8], [32, 64]]),
    ],
)
def test_other_tools_flags(save, flags, ranges):
    assert report_of("infer", save(IMAGE), *flags)["tensors"]["y"]["shape_range"] == ranges


def test_trtexec_gives_a_shape_tensor_its_elements(save):
    report = report_of("infer", save(FILL), "--minShapes=sizes:1x4", "--maxShapes=sizes:8x4")
    assert report["tensors"]["y"]["shape_range"] == [[1, 8], [4, 4]]


@pytest.mark.parametrize(
    "flags",
    [["--minShapes=*:1x1", "--maxShapes=*:8x64"], ["--input_shape_range=ids:[1~8,1~64];mask:[1~8,1~64]"]],
)
def test_axes_given_apart_are_tied_where_the_model_requires(save, flags):
    assert report_of("check", save(TOKENS), *flags)["verdict"] == "valid"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"format": 1, "inputs": {"x": ["batch", "n"]}, "dims": {"batch": [2, 8], "n": "1..3"}}),
        json.dumps({"inputs": ["x:batch,n"], "dims": ["batch=2..8", "n=1.."], "assume": "n <= 3"}),
        json.dumps({"trtexec": {"minShapes": "x:2x1,y:2x4", "maxShapes": "x:8x3,y:8x4"}}),
        "\ufeff" + json.dumps({"dims": {"batch": "2..8", "seq": "1..3"}}, indent=2).replace("\n", "\r\n"),
    ],
)
def test_a_profile_holds_the_same_settings(save, tmp_path, text):
    (tmp_path / "sizes.json").write_bytes(text.encode())
    report = report_of("infer", save(PAIR), "--profile", tmp_path / "sizes.json")
    assert report["tensors"]["z"]["shape_range"] == [[2, 8], [5, 7]]


def test_the_command_line_overrides_a_profile(save, tmp_path):
    (tmp_path / "sizes.json").write_text('{"dims": {"batch": "2..8"}}')
    report = report_of("infer", save(PAIR), "--profile", tmp_path / "sizes.json", "--dim", "batch=1..3")
    assert report["symbols"]["batch"]["range"] == [1, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"dim": {}}', "there is no key 'dim'"),
        ('{"format": 2}', "its format is 2"),
        ('{"dims": {"batch": 1.5}}', "1.5"),
        ('{"dims": {"batch": "1..2", "batch": "3..4"}}', "'batch' twice"),
        ("[]", "one JSON object"),
        ('{"dims": ', "is not JSON"),
    ],
)
def test_a_bad_profile_names_its_cause(save, tmp_path, text, cause):
    (tmp_path / "sizes.json").write_text(text)
    assert cause in run("infer", save(PAIR), "--profile", tmp_path / "sizes.json", status=2).stderr

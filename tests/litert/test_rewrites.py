"""Written models give the results of their originals."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pytest
import shapewright
from building import Model, operators_of, options, unpack
from running import assert_same, load, noise, run

IMAGES = {"x": ["batch", "side", "side", 2]}


def flattening(name: str = "x") -> bytes:
    """Computes its target from its input's shape."""
    main = Model().main
    size = main.tensor("i32[4]")
    features = main.conv(main.input("f32[b,h,w,2]", name), (2, 3), "f32[b,h,w,3]", stride=2)
    main.node("SHAPE", [features], [size], options("Shape", outType=2))
    ends = [main.constant([number]) for number in (0, 1, 1)]
    batch = main.add("STRIDED_SLICE", [size, *ends], "i32[]", options("StridedSlice", shrinkAxisMask=1))
    target = main.add("PACK", [batch, main.constant(-1)], "i32[2]", options("Pack", valuesCount=2))
    main.returns(main.add("RESHAPE", [features, target], "f32[b,n]")).signature("serve", main)
    return main.model.bytes()


def test_a_gear_has_true_shapes_and_no_arithmetic_on_sizes() -> None:
    gear = shapewright.specialize(flattening(), [{"batch": 2, "side": 5}], inputs=IMAGES).gears[0].to_bytes()
    assert operators_of(gear) == ["CONV_2D", "RESHAPE"]
    interpreter = load(gear)
    interpreter.allocate_tensors()
    for tensor, details in zip(unpack(gear).subgraphs[0].tensors, interpreter.get_tensor_details(), strict=False):
        assert tensor.shapeSignature is None and list(tensor.shape) == list(details["shape"])
    x = noise(2, 5, 5, 2)
    assert_same([interpreter.get_signature_runner("serve")(in0=x)["out0"]], run(flattening(), x))
    assert not shapewright.infer(gear).diagnostics


def test_an_input_without_a_name_keeps_its_key_when_indices_change() -> None:
    gear = shapewright.specialize(flattening(""), [{"batch": 2, "side": 5}], inputs={"#1": IMAGES["x"]}).gears[0]
    assert [each.name for each in shapewright.infer(gear.to_bytes()).inputs] == ["#1"]


def test_a_simplified_model_runs_at_other_sizes() -> None:
    simple = shapewright.simplify(flattening(), inputs={"x": ["batch", 4, 4, 2]}).to_bytes()
    assert operators_of(simple) == ["CONV_2D", "RESHAPE"]
    assert_same(run(simple, noise(3, 4, 4, 2)), run(flattening(), noise(3, 4, 4, 2)))


def test_tensors_whose_scales_differ_stay_apart() -> None:
    main = Model().main
    x = main.input("qi8[n,2]", "x", scale=0.5)
    requantized = [main.add("QUANTIZE", [x], "qi8[n,2]", scale=scale) for scale in (1.0, 2.0)]
    magnitudes = [main.add("ABS", [x], "qi8[n,2]", scale=scale) for scale in (1.0, 2.0)]
    relabelled = main.add("RESHAPE", [x, main.constant([-1, 2])], "qi8[n,2]", scale=3.0)
    ones = [main.constant([1, 1], "qi8", scale=scale) for scale in (2.0, 4.0)]
    products = [main.add("MUL", [x, one], "qi8[n,2]", scale=0.5) for one in ones]
    results = [
        main.add("DEQUANTIZE", [each], "f32[n,2]") for each in (*requantized, *magnitudes, relabelled, *products)
    ]
    model = main.returns(*results).bytes()
    gear = shapewright.specialize(model, [{"n": 1}], inputs={"x": ["n", 2]}).gears[0].to_bytes()
    feed = np.array([[9, -21]], np.int8)
    assert_same(run(gear, feed), run(model, feed))


def test_fused_activations_and_result_types_tell_nodes_apart() -> None:
    main = Model().main
    x = main.input("f32[n]", "x")
    clamped = main.add("MUL", [x, main.constant(1, "f32")], "f32[n]", options("Mul", fusedActivationFunction=1))
    floored = main.add(
        "SUB", [main.constant([1]), main.constant([4])], "i32[1]", options("Sub", fusedActivationFunction=1)
    )
    casts = [main.add("CAST", [main.add("CAST", [x], kind)], "f32[n]") for kind in ("i32[n]", "bool[n]")]
    model = main.returns(main.add("NEG", [clamped], "f32[n]"), main.add("NEG", [floored], "i32[1]"), *casts).bytes()
    assert_same(run(shapewright.simplify(model).to_bytes(), 3 * noise(8)), run(model, 3 * noise(8)))


@pytest.mark.parametrize("as_option", [False, True])
@pytest.mark.parametrize("shape", [["batch", 4, 4, 2], ["batch", "side", 4, 2]])
def test_generalize_frees_a_frozen_target(as_option: bool, shape: list[int | str]) -> None:
    main = Model().main
    features = main.conv(main.input("f32[1,4,4,2]", "x"), (2, 6), "f32[1,4,4,6]")
    operands = [features] if as_option else [features, main.constant([1, 32, 3])]
    model = main.returns(main.add("RESHAPE", operands, "f32[1,32,3]", options("Reshape", newShape=[1, 32, 3]))).bytes()
    general = shapewright.generalize(model, inputs={"x": shape}).to_bytes()
    given = unpack(general).subgraphs[0].tensors[0]
    assert list(given.shape) == [1, 4, 4, 2]
    assert list(given.shapeSignature) == [size if isinstance(size, int) else -1 for size in shape]
    x = noise(3, 4, 4, 2)
    assert_same(run(general, x), [np.concatenate([run(model, item[None])[0] for item in x])])
    assert_same(run(general, x[:1], resize=False), run(model, x[:1]))


def assert_takes_batches(model: bytes, *shape: int) -> None:
    general = shapewright.generalize(model, inputs={"x": ["batch", *shape]}).to_bytes()
    x = noise(3, *shape)
    assert_same(run(general, x), [np.concatenate([run(model, item[None])[0] for item in x])])


def test_generalize_widens_a_slice_of_the_whole_batch() -> None:
    main = Model().main
    bounds = [main.constant(each) for each in ([0, 0], [1, 2], [1, 1])]
    cut = main.add("STRIDED_SLICE", [main.input("f32[1,6]", "x"), *bounds], "f32[1,2]", options("StridedSlice"))
    assert_takes_batches(main.returns(cut).bytes(), 6)


def test_generalize_finds_the_batch_among_axes_of_size_one() -> None:
    main = Model().main
    x = main.input("f32[1,1,6]", "x")
    step = main.add("TANH", [main.add("UNPACK", [x], "f32[1,6]", options("Unpack", num=1))], "f32[1,6]")
    steps = main.add("PACK", [step], "f32[1,1,6]", options("Pack", valuesCount=1))
    joined = main.add("CONCATENATION", [steps, x], "f32[1,1,12]", options("Concatenation", axis=2))
    assert_takes_batches(main.returns(joined).bytes(), 1, 6)


def test_generalize_makes_a_pool_over_the_whole_image_follow_its_size() -> None:
    main = Model().main
    pool = options("Pool2D", padding=1, strideW=7, strideH=7, filterWidth=7, filterHeight=7)
    model = main.returns(main.add("AVERAGE_POOL_2D", [main.input("f32[1,7,7,2]", "x")], "f32[1,1,1,2]", pool)).bytes()
    general = shapewright.generalize(model, inputs={"x": [1, "height", "width", 2]}).to_bytes()
    assert_same(run(general, noise(1, 9, 16, 2)), [noise(1, 9, 16, 2).mean((1, 2), keepdims=True)])


def test_verify_runs_facts_and_rewrites() -> None:
    assert shapewright.verify(flattening(), inputs=IMAGES, samples=3)
    gear = shapewright.specialize(flattening(), [{"batch": 2, "side": 5}], inputs=IMAGES).gears[0].to_bytes()
    assert shapewright.verify(flattening(), gear, inputs=IMAGES)
    damaged = bytearray(gear)
    unpack(damaged).buffers[1].data[:] = 0
    assert shapewright.verify(flattening(), bytes(damaged), inputs=IMAGES).verdict == "refuted"


def test_cost_counts_a_convolution() -> None:
    assert shapewright.cost(flattening(), inputs={"x": [2, 6, 6, 2]}).report["cost"]["macs"] == 2 * 3 * 3 * 3 * 18


def test_cost_counts_a_depthwise_and_a_transposed_convolution() -> None:
    main = Model().main
    operands = [main.input("f32[1,4,4,2]"), main.weights(1, 3, 3, 6), main.weights(6)]
    x = main.add("DEPTHWISE_CONV_2D", operands, settings=options("DepthwiseConv2D", strideW=1, strideH=1))
    operands = [main.constant([1, 8, 8, 5]), main.weights(5, 2, 2, 6), x]
    y = main.add("TRANSPOSE_CONV", operands, settings=options("TransposeConv", strideW=2, strideH=2))
    assert shapewright.cost(main.returns(y).bytes()).report["cost"]["macs"] == 4 * 4 * 6 * (3 * 3 + 5 * 2 * 2)


def test_another_formats_name_is_refused(tmp_path: Path) -> None:
    with pytest.raises(shapewright.InputError, match=r"model\.tflite"):
        shapewright.infer(flattening()).save(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())

"""Plans and gears in TensorFlow Lite Micro."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import shapewright
from building import SAME, Model, metadata_of, operators_of, options, unpack
from running import assert_same, noise, run
from tflite_micro import runtime

PLAN = "OfflineMemoryAllocation"


def run_micro(model: bytes, capfd: pytest.CaptureFixture[str]) -> tuple[np.ndarray, int]:
    """The output, and the bytes of the arena's head, which the runtime only prints."""
    interpreter = runtime.Interpreter.from_bytes(model, arena_size=1 << 22)
    given = interpreter.get_input_details(0)
    interpreter.set_input((20 * noise(*given["shape"])).astype(given["dtype"]), 0)
    interpreter.invoke()
    interpreter.print_allocations()
    return interpreter.get_output(0), int(re.findall(r"allocation head (\d+)", capfd.readouterr().err)[-1])


def chain(*channels: int) -> Model:
    main = Model().main
    x = main.input(f"f32[n,8,8,{channels[0]}]", "x")
    for pair in zip(channels, channels[1:], strict=False):
        x = main.conv(x, pair, f"f32[n,8,8,{pair[1]}]")
    return main.returns(x)


def badly_packed() -> Model:
    """Largest first, the last tensor takes the bottom, the input too, and the first result ends up on top."""
    return chain(3, 2, 2, 4)


def badly_ordered() -> Model:
    main = Model().main
    x = main.input("f32[1,8,8,1]", "x")
    wide = [main.conv(x, (1, 16), "f32[1,8,8,16]") for _ in range(3)]
    narrow = [main.conv(each, (16, 1), "f32[1,8,8,1]") for each in wide]
    return main.returns(main.add("CONCATENATION", narrow, "f32[1,8,8,3]", options("Concatenation", axis=3)))


def residual() -> Model:
    main = Model().main
    x = main.conv(main.input("f32[1,8,8,1]", "x"), (1, 8), "f32[1,8,8,8]")
    total = main.add("ADD", [main.conv(x, (8, 8), "f32[1,8,8,8]"), x], "f32[1,8,8,8]", options("Add"))
    return main.returns(main.add("RESHAPE", [total, main.constant([1, 512])], "f32[1,512]"))


def with_scratch() -> Model:
    """A quantized transposed convolution and a quantized mean both sum in buffers of their own."""
    main = Model().main
    operands = [
        main.constant([1, 8, 8, 4]),
        main.constant(np.ones((4, 2, 2, 4)), "qi8"),
        main.input("qi8[1,4,4,4]", "x"),
    ]
    x = main.add(
        "TRANSPOSE_CONV", operands, "qi8[1,8,8,4]", options("TransposeConv", padding=SAME, strideW=2, strideH=2)
    )
    x = main.add("PAD", [x, main.constant([[0, 0], [0, 0], [0, 0], [0, 12]])], "qi8[1,8,8,16]")
    x = main.add("RELU", [x], "qi8[1,8,8,16]")
    return main.returns(main.add("MEAN", [x, main.constant([3])], "qi8[1,8,8]", options("Reducer")))


@pytest.mark.parametrize(
    ("make", "head"), [(badly_packed, 1536), (badly_ordered, 4864), (residual, 4096), (with_scratch, 1376)]
)
def test_a_plan_saves_what_it_says(
    make: Callable[[], Model], head: int, tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    plan = shapewright.save_plan(make().bytes(), tmp_path / "planned.tflite")
    wanted, before = run_micro(make().bytes(), capfd)
    got, after = run_micro((tmp_path / "planned.tflite").read_bytes(), capfd)
    assert (plan.runtime_bytes, plan.arena_bytes, plan.is_written) == (before, after, True)
    assert after == head < before
    assert got.tobytes() == wanted.tobytes()


@pytest.mark.parametrize("make", [badly_packed, badly_ordered, residual])
def test_a_convolution_never_overlaps_its_input(make: Callable[[], Model], tmp_path: Path) -> None:
    shapewright.save_plan(make().bytes(), tmp_path / "planned.tflite")
    planned = (tmp_path / "planned.tflite").read_bytes()
    graph, offsets = unpack(planned).subgraphs[0], np.frombuffer(metadata_of(planned)[PLAN], np.int32)[3:]
    for name, op in zip(operators_of(planned), graph.operators, strict=True):
        low, high = sorted((op.inputs[0], op.outputs[0]), key=lambda index: offsets[index])
        assert name != "CONV_2D" or offsets[low] + 4 * np.prod(graph.tensors[low].shape) <= offsets[high]


def test_without_a_gain_no_plan_is_written(tmp_path: Path) -> None:
    plan = shapewright.save_plan(chain(2, 4).bytes(), tmp_path / "same.tflite")
    assert not plan.is_written and "Nothing is gained" in str(plan)
    assert metadata_of((tmp_path / "same.tflite").read_bytes()) == {}


def test_a_plan_is_for_one_size(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    path = tmp_path / "planned.tflite"
    with pytest.raises(shapewright.JobError, match="one size"):
        shapewright.save_plan(badly_packed().bytes(), path, inputs={"x": ["n", 8, 8, 3]}, dims={"n": (1, 4)})
    shapewright.save_plan(badly_packed().bytes(), path)
    assert list(unpack(path.read_bytes()).subgraphs[0].tensors[0].shapeSignature) == [-1, 8, 8, 3]
    plan = shapewright.save_plan(badly_packed().bytes(), path, inputs={"x": [2, 6, 8, 3]})
    output, head = run_micro(path.read_bytes(), capfd)
    assert head == plan.arena_bytes
    np.testing.assert_allclose(output, run(badly_packed().bytes(), 20 * noise(2, 6, 8, 3))[0], atol=1e-2)


def test_a_file_that_has_a_plan_is_left_alone(tmp_path: Path) -> None:
    shapewright.save_plan(badly_packed().bytes(), tmp_path / "planned.tflite")
    with pytest.raises(shapewright.JobError, match="plan already"):
        shapewright.save_plan(tmp_path / "planned.tflite", tmp_path / "again.tflite")
    assert not (tmp_path / "again.tflite").exists()


def test_a_gear_runs_at_its_new_size(capfd: pytest.CaptureFixture[str]) -> None:
    gear = shapewright.specialize(chain(2, 1).bytes(), [{"side": 5}], inputs={"x": [1, "side", "side", 2]}).gears[0]
    assert_same([run_micro(gear.to_bytes(), capfd)[0] / 20], [run(chain(2, 1).bytes(), 20 * noise(1, 5, 5, 2))[0] / 20])


def test_the_search_for_orders_serves_every_target() -> None:
    """Run on demand, the narrow branch would be held while the wide one runs."""
    main = Model().main
    x = main.input("f32[1,8,8,1]", "x")
    held = main.conv(x, (1, 8), "f32[1,8,8,8]")
    squeezed = main.conv(main.conv(x, (1, 16), "f32[1,8,8,16]"), (16, 1), "f32[1,8,8,1]")
    joined = main.add("CONCATENATION", [held, squeezed], "f32[1,8,8,9]", options("Concatenation", axis=3))
    plan = shapewright.plan(main.returns(joined).bytes())
    assert (plan.report["plan"]["order"], plan.arena_bytes) == ([1, 2, 0, 3], 18 * 256)

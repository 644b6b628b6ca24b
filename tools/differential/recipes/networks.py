"""The layers of neural networks."""

from __future__ import annotations

from typing import Any

from differential.builder import Builder, Call, Recipe, Value, call
from differential.recipes.arithmetic import broadcastable


def image(g: Builder) -> Value:
    return g.tensor(3, 4, "f32")


def window(g: Builder, kernel: list[int], dilates: bool = True) -> dict[str, Any]:
    """The attributes that place a kernel."""
    axes = len(kernel)
    automatic = g.pick(None, None, None, None, '"SAME_UPPER"', '"SAME_LOWER"', '"VALID"')
    return {
        "strides": g.maybe(g.integers(axes, 1, 3)),
        "dilations": g.integers(axes, 1, 2) if dilates and g.chance(0.3) else None,
        "auto_pad": automatic,
        "pads": None if automatic else g.maybe([g.random.randrange(size) for size in kernel * 2]),
    }


def conv(g: Builder) -> Call:
    x = image(g)
    kernel = g.integers(x.rank - 2, 1, 3)
    groups = g.pick(1, 1, max(x.shape[1], 1))
    filters = groups * g.pick(1, 2)
    shape = [filters, x.shape[1] // groups, *kernel]
    attributes: dict[str, Any] = window(g, kernel) | {"group": groups, "kernel_shape": g.maybe(kernel)}
    if g.chance(0.85):
        return call("Conv", x, g.weights(shape), g.weights([filters]) if g.chance(0.5) else None, **attributes)
    codes, weights = f"Cast<to = u8>({x})", g.weights(shape, "u8")
    return g.pick(
        call("ConvInteger", codes, weights, **attributes),
        call("QLinearConv", codes, 0.5, "u8(0)", weights, 0.5, "u8(0)", 0.5, "u8(0)", **attributes),
    )


def conv_transpose(g: Builder) -> Call:
    x = image(g)
    kernel = g.integers(x.rank - 2, 1, 3)
    attributes: dict[str, Any] = window(g, kernel) | {"group": g.pick(1, 1, max(x.shape[1], 1))}
    if strides := attributes["strides"]:
        attributes["output_padding"] = g.maybe([g.random.randrange(stride) for stride in strides])
    if g.chance(0.15):
        attributes["output_shape"] = [size + g.pick(0, 1, 2) for size in x.shape[2:]]
    return call("ConvTranspose", x, g.weights([x.shape[1], g.pick(1, 2), *kernel]), **attributes)


def pool(g: Builder) -> Call:
    x = image(g)
    op = g.pick("MaxPool", "MaxPool", "AveragePool", "LpPool")
    if g.chance(0.15):
        return call(f"Global{op}", x)
    kernel = g.integers(x.rank - 2, 1, 4)
    attributes = window(g, kernel, dilates=g.opset >= (10 if op == "MaxPool" else 19))
    attributes["ceil_mode"] = g.maybe(1) if g.opset >= (18 if op == "LpPool" else 10) else None
    return call(op, x, results=g.pick(1, 1, 2) if op == "MaxPool" else 1, kernel_shape=kernel, **attributes)


def resize(g: Builder) -> Call:
    x = g.tensor(2, 4, "f32")
    scales = [1.0] * (x.rank - 2) + [g.pick(0.5, 0.7, 1.0, 1.3, 2.0, 3.0) for _ in range(2)]
    mode = g.pick(None, None, '"linear"')
    if g.opset < 9:
        return call("Upsample", x, scales=scales, mode=mode)
    if g.opset < 11:
        return call("Upsample" if g.opset == 9 else "Resize", x, scales, mode=mode)
    nothing = None if g.opset >= 13 else "f32([])"
    axes = g.maybe([x.rank - 2, x.rank - 1]) if g.opset >= 18 else None
    if g.chance(0.5):
        return call("Resize", x, nothing, scales[-2:] if axes else scales, mode=mode, axes=axes)
    sizes = g.sizes(([] if axes else x.shape[:-2]) + g.integers(2, 1, 6))
    policy = g.pick(None, '"not_larger"', '"not_smaller"') if axes else None
    return call("Resize", x, nothing, nothing, sizes, mode=mode, axes=axes, keep_aspect_ratio_policy=policy)


def matmul(g: Builder) -> Call:
    x = g.tensor(1, 4, "f32")
    batch = [g.pick(size, 1) for size in x.shape[:-2]][g.pick(0, 1) :]
    shape = g.pick([x.shape[-1]], [x.shape[-1], 3], [*batch, x.shape[-1], 2], [2, *batch, x.shape[-1], 2])
    if g.chance(0.15):
        return call("MatMulInteger", f"Cast<to = u8>({x})", g.weights(shape, "u8"))
    return call("MatMul", x, g.pick(g.weights(shape), g.shaped(shape).text))


def gemm(g: Builder) -> Call:
    x = g.tensor(2, 2, "f32")
    flip_a, flip_b = g.chance(0.3), g.chance(0.5)
    rows, inner = reversed(x.shape) if flip_a else x.shape
    bias = g.weights(g.pick([3], [rows, 1], [rows, 3], [1])) if g.chance(0.7) else None
    return call("Gemm", x, g.weights([3, inner] if flip_b else [inner, 3]), bias, transA=flip_a, transB=flip_b)


def einsum(g: Builder) -> Call:
    x = g.tensor(1, 4, "f32")
    letters = "ijkl"[: x.rank]
    if g.chance(0.3):
        kept = "".join(g.random.sample(letters, g.random.randint(0, x.rank)))
        return call("Einsum", x, equation=f'"{letters}->{kept}"')
    equation = g.pick(f"{letters},{letters[-1]}z->{letters[:-1]}z", "...i,iz->...z", "...i,iz", f"{letters},yz")
    return call("Einsum", x, g.shaped([x.shape[-1], 2]), equation=f'"{equation}"')


def channel_norm(g: Builder) -> Call:
    x = g.tensor(2, 4, "f32")
    scale, bias = (g.weights([x.shape[1]]) for _ in range(2))
    return g.pick(
        call("BatchNormalization", x, scale, bias, bias, f"Abs({scale})"),
        call("BatchNormalization", x, scale, bias, bias, [1.5] * max(x.shape[1], 1)),
        call("InstanceNormalization", x, scale, bias),
        call("GroupNormalization", x, scale, bias, num_groups=g.pick(1, 2)),
        call("LRN", x, size=3),
        call("MeanVarianceNormalization", x, axes=[0]),
    )


def layer_norm(g: Builder) -> Call:
    x = g.tensor(1, 4, "f32")
    axis = g.axis(x.rank)
    scale = g.weights(x.shape[axis:]) if g.chance(0.7) else broadcastable(g, x)
    if g.opset >= 23 and g.chance(0.5):
        return call("RMSNormalization", x, scale, axis=axis)
    return call("LayerNormalization", x, scale, g.maybe(scale), results=g.pick(1, 3), axis=axis)


def quantize(g: Builder) -> Call:
    x = g.tensor(1, 4, "f32")
    if g.chance(0.2):
        return call("DynamicQuantizeLinear", x, results=3)
    axis = g.maybe(g.axis(x.rank)) if g.opset >= 13 else None
    shape = [] if axis is None else [x.shape[axis]]
    block = g.maybe(2) if axis is not None and g.opset >= 21 else None
    if block and axis is not None:
        shape = list(x.shape)
        shape[axis] = (shape[axis] + 1) // 2
    scale, zero = g.weights(shape), g.maybe(g.weights(shape, "u8"))
    codes = call("QuantizeLinear", x, scale, zero, axis=axis, block_size=block)
    return g.pick(codes, call("DequantizeLinear", f"Cast<to = u8>({x})", scale, zero, axis=axis, block_size=block))


def recurrent(g: Builder) -> Call:
    x = g.tensor(3, 3, "f32")
    op, gates = g.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    directions = g.pick(1, 2)
    weights = [g.weights([directions, 2 * gates, columns]) for columns in (x.shape[2], 2)]
    state = g.weights([directions, x.shape[1], 2]) if g.chance(0.5) else None
    direction = '"bidirectional"' if directions == 2 else None
    return call(op, x, *weights, None, None, state, results=2, hidden_size=2, direction=direction)


def detection(g: Builder) -> Call:
    batch, boxes = g.pick(1, 2), g.pick(2, 3, 5)
    if g.chance(0.6):
        scores = g.shaped([batch, g.pick(1, 2), boxes])
        return call("NonMaxSuppression", g.shaped([batch, boxes, 4]), scores, g.sizes([g.pick(0, 2, 9)]), [0.5])
    x = g.tensor(4, 4, "f32")
    return call("GridSample", x, g.shaped([x.shape[0], 2, boxes, 2]))


def spectrum(g: Builder) -> Call:
    length = g.pick(4, 5, 6)
    signal = g.shaped([2, length, 1])
    return g.pick(
        call("DFT", signal, g.maybe(g.scalar(4)), onesided=g.maybe(1)),
        call("STFT", signal, g.scalar(2), g.maybe(f"HannWindow({g.scalar(3)})"), g.scalar(3)),
    )


def fused(g: Builder) -> Call:
    x = g.tensor(3, 3, "f32")
    batch, length, width = x.shape
    vector = g.weights([width])
    memory = g.shaped([batch, g.pick(length, 3), width])
    return g.pick(
        call("com.microsoft::BiasGelu", x, vector),
        call("com.microsoft::SkipLayerNormalization", x, g.shaped(x.shape), vector),
        call("com.microsoft::MultiHeadAttention", x, memory, memory, num_heads=g.pick(1, 2)),
        call("com.microsoft::FusedMatMul", x, memory, transB=1),
        call("Attention", x, memory, memory, q_num_heads=1, kv_num_heads=1),
    )


RECIPES: list[Recipe] = [
    *(conv_transpose, gemm, einsum, channel_norm, layer_norm, quantize, recurrent, detection, spectrum, fused),
    *(conv, pool, resize, matmul) * 2,
]

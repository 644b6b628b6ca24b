"""Operators that move, cut, join and index tensors."""

from __future__ import annotations

import math

from differential.builder import Builder, Call, Recipe, Value, call
from differential.recipes.arithmetic import broadcastable, small

INT64_MAX = 2**63 - 1


def subject(g: Builder, least_rank: int = 1) -> Value:
    """Any tensor, and often one whose elements are followed."""
    x = small(g) if g.chance(0.2) else g.tensor(least_rank)
    g.need(x.rank >= least_rank)
    return x


def with_size(shape: list[int], axis: int, size: int) -> list[int]:
    changed = list(shape)
    changed[axis] = size
    return changed


def reshape(g: Builder) -> Call:
    x = subject(g, 0)
    target = list(x.shape)
    for _ in range(g.pick(1, 1, 2)):
        at = g.random.randint(0, len(target))
        if at + 1 < len(target) and g.chance(0.5):
            target[at : at + 2] = [target[at] * target[at + 1]]
        elif at < len(target) and target[at] % 2 == 0:
            target[at : at + 1] = [target[at] // 2, 2]
        else:
            target.insert(at, 1)
    target = [0 if x.shape[at : at + 1] == [size] and g.chance(0.3) else size for at, size in enumerate(target)]
    if g.chance(0.5):
        target[g.random.randrange(len(target))] = -1
    return call("Reshape", x, g.sizes(target), allowzero=g.pick(None, None, 1) if g.opset >= 14 else None)


def with_axes(g: Builder, op: str, x: Value, axes: list[int] | None) -> Call:
    return call(op, x, axes) if g.opset >= 13 else call(op, x, axes=axes)


def squeeze(g: Builder) -> Call:
    x = subject(g)
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    return with_axes(g, "Squeeze", x, [g.pick(*ones)] if ones and g.chance(0.9) else None)


def unsqueeze(g: Builder) -> Call:
    x = subject(g, 0)
    return with_axes(g, "Unsqueeze", x, g.axes(x.rank + 1)[:2])


def rearrange(g: Builder) -> Call:
    x = subject(g)
    return g.pick(
        call("Flatten", x, axis=g.pick(g.axis(x.rank), x.rank)),
        call("Transpose", x, perm=g.maybe(g.random.sample(range(x.rank), x.rank))),
        call("Trilu", x, g.maybe(g.scalar(1)), upper=g.maybe(0)),
        call("Dropout", x, results=g.pick(1, 2)),
    )


def concat(g: Builder) -> Call:
    x = subject(g)
    axis = g.axis(x.rank)
    others = [g.shaped(with_size(x.shape, axis, g.pick(x.shape[axis], 1, 2)), x.dtype) for _ in range(g.pick(1, 1, 2))]
    return call("Concat", x, *others, axis=axis)


def split(g: Builder) -> Call:
    x = subject(g)
    axis = g.axis(x.rank)
    if g.chance(0.5):
        parts = g.pick(1, 2, 2, 3)
        return call("Split", x, results=parts, axis=axis, num_outputs=parts if g.opset >= 18 else None)
    first = g.random.randint(0, x.shape[axis])
    sizes = [first, x.shape[axis] - first]
    if g.opset < 13:
        return call("Split", x, results=2, axis=axis, split=sizes)
    return call("Split", x, g.sizes(sizes), results=2, axis=axis)


def slice_(g: Builder) -> Call:
    x = subject(g)
    axes = g.axes(x.rank)[:2]
    steps = [g.pick(1, 1, 1, 2, 3, -1, -2) if g.opset >= 10 else 1 for _ in axes]
    starts = [g.pick(0, 0, 1, 2, -2, -9) if step > 0 else g.pick(-1, -1, 2, 9, -9, INT64_MAX) for step in steps]
    ends = [
        g.pick(2, 3, 5, -1, 0, INT64_MAX) if step > 0 else g.pick(0, -3, -9, -INT64_MAX, 2**31 - 1) for step in steps
    ]
    if g.opset < 10:
        return call("Slice", x, starts=starts, ends=ends, axes=axes)
    return call("Slice", x, g.sizes(starts), g.sizes(ends), axes, g.sizes(steps) if g.chance(0.1) else steps)


def expand(g: Builder) -> Call:
    x = subject(g, 0)
    return call("Expand", x, g.sizes(broadcastable(g, x).shape))


def tile(g: Builder) -> Call:
    x = subject(g)
    return call("Tile", x, g.sizes([g.pick(0, 1, 1, 1, 2, 2, 3) for _ in x.shape]))


def fill(g: Builder) -> Call:
    shape = small(g).text if g.chance(0.5) else g.sizes(g.integers(g.pick(1, 2), 1, 4))
    return call("ConstantOfShape", shape, value=g.pick(None, "i64([2])", "bool([1])", "f32([0.5])"))


def pad(g: Builder) -> Call:
    x = subject(g)
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    pads = [g.pick(0, 0, 0, 1, 1, 2, -1) for _ in range(2 * (len(axes) if axes else x.rank))]
    mode = g.pick(None, None, '"reflect"', '"edge"', '"wrap"' if g.opset >= 19 else None)
    if g.opset < 11:
        return call("Pad", x, pads=pads, mode=mode)
    return call("Pad", x, g.sizes(pads), None, axes, mode=mode)


def indices(g: Builder, size: int) -> str:
    index = g.random.randint(-size, max(size - 1, -size))
    counted = f"Range(0, {g.scalar(g.random.randint(0, size))}, 1)" if g.opset >= 11 else "[0]"
    return g.pick(g.scalar(index), g.sizes([index, 0]), counted, g.tensor(0, 2, "i64").text)


def gather(g: Builder) -> Call:
    x = subject(g)
    axis = g.axis(x.rank)
    return call("Gather", x, indices(g, x.shape[axis]), axis=axis)


def by_elements(g: Builder) -> Call:
    x = subject(g)
    axis = g.axis(x.rank)
    shape = with_size([g.pick(size, size, 1) for size in x.shape], axis, g.pick(1, 2, 3))
    places = f"ConstantOfShape<value = i64([{g.pick(0, 1, -1)}])>({g.sizes(shape)})"
    places = g.pick(places, g.weights(shape, "i64"))
    if g.chance(0.5):
        return call("GatherElements", x, places, axis=axis)
    return call("ScatterElements" if g.opset >= 11 else "Scatter", x, places, g.shaped(shape, x.dtype), axis=axis)


def by_coordinates(g: Builder) -> Call:
    x = subject(g)
    batch = g.pick(0, 0, 1) if g.opset >= 12 and x.rank > 1 else 0
    depth = g.random.randint(1, x.rank - batch)
    outer = x.shape[:batch] + g.integers(g.pick(0, 1, 1), 1, 3)
    places = g.weights([*outer, depth], "i64")
    if batch or g.chance(0.5):
        return call("GatherND", x, places, batch_dims=batch or None)
    return call("ScatterND", x, places, g.shaped(outer + x.shape[depth:], x.dtype))


def one_hot(g: Builder) -> Call:
    x = g.tensor(0, 3, "i64")
    return call("OneHot", x, g.pick(g.scalar(3), g.size(2)), [0.0, 1.0], axis=g.axis(x.rank + 1))


def blocks(g: Builder) -> Call:
    if g.chance(0.5):
        return call("SpaceToDepth", g.shaped([g.pick(1, 2), 3, g.pick(2, 4), g.pick(4, 6)]), blocksize=2)
    return call("DepthToSpace", g.shaped([g.pick(1, 2), g.pick(4, 8), 2, 3]), blocksize=2)


def reverse_sequence(g: Builder) -> Call:
    x = g.tensor(2)
    batch = g.pick(0, 1)
    return call("ReverseSequence", x, g.shaped([x.shape[batch]], "i64"), batch_axis=batch, time_axis=1 - batch)


def center_crop_pad(g: Builder) -> Call:
    x = g.tensor(1)
    axes = g.axes(x.rank)
    return call("CenterCropPad", x, g.sizes(g.integers(len(axes), 1, 5)), axes=axes)


def flatten_all(g: Builder) -> Call:
    x = g.tensor(1)
    return call("Reshape", x, g.sizes([g.pick(-1, math.prod(x.shape))]))


RECIPES: list[Recipe] = [
    *(squeeze, unsqueeze, tile, fill, one_hot, blocks, reverse_sequence, center_crop_pad, flatten_all),
    *(rearrange, split, expand, pad, gather, by_elements, by_coordinates) * 2,
    *(reshape, concat, slice_) * 3,
]

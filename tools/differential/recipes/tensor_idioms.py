"""What exporters do with computed sizes: cut, pad and reshape tensors, inside branches and loops too.

Most idioms guard their amounts, as a model's author would, so that many graphs run at every size.
"""

from __future__ import annotations

import numpy as np

from differential.builder import Builder, Call, Recipe, Unsuitable, Value, call
from differential.recipes.control import MOST_DEPTH, body_text
from differential.recipes.layout import INT64_MAX
from differential.recipes.size_idioms import (
    amount,
    clamped,
    condition,
    data,
    derived,
    operand,
    size_of,
    small,
    vector,
    with_axes,
)

GUARDED = 0.85


def _late_axis(g: Builder, x: Value) -> int:
    """The last axes are those that follow the symbols."""
    return max(g.integers(2, 0, x.rank - 1))


def slice_(g: Builder, x: Value) -> Call:
    step = g.pick(1, 1, 1, 2, 3, -1, -2)
    first, last = (0, INT64_MAX) if step > 0 else (-1, -INT64_MAX)
    n = amount(g)
    start, end = g.pick((first, n), (first, n), (n, last), (f"Neg({n})", last), (g.pick(1, -2), n))
    return call("Slice", x, vector(g, start), vector(g, end), [_late_axis(g, x)], None if step == 1 else [step])


def pad(g: Builder, x: Value) -> Call:
    pads: list[object] = [0] * (2 * x.rank)
    axis = _late_axis(g, x)
    pads[axis + x.rank] = small(g, g.pick(0, 0, 0, -1), 3)
    pads[axis] = g.pick(0, 0, 1, pads[axis + x.rank])
    amounts = f"Concat<axis = 0>({pads[:axis]}, {vector(g, *pads[axis:])})" if axis else vector(g, *pads)
    return call("Pad", x, amounts, mode=g.pick(None, None, None, None, '"edge"', '"reflect"'))


def reshape(g: Builder, x: Value) -> Call:
    n = size_of(g, x, _late_axis(g, x))
    target: list[object] = g.pick([n, -1], [-1, n], [1, -1, n], [0, -1], [f"Size({x})"], [-1, 2])
    if not g.chance(GUARDED):
        target = [derived(g, n), -1]
    return call("Reshape", x, vector(g, *target), allowzero=1 if g.opset >= 14 and g.chance(0.2) else None)


def windows(g: Builder, x: Value) -> Call:
    """Pads the last axis to a multiple, and folds it."""
    k, n = g.pick(2, 3, 4), size_of(g, x, -1)
    extra = g.one(call("Mod", f"Sub({k}, Mod({n}, {k}))", k))
    padded = f"Pad({x}, Concat<axis = 0>({[0] * (2 * x.rank - 1)}, {vector(g, extra)}))"
    folded = vector(g, f"Div(Add({n}, {extra}), {k})", k)
    return call("Reshape", padded, f"Concat<axis = 0>(Slice(Shape({x}), [0], [-1]), {folded})")


def resize(g: Builder, x: Value) -> Call:
    g.need(x.rank >= 2)
    mode = g.pick('"nearest"', '"nearest"', '"linear"')
    nothing = "f32([])" if g.opset < 13 else None
    if g.chance(0.5):
        scales = [1.0] * (x.rank - 2) + [g.pick(0.33333334, 0.5, 0.7, 1.0, 1.5, 2.0) for _ in range(2)]
        return call("Resize", x, nothing, scales, mode=mode)
    sizes = f"Concat<axis = 0>(Slice(Shape({x}), [0], [-1]), {vector(g, small(g, 1, 9))})"
    return call("Resize", x, nothing, nothing, sizes, mode=mode)


def _part_of(g: Builder, whole: Value) -> Value:
    n = derived(g, g.pick(whole, operand(g)))
    return clamped(g, n, g.pick(0, 1), whole) if g.chance(GUARDED) else n


def split(g: Builder, x: Value) -> Call:
    axis = _late_axis(g, x)
    if g.opset < 13 or g.chance(0.2):
        return call("Split", x, results=2, axis=axis, num_outputs=2 if g.opset >= 18 else None)
    whole = size_of(g, x, axis)
    first = _part_of(g, whole)
    return call("Split", x, vector(g, first, f"Sub({whole}, {first})"), results=2, axis=axis)


def top_k(g: Builder, x: Value) -> Call:
    axis = _late_axis(g, x)
    return call("TopK", x, vector(g, _part_of(g, size_of(g, x, axis))), results=2, axis=axis)


def repeat(g: Builder, x: Value) -> Call:
    if g.chance(0.5):
        return call("Tile", x, vector(g, *[1] * (x.rank - 1), small(g, g.pick(0, 1), 2)))
    return call("Expand", x, vector(g, small(g, 1, 2), *[1] * x.rank))


def concat(g: Builder, x: Value) -> Call:
    axis = _late_axis(g, x)
    piece = f"Slice({x}, [0], {vector(g, amount(g))}, [{axis}])" if g.chance(GUARDED) else data(g, x.rank, x.rank)
    return call("Concat", x, piece, axis=axis)


def positions(g: Builder, x: Value) -> Call:
    n = size_of(g, x, -1)
    count = n if g.chance(GUARDED) else small(g, 0, 9)
    if g.chance(0.3):
        return call("Gather", x, f"Range(0, {count}, {g.pick(1, 2)})", axis=-1)
    ramp = f"Cast<to = {x.dtype}>(Range(0, {count}, 1))"
    return call("Add", x, g.pick(ramp, ramp, f"Slice({x.dtype}[{g.pick(8, 64)}], [0], {vector(g, count)})"))


def scale(g: Builder, x: Value) -> Call:
    """Carries a computed size into the elements, where a wrong one shows."""
    return call(g.pick("Add", "Mul"), x, f"Cast<to = {x.dtype}>(Mod({amount(g)}, 7))")


def pool(g: Builder, x: Value) -> Call:
    g.need(x.rank in (3, 4))
    axes, kernel = x.rank - 2, g.pick(1, 2, 2, 3)
    window = {"kernel_shape": [kernel] * axes, "strides": [g.pick(1, 2, 3)] * axes, "pads": [kernel // 2] * 2 * axes}
    return call(g.pick("MaxPool", "AveragePool"), x, results=1, ceil_mode=g.maybe(1), **window)


def convolve(g: Builder, x: Value) -> Call:
    g.need(x.rank == 4 and 0 < x.shape[1] <= 4)
    channels = g.pick(2, 3)
    y = call("Conv", x, f"{x.dtype}{[channels, x.shape[1], 3, 3]}", pads=[1] * 4, strides=g.maybe([2, 2]))
    return g.pick(y, call("Relu", y.text), call(g.pick("Mul", "Add"), y.text, f"{x.dtype}{[channels, 1, 1]}"))


def plain(g: Builder, x: Value) -> Call:
    return g.pick(
        call("Cast", x, to="f16" if x.dtype == "f32" else "f32"),
        call(g.pick("Identity", "Relu", "Transpose"), x),
        call("Add", x, f"Cast<to = {x.dtype}>(ConstantOfShape(Shape({x})))"),
        with_axes(g, "Unsqueeze", x, [0]),
    )


def _alike(g: Builder, x: Value) -> Value:
    """What one or two idioms make of `x`, with its dtype and nearly always its rank."""
    result = x
    for _ in range(g.pick(1, 1, 2)):
        try:
            made = g.add(g.pick(*IDIOMS)(g, result))[0]
        except Unsuitable:
            continue
        if made.dtype == x.dtype and (made.rank == x.rank or g.chance(0.1)) and made.rank > 0:
            result = made
    return result


def if_(g: Builder, x: Value) -> Call:
    g.need(g.depth < MOST_DEPTH)
    branches = []
    gives_a_size = g.chance(0.3)
    for _ in range(2):
        with g.subgraph() as statements:
            results: list[object] = [_alike(g, x) if g.chance(0.8) else x, *([amount(g)] if gives_a_size else [])]
            branches.append(body_text([], statements, results))
    return call("If", condition(g), results=1 + gives_a_size, then_branch=branches[0], else_branch=branches[1])


def _parameter(g: Builder, start: Value) -> Value:
    """A body's input. It may take the name of its start, which the body then reaches only through a copy."""
    if g.chance(0.7):
        return Value(g.name(), start.witness)
    g.one(g.pick(call("Identity", start), call("Cast", start, to=start.dtype)))
    return Value(start.text, start.witness)


def loop(g: Builder, x: Value) -> Call:
    g.need(g.depth < MOST_DEPTH)
    trips = small(g, 0, 3) if g.chance(0.7) else g.pick(0, 1, 2, 3)
    count = operand(g)
    index, go = Value(g.name(), np.array(0)), g.name()
    state, counter = _parameter(g, x), _parameter(g, count)
    with g.subgraph(index, state, counter) as statements:
        next_state = _alike(g, state)
        moved = g.one(call("Add", counter, g.pick(1, index, operand(g)))) if g.chance(0.6) else derived(g, counter)
        again = condition(g) if g.chance(0.2) else go
        emitted = [g.pick(moved, f"Cast<to = f32>(Shape({next_state}))", data(g))] if g.chance(0.5) else []
        parameters = [f"{index}: i64[]", f"{go}: bool[]", f"{state}: {x.dtype}[...]", f"{counter}: i64[]"]
        body = body_text(
            parameters, statements, [again, next_state, f"Mod({moved}, 64)" if g.chance(0.2) else moved, *emitted]
        )
    return call("Loop", trips, "true", x, count, results=2 + len(emitted), body=body)


IDIOMS = (
    *(reshape, windows, repeat, concat, positions, scale, pool, convolve),
    *(slice_, pad, resize, split, top_k, plain, if_, loop) * 2,
)


def _any_idiom(g: Builder) -> Call:
    return g.pick(*IDIOMS)(g, data(g))


RECIPES: list[Recipe] = [_any_idiom]

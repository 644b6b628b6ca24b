"""Branches, loops, sequences and optionals."""

from __future__ import annotations

import numpy as np

from differential.builder import Builder, Call, Recipe, Value, call
from differential.recipes import arithmetic, layout

MOST_DEPTH = 2


def body_text(parameters: list[str], statements: list[str], results: list[object]) -> str:
    returned = ", ".join(f"Identity({result})" for result in results)
    return f"({', '.join(parameters)}) {{ {'  '.join(statements)}  return {returned} }}"


def something_like(g: Builder, x: Value) -> Value:
    """Grows the graph a little, and gives its latest tensor of that type and rank."""
    g.grow(g.pick(0, 1, 1, 2))
    alike = [v for v in g.values if v.is_tensor and v.dtype == x.dtype and (v.rank == x.rank or g.chance(0.05))]
    return alike[-1] if alike else x


def if_(g: Builder) -> Call:
    g.need(g.depth < MOST_DEPTH)
    x = layout.subject(g, 0)
    branches = []
    for _ in range(2):
        with g.subgraph() as statements:
            branches.append(body_text([], statements, [next_state(g, x, "2")]))
    return call("If", arithmetic.condition(g), then_branch=branches[0], else_branch=branches[1])


def next_state(g: Builder, state: Value, index: str) -> Value:
    """What a loop might make of something that it carries."""
    if g.opset < 11 or g.chance(0.3):
        return something_like(g, state)
    if state.dtype == "i64" and state.witness.size <= 2:
        step = g.pick("1", "2", "-1", index, g.scalar(2))
        moved = call(g.pick("Add", "Add", "Sub", "Mul", "Max"), state, step)
        return g.one(g.pick(moved, moved, call("Min", moved.text, g.scalar(4))))
    axis = g.axis(state.rank)
    piece = g.shaped(layout.with_size(state.shape, axis, g.pick(1, 2)), state.dtype)
    grown = call("Concat", state, piece, axis=axis)
    return g.one(
        g.pick(
            grown,
            call("Concat", state, state, axis=axis),
            call("Concat", state, f"Slice({piece}, [0], Reshape({index}, [1]), [{axis}])", axis=axis),
            call("Slice", grown.text, [-4], [layout.INT64_MAX], [axis]),
            call("Slice", state, [1], [layout.INT64_MAX], [axis]),
            call("Transpose", state),
            call("Identity", g.pick(state, piece)),
        )
    )


def parameter(g: Builder, witness: object) -> Value:
    return Value(g.name(), witness)


def loop(g: Builder) -> Call:
    g.need(g.depth < MOST_DEPTH)
    starts = [layout.subject(g, 0) for _ in range(g.pick(1, 1, 2))]
    index, go = parameter(g, np.array(0)), parameter(g, np.array(True))
    states = [parameter(g, start.witness) for start in starts]
    stops = g.chance(0.4)
    with g.subgraph(index, *states) as statements:
        carried = [next_state(g, state, index.text) for state in states]
        emitted = [g.pick(index, something_like(g, index), g.tensor())] if g.chance(0.4) else []
        measure = g.pick(index.text, f"Size({carried[0]})")
        again = g.pick(f"Less({measure}, {g.scalar(g.pick(1, 2, 9))})", arithmetic.condition(g)) if stops else go
        parameters = [f"{index}: i64[]", f"{go}: bool[]", *(f"{state}: {state.dtype}[...]" for state in states)]
        body = body_text(parameters, statements, [again, *carried, *emitted])
    trips = g.scalar(g.pick(0, 1, 2, 3, 3)) if g.chance(0.9) else f"Cast<to = i64>({g.shaped([], 'bool')})"
    enter = g.pick("true", "true", arithmetic.condition(g).text) if stops else g.maybe("true")
    return Call(
        f"Loop<body = {body}>({trips}, {enter or '_'}, {', '.join(map(str, starts))})", len(carried) + len(emitted)
    )


def scan(g: Builder) -> Call:
    g.need(g.depth < MOST_DEPTH and g.opset >= 9)
    start, first = g.tensor(), g.tensor(1)
    axis = g.axis(first.rank)
    g.need(first.shape[axis] > 0)
    scanned = [first, g.shaped(first.shape, first.dtype)][: g.pick(1, 1, 2)]
    state = parameter(g, start.witness)
    slices = [parameter(g, np.asarray(x.witness.take(0, axis))) for x in scanned]
    with g.subgraph(state, *slices) as statements:
        emitted = something_like(g, slices[0])
        results: list[object] = [something_like(g, state) if g.chance(0.3) else state, emitted]
        body = body_text([value.declaration() for value in (state, *slices)], statements, results)
    axes = {"scan_input_axes": [axis] * len(scanned), "scan_output_axes": g.maybe([g.axis(emitted.rank + 1)])}
    return call("Scan", start, *scanned, results=2, body=body, num_scan_inputs=len(scanned), **axes)


def make_sequence(g: Builder) -> Call:
    x = layout.subject(g)
    axis = g.axis(x.rank)
    if g.chance(0.35):
        return call(
            "SequenceConstruct", x, g.shaped(layout.with_size(x.shape, axis, g.pick(x.shape[axis], 2)), x.dtype)
        )
    first = g.random.randint(0, x.shape[axis])
    split = g.pick(None, None, g.scalar(2), g.sizes([first, x.shape[axis] - first]))
    return call("SplitToSequence", x, split, axis=axis, keepdims=g.maybe(0))


def sequence(g: Builder) -> Value:
    g.need(g.opset >= 11)
    return g.known(lambda v: not v.is_tensor) or g.one(make_sequence(g))


def edit_sequence(g: Builder) -> Call:
    items = sequence(g)
    place = g.maybe(g.scalar(g.pick(0, -1, 1)))
    if g.chance(0.4):
        return call("SequenceErase", items, place)
    return call("SequenceInsert", items, g.shaped(list(items.witness[0].shape), items.dtype), place)


def read_sequence(g: Builder) -> Call:
    items = sequence(g)
    stacks = g.chance(0.4)
    return g.pick(
        call("SequenceLength", items),
        call("SequenceAt", items, g.scalar(g.random.randrange(-len(items.witness), len(items.witness)))),
        call("ConcatFromSequence", items, axis=g.axis(items.witness[0].ndim + stacks), new_axis=stacks),
    )


def map_sequence(g: Builder) -> Call:
    g.need(g.depth < MOST_DEPTH and g.opset >= 17)
    items = sequence(g)
    item = parameter(g, items.witness[0])
    with g.subgraph(item) as statements:
        mapped = g.one(call("Identity", next_state(g, item, "1")))
        body = f"({item.declaration()}) {{ {'  '.join(statements)}  return {mapped}: {mapped.dtype}[...] }}"
    return call("SequenceMap", items, body=body)


def collect(g: Builder) -> Call:
    """A loop that appends to a sequence."""
    g.need(g.depth < MOST_DEPTH and g.opset >= 13)
    x = g.tensor(1)
    index, go, items = parameter(g, np.array(0)), g.name(), g.name()
    with g.subgraph(index) as statements:
        item = g.pick(x, next_state(g, x, index.text))
        header = f"{index}: i64[], {go}: bool[], {items}: seq({x.dtype}[...])"
        body = f"({header}) {{ {'  '.join(statements)}  return Identity({go}), SequenceInsert({items}, {item}) }}"
    start = g.pick(f"SequenceEmpty<dtype = {x.dtype}>()", f"SequenceConstruct({x})")
    return call("Loop", g.scalar(g.pick(1, 2, 3)), "true", start, body=body)


def optional(g: Builder) -> Call:
    return call(g.pick("OptionalGetElement", "OptionalHasElement"), f"Optional({g.tensor()})")


RECIPES: list[Recipe] = [
    *(scan, make_sequence, edit_sequence, map_sequence, collect, optional),
    *(if_, loop, read_sequence) * 3,
]

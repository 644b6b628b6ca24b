"""The arithmetic that exporters write on sizes. Every idiom takes and gives int64 scalars."""

from __future__ import annotations

from differential.builder import Builder, Call, Value, call

FACTORS = (0.1, 0.25, 0.3, 0.5, 0.7, 0.33333334, 1.1, 1.5, 2.0, 2.5, 3.0)


def data(g: Builder, least_rank: int = 1, most_rank: int = 5) -> Value:
    """A float tensor in scope."""
    found = g.known(lambda v: v.dtype in ("f32", "f16") and least_rank <= v.rank <= most_rank)
    g.need(found is not None)
    assert found
    return found


def with_axes(g: Builder, op: str, x: object, axes: list[int]) -> Call:
    return call(op, x, axes) if g.opset >= 13 else call(op, x, axes=axes)


def vector(g: Builder, *entries: object) -> str:
    """Numbers and scalars, as an int64 vector."""
    if all(isinstance(entry, int) for entry in entries):
        return str(list(entries))
    parts = [f"[{e}]" if isinstance(e, int) else with_axes(g, "Unsqueeze", e, [0]).text for e in entries]
    return parts[0] if len(parts) == 1 else f"Concat<axis = 0>({', '.join(parts)})"


def size_of(g: Builder, x: Value, axis: int) -> Value:
    axis %= x.rank
    if g.chance(0.7):
        return g.one(call("Gather", f"Shape({x})", g.pick(axis, axis - x.rank)))
    cut = f"Slice(Shape({x}), [{axis}], [{axis + 1}])"
    if g.opset >= 15 and g.chance(0.5):
        cut = f"Shape<start = {axis}, end = {axis + 1}>({x})"
    return g.one(with_axes(g, "Squeeze", cut, [0]))


def operand(g: Builder) -> Value:
    """A scalar at hand, such as a loop's index, or a size."""
    if g.chance(0.5) and (found := g.known(lambda v: v.dtype == "i64" and v.rank == 0)):
        return found
    x = data(g)
    if g.chance(0.1):
        return g.one(g.pick(call("Size", x), call(g.pick("ReduceSum", "ReduceProd"), f"Shape({x})", keepdims=0)))
    return size_of(g, x, max(g.integers(2, 0, x.rank - 1)))


def _number_or_operand(g: Builder) -> object:
    return g.random.randint(0, 6) if g.chance(0.6) else operand(g)


def _divisor(g: Builder) -> str:
    return str(g.pick(2, 2, 3, 4, 5, -2)) if g.chance(0.8) else f"Add(Abs({operand(g)}), 1)"


def condition(g: Builder) -> str:
    a, b = operand(g), _number_or_operand(g)
    tests = [f"Less({a}, {b})", f"Greater({a}, {b})", f"Equal({a}, {b})", f"Equal(Mod({a}, 2), 0)"]
    tests += [f"Cast<to = bool>({a})", f"Not(Less({a}, {b}))"]
    return g.pick(*tests) if g.chance(0.85) else f"{g.pick('And', 'Or', 'Xor')}({g.pick(*tests)}, {condition(g)})"


def _in_integers(g: Builder, n: Value) -> Call:
    if g.chance(0.35):
        return call(g.pick("Div", "Mod"), n, _divisor(g))
    other = _number_or_operand(g)
    return call(g.pick("Add", "Sub", "Sub", "Mul", "Min", "Max"), *g.pick((n, other), (other, n)))


def _to_a_multiple(g: Builder, n: Value) -> Call:
    k = g.pick(2, 3, 4, 5)
    return g.pick(
        call("Div", f"Add({n}, {k - 1})", k),
        call("Mul", f"Div(Add({n}, {k - 1}), {k})", k),
        call("Mod", f"Sub({k}, Mod({n}, {k}))", k),
        call("Neg", f"Div(Neg({n}), {k})"),
        call("Sub", n, f"Mod<fmod = 1>({n}, {k})"),
    )


def _through_floats(g: Builder, n: Value) -> Call:
    kind = g.pick("f32", "f32", "f32", "f64", "f16")
    real = f"Cast<to = {kind}>({n})"
    for _ in range(g.pick(1, 1, 2)):
        factor = f"{kind}({g.pick(*FACTORS)})"
        if g.chance(0.2):
            real = f"Div({real}, Cast<to = {kind}>({_divisor(g)}))"
        elif g.chance(0.15):
            real = g.pick(f"Sqrt(Abs({real}))", f"Pow({real}, {kind}(2.0))")
        else:
            real = f"{g.pick('Mul', 'Mul', 'Div', 'Div', 'Add', 'Sub')}({real}, {factor})"
    return call("Cast", g.pick(real, f"Floor({real})", f"Ceil({real})", f"Round({real})"), to="i64")


def _through_narrow_integers(g: Builder, n: Value) -> Call:
    if g.chance(0.5):
        narrow = f"{g.pick('Add', 'Sub', 'Mul', 'Div')}(Cast<to = i32>({n}), i32({g.pick(2, 3, 5)}))"
    else:
        wide = g.pick(n.text, f"Sub({n}, 3)", f"Mul({n}, 50)")
        narrow = f"Cast<to = {g.pick('u8', 'i8', 'i16', 'u32', 'bool')}>({wide})"
    return call("Cast", narrow, to="i64")


def _by_cases(g: Builder, n: Value) -> Call:
    if g.chance(0.5):
        return call("Where", condition(g), n, _number_or_operand(g))
    return g.pick(call("Abs", f"Sub({n}, 4)"), call("Clip", n, g.pick(0, 1, 2), _number_or_operand(g)))


def _as_a_length(g: Builder, n: Value) -> Call:
    return call("Size", f"Range({g.pick(0, 1, -2)}, Mod({n}, 16), {g.pick(1, 2, 3)})")


IDIOMS = (*(_in_integers, _through_floats) * 3, _to_a_multiple, _through_narrow_integers, _by_cases, _as_a_length)


def derived(g: Builder, n: Value) -> Value:
    for _ in range(g.pick(0, 1, 1, 1, 2)):
        n = g.one(g.pick(*IDIOMS)(g, n))
    return n


def amount(g: Builder) -> Value:
    """Any function of the sizes."""
    return derived(g, operand(g))


def clamped(g: Builder, n: object, least: object, most: object) -> Value:
    if g.opset < 12:  # Integers had no Clip, Min or Max.
        raised = g.one(call("Where", f"Less({n}, {least})", least, n))
        return g.one(call("Where", f"Greater({raised}, {most})", most, raised))
    return g.one(g.pick(call("Clip", n, least, most), call("Min", f"Max({n}, {least})", most)))


def small(g: Builder, least: int, most: int) -> Value:
    """An amount that is never above `most`, so that no tensor grows huge, and seldom below `least`."""
    n = amount(g)
    if g.chance(0.5):
        return clamped(g, n, least - g.chance(0.1), most)
    rest = call("Mod", n, most - least + 1, fmod=1 if g.chance(0.1) else None)
    return g.one(call("Add", rest.text, least) if least else rest)

"""Elementwise operators and reductions, on data and on the small integers that sizes are made of."""

from __future__ import annotations

from differential.builder import Builder, Call, Recipe, Value, call

FLOAT_FUNCTIONS = """Abs Acos Asinh Atan Ceil Celu Cos Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN
    LeakyRelu Mish Neg Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Softplus Softsign Sqrt Tanh
    ThresholdedRelu""".split()
COMPARISONS = "Equal Greater GreaterOrEqual Less LessOrEqual".split()
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare".split()


def broadcastable(g: Builder, x: Value, dtype: str | None = None) -> Value:
    shape = [g.pick(size, size, size, 1) if size != 1 else g.pick(1, 3) for size in x.shape]
    shape = shape[g.pick(0, 0, 1, 2) :]
    return g.shaped([2, *shape] if g.chance(0.1) else shape, dtype or x.dtype)


def small(g: Builder, dtype: str = "i64") -> Value:
    """A few numbers that follow from the sizes."""
    found = g.known(lambda v: v.is_tensor and v.dtype == dtype and 0 < v.witness.size <= 6)
    if found and g.chance(0.85):
        return found
    sizes = g.one(call("Shape", g.tensor(1)))
    if g.chance(0.5):
        sizes = g.one(call("Gather", sizes, g.pick(0, [0], [sizes.shape[0] - 1])))
    return sizes if dtype == "i64" else g.one(call("Cast", sizes, to=dtype))


def small_operand(g: Builder, x: Value) -> str:
    number = g.pick(-3, -2, -1, 0, 1, 1, 2, 2, 3, 4, 7)
    if x.dtype != "i64":
        return f"{x.dtype}({number})"
    return g.pick(str(number), g.scalar(number), small(g).text)


def condition(g: Builder) -> Value:
    """A bool scalar, on sizes or on data."""
    if g.chance(0.25):
        return g.shaped([], "bool")
    number = g.pick(1, 2, 3, 4)
    size = f"Gather({g.size(number)}, 0)" if g.chance(0.8) else f"Size({g.tensor()})"
    if g.opset >= 10 and g.chance(0.2):
        size = f"Mod({size}, 2)"
    return g.one(call(g.pick("Equal", "Greater", "Less"), size, number + g.pick(-1, 0, 0, 1)))


def unary(g: Builder) -> Call:
    return call(g.pick(*FLOAT_FUNCTIONS), g.tensor(dtype="f32"))


def binary(g: Builder) -> Call:
    x = g.tensor()
    operands = [x, broadcastable(g, x)]
    g.random.shuffle(operands)
    ops = ["And", "Or", "Xor"] if x.dtype == "bool" else ["Add", "Sub", "Mul", "Div", "Pow", "Max", *COMPARISONS]
    return call(g.pick(*ops), *operands)


def variadic(g: Builder) -> Call:
    x = g.tensor(dtype="f32")
    return call(g.pick("Sum", "Mean", "Min", "Max"), x, *(broadcastable(g, x) for _ in range(g.pick(0, 1, 2))))


def prelu(g: Builder) -> Call:
    x = g.tensor(dtype="f32")
    return call("PRelu", x, broadcastable(g, x))


def where(g: Builder) -> Call:
    x = g.tensor()
    return call("Where", broadcastable(g, x, "bool"), x, broadcastable(g, x))


def cast(g: Builder) -> Call:
    x = g.pick(g.tensor(), small(g))
    if g.chance(0.2):
        return call("CastLike", x, g.tensor())
    return call("Cast", x, to=g.pick("f32", "f64", "f16", "i64", "i64", "i32", "u8", "i8", "bool"))


def shape_query(g: Builder) -> Call:
    x = g.tensor()
    if g.chance(0.2):
        return call("Size", x)
    start, end = (g.maybe(end) if g.opset >= 15 else None for end in g.integers(2, -4, 4))
    return call("Shape", x, start=start, end=end)


def size_arithmetic(g: Builder) -> Call:
    x = small(g, g.pick("i64", "i64", "i64", "i32"))
    op = g.pick("Add", "Sub", "Mul", "Div", "Div", "Mod", "Mod", "Min", "Max", "Pow", "BitwiseAnd", "BitwiseOr")
    operands = [x.text, small_operand(g, x)]
    if g.chance(0.25):
        operands.reverse()
    return call(op, *operands, fmod=g.pick(None, None, 1) if op == "Mod" else None)


def size_function(g: Builder) -> Call:
    x = small(g)
    return g.pick(
        call(g.pick("Neg", "Abs", "Sign", "BitwiseNot", "Identity"), x),
        call("Clip", x, g.maybe(g.scalar(g.pick(0, 2))), g.maybe(g.scalar(g.pick(1, 3, 4)))),
        call("CumSum", x, 0, exclusive=g.maybe(1), reverse=g.maybe(1)),
        call(f"Reduce{g.pick('Prod', 'Sum', 'Min', 'Max', 'Mean')}", x, keepdims=g.maybe(0)),
    )


def size_choice(g: Builder) -> Call:
    x = small(g)
    test = g.one(call(g.pick(*COMPARISONS), x, small_operand(g, x)))
    if g.chance(0.3):
        test = g.one(g.pick(call("Not", test), call(g.pick("And", "Or", "Xor"), test, condition(g))))
    return call("Where", test, small_operand(g, x), x) if g.chance(0.7) else call("Cast", test, to="i64")


def float_round_trip(g: Builder) -> Call:
    dtype = g.pick("f32", "f32", "f32", "f64")
    text = f"Cast<to = {dtype}>({small(g)})"
    for _ in range(g.pick(1, 1, 2)):
        text = f"{g.pick('Mul', 'Div', 'Add', 'Sub')}({text}, {dtype}({g.pick(0.5, 0.7, 1.3, 2.0, 3.0, 0.1, -1.5)}))"
    return call("Cast", f"{g.pick('Floor', 'Ceil', 'Round', 'Identity', 'Neg', 'Abs')}({text})", to="i64")


def count_up(g: Builder) -> Call:
    start, step = g.pick(0, 0, 1, -2, 5), g.pick(1, 1, 2, 3, -1, -2)
    operands = [g.scalar(start), g.scalar(start + step * g.pick(0, 1, 2, 3) + g.pick(0, 1)), g.scalar(step)]
    dtype = g.pick(None, None, None, "f32", "i32")
    return call("Range", *(f"Cast<to = {dtype}>({operand})" if dtype else operand for operand in operands))


def reduce(g: Builder) -> Call:
    x = g.tensor()
    op = g.pick(*REDUCTIONS)
    axes = g.axes(x.rank) if x.rank and g.chance(0.8) else None
    if g.opset < (13 if op == "Sum" else 18):
        return call(f"Reduce{op}", x, axes=axes, keepdims=g.maybe(0))
    return call(f"Reduce{op}", x, axes, keepdims=g.maybe(0), noop_with_empty_axes=g.pick(None, None, 1))


def along_an_axis(g: Builder) -> Call:
    x = g.tensor(1)
    axis = g.axis(x.rank)
    return g.pick(
        call(g.pick("ArgMax", "ArgMin"), x, axis=axis, keepdims=g.maybe(0)),
        call(g.pick("Softmax", "LogSoftmax", "Hardmax", "LpNormalization"), x, axis=axis),
        call("CumSum", x, axis),
    )


def top_k(g: Builder) -> Call:
    x = g.tensor(1)
    axis = g.axis(x.rank)
    k = g.random.randint(0, x.shape[axis])
    if g.opset < 10:
        return call("TopK", x, results=2, axis=axis, k=k)
    return call("TopK", x, g.sizes([k]), results=2, axis=axis)


def data_dependent(g: Builder) -> Call:
    x = g.pick(g.tensor(), g.tensor(1), small(g))
    axis = g.maybe(g.axis(x.rank)) if x.rank else None
    if g.chance(0.35):
        length = x.witness.size if axis is None else x.shape[axis]
        return call("Compress", x, g.shaped([length + g.pick(0, 0, 1)], "bool"), axis=axis)
    return g.pick(call("NonZero", x), call("Unique", x, results=g.pick(1, 4), axis=axis))


def random_like(g: Builder) -> Call:
    op = g.pick("RandomNormalLike", "RandomUniformLike", "Bernoulli", "EyeLike")
    return call(op, g.tensor(dtype="f32"), dtype=g.maybe("f64"))


RECIPES: list[Recipe] = [
    *(unary, variadic, prelu, where, cast, shape_query, along_an_axis, top_k, random_like),
    *(binary, size_function, size_choice, float_round_trip, count_up, reduce, data_dependent) * 2,
    *(size_arithmetic,) * 4,
]

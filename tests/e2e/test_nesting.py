from differential.claims import evaluate
from differential.command import report_of
from differential.text_graph import build_model


def test_25_nested_branches_each_select_on_a_size(save):
    """Level k is left, with k more elements, by the sizes up to k."""
    call = "Identity(x)"
    for level in reversed(range(1, 26)):
        leave = f"{{ return Pad(x, [0, {level}]) }}"
        call = f"If<then_branch = {{ return {call} }}, else_branch = {leave}>(Greater(Size(x), {level}))"
    model = build_model(f"x: f32[n]   y = {call}")
    report = report_of("infer", save(model))
    points = [{"n": n} for n in range(1, 30)]

    (size,) = report["tensors"]["y"]["shape"]
    assert [evaluate(size, point) for point in points] == [2 * n if n <= 25 else n for n in range(1, 30)]


def test_a_broadcast_of_many_sizes_is_named_and_stays_exact(save):
    count = 40  # A broadcast gets a name at 13 sizes, so this has names within names.
    inputs = "   ".join(f"x{i}: f32[s{i}]" for i in range(count))
    report = report_of("infer", save(f"{inputs}   y = Sum({', '.join(f'x{i}' for i in range(count))})"))

    (size,) = report["tensors"]["y"]["shape"]
    assert sum("definition" in symbol for symbol in report["symbols"].values()) >= 2
    for long in (0, count // 2, count - 1):
        point = {f"s{i}": 7 if i == long else 1 for i in range(count)}
        for name, symbol in report["symbols"].items():
            if "definition" in symbol:
                point[name] = evaluate(symbol["definition"], point)
        assert evaluate(size, point) == 7

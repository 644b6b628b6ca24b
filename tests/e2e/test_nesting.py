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

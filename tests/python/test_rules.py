import pytest
import shapewright as sw
from differential.text_graph import build_model

FUSE = 'x: f32[b, s, h]   w: f32[8, 4]   y = my.domain::Fuse<stride = 2, mode = "up">(x, _, w, [3, 5])'


def infer(function, text=FUSE, **settings):
    return sw.infer(build_model(text), rules=sw.Rule("my.domain::Fuse", function), **settings)


def test_a_rule_sees_its_node_and_gives_shapes_and_requirements():
    def fuse(node):
        x, omitted, w, _ = node.inputs
        assert (omitted, w.shape, node.elements(3), node.elements(2)) == (None, (8, 4), (3, 5), None)
        assert (node.attribute("mode"), node.attribute("absent", 1.5), node.output_count) == ("up", 1.5, 1)
        b, s, h = x.shape
        node.require((h == w.shape[0]) & (s >= 2), "x must fit w")
        return sw.TensorType(x.dtype, [10 - (b - 1), (s + 1) // node.attribute("stride") * 3, sw.minimum(b, 4)])

    result = infer(fuse)
    assert result["y"].at(b=2, s=7, h=8) == (9, 12, 2)
    for sizes in ({"h": 7}, {"s": 1}, {"b": 12}):
        with pytest.raises(sw.InputError):
            result.at(**sizes)


def test_data_sizes_and_unchecked():
    def fuse(node):
        node.unchecked("w is not looked at")
        return [sw.TensorType("int64", [node.data_size(at_most=node.inputs[0].shape[1] * 2)])]

    assert infer(fuse, dims={"s": (1, 9)})["y"].shape_range == ((0, 18),)
    assert sw.check(build_model(FUSE), rules=[sw.Rule("my.domain::Fuse", fuse)]).verdict == "undecided"


def test_a_false_requirement_fails_the_node_even_if_the_rule_swallows_it():
    def fuse(node):
        try:
            node.require(node.inputs[2].shape[0] == 9, "w must have nine rows")
        except Exception:
            return node.inputs[0]

    with pytest.raises(sw.JobError, match="nine rows") as failure:
        infer(fuse)
    assert failure.value.diagnostics[0].node == "Fuse_y"


@pytest.mark.parametrize(
    ("function", "error", "why"),
    [
        (lambda node: {}["key"], KeyError, "key"),
        (lambda node: None, TypeError, "must return a TensorType"),
        (lambda node: node.inputs[0].shape[0] > 1 and node.inputs[0], TypeError, "cannot branch"),
        (lambda node: sw.TensorType("float", [1.5]), TypeError, "float"),
        (lambda node: sw.TensorType("real", [1]), sw.InputError, "'real' is no dtype"),
        (lambda node: sw.TensorType("int8", [sw.Size("other")]), sw.InputError, "no symbol 'other'"),
    ],
)
def test_a_mistake_in_a_rule_reaches_the_caller(function, error, why):
    with pytest.raises(error, match=why):
        infer(function)


def test_a_node_cannot_be_used_after_its_call():
    kept = []
    infer(lambda node: kept.append(node) or node.inputs[0])
    with pytest.raises(sw.InputError, match="only while"):
        kept[0].attribute("stride")


def test_an_unknown_rank_skips_the_rule():
    assert infer(lambda node: 1 / 0, "x: f32[...]   y = my.domain::Fuse(x)")["y"].shape is None


def test_rules_run_on_the_threads_of_specialize():
    model = build_model("x: f32[n]   y = my.domain::Twice(x)")
    twice = sw.rule("my.domain::Twice")(lambda node: sw.TensorType("float32", [2 * node.inputs[0].shape[0]]))
    result = sw.specialize(model, [{"n": n} for n in range(1, 7)], rules=twice, jobs=3)
    assert [gear["y"].shape for gear in result.gears] == [(2 * n,) for n in range(1, 7)]

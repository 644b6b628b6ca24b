"""Subgraphs, signatures and state, analysed and rewritten."""

from __future__ import annotations

import numpy as np
import pytest
import shapewright
from building import Graph, Model, operators_of, options, unpack
from running import assert_same, load, noise, run


def growing_loop() -> bytes:
    """Appends a row to `x` until a counter reaches `steps`."""
    model = Model()
    main, cond, body = model.main, Graph(model), Graph(model)
    i, steps, _ = (cond.input(kind) for kind in ("i32[]", "i32[]", "f32[n,2]"))
    cond.returns(cond.add("LESS", [i, steps], "bool[]"))
    i, steps, x = (body.input(kind) for kind in ("i32[]", "i32[]", "f32[n,2]"))
    longer = body.add("CONCATENATION", [x, body.weights(1, 2)], "f32[n,2]", options("Concatenation"))
    body.returns(body.add("ADD", [i, body.constant(1)], "i32[]"), steps, longer)
    carried = [main.constant(0), main.input("i32[]", "steps"), main.input("f32[n,2]", "x")]
    results = [main.tensor("i32[]"), main.tensor("i32[]"), main.tensor("f32[n,2]", "y")]
    main.node("WHILE", carried, results, options("While", condSubgraphIndex=1, bodySubgraphIndex=2))
    return main.returns(results[2]).bytes()


def test_a_loop_has_a_closed_form() -> None:
    result = shapewright.infer(growing_loop(), inputs={"x": ["n", 2]}, values={"steps": ["k"]}, dims={"k": (0, 9)})
    assert result["y"].at(n=3, k=4) == run(growing_loop(), np.array(4, np.int32), noise(3, 2))[0].shape == (7, 2)


@pytest.mark.parametrize("steps", [0, 1, 3])
def test_a_specialized_loop_still_tests_its_condition(steps: int) -> None:
    settings = {"inputs": {"x": ["n", 2]}, "values": {"steps": ["k"]}, "dims": {"k": (0, 9)}}
    gear = shapewright.specialize(growing_loop(), [{"n": 2, "k": steps}], **settings).gears[0].to_bytes()
    feeds = np.array(steps, np.int32), noise(2, 2)
    assert_same(run(gear, *feeds, resize=False), run(growing_loop(), *feeds))


def test_branches_may_differ_in_shape() -> None:
    model = Model()
    main, doubled, negated = model.main, Graph(model), Graph(model)
    x = doubled.input("f32[n]")
    doubled.returns(doubled.add("CONCATENATION", [x, x], "f32[n]", options("Concatenation")))
    negated.returns(negated.add("NEG", [negated.input("f32[n]")], "f32[n]"))
    x = main.input("f32[n]", "x")
    size = main.add("SHAPE", [x], "i32[1]", options("Shape", outType=2))
    is_short = main.add("LESS", [size, main.constant([3])], "bool[1]")
    main.returns(
        main.add("IF", [is_short, x], "f32[n]", options("If", thenSubgraphIndex=1, elseSubgraphIndex=2), name="y")
    )
    result = shapewright.infer(model.bytes(), inputs={"x": ["n"]})
    for n in (2, 5):
        assert result["y"].at(n=n) == run(model.bytes(), noise(n))[0].shape
        gear = shapewright.specialize(model.bytes(), [{"n": n}], inputs={"x": ["n"]}).gears[0].to_bytes()
        assert_same(run(gear, noise(n), resize=False), run(model.bytes(), noise(n)))


def test_a_shared_decomposition_gets_the_shapes_of_each_caller() -> None:
    model = Model()
    main, inner = model.main, Graph(model)
    inner.returns(inner.add("TANH", [inner.input("f32[n]")], "f32[n]"))
    call = options("StableHLOComposite", name="my.tanh", decompositionSubgraphIndex=1, compositeAttributes=[0, 0, 1])
    main.returns(*(main.add("STABLEHLO_COMPOSITE", [main.input("f32[n]", name)], "f32[n]", call) for name in "ab"))
    gear = shapewright.specialize(model.bytes(), [{"n": 2}], inputs={"a": ["n"], "b": ["n + 3"]}).gears[0].to_bytes()
    assert operators_of(gear) == ["STABLEHLO_COMPOSITE"] * 2
    assert [list(graph.tensors[0].shape) for graph in unpack(gear).subgraphs[1:]] == [[2], [5]]
    assert unpack(gear).subgraphs[0].operators[0].builtinOptions2.name == b"my.tanh"
    assert_same(run(gear, noise(2), noise(5), resize=False), run(model.bytes(), noise(2), noise(5)))


def accumulator() -> bytes:
    """The signature `add` sums its rows into a variable, from within a call whose result is unused. `peek` reads it."""
    model = Model()
    main, peek, start, store = model.main, Graph(model), Graph(model), Graph(model)

    def variable(graph: Graph) -> int:
        return graph.add("VAR_HANDLE", [], "resource[]", options("VarHandle", container="", sharedName="total"))

    start.node("ASSIGN_VARIABLE", [variable(start), start.constant([1, 1], "f32")], [])
    total = store.input("f32[2]")
    store.node("ASSIGN_VARIABLE", [variable(store), total], [])
    store.returns(store.add("NEG", [total], "f32[2]"))
    for graph in (main, peek):
        graph.node("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=start.index))
    peek.returns(
        peek.add("ADD", [peek.add("READ_VARIABLE", [variable(peek)], "f32[2]"), peek.input("f32[2]")], "f32[2]")
    )
    before = main.add("READ_VARIABLE", [variable(main)], "f32[2]")
    rows = main.add("SUM", [main.input("f32[n,2]", "x"), main.constant([0])], "f32[2]", options("Reducer"))
    call = options("StableHLOComposite", name="store", decompositionSubgraphIndex=store.index, compositeAttributes=[0])
    main.add("STABLEHLO_COMPOSITE", [main.add("ADD", [before, rows], "f32[2]")], "f32[2]", call)
    main.returns(main.add("READ_VARIABLE", [variable(main)], "f32[2]"))
    model.signature("add", main)
    model.signature("peek", peek)
    return model.bytes()


def test_state_is_shared_by_signatures_after_a_rewrite() -> None:
    gear = shapewright.specialize(accumulator(), [{"n": 3}], inputs={"x": ["n", 2]}).gears[0].to_bytes()
    interpreter = load(gear)
    assert interpreter.get_signature_runner("add")(in0=np.ones((3, 2), np.float32))["out0"].tolist() == [4, 4]
    assert interpreter.get_signature_runner("peek")(in0=np.zeros(2, np.float32))["out0"].tolist() == [4, 4]


def test_signatures_that_are_not_analysed_are_named() -> None:
    assert any("'peek'" in each for each in shapewright.check(accumulator()).report["assumptions"])


def test_a_table_is_looked_up() -> None:
    main = Model().main
    table = main.add("HASHTABLE", [], "resource[1]", options("Hashtable", keyDtype=4, valueDtype=5))
    strings = main.tensor("u8[1]")
    main.table.tensors[strings].type = 5
    main.table.tensors[strings].buffer = main.model.buffer(np.array([1, 12, 13], np.int32).tobytes() + b"a")
    main.node("HASHTABLE_IMPORT", [table, main.constant([7], "i64"), strings], [])
    found = main.add("HASHTABLE_FIND", [table, main.input("i64[n]", "keys"), strings], "u8", name="found")
    main.table.tensors[found].type = 5
    model = main.returns(found, main.add("HASHTABLE_SIZE", [table], "i64", name="size")).bytes()
    result = shapewright.infer(model, inputs={"keys": ["n"]})
    shapes = [array.shape for array in run(model, np.array([7, 8, 9]))]
    assert [result["found"].at(n=3), result["size"].at(n=3)] == shapes == [(3,), (1,)]

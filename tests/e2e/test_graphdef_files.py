"""GraphDefs as people write them by hand, and bad ones. `tests/tensorflow` has those that TensorFlow wrote."""

import re

import pytest
from differential.command import report_of, run

X = """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
              attr { key: "shape" value { shape { dim { size: -1 } dim { size: 4 } } } } }\n"""


def node(name, op, *inputs, more=""):
    return f'node {{ name: "{name}" op: "{op}" input: {list(inputs)} {more} }}\n'


@pytest.fixture
def write(tmp_path):
    def write(text, name="graph.pbtxt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_every_spelling_of_the_text_format(write):
    text = """\ufeff# A comment.
        node: < name: 'y' "\\x41\\101\\u00e9", op: "Relu"; input: ["x:0", '^x'] >
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: 1 } }
               attr: [{ key: "shape" value { shape { dim { size: 0x10 } dim { size: 010 } unknown_rank: False } } },
                      { key: "_unread" value { list { f: [1e-50, -inf, 2.5f, nan] } } }] }"""
    tensors = report_of("infer", write(text.replace("\n", "\r\n"), "GRAPH.PBTXT"))["tensors"]
    assert tensors["yAAé:0"]["shape"] == [16, 8]


def test_text_and_binary_hold_the_same_graph(write, tmp_path):
    run("infer", write(X + node("y", "Relu", "x")), "-o", tmp_path / "a.pb")
    run("infer", tmp_path / "a.pb", "-o", tmp_path / "b.pbtxt")
    run("infer", tmp_path / "b.pbtxt", "-o", tmp_path / "c.pb")
    assert (tmp_path / "a.pb").read_bytes() == (tmp_path / "c.pb").read_bytes()
    assert report_of("infer", tmp_path / "c.pb", "--input", "x:n,4")["tensors"]["y:0"]["shape"] == ["n", 4]


@pytest.mark.parametrize(("producer", "shape"), [(21, None), (22, [])])
def test_an_old_placeholder_without_sizes_has_any_rank(write, producer, shape):
    text = X.replace("dim { size: -1 } dim { size: 4 }", "") + f"versions {{ producer: {producer} }}"
    assert report_of("infer", write(text))["tensors"]["x:0"]["shape"] == shape


def test_an_unknown_operator_has_the_outputs_that_are_read(write):
    report = report_of("infer", write(X + node("u", "Mine", "x") + node("y", "Relu", "u:2")))
    assert report["tensors"]["u:2"]["shape"] is None
    assert [d["code"] for d in report["diagnostics"]] == ["no-rule"]


def loops(depth):
    return "".join(node(f"e{i + 1}", "Enter", f"e{i}" if i else "x") for i in range(depth)) + "".join(
        node(f"e{i + 1}", "Exit", f"e{i}") for i in range(depth, 2 * depth)
    )


BAD_GRAPHS = {
    "line 3: a NodeDef has no field 'nmae'": X + "node { nmae: 'y' }",
    "is it truncated?": X[:-8],
    "does not end on its line": 'node { name: "x }\n',
    "is no DataType": X.replace("DT_FLOAT", "DT_REAL"),
    "reads 'z', which nothing produces": X + node("y", "Relu", "z"),
    "reads '^z'": X + node("y", "Relu", "x", "^z"),
    "reads 's:2'": X + node("s", "Switch", "x", "x") + node("y", "Relu", "s:2"),
    "two nodes are named 'x'": X + X,
    "cycle": node("a", "Relu", "b") + node("b", "Relu", "a"),
    "past the limit": X + node("y", "Unpack", "x", more="attr { key: 'num' value { i: 4000000000000 } }"),
    "nested more than 100 deep": "node { experimental_type " + "{ args " * 200,
    "loops nest deeper than the limit of 100": X + loops(101),
}


@pytest.mark.parametrize("cause", BAD_GRAPHS)
def test_a_bad_graph_gives_its_cause(write, cause):
    assert cause in run("infer", write(BAD_GRAPHS[cause]), status=2).stderr


@pytest.mark.parametrize(
    "nodes", [node("y", "Exit", "x"), node("e", "Enter", "x") + node("s", "Add", "e", "x") + node("y", "Exit", "s")]
)
def test_a_value_outside_its_loop_is_an_error(write, nodes):
    assert "same loop" in run("infer", write(X + nodes), status=1).stderr


def test_a_folder_without_a_saved_model(tmp_path):
    message = run("infer", tmp_path, status=2).stderr
    assert "holds no model" in message and "saved_model.pb" in message


def test_stored_assumptions_are_read_from_a_function_or_from_its_node(write, tmp_path):
    source = write(node("x", "Placeholder", more='attr { key: "dtype" value { type: DT_FLOAT } }'))
    written = tmp_path / "out.pbtxt"
    run("simplify", source, "--input", "x:n", "--dim", "n=2..9", "-o", written)
    text = written.read_text()
    entry = re.search(r'key: "_shapewright"\s*value \{\s*(s: ".*")', text)[1]
    function = f'signature {{ name: "__shapewright_metadata" }} attr {{ key: "shapewright" value {{ {entry} }} }}'
    on_function = tmp_path / "on_function.pbtxt"
    on_function.write_text(f"{text[: text.index('library')]} library {{ function {{ {function} }} }}")
    for path in [written, on_function]:
        assert "2..9" in run("infer", path).stdout

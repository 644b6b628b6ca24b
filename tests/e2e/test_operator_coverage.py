import re

from differential.command import ROOT, report_of
from onnx import TensorProto, defs, helper
from table_rows import read_rows


def test_every_operator_of_onnx_has_a_rule(save):
    """One bare node of each: a rule may refuse it, but only a missing rule says so."""
    schemas = defs.get_all_schemas()
    names = [(schema.domain, schema.name) for schema in schemas] + [("", "NoSuchOperator")]
    nodes = [helper.make_node(name, ["x"], [name], name=name, domain=domain) for domain, name in names]
    newest = {schema.domain: schema.since_version for schema in sorted(schemas, key=lambda s: s.since_version)}
    graph = helper.make_graph(
        nodes,
        "all",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 2, 3])],
        [helper.make_empty_tensor_value_info(name) for _, name in names],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid(*opset) for opset in newest.items()])
    findings = report_of("infer", save(model), status=1)["diagnostics"]
    missing = [finding["node"] for finding in findings if finding["message"].startswith("there is no rule")]
    assert missing == ["NoSuchOperator"]


def listed_operators():
    """Each domain and name in docs/operators.md, which a unit test keeps equal to the tables."""
    for section in (ROOT / "docs/operators.md").read_text().split("\n## ONNX")[1:]:
        title, *lines = section.partition("\n## ")[0].split("\n")
        yield from ((title.strip(": `"), name) for name in re.findall(r"\| (\w+) \| \d", "".join(lines)))


def operators_in(graph):
    for node in graph.node:
        yield node.domain, node.op_type
        for attribute in node.attribute:
            yield from operators_in(attribute.g)


def test_every_operator_with_a_rule_is_in_a_row_of_the_graph_tables():
    listed = set(listed_operators())
    assert {("", "Add"), ("com.microsoft", "Attention")} <= listed
    assert sorted(listed.difference(*(operators_in(row.model.graph) for row in read_rows()))) == []

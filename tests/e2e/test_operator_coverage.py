from differential.command import report_of
from onnx import TensorProto, defs, helper


def test_every_operator_of_onnx_has_a_rule(save):
    """One bare node of each: a rule may refuse it, but only a missing rule says `no-rule`."""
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
    assert [finding["node"] for finding in findings if finding["code"] == "no-rule"] == ["NoSuchOperator"]

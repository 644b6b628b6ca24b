#include "analysis/schema_audit.h"

#include <algorithm>
#include <utility>

#include "analysis/codes.h"

namespace sw {
namespace {

using Ports = SmallVector<const Tensor*, 8>;

const Tensor& untyped() {
  static const Tensor kUntyped;
  return kUntyped;
}

}  // namespace

SchemaAudit::SchemaAudit(const Model& model, const OpTable& table, const FunctionIndex& functions, Facts& facts)
    : model_(model), table_(table), functions_(functions), facts_(facts) {
  if (!table.make_schema_checker) return;
  checker_ = table.make_schema_checker();
  is_checked_.resize(model.nodes.size());
}

void SchemaAudit::check(const Op& op, const OpDef* def) {
  // A node has the same types on every visit, unless it is in a function.
  if (!checker_ || (is_checked_[op.node_id()] && op.blamed_node() == op.node_id())) return;
  const Node& node = op.node();
  Ports inputs;
  Ports outputs;
  for (int i = 0; i < op.input_count(); ++i) inputs.push_back(op.optional_input(i));
  for (const ValueId output : node.outputs) outputs.push_back(output ? &facts_[output] : nullptr);
  is_checked_[op.node_id()] = 1;
  note(node, def, op.blamed_node(),
       checker_->check({node.domain, node.op, op.version(), node.attributes, inputs, outputs}));
}

void SchemaAudit::note(const Node& node, const OpDef* def, NodeId blamed, Conformance conformance) {
  if (conformance.reason.empty() || (def && def->is_users) || functions_.callee(node)) return;
  Conformance& known = flaws_[blamed];
  if (known.fit == Fit::Fits || (conformance.fit == Fit::Breaks && known.fit != Fit::Breaks))
    known = std::move(conformance);
}

void SchemaAudit::check_skipped(GraphId graph) {
  for (const NodeId id : model_[graph].nodes) {
    if (!is_checked_[id]) check_skipped(id);
    for (const GraphId inner : model_[id].subgraphs()) check_skipped(inner);
  }
}

/// No rule has run here, so types are known only as far as the schemas carry them.
void SchemaAudit::check_skipped(NodeId id) {
  const Node& node = model_[id];
  Tensors types;
  types.reserve(node.inputs.size());
  Ports inputs;
  for (const ValueId input : node.inputs) {
    if (!input || facts_[input].reached) {
      inputs.push_back(input ? &facts_[input] : nullptr);
      continue;
    }
    const Constant* constant = model_[input].initializer;
    inputs.push_back(&types.emplace_back(Tensor::unranked(constant ? constant->dtype : skipped_types_[input])));
  }
  Ports outputs;
  for (const ValueId output : node.outputs) outputs.push_back(output ? &untyped() : nullptr);

  const TypedNode typed{node.domain, node.op, model_.opset(node.domain), node.attributes, inputs, outputs};
  const OpDef* def = table_.find(model_, id);
  note(node, def, id, checker_->check(typed));
  for (size_t port = 0; def && !def->is_users && port < node.outputs.size(); ++port)
    if (node.outputs[port]) skipped_types_[node.outputs[port]] = checker_->output_type(typed, port);
}

void SchemaAudit::finish() {
  if (!checker_) return;
  if (!facts_.failed()) check_skipped(model_.main);
  if (const std::optional<std::string> why = checker_->refusal(model_)) facts_.unchecked.push_back({{}, *why});
  if (flaws_.empty()) return;

  // Where a rule has found fault already, it has said more than a schema can.
  HashSet<NodeId> failed;
  HashSet<NodeId> unchecked;
  for (const Finding& finding : facts_.findings)
    if (finding.severity == Severity::Error) failed.insert(finding.node);
  for (const Remark& remark : facts_.unchecked) unchecked.insert(remark.node);
  for (auto& [node, flaw] : flaws_) {
    if (failed.contains(node)) continue;
    if (flaw.fit == Fit::Breaks)
      facts_.findings.push_back({Severity::Error, Code::InvalidNode, node, std::move(flaw.reason)});
    else if (!unchecked.contains(node))
      facts_.unchecked.push_back({node, std::move(flaw.reason)});
  }
}

}  // namespace sw

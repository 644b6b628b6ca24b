#include "analysis/schema_audit.h"

#include <algorithm>
#include <utility>

#include "analysis/codes.h"

namespace sw {
namespace {

using Ports = SmallVector<const Tensor*, 8>;

/// A schema sees no more of a tensor than its dtype. Absent if there is a container among the ports.
std::optional<Situation> situation_of(const OpDef& def, const Node& node, const TypedNode& typed) {
  constexpr uint32_t kOmitted = ~uint32_t{0};
  Situation situation(def, node);
  situation.add(typed.version);
  situation.add(typed.inputs.size());
  for (const std::span<const Tensor* const> ports : {typed.inputs, typed.outputs}) {
    for (const Tensor* port : ports) {
      if (port && port->contents) return std::nullopt;
      situation.add(port ? static_cast<uint64_t>(port->dtype) : kOmitted);
    }
  }
  return situation;
}

}  // namespace

SchemaAudit::SchemaAudit(const Model& model, const OpTable& table, const FunctionIndex& functions, Facts& facts)
    : model_(model), table_(table), functions_(functions), facts_(facts) {
  if (!table.make_schema_checker) return;
  checker_ = table.make_schema_checker();
  is_checked_.resize(model.nodes.size());
}

bool SchemaAudit::check(const Op& op, const OpDef* def) {
  if (!checker_) return true;
  // A node has the same types on every visit, unless it is in a function.
  if (is_checked_[op.node_id()] && op.blamed_node() == op.node_id()) return !flaws_.contains(op.node_id());
  const Node& node = op.node();
  Ports inputs;
  Ports outputs;
  for (int i = 0; i < op.input_count(); ++i) inputs.push_back(op.optional_input(i));
  for (const ValueId output : node.outputs) outputs.push_back(output ? &facts_[output] : nullptr);
  is_checked_[op.node_id()] = 1;
  examine(node, def, op.blamed_node(), {node.domain, node.op, op.version(), node.attributes, inputs, outputs});
  return !flaws_.contains(op.blamed_node());
}

SchemaAudit::DTypes SchemaAudit::examine(const Node& node, const OpDef* def, NodeId blamed, const TypedNode& typed) {
  std::optional<Situation> situation = def ? situation_of(*def, node, typed) : std::nullopt;
  if (const DTypes* known = situation ? fitting_.find(*situation) : nullptr) return *known;

  Conformance conformance = checker_->check(typed);
  DTypes types(typed.outputs.size(), DType::Unknown);
  for (size_t port = 0; def && !def->is_users && port < types.size(); ++port)
    if (const Tensor* output = typed.outputs[port])
      types[port] = output->dtype == DType::Unknown ? checker_->output_type(typed, port) : output->dtype;
  if (situation && conformance.reason.empty()) fitting_.record(*situation, types);
  note(node, def, blamed, std::move(conformance));
  return types;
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
  skipped_types_.resize(model_.values.size());
  const auto of_type = [&](DType dtype) {
    Tensor& tensor = bare_[dtype];
    tensor.dtype = dtype;
    return &tensor;
  };
  Ports inputs;
  for (const ValueId input : node.inputs) {
    if (!input || facts_[input].reached) {
      inputs.push_back(input ? &facts_[input] : nullptr);
      continue;
    }
    const Constant* constant = model_[input].initializer;
    inputs.push_back(of_type(constant ? constant->dtype : skipped_types_[input]));
  }
  Ports outputs;
  for (const ValueId output : node.outputs) outputs.push_back(output ? of_type(DType::Unknown) : nullptr);

  const TypedNode typed{node.domain, node.op, model_.opset(node.domain), node.attributes, inputs, outputs};
  const DTypes types = examine(node, entries_.of(node, [&] { return table_.find(model_, id); }), id, typed);
  for (size_t port = 0; port < node.outputs.size(); ++port)
    if (node.outputs[port]) skipped_types_[node.outputs[port]] = types[port];
}

void SchemaAudit::finish() {
  if (!checker_) return;
  if (!facts_.failed() && std::ranges::count(is_checked_, 0) > 0) check_skipped(model_.main);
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

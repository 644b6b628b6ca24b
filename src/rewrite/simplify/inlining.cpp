#include <algorithm>
#include <map>

#include "graph/copier.h"
#include "graph/functions.h"
#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

/// Each result goes through an Identity of its own, since one value may be several results, or an outer one.
void replace_outputs(Workspace& w, NodeId node, const std::vector<ValueId>& results) {
  for (size_t port = 0; port < std::min(results.size(), w.model[node].outputs.size()); ++port)
    if (const ValueId value = w.model[node].outputs[port]; w.rewriter.is_used(value))
      w.replace(value, w.build->identity(results[port]));
}

/// The Identity before an output of the graph may have to stay, and old opsets have none for a sequence.
bool can_replace_outputs(const Workspace& w, NodeId node) {
  return std::ranges::all_of(w.model[node].outputs.span(), [&](ValueId value) {
    return !value || !w.rewriter.is_output(value) || w.build->can_copy(value);
  });
}

class CallInliner {
 public:
  explicit CallInliner(Workspace& w) : w_(w), functions_(w.model) {}

  bool run() {
    bool changed = false;
    std::vector<NodeId> pending = nested_nodes(w_.model, w_.model.main);
    for (size_t i = 0; i < pending.size(); ++i) {
      const Function* function = callee(pending[i]);
      if (!function || !w_.model[pending[i]].graph || !can_inline(pending[i], *function)) continue;
      const size_t first_copy = w_.model.nodes.size();
      inline_call(pending[i], *function);
      for (size_t copy = first_copy; copy < w_.model.nodes.size(); ++copy) pending.emplace_back(copy);
      changed = true;
    }
    w_.rewriter.erase_orphans();
    return drop_unused_functions() || changed;
  }

 private:
  const Function* callee(NodeId id) const { return functions_.callee(w_.model[id]); }

  /// A rule for the call may stand for a runtime's own kernel, and the body must mean the same under the model's
  /// versions.
  bool can_inline(NodeId call, const Function& function) const {
    const Model& model = w_.model;
    if (w_.table.find(model, call) || !model[call].subgraphs().empty() || !can_replace_outputs(w_, call)) return false;
    if (!w_.facts[w_.output(call)].reached) return false;  // The analysis has not seen that it ends.
    return std::ranges::all_of(nested_nodes(model, function.body), [&](NodeId id) {
      const Node& node = model[id];
      const auto own = std::ranges::find(function.opsets, node.domain, &Opset::domain);
      const int64_t outer = model.opset(node.domain);
      if (own == function.opsets.end() || outer == 0 || outer == own->version || callee(id)) return true;
      const OpDef* def = w_.table.find(node.domain, node.op, outer);
      return def && def == w_.table.find(node.domain, node.op, own->version);
    });
  }

  void inline_call(NodeId id, const Function& function) {
    const Node call = w_.model[id];
    const Graph body = w_.model[function.body];
    Copier copier(w_.model, w_.rewriter, format("{}/", w_.model.label(id)));
    copier.resolve = [&](AttributeRef reference) -> std::optional<Attribute> {
      if (const Attribute* given = call.find(reference.name)) return *given;
      const auto fallback = std::ranges::find(function.attributes, reference.name, &Attribute::name);
      const bool has_default =
          fallback != function.attributes.end() && !std::holds_alternative<std::monostate>(fallback->value);
      return has_default ? std::optional(*fallback) : std::nullopt;
    };
    for (size_t i = 0; i < body.inputs.size(); ++i) copier.bind(body.inputs[i], w_.input(id, i));
    copier.copy_nodes(function.body, call.graph);

    std::vector<ValueId> results;
    results.reserve(body.outputs.size());
    for (const ValueId output : body.outputs) results.push_back(copier[output]);
    w_.focus(id);
    replace_outputs(w_, id, results);
    for (const Opset& opset : function.opsets)
      if (w_.model.opset(opset.domain) == 0) w_.model.opsets.push_back(opset);
  }

  bool drop_unused_functions() {
    HashSet<GraphId> used;
    for (std::vector<GraphId> pending{w_.model.main}; !pending.empty();) {
      const GraphId graph = pending.back();
      pending.pop_back();
      for (const NodeId node : nested_nodes(w_.model, graph))
        if (const Function* function = callee(node); function && used.insert(function->body).second)
          pending.push_back(function->body);
    }
    return std::erase_if(w_.model.functions, [&](const Function& function) { return !used.contains(function.body); }) >
           0;
  }

  Workspace& w_;
  FunctionIndex functions_;
};

}  // namespace

bool inline_calls(Workspace& w) {
  return w.model.dialect->calls_can_be_inlined && !w.model.functions.empty() && CallInliner(w).run();
}

bool inline_branch(Workspace& w, PassState& /*state*/, NodeId node) {
  const std::map<NodeId, int>& decided = w.facts.analysed().decided;
  const auto taken = decided.find(node);
  const GraphId branch = taken == decided.end() ? GraphId() : w.match->branch(node, taken->second);
  if (!branch || w.model[branch].outputs.size() != w.model[node].outputs.size()) return false;
  if (!can_replace_outputs(w, node)) return false;
  w.rewriter.hoist(branch);
  replace_outputs(w, node, w.model[branch].outputs.to_vector());
  return true;
}

}  // namespace sw

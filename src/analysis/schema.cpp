#include "analysis/schema.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "graph/functions.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// A node that is not known to fit.
struct Misfit {
  NodeId node;
  Conformance conformance;
};

/// Checks every node that a model holds, in subgraphs and in functions' bodies too.
class MisfitSearch {
 public:
  MisfitSearch(SchemaChecker& checker, const Model& model, const CurrentFacts& facts)
      : checker_(checker), model_(model), facts_(facts), functions_(model) {}

  std::vector<Misfit> run() {
    visit(model_.main, {});
    for (const Function& function : model_.functions) visit(function.body, function.opsets);
    return std::move(found_);
  }

 private:
  SmallVector<const Tensor*, 8> facts_of(std::span<const ValueId> values) const {
    SmallVector<const Tensor*, 8> tensors;
    for (const ValueId value : values) tensors.push_back(value ? &facts_[value] : nullptr);
    return tensors;
  }

  /// A function's own `opsets` come before the model's.
  void visit(GraphId graph, std::span<const Opset> opsets) {
    for (const NodeId id : model_[graph].nodes) {
      const Node& node = model_[id];
      if (!node.graph) continue;
      for (const GraphId inner : node.subgraphs()) visit(inner, opsets);
      if (functions_.callee(node)) continue;
      const auto own = std::ranges::find(opsets, node.domain, &Opset::domain);
      const int64_t version = own != opsets.end() ? own->version : model_.opset(node.domain);
      Conformance conformance = checker_.check(
          {node.domain, node.op, version, node.attributes, facts_of(node.inputs), facts_of(node.outputs)});
      if (conformance.fit != Fit::Fits) found_.push_back({id, std::move(conformance)});
    }
  }

  SchemaChecker& checker_;
  const Model& model_;
  const CurrentFacts& facts_;
  FunctionIndex functions_;
  std::vector<Misfit> found_;
};

}  // namespace

bool has_flawed_node(SchemaChecker& checker, const Model& model, const CurrentFacts& facts) {
  return std::ranges::any_of(MisfitSearch(checker, model, facts).run(), &Conformance::is_flawed, &Misfit::conformance);
}

std::optional<Remark> find_new_flaw(const OpTable& table, const Model& edited, const Facts& facts,
                                    const Model& original, FunctionRef<const Facts&()> original_facts) {
  if (!table.make_schema_checker) return std::nullopt;
  const std::unique_ptr<SchemaChecker> checker = table.make_schema_checker();
  std::vector<Misfit> flaws = MisfitSearch(*checker, edited, CurrentFacts(facts)).run();
  std::erase_if(flaws, [](const Misfit& misfit) { return !misfit.conformance.is_flawed(); });
  if (flaws.empty()) return std::nullopt;

  // A copy of a node keeps the message that the node was read from.
  HashSet<const char*> old_misfits;
  HashSet<std::string> old_reasons;
  const CurrentFacts old_facts(original_facts());
  for (const auto& [node, conformance] : MisfitSearch(*checker, original, old_facts).run()) {
    if (!original[node].source.empty()) old_misfits.insert(original[node].source.data());
    if (conformance.is_flawed()) old_reasons.insert(conformance.reason);
  }
  const size_t inherited = std::erase_if(flaws, [&](const Misfit& flaw) {
    return old_misfits.contains(edited[flaw.node].source.data()) || old_reasons.contains(flaw.conformance.reason);
  });
  const bool original_runs = inherited == 0 && old_reasons.empty();
  for (const auto& [node, conformance] : flaws)
    if (conformance.fit == Fit::Breaks || original_runs) return Remark{node, conformance.reason};
  return std::nullopt;
}

}  // namespace sw

#include "analysis/analyse.h"

#include "analysis/codes.h"
#include "analysis/inputs/flags.h"
#include "analysis/inputs/inputs.h"
#include "analysis/normalize.h"
#include "analysis/sweep.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// One warning speaks for all the nodes of an operator that has no rule.
void merge_repeated_warnings(std::vector<Finding>& findings) {
  HashSet<std::string> seen;
  std::erase_if(findings, [&](const Finding& f) { return f.code == Code::NoRule && !seen.insert(f.message).second; });
}

Facts sweep_once(const Model& model, const OpTable& table, const Premises& premises) {
  Facts facts;
  facts.tensors.grow(model.values.size());
  Sweep sweep(model, table, premises, facts);
  bind_inputs(model, premises, facts);
  sweep.run_main();
  return facts;
}

}  // namespace

Facts analyse(const Model& model, const OpTable& table, const Premises& premises) {
  Facts facts = sweep_once(model, table, premises);
  // Only a sweep shows which inputs are flags. A second one then knows that from the first node on.
  if (std::vector<ValueId> flags = find_flags(model, table, premises, facts); !flags.empty()) {
    Premises with_flags = premises;
    with_flags.flags = std::move(flags);
    facts = sweep_once(model, table, with_flags);
  }

  // A requirement holds on every successful run, so it also sharpens the facts before its node.
  if (!facts.requirements.empty()) {
    const auto is_simplest = [&](Expr e) { return facts.scope.simplify(e) == e; };
    facts.tensors.change_all([&](Tensor& tensor) { refresh(facts.scope, tensor); },
                             [&](const Tensor& tensor) { return all_exprs(tensor, is_simplest); });
    for (auto& [node, trips] : facts.trips) trips = facts.scope.simplify(trips);
  }
  merge_repeated_warnings(facts.findings);
  return facts;
}

}  // namespace sw

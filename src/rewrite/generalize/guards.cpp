#include "rewrite/generalize/guards.h"

#include <algorithm>
#include <vector>

#include "analysis/inputs/inputs.h"
#include "analysis/inputs/stored_conditions.h"
#include "graph/value_names.h"
#include "rewrite/size_builder.h"
#include "rewrite/workspace.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

/// A vector of one element, which is 0 where the condition holds, and positive elsewhere.
ValueId violation(Builder& build, SizeBuilder& sizes, Cond condition) {
  const CondNode& node = condition.node();
  const auto number = [&](Expr e) { return sizes.vector(Exprs{e}); };
  const auto compute = [&](SizeOp op, ValueId a, ValueId b) { return a && b ? build.compute(op, a, b) : ValueId(); };
  if (node.kind == CondKind::NonNegative)
    return build.cast(compute(SizeOp::Less, number(node.expr), number(0)), DType::Int64);
  if (node.is_comparison()) {
    const ValueId is_zero = build.cast(compute(SizeOp::Equal, number(node.expr), number(0)), DType::Int64);
    return node.kind == CondKind::NonZero ? is_zero : compute(SizeOp::Sub, number(1), is_zero);
  }
  if (node.parts.empty()) return number(condition.is_true() ? 0 : 1);
  ValueId result = violation(build, sizes, node.parts[0]);
  for (const Cond part : node.parts.subspan(1))
    result = compute(node.kind == CondKind::And ? SizeOp::Add : SizeOp::Mul, result, violation(build, sizes, part));
  return result;
}

}  // namespace

const StatedLimit* add_guards(Model& model, const OpTable& table, const Premises& premises,
                              std::span<const StatedLimit> limits) {
  if (limits.empty()) return nullptr;
  Facts facts;
  bind_inputs(model, premises, facts);
  Workspace w(model, table, facts);
  SizeBuilder sizes(*w.build, w.facts);
  std::vector<std::vector<Use>> readers;
  for (const auto& [input, given] : facts.given) {
    sizes.offer(input, given);
    readers.emplace_back(w.rewriter.uses(input).begin(), w.rewriter.uses(input).end());
  }

  std::vector<ValueId> zeros(facts.given.size());
  for (const StatedLimit& limit : limits) {
    const Cond condition = limit.condition.to_cond(
        [&](std::string_view name) { return facts.scope.expr(facts.scope.find(name).value()); });
    facts.requirements.push_back(
        {condition, {}, limit.node ? format("{} {}", describe(model, limit.node), limit.why) : limit.why});
    w.build->place(model.main, "size_check");
    const ValueId index = violation(*w.build, sizes, condition);
    w.build->place(model.main, model.storage.keep("this model needs " + limit.condition.text()));
    const ValueId zero = w.build->gather(w.build->integers(Ints{0}), index);
    if (!zero) return &limit;
    w.build->place(model.main, "size_check");
    for (size_t i = 0; i < zeros.size(); ++i) {
      const Tensor& given = facts.given[i].second;
      const auto is_limited = [&](Expr size) {
        return std::ranges::any_of(size.symbols(), [&](SymbolId symbol) { return condition.mentions(symbol); });
      };
      if (given.ranked() && std::ranges::any_of(given.sizes(), is_limited))
        zeros[i] = zeros[i] ? w.build->compute(SizeOp::Add, zeros[i], zero) : zero;
    }
  }
  for (size_t i = 0; i < zeros.size(); ++i) {
    if (!zeros[i]) continue;
    const ValueId input = facts.given[i].first;
    const ValueId target = w.build->compute(SizeOp::Add, w.build->shape(input), zeros[i]);
    const ValueId checked = w.build->reshape(input, target, w.build->usual_zero());
    if (!checked) return &limits.front();
    for (const Use use : readers[i]) w.rewriter.set_input(use.node, use.index, checked);
  }
  w.rewriter.erase_unused();
  w.rewriter.commit();
  store_conditions(model, model, facts);
  return nullptr;
}

}  // namespace sw

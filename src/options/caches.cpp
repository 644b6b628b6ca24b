#include "options/caches.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/current_facts.h"
#include "graph/rewriter.h"
#include "ops/matcher.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// Between a cache and its output lie the join, and at most a few nodes that unpack, cast, branch and pack again.
constexpr int kMaxCacheSteps = 8;
/// A batch, a length and a width. Token ids and masks, which have fewer, are never empty.
constexpr int kLeastCacheRank = 3;

/// The values that `value` is made of. Those of a branch or a loop are what its subgraphs return.
SmallVector<ValueId> sources_of(const Model& model, ValueId value) {
  const NodeId node = model[value].producer;
  if (!node) return {};
  SmallVector<ValueId> sources = model[node].inputs;
  for (const GraphId subgraph : model[node].subgraphs())
    if (const SmallVector<ValueId>& results = model[subgraph].outputs; model[value].port < results.size())
      sources.push_back(results[model[value].port]);
  return sources;
}

/// The values within a cache's reach before `start`, nearest first.
std::vector<ValueId> values_before(std::span<const ValueId> start, FunctionRef<SmallVector<ValueId>(ValueId)> sources) {
  std::vector<ValueId> found(start.begin(), start.end());
  HashSet<ValueId> seen(found.begin(), found.end());
  size_t next = 0;
  for (int step = 0; step < kMaxCacheSteps; ++step)
    for (const size_t end = found.size(); next < end; ++next)
      for (const ValueId source : sources(found[next]))
        if (source && seen.insert(source).second) found.push_back(source);
  return found;
}

class CacheFinder {
 public:
  explicit CacheFinder(const Analysis& analysis)
      : model_(*analysis.model),
        table_(*analysis.table),
        facts_(analysis.facts),
        current_(facts_),
        match_(make_matcher(model_, current_)) {
    for (const auto& [input, tensor] : facts_.given) unpaired_.emplace(input, &tensor);
    for (const NodeId node : nested_nodes(model_, model_.main))
      for (const ValueId operand : model_[node].inputs) ++readers_[operand];
  }

  std::vector<Cache> run() {
    std::vector<Cache> caches;
    for (const ValueId output : facts_.outputs) {
      if (!facts_[output].ranked() || facts_[output].rank() < kLeastCacheRank) continue;
      const auto sources = [&](ValueId value) { return leading_sources(value); };
      for (const ValueId value : values_before(std::span(&output, 1), sources)) {
        const std::optional<Cache> cache = unpaired_.contains(value) ? as_cache(value, output) : std::nullopt;
        if (!cache) continue;
        caches.push_back(*cache);
        unpaired_.erase(value);
        break;
      }
    }
    return caches;
  }

 private:
  /// A cache is only ever copied, and what is new comes after it.
  SmallVector<ValueId> leading_sources(ValueId value) const {
    const NodeId node = model_[value].producer;
    if (!node || model_[node].inputs.empty()) return {};
    const SmallVector<ValueId>& operands = model_[node].inputs;
    const Form form = match_->form(node);
    if (form == Form::Concat) {
      const auto is_new = [&](ValueId operand) { return current_[operand].from_data; };
      return std::any_of(operands.begin() + 1, operands.end(), is_new) ? SmallVector<ValueId>{operands[0]}
                                                                       : SmallVector<ValueId>();
    }
    // Fused attention gives its caches after its result.
    if (model_[value].port > 0 || !model_[node].subgraphs().empty()) return sources_of(model_, value);
    return copies(node, form) ? SmallVector<ValueId>{operands[0]} : SmallVector<ValueId>();
  }

  bool copies(NodeId node, Form form) const {
    const OpDef* def = table_.find(model_, node);
    const Tensor& operand = current_[model_[node].inputs[0]];
    const Tensor& result = current_[model_[node].outputs[0]];
    const bool unpacks =
        match_->indices_input(node) && operand.ranked() && result.ranked() && result.rank() < operand.rank();
    return unpacks || form == Form::Cast || form == Form::Split ||
           (def && def->is(Trait::View | Trait::Permutes | Trait::Quantization));
  }

  /// A model that merely joins its inputs has no memory of anything.
  bool only_joins_inputs(ValueId input, ValueId output) const {
    const NodeId node = model_[output].producer;
    const auto is_given = [&](ValueId operand) { return !operand || !model_[operand].producer; };
    return !node || (match_->form(node) == Form::Concat && !readers_.contains(output) && readers_.at(input) == 1 &&
                     std::ranges::all_of(model_[node].inputs, is_given));
  }

  std::optional<Cache> as_cache(ValueId input, ValueId output) const {
    const Tensor& before = *unpaired_.at(input);
    const Tensor& after = facts_[output];
    if (!before.ranked() || before.rank() != after.rank() || before.dtype != after.dtype) return std::nullopt;
    std::optional<Cache> cache;
    for (int axis = 0; axis < before.rank(); ++axis) {
      const Expr growth = facts_.scope.simplify(after.size(axis) - before.size(axis));
      if (growth == 0) continue;
      const std::optional<SymbolId> length = before.size(axis).symbol();
      if (cache || !length || !grows(*length, growth)) return std::nullopt;
      cache = Cache{input, output, axis, *length};
    }
    return cache && !only_joins_inputs(input, output) ? cache : std::nullopt;
  }

  /// By an amount that does not follow the length so far. Its expression may still name that, for where a table ends.
  bool grows(SymbolId length, Expr growth) const {
    const auto at_length = [&](int64_t step) {
      return evaluate(growth, [&](SymbolId symbol) {
        const int64_t least = facts_.scope.bounds(facts_.scope.expr(symbol)).low().value_or(0);
        return std::optional(symbol == length ? least + step : std::max<int64_t>(least, 1));
      });
    };
    return at_length(0) > 0 && at_length(0) == at_length(1);
  }

  const Model& model_;
  const OpTable& table_;
  const Facts& facts_;
  CurrentFacts current_;
  std::unique_ptr<Matcher> match_;
  HashMap<ValueId, const Tensor*> unpaired_;
  HashMap<ValueId, int> readers_;
};

/// Whether an input has the rank of a cache, and an axis that gets the default range.
bool may_be_open_cache(const Problem& problem, ValueId input) {
  const Premises& premises = problem.premises;
  const Value& value = (*problem.model)[input];
  const auto has_range = [&](std::string_view name) {
    return std::ranges::count(premises.ranges, name, &SymbolRange::symbol) > 0;
  };
  const auto stated = std::ranges::find(premises.shapes, value.name, &InputEntries::input);
  if (stated != premises.shapes.end())
    return std::ssize(stated->entries) >= kLeastCacheRank &&
           std::ranges::any_of(stated->entries, [&](const InputEntry& entry) {
             return entry.is_open() || (entry.name() && !has_range(*entry.name()));
           });
  if (value.initializer || !value.declared || !value.declared->shape) return false;
  return std::ssize(*value.declared->shape) >= kLeastCacheRank &&
         std::ranges::any_of(*value.declared->shape,
                             [&](const DeclaredSize& size) { return !size.value && !has_range(size.name); });
}

}  // namespace

std::vector<Cache> find_caches(const Analysis& analysis) {
  return analysis.facts.failed() ? std::vector<Cache>() : CacheFinder(analysis).run();
}

void let_caches_be_empty(Problem& problem, Analyses& analyses) {
  const Model& model = *problem.model;
  const Graph& main = model[model.main];
  HashSet<ValueId> candidates;
  for (const ValueId input : main.inputs)
    if (may_be_open_cache(problem, input)) candidates.insert(input);
  const auto is_candidate = [&](ValueId value) { return candidates.contains(value); };
  const auto sources = [&](ValueId value) { return sources_of(model, value); };
  if (candidates.empty() || std::ranges::none_of(values_before(main.outputs, sources), is_candidate)) return;

  const SharedAnalysis analysis = analyses.of(problem);
  for (const Cache& cache : find_caches(*analysis))
    if (!analysis->facts.input(cache.length)->has_range)
      problem.premises.cache_lengths.insert(analysis->facts.scope.symbol(cache.length).name);
}

}  // namespace sw

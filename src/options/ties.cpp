#include "options/ties.h"

#include <algorithm>

#include "support/hash_map.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

/// One tie can turn a later broadcast into another, so it may take a few analyses to see them all.
constexpr int kMaxRounds = 4;

/// Whether some sizes must together be at least some others, as a mask must cover the past and the new tokens. A limit
/// by a number is no tie.
bool is_cover(Cond c) {
  if (c.node().kind != CondKind::NonNegative || c.node().expr.offset() != 0) return false;
  return std::ranges::any_of(terms_of(c.node().expr), [](const Term& term) { return term.coefficient > 0; });
}

class Ties {
 public:
  Ties(const Problem& problem, const Facts& facts) : problem_(problem), facts_(facts) {
    for (const InputSymbol& input : facts.inputs) inputs_.emplace(input.symbol, input.input);
  }

  /// The tie that `condition` is, or offers beside the case of a size of 1, as broadcasting does.
  std::optional<Cond> tie_in(Cond condition) const {
    for (const Cond choice : condition.disjuncts())
      if (relates_inputs(choice) && holds_at_corners(choice)) return choice;
    return std::nullopt;
  }

 private:
  bool relates_inputs(Cond c) const {
    if (c.node().kind != CondKind::Zero && !is_cover(c)) return false;
    const auto is_input_size = [&](const Term& term) {
      return term.atom->kind == AtomKind::Symbol && inputs_.contains(term.atom->symbol);
    };
    if (!std::ranges::all_of(terms_of(c.node().expr), is_input_size)) return false;
    const ValueId first = inputs_.at(c.symbols().front());
    return std::ranges::any_of(c.symbols(), [&](SymbolId symbol) { return inputs_.at(symbol) != first; });
  }

  /// A tie must not rule out sizes that the user listed: those are for `check` to refuse.
  bool holds_at_corners(Cond c) const {
    const auto holds_at = [&](const NamedSizes& corner) {
      const auto value = [&](SymbolId symbol) -> std::optional<int64_t> {
        for (const auto& [name, size] : corner.sizes)
          if (name == facts_.scope.symbol(symbol).name) return size;
        return std::nullopt;
      };
      return evaluate(c, value).value_or(true);
    };
    return std::ranges::all_of(problem_.corners, holds_at) && std::ranges::all_of(problem_.gears, holds_at);
  }

  const Problem& problem_;
  const Facts& facts_;
  HashMap<SymbolId, ValueId> inputs_;
};

}  // namespace

void tie_axes(Problem& problem, Analyses& analyses) {
  for (int round = 0; round < kMaxRounds; ++round) {
    const SharedAnalysis analysis = analyses.of(problem);
    const Facts& facts = analysis->facts;
    const Scope::Trial trial(facts.scope);
    const Ties ties(problem, facts);
    const size_t before = problem.premises.likely_ties.size();
    for (const Requirement& requirement : facts.requirements) {
      for (const Cond part : requirement.condition.conjuncts()) {
        const std::optional<Cond> tie = ties.tie_in(part);
        if (tie && facts.scope.possibly(*tie) && facts.scope.assume(*tie))
          problem.premises.likely_ties.push_back(Formula::linear(*tie, facts.scope));
      }
    }
    if (problem.premises.likely_ties.size() == before) return;
  }
}

}  // namespace sw

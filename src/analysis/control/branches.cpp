#include "analysis/control/branches.h"

#include <algorithm>

#include "analysis/best_data.h"
#include "analysis/sweep.h"

namespace sw {
namespace {

/// What running some code under a guard came to.
struct Outcome {
  bool feasible = true;
  std::vector<Requirement> requirements;  ///< Not yet guarded. If it cannot pass, the one that says why.
};

Outcome run_guarded(Context& cx, Cond guard, FunctionRef<void()> body) {
  LedgerMark mark(Sweep::of(cx).facts());
  const Scope::Trial trial(cx.scope());
  if (!cx.scope().assume(guard)) return {.feasible = false};

  std::optional<Requirement> failure;
  try {
    Sweep::of(cx).isolated(body);
  } catch (const Refuted& why) {
    failure = {Cond(false), cx.blamed_node(), why.what(), why.sides};
  }
  if (const Finding* error = mark.error()) failure = {Cond(false), error->node, error->message, error->sides};
  if (!failure) return {.requirements = mark.take_requirements()};
  mark.take_back_all();
  return {.feasible = false, .requirements = {*failure}};
}

void require_guarded(Context& cx, Cond guard, std::vector<Requirement> requirements) {
  for (Requirement& requirement : requirements) {
    requirement.condition = implies(guard, requirement.condition);
    cx.require(std::move(requirement));
  }
}

/// What every branch requires holds whichever is taken.
void require_common(Context& cx, std::span<const Outcome> outcomes) {
  const auto first = std::ranges::find(outcomes, true, &Outcome::feasible);
  if (first == outcomes.end()) return;
  for (const Requirement& requirement : first->requirements) {
    const auto has_it = [&](const Outcome& other) {
      const auto is_same = [&](const Requirement& each) {
        return each.condition == requirement.condition && each.is_limit == requirement.is_limit;
      };
      return !other.feasible || &other == &*first || std::ranges::any_of(other.requirements, is_same);
    };
    if (std::ranges::all_of(outcomes, has_it)) cx.require(requirement);
  }
}

bool is_of_sizes(const Facts& facts, Cond guard) {
  const auto is_flag = [&](SymbolId id) {
    const InputSymbol* input = facts.input(id);
    return input && input->is_value;
  };
  return facts.kind_of(guard.symbols()) == SymbolKind::Input && std::ranges::none_of(guard.symbols(), is_flag);
}

/// Data or a flag may pick the branch, but the sizes must suit at least one.
void require_some_branch(Context& cx, std::span<const Outcome> outcomes) {
  SmallVector<Cond> ways;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.feasible) continue;
    SmallVector<Cond> needs;
    for (const Requirement& requirement : outcome.requirements)
      if (!requirement.is_limit) needs.push_back(with_best_data(cx.facts(), requirement.condition));
    ways.push_back(all_of(needs));
  }
  if (!ways.empty()) cx.require(any_of(ways), "the sizes must suit one of the branches");
}

}  // namespace

LedgerMark::LedgerMark(Ledger& ledger)
    : ledger_(ledger),
      requirements_(ledger.requirements.size()),
      limits_(ledger.limits.size()),
      unchecked_(ledger.unchecked.size()),
      data_conditions_(ledger.data_conditions.size()),
      findings_(ledger.findings.size()),
      assumptions_(ledger.assumptions.size()) {}

const Finding* LedgerMark::error() const {
  const std::span<const Finding> since = std::span(ledger_.findings).subspan(findings_);
  const auto found = std::ranges::find(since, Severity::Error, &Finding::severity);
  return found == since.end() ? nullptr : &*found;
}

std::vector<Requirement> LedgerMark::take_requirements() {
  std::vector<Requirement> taken(ledger_.requirements.begin() + requirements_, ledger_.requirements.end());
  taken.insert(taken.end(), ledger_.limits.begin() + limits_, ledger_.limits.end());
  ledger_.requirements.resize(requirements_);
  ledger_.limits.resize(limits_);
  return taken;
}

void LedgerMark::take_back_all() {
  ledger_.requirements.resize(requirements_);
  ledger_.limits.resize(limits_);
  ledger_.unchecked.resize(unchecked_);
  ledger_.data_conditions.resize(data_conditions_);
  ledger_.findings.resize(findings_);
  ledger_.assumptions.resize(assumptions_);
}

bool suppose(Context& cx, Cond guard, FunctionRef<void()> body) {
  if (cx.provably(guard)) {
    body();
    return true;
  }
  Outcome outcome = run_guarded(cx, guard, body);
  require_guarded(cx, guard, std::move(outcome.requirements));
  return outcome.feasible;
}

Tensors branch(Context& cx, std::span<const Cond> guards, FunctionRef<Tensors(int)> run, FunctionRef<void(int)> skip) {
  const auto count = static_cast<int>(guards.size());
  std::map<NodeId, int>& decided = Sweep::of(cx).facts().decided;
  decided.erase(cx.node_id());
  const auto take = [&](int taken) {
    for (int i = 0; i < count; ++i)
      if (i != taken) skip(i);
    decided[cx.node_id()] = taken;
  };
  for (int i = 0; i < count; ++i) {
    if (!cx.provably(guards[i])) continue;
    take(i);
    return run(i);
  }

  const SymbolId first_local(cx.scope().symbols().count);
  std::vector<Outcome> outcomes;
  std::vector<Tensors> results(guards.size());
  for (int i = 0; i < count; ++i) outcomes.push_back(run_guarded(cx, guards[i], [&] { results[i] = run(i); }));
  for (int i = 0; i < count; ++i)
    if (!outcomes[i].feasible) require_guarded(cx, guards[i], outcomes[i].requirements);
  require_common(cx, outcomes);
  if (!is_of_sizes(cx.facts(), guards[0])) require_some_branch(cx, outcomes);
  for (int i = 0; i < count; ++i)
    if (outcomes[i].feasible) require_guarded(cx, guards[i], outcomes[i].requirements);

  SmallVector<int> open;
  for (int i = 0; i < count; ++i) {
    if (outcomes[i].feasible && cx.possibly(guards[i]))
      open.push_back(i);
    else
      skip(i);
  }
  cx.expect(!open.empty(), "no branch can run");
  if (open.size() == 1) take(open[0]);

  Tensors joined = std::move(results[open.back()]);
  for (auto i = open.rbegin() + 1; i != open.rend(); ++i) {
    cx.expect(results[*i].size() == joined.size(), "branches must have equally many outputs");
    for (size_t k = 0; k < joined.size(); ++k) joined[k] = join(cx, guards[*i], results[*i][k], joined[k], first_local);
  }
  return joined;
}

}  // namespace sw

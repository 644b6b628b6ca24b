#include "analysis/control/guards.h"

#include <algorithm>
#include <iterator>

#include "support/error.h"

namespace sw {

Guards::Guards(Scope& scope) : scope_(scope) { intern({}); }

GuardId Guards::intern(Choices choices) {
  if (choices.size() > kMaxNesting) throw InputError(format("branches nest deeper than the limit of {}", kMaxNesting));
  GuardId& id = guard_ids_[choices];
  if (!id) id = guards_.add({std::move(choices)});
  return id;
}

Cond Guards::conjunction(const Choices& choices) const {
  SmallVector<Cond> parts;
  for (const uint32_t choice : choices) parts.push_back(choices_[choice]);
  return all_of(parts);
}

Cond Guards::condition(GuardId guard) const { return conjunction(guards_[guard].choices); }

GuardId Guards::narrowed(GuardId guard, Cond choice) {
  const auto [found, is_new] = choice_ids_.emplace(choice, choices_.size());
  if (is_new) choices_.push_back(choice);
  return both(guard, intern({found->second}));
}

GuardId Guards::both(GuardId a, GuardId b) {
  if (!a || !b) return {};
  if (a == b || b == kAlways) return a;
  if (a == kAlways) return b;
  Choices all;
  std::ranges::set_union(guards_[a].choices, guards_[b].choices, std::back_inserter(all));
  return intern(std::move(all));
}

Guards::Choices Guards::shared(std::span<const GuardId> guards) const {
  Choices common = guards_[guards.front()].choices;
  for (const GuardId guard : guards)
    std::erase_if(common, [&](uint32_t choice) { return !std::ranges::binary_search(guards_[guard].choices, choice); });
  return common;
}

std::vector<Cond> Guards::differences(std::span<const GuardId> guards) const {
  const Choices common = shared(guards);
  std::vector<Cond> rests;
  for (const GuardId guard : guards) {
    Choices rest;
    std::ranges::set_difference(guards_[guard].choices, common, std::back_inserter(rest));
    rests.push_back(conjunction(rest));
  }
  return rests;
}

GuardId Guards::either(std::span<const GuardId> guards) {
  const GuardId common = intern(shared(guards));
  const std::vector<Cond> rests = differences(guards);
  const Cond any = any_of(rests);
  if (any.is_true()) return common;
  const Scope::Trial trial(scope_);
  const auto can_fail = [&](Cond rest) { return !scope_.provably(rest) && scope_.assume(!rest); };
  const bool all_can_fail = scope_.assume(condition(common)) && std::ranges::all_of(rests, can_fail);
  return all_can_fail ? narrowed(common, any) : common;
}

void Guards::open(GuardId guard) {
  if (!guards_[guard].first_local) guards_[guard].first_local = SymbolId(scope_.symbols().count);
}

SymbolId Guards::first_local(std::span<const GuardId> guards) const {
  const Choices common = shared(guards);
  SymbolId first(scope_.symbols().count);
  for (const GuardId guard : guards)
    if (guards_[guard].choices != common) first = std::min(first, guards_[guard].first_local);
  return first;
}

}  // namespace sw

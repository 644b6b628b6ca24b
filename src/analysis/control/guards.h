// When a value of a dataflow graph is live: a conjunction of the choices of the Switch nodes that it
// lies behind. Equal guards have one id, and a value that is never live has none.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/context.h"
#include "support/hash_map.h"

namespace sw {

using GuardId = Id<struct GuardTag>;

class Guards {
 public:
  static constexpr GuardId kAlways{0};

  explicit Guards(Scope& scope);

  Cond condition(GuardId guard) const;
  GuardId narrowed(GuardId guard, Cond choice);
  /// Where both are live.
  GuardId both(GuardId a, GuardId b);
  /// Where any one is. None of them is dead.
  GuardId either(std::span<const GuardId> guards);
  /// What each guard demands beyond what they all do.
  std::vector<Cond> differences(std::span<const GuardId> guards) const;

  /// Notes that nodes are about to be visited under a guard: symbols from now on may be its own.
  void open(GuardId guard);
  SymbolId first_local(std::span<const GuardId> guards) const;

 private:
  using Choices = std::vector<uint32_t>;  ///< Sorted.
  struct Guard {
    Choices choices;
    SymbolId first_local;
  };

  GuardId intern(Choices choices);
  Cond conjunction(const Choices& choices) const;
  Choices shared(std::span<const GuardId> guards) const;

  Scope& scope_;
  std::vector<Cond> choices_;
  HashMap<Cond, uint32_t> choice_ids_;
  IdVector<GuardId, Guard> guards_;
  std::map<Choices, GuardId> guard_ids_;
};

}  // namespace sw

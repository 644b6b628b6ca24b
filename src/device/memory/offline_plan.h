// `plan -o`: a model whose file holds an order and offsets, for a runtime that reads them from there.
#pragma once

#include <optional>

#include "analysis/problem.h"
#include "device/memory/offline_arena.h"
#include "rewrite/loading/annotated.h"

namespace sw {

struct OfflinePlan {
  SharedAnalysis analysis;  ///< At the one size that the runtime will run. If it has failed, the rest is empty.
  const OfflinePlanning* runtime = nullptr;
  int64_t runtime_bytes = 0;  ///< What its own planner needs.
  OfflineArena arena;         ///< The runtime's own, unless the plan gains.
  std::optional<Annotated> written;

  bool gains() const { return arena.bytes < runtime_bytes; }
};

/// An input's size that the premises leave open is the one that the file stores. Throws a JobError if the format holds
/// no plan, if the file has one already, or if some size is not fixed.
OfflinePlan plan_offline(const Problem& problem);

}  // namespace sw

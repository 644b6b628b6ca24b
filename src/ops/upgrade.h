// Raising the version of a model's default domain. Every value keeps its id and its meaning.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/facts.h"

namespace sw {

/// How much of the facts will still hold where the raised model runs.
enum class Lasting : uint8_t {
  Sizes,
  Ranks,  ///< Types and ranks alone, since the model is about to be given other sizes.
};

struct Upgrader {
  int64_t newest = 0;  ///< The last version that can be reached.
  /// Edits the model, whose facts are given. If a node cannot keep its results, says why, and leaves the model
  /// unusable.
  std::optional<Remark> (*raise)(Model&, const Facts&, Lasting, int64_t version) = nullptr;
};

}  // namespace sw

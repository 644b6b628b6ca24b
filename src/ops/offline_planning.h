// What a planner must know of a runtime that takes its memory plan from the model's file.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/node_view.h"

namespace sw {

/// Where a node's first output may lie.
enum class Sharing : uint8_t {
  Apart,
  View,     ///< On input 0, which the kernel then does not copy.
  InPlace,  ///< On any operand of its shape and type that nothing reads later.
};

struct OfflinePlanning {
  std::string_view runtime;
  int64_t alignment = 1;  ///< Of offsets and of sizes.
  bool (*has_plan)(const Model&) = nullptr;
  /// The shape that the runtime gives a value, since it resizes nothing.
  std::optional<Ints> (*stored_shape)(const Model&, ValueId) = nullptr;
  /// The bytes of each buffer that a node's kernel asks for, which the runtime places itself.
  Ints (*scratch)(const NodeView&) = nullptr;
  Sharing (*sharing)(const NodeView&) = nullptr;
};

}  // namespace sw

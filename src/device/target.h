// What a device wants: block sizes, each operator's layouts, and how its allocator rounds.
//
// Built-in targets are written in the same JSON as a user's own, which `docs/layouts.md` describes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/layout/layout.h"
#include "graph/model.h"

namespace sw {

/// The layouts that one input or output accepts. It takes the first that fits the tensor, or else the origin layout.
using LayoutChoices = std::vector<Layout>;

struct TargetOperator {
  std::vector<LayoutChoices> inputs;
  std::vector<LayoutChoices> outputs;
  bool has_dynamic_kernel = true;

  /// If not, it follows its neighbours where it is elementwise, and else reads origin layouts.
  bool states_layouts() const { return !inputs.empty() || !outputs.empty(); }
};

enum class Allocator : uint8_t {
  Arena,    ///< One block, in which each tensor lies where the plan says.
  Session,  ///< The framework's own runtime, which picks the order and takes each tensor from the heap.
};

struct MemoryRules {
  Allocator allocator = Allocator::Arena;
  int64_t alignment = 64;     ///< Of offsets, and so of the space that each tensor takes.
  int64_t size_multiple = 1;  ///< A tensor's bytes are rounded up to this,
  int64_t tail = 0;           ///< and then get this many more.
  int64_t variable_tail = 0;  ///< What a variable gets after it is aligned.

  /// These throw Overflow.
  int64_t tensor_bytes(int64_t data_bytes) const;
  int64_t aligned(int64_t bytes) const;
  int64_t variable_bytes(int64_t data_bytes) const;
};

using DTypeMap = std::map<DType, DType>;

struct Target {
  std::string name;
  std::map<DType, int64_t> blocks;  ///< `C0`, for each dtype that can be blocked.
  int64_t row_block = 16;           ///< `N0`
  /// Whether an elementwise kernel can clear the padding that it has made non-zero.
  bool rezeroes_padding = true;
  /// Those that run on the accelerator: `Conv`, or `com.microsoft::FusedConv`.
  std::map<std::string, TargetOperator, std::less<>> operators;
  MemoryRules memory;
  std::map<std::string, DTypeMap, std::less<>> precisions;
  DTypeMap precision;  ///< The one in use.

  const TargetOperator* find(const Node& node) const;
  DType device_dtype(DType dtype) const;
  /// Absent if elements of this device dtype cannot take the layout.
  std::optional<Blocks> blocks_for(const Layout& layout, DType dtype) const;
  /// Throws an InputError that lists the target's precisions.
  void choose_precision(std::string_view choice);
};

/// A built-in target by its name, or else a file. Throws an InputError.
Target load_target(const std::string& name_or_path);

}  // namespace sw

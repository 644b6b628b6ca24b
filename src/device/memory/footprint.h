// The most device bytes that a value takes at any allowed size.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "device/device_graph.h"
#include "device/memory/tensor_arrays.h"

namespace sw {

class Footprints {
 public:
  explicit Footprints(const DeviceGraph& work) : work_(work), arrays_(work) {}

  /// Before the target's rounding. Without a bound it throws a JobError that names the option to add, and past int64
  /// Overflow. Ask in the order of the graph: a tensor may be bounded through those that it is made from.
  int64_t most_bytes(ValueId value, const Placement& placement);
  /// Whether some value was a string, a map or a variable without a declared shape, whose contents have no size that
  /// shapes could tell.
  bool has_skipped_contents() const { return has_skipped_contents_; }

 private:
  std::optional<int64_t> of_tensor(const Tensor& tensor);
  std::optional<int64_t> of_resource_variable(ValueId value);
  std::optional<int64_t> of_container(ValueId value);
  std::optional<int64_t> of_contents(const Contents& contents);
  SmallVector<ValueId> same_count(ValueId value) const;
  std::optional<int64_t> inherit_bound(ValueId value);
  std::optional<int64_t> elements(ValueId value);
  [[noreturn]] void refuse(ValueId value) const;

  const DeviceGraph& work_;
  TensorArrays arrays_;
  HashMap<ValueId, int64_t> inherited_;   ///< Element counts below what the shapes allow.
  HashMap<ValueId, int64_t> containers_;  ///< Bytes.
  bool has_skipped_contents_ = false;
};

}  // namespace sw

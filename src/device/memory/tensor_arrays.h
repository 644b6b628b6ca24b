// A TensorFlow TensorArray is a resource: no tensor's facts describe its items, so they are found from its writers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "device/device_graph.h"

namespace sw {

bool is_array_handle(const DeviceGraph& work, ValueId value);

class TensorArrays {
 public:
  explicit TensorArrays(const DeviceGraph& work);

  /// Of all the items together. Absent if their number or size has no bound.
  std::optional<int64_t> most_bytes(ValueId handle) const;

 private:
  const DeviceGraph& work_;
  HashMap<ValueId, std::vector<NodeId>> writers_;
};

}  // namespace sw

// What a tensor's axes mean. Some operators fix that, and it spreads through those that keep axes in place.
#pragma once

#include <cstdint>

#include "device/device_graph.h"

namespace sw {

/// The names that an operator gives to the axes at one of its ports. Empty if it gives none.
AxisLetters fixed_origin(const DeviceGraph& work, NodeId node, Side side, int port);
/// The number of groups, if this input is a convolution's filter, and else 1.
int32_t filter_groups(const DeviceGraph& work, NodeId node, int port);

using OriginLayouts = IdVector<ValueId, AxisLetters>;

/// Spreads, in both directions, the names that operators fix and those that `stated` already has.
OriginLayouts origin_layouts(const DeviceGraph& work, OriginLayouts stated);

}  // namespace sw

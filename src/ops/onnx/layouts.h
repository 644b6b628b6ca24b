// The layout rules of ONNX's image operators, whose channels come first unless `channels_last` is set.
#pragma once

#include "analysis/node_view.h"
#include "analysis/port_layout.h"

namespace sw::onnx {

/// Input 0 and the result are images.
inline PortLayout image_layout(const NodeView& node, Port port) {
  if (!port.is_input(0) && !port.is_result()) return {};
  return {node.flag("channels_last") ? kChannelsLast : kChannelsFirst};
}

template <int kFilter = 1>
PortLayout convolution_layout(const NodeView& node, Port port) {
  if (!port.is_input(kFilter)) return image_layout(node, port);
  return {.order = kChannelsFirst, .is_filter = true, .groups = node.integer("group", 1)};
}

/// The ports of `kRule`, all with their channels last.
template <PortLayout (*kRule)(const NodeView&, Port)>
PortLayout with_channels_last(const NodeView& node, Port port) {
  PortLayout layout = kRule(node, port);
  if (!layout.order.empty()) layout.order = kChannelsLast;
  return layout;
}

}  // namespace sw::onnx

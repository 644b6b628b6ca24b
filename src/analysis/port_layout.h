// What an operator says that the axes at one of its ports mean: batch (N), channels (C) and space (D, H, W).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sw {

enum class Side : uint8_t { Input, Output };

struct Port {
  Side side = Side::Input;
  int index = 0;

  bool is_input(int at) const { return side == Side::Input && index == at; }
  bool is_result() const { return side == Side::Output && index == 0; }
};

/// Orders of axes, in which `*` stands for all the spatial ones. In a filter, N counts the forward convolution's
/// output channels.
inline constexpr std::string_view kChannelsFirst = "NC*";
inline constexpr std::string_view kChannelsLast = "N*C";
inline constexpr std::string_view kSpaceFirst = "*CN";

struct PortLayout {
  std::string_view order;  ///< Empty if the operator says nothing of this port.
  bool is_filter = false;
  int64_t groups = 1;  ///< Of a filter.

  /// One letter for each axis: `N*C` at rank 4 is `NHWC`. Empty if the order has no such rank.
  std::string letters(int rank) const {
    constexpr std::string_view kSpace = "DHW";
    const int spatial = rank - 2;
    if (order.empty() || spatial < 0 || spatial > std::ssize(kSpace)) return {};
    return std::string(order).replace(order.find('*'), 1, kSpace.substr(kSpace.size() - spatial));
  }
};

}  // namespace sw

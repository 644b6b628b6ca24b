// What was last found for each operator. It is asked at every node, and is quicker than hashing the operator's name.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "graph/model.h"

namespace sw {

template <class Found>
class PerOperator {
 public:
  /// `look_up` gives what holds for all nodes of the node's domain and operator.
  template <class LookUp>
  Found of(const Node& node, const LookUp& look_up) {
    const std::string_view op = node.op;
    if (op.empty()) return look_up();
    const auto letter = [&](size_t at) { return size_t{static_cast<unsigned char>(op[at])}; };
    Slot& slot = slots_[(letter(0) * 7 + letter(op.size() / 2) * 3 + letter(op.size() - 1) + op.size() * 12) % kSlots];
    if (!is_same(slot.op, op) || !is_same(slot.domain, node.domain)) slot = {op, node.domain, look_up()};
    return slot.found;
  }

 private:
  struct Slot {
    std::string_view op;
    std::string_view domain;
    Found found{};
  };

  /// The nodes of one operator mostly share the very letters of its name.
  static bool is_same(std::string_view a, std::string_view b) {
    return a.size() == b.size() && (a.data() == b.data() || a == b);
  }

  static constexpr size_t kSlots = 256;

  std::array<Slot, kSlots> slots_;
};

}  // namespace sw

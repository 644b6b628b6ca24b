#include "device/target.h"

#include "support/error.h"
#include "support/letter_case.h"

namespace sw {
namespace {

int64_t rounded_up(int64_t bytes, int64_t multiple) { return checked_add(bytes, multiple - 1) / multiple * multiple; }

}  // namespace

int64_t MemoryRules::tensor_bytes(int64_t data_bytes) const {
  return checked_add(rounded_up(data_bytes, size_multiple), tail);
}

int64_t MemoryRules::aligned(int64_t bytes) const { return rounded_up(bytes, alignment); }

int64_t MemoryRules::variable_bytes(int64_t data_bytes) const {
  return checked_add(aligned(data_bytes), variable_tail);
}

const TargetOperator* Target::find(const Node& node) const {
  const auto found =
      node.domain.empty() ? operators.find(node.op) : operators.find(format("{}::{}", node.domain, node.op));
  return found == operators.end() ? nullptr : &found->second;
}

DType Target::device_dtype(DType dtype) const {
  const auto found = precision.find(dtype);
  return found == precision.end() ? dtype : found->second;
}

std::optional<Blocks> Target::blocks_for(const Layout& layout, DType dtype) const {
  if (layout.kind == LayoutKind::Origin) return Blocks();
  if (bit_width(dtype) < 8) return std::nullopt;
  if (!layout.is_blocked()) return Blocks();
  const auto found = blocks.find(dtype);
  return found == blocks.end() ? std::nullopt : std::optional(Blocks{found->second, row_block});
}

void Target::choose_precision(std::string_view choice) {
  const auto found = precisions.find(lower_case(choice));
  if (found == precisions.end())
    throw InputError(format("the target {} has no precision {}; it has {}", quote(name), quote(choice),
                            join(precisions, ", ", [](const auto& entry) { return printable(entry.first); })));
  precision = found->second;
}

}  // namespace sw

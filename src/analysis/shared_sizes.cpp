#include "analysis/shared_sizes.h"

#include <algorithm>

namespace sw {
namespace {

/// How far back two computations are compared. Beyond that, they must read the very same values.
constexpr int kDepth = 3;
constexpr size_t kMaxInputs = 8;
constexpr size_t kMaxAttributeBytes = 256;

}  // namespace

// Two descriptions are equal only if they describe the same numbers.
std::string SharedSizes::describe(NodeId id, int depth) const {
  const Node& node = model_[id];
  const OpDef* def = table_.find(model_, id);
  const auto is_plain = [](const Attribute& a) { return !a.source.empty() && a.source.size() <= kMaxAttributeBytes; };
  if (!def || def->is(Trait::Impure | Trait::ControlFlow) || node.inputs.empty() || node.inputs.size() > kMaxInputs ||
      !std::ranges::all_of(node.attributes, is_plain))
    return format("node {}", id.index());

  std::string text = format("{} {}(", node.domain, node.op);
  for (const Attribute& attribute : node.attributes) text += format("{}:{}", attribute.source.size(), attribute.source);
  for (const ValueId input : node.inputs) text += (input ? describe(input, depth) : "") + ",";
  return text + ")";
}

std::string SharedSizes::describe(ValueId id, int depth) const {
  const Tensor& tensor = facts_[id];
  if (!tensor.values.empty()) return format("{} {}", tensor, join(tensor.values, " "));
  if (const auto reals = tensor.real_values())
    return format("{} {}", tensor, join(*reals, " ", [](Real r) { return to_string(r); }));
  const Value& value = model_[id];
  if (depth == 0 || !value.producer) return format("value {}", id.index());
  return format("{}.{}", describe(value.producer, depth - 1), value.port);
}

std::optional<Expr>& SharedSizes::slot(NodeId node, int index) {
  const auto [place, is_new] = sizes_.try_emplace(format("{} {}", index, describe(node, kDepth)));
  if (is_new) added_.push_back(place);
  return place->second;
}

void SharedSizes::forget(size_t mark) {
  for (; added_.size() > mark; added_.pop_back()) sizes_.erase(added_.back());
}

}  // namespace sw

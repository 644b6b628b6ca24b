// A node with the facts of its inputs and outputs, for the properties on an operator's entry to read.
//
// Unlike `Op` it derives nothing and never fails: what is omitted, or is of another kind, reads as absent. It serves
// nodes outside function bodies.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/tensor.h"
#include "graph/attributes.h"

namespace sw {

class NodeView {
 public:
  /// `facts` is `Facts` or `CurrentFacts`, and must outlive the view.
  template <class AnyFacts>
  NodeView(const Model& model, NodeId id, const AnyFacts& facts)
      : node_(model[id]), version_(model.opset(node_.domain)) {
    for (const ValueId value : node_.inputs) inputs_.push_back(value ? &facts[value] : nullptr);
    for (const ValueId value : node_.outputs) outputs_.push_back(value ? &facts[value] : nullptr);
  }

  const Node& node() const { return node_; }
  /// The imported version of the node's domain.
  int64_t version() const { return version_; }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const { return index >= 0 && index < input_count() && inputs_[index]; }
  /// Nothing is known of one that is omitted.
  const Tensor& input(int index) const { return has_input(index) ? *inputs_[index] : unknown(); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_output(int index) const { return index >= 0 && index < output_count() && outputs_[index]; }
  const Tensor& output(int index = 0) const { return has_output(index) ? *outputs_[index] : unknown(); }

  std::optional<int> rank(int index) const {
    return input(index).ranked() ? std::optional(input(index).rank()) : std::nullopt;
  }
  /// The elements of an integer input, if each is known.
  std::optional<Exprs> elements(int index) const {
    const Tensor& tensor = input(index);
    return tensor.has_values() ? std::optional(Exprs(tensor.values.begin(), tensor.values.end())) : std::nullopt;
  }
  /// The element of an integer input, if it has one, which is a number.
  std::optional<int64_t> number(int index) const {
    const std::optional<Ints> numbers = input(index).constant_values();
    return numbers && numbers->size() == 1 ? std::optional(numbers->front()) : std::nullopt;
  }

  int64_t integer(std::string_view name, int64_t fallback) const { return attribute_or(node_, name, fallback); }
  bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback ? 1 : 0) != 0; }
  float real(std::string_view name, float fallback) const { return attribute_or(node_, name, fallback); }
  std::string_view text(std::string_view name, std::string_view fallback) const {
    return attribute_or(node_, name, fallback);
  }
  std::optional<Ints> integers(std::string_view name) const { return integers_attribute(node_, name); }

 private:
  static const Tensor& unknown() {
    static const Tensor kUnknown;
    return kUnknown;
  }

  const Node& node_;
  int64_t version_;
  SmallVector<const Tensor*> inputs_;
  SmallVector<const Tensor*> outputs_;
};

}  // namespace sw

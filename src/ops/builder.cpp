#include "ops/builder.h"

#include <algorithm>

namespace sw {
namespace {

/// A node that replaces a new one is named after it in turn, so names would grow along a chain.
constexpr size_t kLongestStem = 200;

}  // namespace

void Builder::place(GraphId graph, std::string_view stem) {
  graph_ = graph;
  stem_ = stem.size() <= kLongestStem ? stem : "node";
}

NodeId Builder::add_node(std::string_view op, std::span<const ValueId> inputs, std::vector<Attribute> attributes,
                         DType dtype, size_t outputs) {
  Node node{.op = op,
            .name = rewriter_.unique_name(format("{}/{}", stem_, op)),
            .inputs = SmallVector<ValueId>(inputs),
            .attributes = std::move(attributes)};
  for (size_t port = 0; port < outputs; ++port) {
    node.outputs.push_back(rewriter_.add_value(graph_, output_name(node.name, port)));
    facts_.learn(node.outputs.back(), Tensor::unranked(dtype));
  }
  return rewriter_.add_node(graph_, std::move(node));
}

ValueId Builder::add(std::string_view op, const SmallVector<ValueId>& inputs, std::vector<Attribute> attributes,
                     DType dtype) {
  if (std::ranges::find(inputs, ValueId()) != inputs.end()) return {};
  const NodeId node = add_node(op, inputs, std::move(attributes), dtype);
  return model_[node].outputs[0];
}

ValueId Builder::integers(std::span<const int64_t> elements) {
  return literal(Constant::of_integers(DType::Int64, {std::ssize(elements)}, elements));
}

ValueId Builder::holding(ValueId value, const Constant* constant) {
  if (!facts_[value].constant) facts_.learn(value, Tensor::of(*constant));
  return value;
}

}  // namespace sw

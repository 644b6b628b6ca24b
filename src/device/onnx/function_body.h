// Builds one local function of an ONNX model, node by node.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/model.h"

namespace sw {

/// The domain of the functions in a written device model.
inline constexpr std::string_view kDeviceDomain = "shapewright.device";

/// Puts a node at the end of a graph, as the producer of its outputs.
void append_node(Model& model, GraphId graph, NodeId node);

class FunctionBody {
 public:
  explicit FunctionBody(Model& model);

  ValueId parameter();
  /// A value for some node to produce.
  ValueId local();
  void add(Node node);
  ValueId add(std::string_view op, SmallVector<ValueId> inputs, std::vector<Attribute> attributes = {});
  /// An int64 vector.
  ValueId literal(const Ints& elements);

  /// Adds the function to the model, under a new name that starts with `stem`.
  std::string_view finish(std::string_view stem, std::span<const ValueId> results);

 private:
  Model& model_;
  GraphId graph_;
  int locals_ = 0;
};

}  // namespace sw

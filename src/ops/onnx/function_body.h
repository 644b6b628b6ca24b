// Builds one local function of an ONNX model, node by node. Unlike a `Builder`, it needs no facts of its values, and
// stores no initializer, which a function cannot have.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "ops/size_steps.h"
#include "support/function_ref.h"

namespace sw {

/// The domain of the functions in a written device model.
inline constexpr std::string_view kDeviceDomain = "shapewright.device";

/// The opsets from which these operands may be computed, and from which a 0 in a target may be a size.
inline constexpr int64_t kSliceTakesInputs = 10;
inline constexpr int64_t kPadTakesInputs = 11;
inline constexpr int64_t kReshapeAllowsZero = 14;

/// Puts a node at the end of a graph, as the producer of its outputs.
void append_node(Model& model, GraphId graph, NodeId node);

class FunctionBody {
 public:
  explicit FunctionBody(Model& model);

  ValueId parameter();
  /// A value for some node to produce.
  ValueId local();
  void add(Node node);

  /// An int64 vector.
  ValueId literal(const Ints& elements);
  ValueId identity(ValueId x);
  ValueId shape(ValueId x);
  ValueId reshape(ValueId x, ValueId target);
  ValueId transpose(ValueId x, const Ints& order);
  ValueId gather(ValueId x, const Ints& indices, int64_t axis);
  /// Of vectors.
  ValueId concat(const SmallVector<ValueId>& parts);
  ValueId compute(SizeOp op, ValueId a, ValueId b);

  /// Makes an int64 vector. It is not called in an opset that takes an attribute, where the sizes must be numbers.
  using Vector = FunctionRef<ValueId(const Shape&)>;
  /// Appends so many zeros to each axis.
  ValueId pad(ValueId x, const Shape& added, Vector vector);
  /// Keeps each axis up to its end.
  ValueId crop(ValueId x, const Shape& ends, Vector vector);

  /// Adds the function to the model, under a new name that starts with `stem`.
  std::string_view finish(std::string_view stem, std::span<const ValueId> results);

 private:
  ValueId add(std::string_view op, SmallVector<ValueId> inputs, std::vector<Attribute> attributes = {});

  Model& model_;
  GraphId graph_;
  int locals_ = 0;
};

}  // namespace sw

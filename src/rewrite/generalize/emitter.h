// Builds what repairs need. Whatever cannot be built gives no value, and so does anything that is built from none.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "rewrite/generalize/freed_sizes.h"
#include "rewrite/size_builder.h"
#include "rewrite/workspace.h"

namespace sw {

/// `scale*numerator/denominator`
struct SizeRatio {
  Expr numerator;
  Expr denominator = 1;
  double scale = 1;

  bool operator==(const SizeRatio&) const = default;
  bool is_whole() const { return denominator == 1 && scale == 1; }
};

std::string to_string(const SizeRatio& ratio);

/// The type in which elements of `dtype` are computed.
DType working_type(DType dtype);

class Emitter {
 public:
  Emitter(Model& model, const OpTable& table, const Facts& facts);

  /// Starts on a node. Nodes come in the order of the graph, since each may use the sizes that earlier ones read.
  void focus(NodeId node);
  void commit();

  Workspace& workspace() { return w_; }
  Builder& build() const { return *w_.build; }
  ValueId input(size_t index) const { return w_.input(node_, index); }
  bool set_input(size_t index, ValueId value);
  bool replace_result(ValueId value);

  ValueId sizes(std::span<const Expr> elements, DType dtype = DType::Int64) {
    return sizes_.tensor(dtype, 1, elements);
  }
  ValueId scalar(Expr e, DType dtype = DType::Int64);
  ValueId scalar(const SizeRatio& ratio, DType dtype);
  ValueId literal(DType dtype, const Ints& shape, std::span<const double> elements);
  /// The int64 numbers below `count`, along one axis of a tensor whose others have size 1.
  ValueId positions(Expr count, int axis, int rank);
  ValueId cast(ValueId x, DType dtype);
  ValueId compute(SizeOp op, ValueId a, ValueId b) { return a && b ? build().compute(op, a, b) : ValueId(); }
  ValueId reshape(ValueId x, const Shape& shape);
  ValueId expand(ValueId x, const Shape& shape) { return build().expand(x, sizes(shape)); }

  /// What `make` gave for this key, now or earlier.
  ValueId once(const std::string& key, FunctionRef<ValueId()> make);

 private:
  Workspace w_;
  SizeBuilder sizes_;
  NodeId node_;
  std::map<std::string, ValueId> made_;
};

}  // namespace sw

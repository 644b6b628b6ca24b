// The fact about one value: type, shape and elements, as they are on every run that succeeds.
//
// What is not known is absent. A size that is not known is a fresh symbol, so a shape of known rank
// is always complete, and bounds follow from the expressions.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/model.h"
#include "symbolic/bounds.h"
#include "symbolic/expr.h"
#include "symbolic/real.h"

namespace sw {

class Scope;

using Shape = Exprs;

/// Tensors of up to this many elements are followed element by element.
inline constexpr int64_t kMaxTrackedElements = 64;

/// One range for all the elements of an integer or bool tensor.
struct ElementRange {
  std::optional<Expr> low;
  std::optional<Expr> high;
  bool attained = false;  ///< Unless the tensor is empty, some element equals each end.

  bool operator==(const ElementRange&) const = default;
};

/// One range for all the elements of a float tensor that are not NaN.
struct FloatRange {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool may_be_nan = true;

  bool says_something() const { return low > FloatRange().low || high < FloatRange().high; }
  bool operator==(const FloatRange&) const = default;
};

/// The two parts of an integer or bool tensor that was padded with a constant, which one range would blur.
struct PaddedParts {
  Shape inner;   ///< Before the padding.
  Exprs before;  ///< Where that part starts, as long as the tensor has the shape `outer`.
  std::optional<Shape> outer;
  ElementRange own;
  ElementRange filler;
};

struct Alternatives;
struct Contents;

struct Tensor {
  DType dtype = DType::Unknown;
  bool reached = true;     ///< False for a value that no run computes.
  bool from_data = false;  ///< Its elements may depend on the inputs' elements, or on chance.
  NodeId cause;            ///< Where an unknown dtype or rank first appeared.
  std::optional<Shape> shape;
  std::vector<Expr> values;  ///< Every element of a small integer or bool tensor, row-major, or none.
  std::vector<Real> reals;   ///< Likewise for floats. Those of a `constant` are read on demand.
  ElementRange range;        ///< Of a tensor without `values`.
  FloatRange float_range;    ///< Of a tensor without `reals`.
  /// Its element at the row-major place `Facts::place`. A float tensor holds the casts of these integers.
  std::optional<Expr> formula;
  std::shared_ptr<const PaddedParts> parts;
  const Constant* constant = nullptr;          ///< Holds the same elements in the same order.
  std::shared_ptr<const Contents> contents;    ///< Of a sequence, optional, map or handle.
  std::shared_ptr<const Alternatives> either;  ///< Of a tensor whose rank depends on a condition.

  Tensor() = default;
  Tensor(DType type, Shape sizes) : dtype(type), shape(std::move(sizes)) {}
  Tensor(DType type, std::optional<Shape> sizes, std::vector<Expr> elements)
      : dtype(type), shape(std::move(sizes)), values(std::move(elements)) {}

  static Tensor unranked(DType type);
  static Tensor unreached();
  static Tensor scalar(DType type, Expr value);
  static Tensor vector(DType type, std::span<const Expr> elements);
  static Tensor of(const Constant& constant);
  static Tensor holding(Contents contents);

  bool ranked() const { return shape.has_value(); }
  /// These four need a known rank. A negative axis counts from the end.
  int rank() const { return static_cast<int>(sizes().size()); }
  const Shape& sizes() const { return shape.value(); }
  Expr size(int axis) const { return sizes().at(static_cast<size_t>(axis < 0 ? axis + rank() : axis)); }
  Expr count() const { return product(sizes()); }

  /// The shape, if every size is a number.
  std::optional<Ints> static_shape() const;
  /// The element count, if every size is a number and it fits int64.
  std::optional<int64_t> static_count() const;
  /// Whether `values` lists every element, as it does for an empty integer tensor.
  bool has_values() const;
  /// Every element, if each is a known number.
  std::optional<Ints> constant_values() const;
  /// Every element of a small float32 or float64 tensor, from `reals` or `constant`.
  std::optional<std::vector<Real>> real_values() const;

  /// The same type and shape, with nothing known of the elements.
  Tensor like() const { return like(dtype); }
  Tensor like(DType type) const { return {type, shape, {}}; }
  /// The same elements in the same order under another shape.
  Tensor reshaped(std::optional<Shape> sizes) const;
};

using Tensors = std::vector<Tensor>;

/// Rules never see these: the sweep runs a rule once for each alternative.
struct Alternatives {
  Cond condition;
  Tensor if_true;
  Tensor if_false;
  int count = 2;  ///< With those nested inside.
};

/// What is known of one axis across the items of a sequence.
struct ItemAxis {
  std::optional<Expr> common;  ///< The size of every item.
  std::optional<Expr> total;   ///< The sum of the items' sizes.
  std::optional<Expr> chunk;   ///< Items cut `total` into pieces of this size, the last one shorter.
  Bounds bounds = Bounds::at_least(0);

  bool operator==(const ItemAxis&) const = default;
};

/// What a container holds. An optional is a sequence of at most one item.
struct Contents {
  Container container = Container::Sequence;
  Expr length;
  DType dtype = DType::Unknown;  ///< Of the items' elements.
  /// Each item, when the length is a small number. For an optional, the item if it is there.
  std::optional<Tensors> items;
  /// For a sequence without `items`, if they all have one known rank.
  std::optional<std::vector<ItemAxis>> axes;
};

/// A sequence as `axes` describes it, whether or not its items are known.
Contents summarized(const Contents& contents, Scope& scope);

/// Calls `change` on each expression of a fact, those of what it holds included.
void for_each_expr(Tensor& tensor, FunctionRef<void(Expr&)> change);
/// Whether a fact is made of such expressions alone, and each that is no number passes a test. It is not if it holds
/// other facts, a formula, or floats that are no numbers.
bool all_exprs(const Tensor& tensor, FunctionRef<bool(Expr)> passes);

/// `[batch, seq, 768]`
std::string to_string(const Shape& shape);
/// `float32[batch, seq, 768]`, `int64[...]` for an unknown rank, or `sequence of 3 float32`.
std::string to_string(const Tensor& tensor);

}  // namespace sw

template <>
struct fmt::formatter<sw::Tensor> : sw::ToStringFormatter {};

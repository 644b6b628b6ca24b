// The elements of a frozen constant, the sizes that its axes are to take, and the forms that may give it at those.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rewrite/generalize/emitter.h"
#include "rewrite/generalize/freed_sizes.h"

namespace sw {

struct FrozenTable {
  DType dtype = DType::Unknown;
  Ints shape;
  Shape sizes;  ///< What each axis is to become: a number where it stays as it is.
  std::vector<double> elements;

  int rank() const { return static_cast<int>(shape.size()); }
  std::vector<int> growing_axes() const;
  int64_t stride(int axis) const;
  int64_t index_on(int axis, size_t element) const {
    return static_cast<int64_t>(element) / stride(axis) % shape[axis];
  }
  /// The places, in order, of the elements at index 0 of every growing axis. Each starts a *column*.
  std::vector<size_t> columns() const;
  /// The shape with every growing axis at 1, which holds one number for each column.
  Ints column_shape() const;
  /// The elements of a column along an axis.
  std::vector<double> along(int axis, size_t column) const;
  bool are_equal(int axis, int64_t row, int64_t other) const;
  /// Only these indices of an axis, which then stays as it is.
  FrozenTable rows(int axis, const Ints& kept) const;
  /// The relative error of an element that was computed in a few steps.
  double rounding() const;
  ValueId literal(Emitter& emit) const { return emit.literal(dtype, shape, elements); }
};

/// A way to compute a table, which gives every exported element.
struct ClosedForm {
  std::string text;
  std::function<ValueId(Emitter&)> build;
  Cond holds;  ///< The sizes that the exported elements speak for.
};

/// Where index `i` of an axis lies: at `(i + halves/2)/divisor`.
struct Coordinate {
  int axis = 0;
  Expr halves = 0;
  Expr divisor = 1;

  double at(int64_t index, const FreedSizes& freed) const;
  ValueId build(Emitter& emit, const Shape& sizes, DType dtype) const;
};

/// `Σ weights[column]*coordinate`
struct WeightedCoordinates {
  std::vector<std::pair<Coordinate, std::vector<double>>> terms;

  ValueId build(Emitter& emit, const Shape& sizes, const Ints& column_shape, DType dtype) const;
};

// Each of these takes a table that repeats itself along no growing axis.

/// Ranges, grids of coordinates, anchors and `j - i`: whatever is linear in the indices.
std::optional<ClosedForm> as_linear(const FrozenTable& table, const FreedSizes& freed, const KnownSizes& known);
/// Sinusoid and rotary tables.
std::optional<ClosedForm> as_waves(const FrozenTable& table, const FreedSizes& freed, const KnownSizes& known);
/// Triangular and banded masks, and other functions of `j - i`.
std::optional<ClosedForm> as_diagonals(const FrozenTable& table, Scope& scope);
/// One row repeated, between a few others at the ends, as in the mask of shifted windows.
std::optional<ClosedForm> as_bordered(const FrozenTable& table);
/// The first rows of a learned table, or the middle ones of a table of relative positions.
std::optional<ClosedForm> as_learned(const FrozenTable& table);
/// The same for any table.
ClosedForm first_rows(const FrozenTable& table);

/// The `n` of a size `2*n - 1`, which has a place for each distance between two of `n` positions.
inline std::optional<Expr> positions_spanned(Expr size) { return exact_quotient(size + 1, 2); }

}  // namespace sw

// Tables whose elements at another size are all among the exported ones.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>
#include <tuple>
#include <utility>

#include "rewrite/generalize/table.h"

namespace sw {
namespace {

/// A column whose third differences have less than this share of its variance was computed, and not learned.
constexpr double kSmooth = 1e-3;

/// The elements of a table that depends only on `j - i`, with the distances on axis `i`, from the least.
std::optional<FrozenTable> by_distance(const FrozenTable& table, int i) {
  const int64_t rows = table.shape[i];
  const int64_t columns = table.shape[i + 1];
  const int64_t inner = table.stride(i + 1);
  FrozenTable result{table.dtype, table.shape, table.sizes};
  result.sizes[i] = result.shape[i] = rows + columns - 1;
  result.shape.erase(result.shape.begin() + i + 1);
  result.sizes.erase(result.sizes.begin() + i + 1);
  const double* const end = table.elements.data() + table.elements.size();
  for (const double* block = table.elements.data(); block != end; block += rows * columns * inner) {
    const auto at = [&](int64_t row, int64_t column) { return block + (row * columns + column) * inner; };
    for (int64_t row = 1; row < rows; ++row)
      if (!std::equal(at(row, 1), at(row, columns), at(row - 1, 0))) return std::nullopt;
    for (int64_t row = rows - 1; row > 0; --row) result.elements.insert(result.elements.end(), at(row, 0), at(row, 1));
    result.elements.insert(result.elements.end(), at(0, 0), at(0, columns));
  }
  return result;
}

/// Whether each element is the one beside the main diagonal, times its distance from that.
bool grows_with_distance(const FrozenTable& line, int axis, int64_t middle) {
  if (line.dtype == DType::Bool || middle < 2 || middle + 2 >= line.shape[axis]) return false;
  for (size_t place = 0; place < line.elements.size(); ++place) {
    const int64_t distance = line.index_on(axis, place) - middle;
    const int64_t beside = (std::clamp<int64_t>(distance, -1, 1) - distance) * line.stride(axis);
    const double expected = line.elements[place + beside] * static_cast<double>(std::abs(distance));
    if (!std::isfinite(expected) || std::abs(line.elements[place] - expected) > line.rounding() * std::abs(expected))
      return false;
  }
  return true;
}

Ints numbers_between(int64_t first, int64_t last) {
  Ints numbers;
  for (int64_t number = first; number <= last; ++number) numbers.push_back(number);
  return numbers;
}

ValueId clamped(Emitter& emit, ValueId x, Expr low, Expr high) {
  return emit.compute(SizeOp::Min, emit.compute(SizeOp::Max, x, emit.scalar(low)), emit.scalar(high));
}

/// The rows from `first` to `last` are equal.
struct EqualRows {
  int axis = 0;
  int64_t first = 0;
  int64_t last = 0;
};

/// The one longest run of equal rows, if it makes up half of the axis.
std::optional<EqualRows> main_run(const FrozenTable& table, int axis) {
  std::vector<EqualRows> runs{{axis}};
  for (int64_t row = 1; row < table.shape[axis]; ++row) {
    if (!table.are_equal(axis, row - 1, row)) runs.push_back({axis, row});
    runs.back().last = row;
  }
  const auto length = [](const EqualRows& run) { return run.last - run.first + 1; };
  const EqualRows longest = std::ranges::max(runs, {}, length);
  const bool stands_out = std::ranges::count(runs, length(longest), length) == 1;
  return stands_out && 2 * length(longest) >= table.shape[axis] ? std::optional(longest) : std::nullopt;
}

bool looks_computed(const std::vector<double>& x) {
  if (std::ranges::equal(x, std::vector(x.rbegin(), x.rend()))) return true;
  double mean = 0;
  for (const double element : x) mean += element / static_cast<double>(x.size());
  double variance = 0;
  for (const double element : x) variance += (element - mean) * (element - mean);
  double roughness = 0;
  for (size_t i = 3; i < x.size(); ++i) roughness += std::pow(x[i] - 3 * x[i - 1] + 3 * x[i - 2] - x[i - 3], 2);
  return x.size() > 3 && roughness < kSmooth * variance;
}

}  // namespace

std::optional<ClosedForm> as_diagonals(const FrozenTable& table, Scope& scope) {
  const std::vector<int> axes = table.growing_axes();
  if (axes.size() != 2 || axes[1] != axes[0] + 1) return std::nullopt;
  const int axis = axes[0];
  const Expr rows = table.sizes[axis];
  const Expr columns = table.sizes[axis + 1];
  // The main diagonal ends in the last corner, since further columns are those of a cache.
  std::optional<FrozenTable> line = scope.provably(ge(columns, rows)) ? by_distance(table, axis) : std::nullopt;
  if (!line) return std::nullopt;
  const int64_t middle = table.shape[axis + 1] - 1;
  const int64_t count = line->shape[axis];

  int64_t first = 0;
  int64_t last = count - 1;
  while (first < middle && line->are_equal(axis, first, first + 1)) ++first;
  while (last > middle && line->are_equal(axis, last, last - 1)) --last;
  // Only a mask is taken to stay as it ends. Buckets of distances also end in equal elements, and then change again.
  const bool is_mask = std::set(line->elements.begin(), line->elements.end()).size() == 2;
  const bool goes_on = is_mask && (first > 0 || middle <= 1) && (last < count - 1 || last <= middle + 1);
  const bool is_cone = grows_with_distance(*line, axis, middle);
  if (is_cone) std::tie(first, last) = std::pair(middle - 1, middle + 1);

  const auto build = [=, kept = line->rows(axis, numbers_between(first, last)), rank = table.rank()](Emitter& emit) {
    const auto distances = [&](int at, int of) {
      const ValueId row = emit.compute(SizeOp::Add, emit.positions(rows, at, of), emit.scalar(columns - rows));
      return emit.compute(SizeOp::Sub, emit.positions(columns, at + 1, of), row);
    };
    const ValueId places = emit.compute(SizeOp::Add, distances(0, 2), emit.scalar(middle - first));
    const ValueId picked = emit.build().gather_along(kept.literal(emit), clamped(emit, places, 0, last - first), axis);
    if (!is_cone) return picked;
    const ValueId signed_distance = distances(axis, rank);
    const ValueId distance =
        emit.compute(SizeOp::Max, signed_distance, emit.compute(SizeOp::Sub, emit.scalar(0), signed_distance));
    return emit.compute(SizeOp::Mul, picked, emit.cast(distance, kept.dtype));
  };
  if (goes_on || is_cone) return ClosedForm{is_cone ? "distances" : "a triangular or banded mask", build};
  return ClosedForm{"a function of the distance", build,
                    le(rows, table.shape[axis]) && le(columns, table.shape[axis + 1])};
}

std::optional<ClosedForm> as_bordered(const FrozenTable& table) {
  FrozenTable kept = table;
  std::vector<EqualRows> runs;
  Cond holds;
  for (const int axis : table.growing_axes()) {
    const std::optional<EqualRows> run = main_run(table, axis);
    if (!run) return std::nullopt;
    Ints rows = numbers_between(0, run->first);
    rows.append(numbers_between(run->last + 1, table.shape[axis] - 1));
    kept = kept.rows(axis, rows);
    runs.push_back(*run);
    holds = holds && ge(table.sizes[axis], std::ssize(rows));
  }
  const auto build = [kept, runs, sizes = table.sizes](Emitter& emit) {
    ValueId value = kept.literal(emit);
    for (const EqualRows& run : runs) {
      const Expr size = sizes[run.axis];
      const ValueId index = emit.positions(size, 0, 1);
      const ValueId from_start = emit.compute(SizeOp::Min, index, emit.scalar(run.first));
      const ValueId from_end = emit.compute(SizeOp::Sub, index, emit.scalar(size - kept.shape[run.axis]));
      value = emit.build().gather_along(value, emit.compute(SizeOp::Max, from_start, from_end), run.axis);
    }
    return value;
  };
  return ClosedForm{"a repeated row between its borders", build, holds};
}

ClosedForm first_rows(const FrozenTable& table) {
  Ints axes;
  Exprs starts;
  Exprs ends;
  Cond holds;
  for (const int axis : table.growing_axes()) {
    const std::optional<Expr> positions = positions_spanned(table.sizes[axis]);
    axes.push_back(axis);
    starts.push_back(positions ? (table.shape[axis] + 1) / 2 - *positions : 0);
    ends.push_back(starts.back() + table.sizes[axis]);
    holds = holds && le(table.sizes[axis], table.shape[axis]);
  }
  const auto build = [=](Emitter& emit) {
    return emit.build().slice_between(table.literal(emit), emit.sizes(starts), emit.sizes(ends), axes,
                                      Ints(axes.size(), 1));
  };
  return {"rows of the table", build, holds};
}

std::optional<ClosedForm> as_learned(const FrozenTable& table) {
  const std::vector<int> axes = table.growing_axes();
  const bool holds_weights = is_float(table.dtype) || table.dtype == DType::Int8 || table.dtype == DType::UInt8;
  // A table over an image is interpolated to another size, and not cut.
  const auto others = std::ranges::count_if(table.column_shape(), [](int64_t size) { return size > 1; });
  if (!holds_weights || axes.size() != 1 || others != 1) return std::nullopt;
  const std::vector<size_t> columns = table.columns();
  const auto computed =
      std::ranges::count_if(columns, [&](size_t column) { return looks_computed(table.along(axes[0], column)); });
  // The rows of a formula that was not recognised may depend on their number, as those of a Hann window do.
  return 4 * computed < std::ssize(columns) ? std::optional(first_rows(table)) : std::nullopt;
}

}  // namespace sw

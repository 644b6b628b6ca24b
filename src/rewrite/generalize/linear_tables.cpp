// A table that is linear in its indices is easy to see. The work is in telling which of its numbers follow the size:
// for 5 points, [-1, -0.5, 0, 0.5, 1] has the slope 2/(n - 1), and [4, 3, 2, 1, 0] starts at n - 1.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "rewrite/generalize/table.h"

namespace sw {
namespace {

/// The finest fraction that somebody would write as a slope.
constexpr double kFinestStep = 1.0 / 4096;
/// An offset up to this is an author's own, such as the two rows that some position tables keep for padding.
constexpr double kLargestOwnOffset = 2;

class LinearFit {
 public:
  LinearFit(const FrozenTable& table, const FreedSizes& freed, const KnownSizes& known)
      : table_(table), freed_(freed), known_(known), columns_(table.columns()) {}

  std::optional<ClosedForm> run() {
    for (const size_t column : columns_) base_.push_back(table_.elements[column]);
    std::vector<std::pair<int, std::vector<double>>> slopes;
    for (const int axis : table_.growing_axes()) slopes.emplace_back(axis, slopes_on(axis));
    if (!gives_every_element(slopes)) return std::nullopt;
    WeightedCoordinates sum;
    for (auto& [axis, weights] : slopes) {
      const std::optional<Coordinate> coordinate = coordinate_of(axis, weights);
      if (!coordinate) return std::nullopt;
      const double step = coordinate->at(1, freed_) - coordinate->at(0, freed_);
      for (size_t c = 0; c < weights.size(); ++c) {
        weights[c] = tidied(weights[c] / step);
        base_[c] = tidied(base_[c] - weights[c] * coordinate->at(0, freed_));
      }
      sum.terms.emplace_back(*coordinate, std::move(weights));
    }
    const auto build = [sum, base = base_, shape = table_.column_shape(), sizes = table_.sizes,
                        dtype = table_.dtype](Emitter& emit) {
      const DType type = working_type(dtype);
      ValueId value = sum.build(emit, sizes, shape, type);
      if (std::ranges::any_of(base, [](double x) { return x != 0; }))
        value = emit.compute(SizeOp::Add, value, emit.literal(type, shape, base));
      return emit.cast(value, dtype);
    };
    return ClosedForm{slopes.size() == 1 ? "a range" : "a grid", build};
  }

 private:
  bool is_near(double a, double b) const {
    return std::abs(a - b) <= 4 * table_.rounding() * std::max(1.0, std::abs(b));
  }
  bool is_multiple(double x, double unit) const { return is_near(x, std::round(x / unit) * unit); }
  double tidied(double x) const {
    return std::abs(x) >= kFinestStep && is_multiple(x, 0.5) ? std::round(2 * x) / 2 : x;
  }

  std::vector<double> slopes_on(int axis) const {
    const int64_t last = table_.shape[axis] - 1;
    std::vector<double> slopes;
    for (const size_t column : columns_)
      slopes.push_back((table_.elements[column + last * table_.stride(axis)] - table_.elements[column]) /
                       static_cast<double>(last));
    return slopes;
  }

  bool gives_every_element(const std::vector<std::pair<int, std::vector<double>>>& slopes) const {
    for (size_t c = 0; c < columns_.size(); ++c) {
      std::vector<std::pair<size_t, double>> points{{columns_[c], base_[c]}};
      double largest = std::abs(base_[c]);
      for (const auto& [axis, of_column] : slopes) {
        largest += std::abs(of_column[c]) * static_cast<double>(table_.shape[axis]);
        const size_t known = points.size();
        const size_t step = table_.stride(axis);
        for (int64_t i = 1; i < table_.shape[axis]; ++i)
          for (size_t p = 0; p < known; ++p)
            points.emplace_back(points[p].first + i * step, points[p].second + of_column[c] * static_cast<double>(i));
      }
      for (const auto& [place, expected] : points)
        if (!(std::abs(table_.elements[place] - expected) <= table_.rounding() * largest)) return false;
    }
    return true;
  }

  /// Whether every slope but 0 meets a test.
  static bool each_slope(const std::vector<double>& slopes, FunctionRef<bool(size_t column)> test) {
    for (size_t c = 0; c < slopes.size(); ++c)
      if (slopes[c] != 0 && !test(c)) return false;
    return true;
  }

  std::optional<Coordinate> coordinate_of(int axis, const std::vector<double>& slopes) const {
    const Expr size = table_.sizes[axis];
    const auto count = static_cast<double>(table_.shape[axis]);
    const auto steepest = std::ranges::max_element(slopes, {}, [](double x) { return std::abs(x); });
    if (each_slope(slopes, [&](size_t c) { return is_multiple(slopes[c], 1); })) {
      // Such a step between integers is the length of a row, in an index into something flattened.
      const int64_t step = std::llround(std::abs(*steepest));
      if (!is_float(table_.dtype) && step > 2 && !known_.that_were(step).empty()) return std::nullopt;
      return counting(axis, slopes, true);
    }
    for (const int less : {1, 0}) {
      const auto spans = [&](double slope, double length) { return is_near(std::abs(slope) * (count - less), length); };
      const bool is_unit = each_slope(slopes, [&](size_t c) { return spans(slopes[c], 1) || spans(slopes[c], 2); });
      if (is_unit || spans(*steepest, std::numbers::pi) || spans(*steepest, 2 * std::numbers::pi))
        return normalized(axis, slopes, size - less);
    }
    // Slopes that are no plain fractions are taken as they are if there is a family of them, such as frequencies.
    const bool is_plain = each_slope(slopes, [&](size_t c) { return std::fmod(slopes[c], kFinestStep) == 0; });
    const bool is_family = !each_slope(slopes, [&](size_t c) { return is_near(std::abs(slopes[c] / *steepest), 1); });
    return count > 2 && (is_plain || is_family) ? counting(axis, slopes, false) : std::nullopt;
  }

  /// For points that divide a span: they start at its edge, or at the middle or the end of the first cell.
  std::optional<Coordinate> normalized(int axis, const std::vector<double>& slopes, Expr divisor) const {
    for (const double unit : {1.0, 0.5, std::numbers::pi})
      for (const int halves : {0, 1, 2})
        if (each_slope(slopes, [&](size_t c) { return is_multiple(base_[c] - slopes[c] * halves / 2, unit); }))
          return Coordinate{axis, halves, divisor};
    return std::nullopt;
  }

  /// For points a fixed step apart: 0 lies at the start, the middle or the end, or another size away.
  std::optional<Coordinate> counting(int axis, const std::vector<double>& slopes, bool may_have_own_bases) const {
    const size_t first = std::ranges::find_if(slopes, [](double x) { return x != 0; }) - slopes.begin();
    if (first == slopes.size()) return std::nullopt;
    const double offset = base_[first] / slopes[first];
    if (!each_slope(slopes, [&](size_t c) { return is_near(base_[c] / slopes[c], offset); }))
      return may_have_own_bases ? std::optional(Coordinate{axis}) : std::nullopt;

    const Expr size = table_.sizes[axis];
    if (offset > -1 && offset <= kLargestOwnOffset) return Coordinate{axis};
    for (const Expr halves : {2 - 2 * size, 1 - size, -2 * size}) {
      const Coordinate from_end{axis, halves};
      // Of two or three points, the one at -1 may as well be where the author starts.
      if (is_near(from_end.at(0, freed_), offset)) return offset < -1 ? std::optional(from_end) : std::nullopt;
    }
    if (std::abs(offset) <= kLargestOwnOffset) return Coordinate{axis};
    const Exprs others = is_multiple(offset, 1) ? known_.that_were(std::llround(std::abs(offset))) : Exprs();
    if (others.size() != 1) return std::nullopt;
    return Coordinate{axis, (offset < 0 ? -2 : 2) * others[0]};
  }

  const FrozenTable& table_;
  const FreedSizes& freed_;
  const KnownSizes& known_;
  std::vector<size_t> columns_;
  std::vector<double> base_;  ///< For each column, what the coordinates found so far leave unexplained.
};

}  // namespace

std::optional<ClosedForm> as_linear(const FrozenTable& table, const FreedSizes& freed, const KnownSizes& known) {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (table.dtype == DType::Bool || !std::ranges::all_of(table.elements, is_finite)) return std::nullopt;
  return LinearFit(table, freed, known).run();
}

}  // namespace sw

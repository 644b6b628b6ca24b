// Each column of a sinusoid or rotary table is `a*sin(w*p)` or `a*cos(w*p)` of the position `p` on one axis.
//
// A slow wave hardly moves within the exported rows, so its own elements say little of `w`. But the frequencies form a
// geometric series, which the two fastest give precisely. Each takes its term of that, if the elements allow.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "rewrite/generalize/table.h"

namespace sw {
namespace {

constexpr int64_t kFewestRows = 4;
constexpr int kNewtonSteps = 4;
/// Frequencies that are this close are one.
constexpr double kSameFrequency = 1e-3;

struct Wave {
  double frequency = 0;
  double sine = 0;  ///< The amplitudes, of which one is 0.
  double cosine = 0;

  double at(double angle) const { return sine * std::sin(angle) + cosine * std::cos(angle); }
  double slope(double angle) const { return sine * std::cos(angle) - cosine * std::sin(angle); }
};

class WaveFit {
 public:
  WaveFit(const FrozenTable& table, const FreedSizes& freed, const KnownSizes& known)
      : table_(table), freed_(freed), known_(known), columns_(table.columns()) {
    for (const double element : table.elements) largest_ = std::max(largest_, std::abs(element));
    for (const size_t column : columns_) waves_.push_back({.cosine = table.elements[column]});
  }

  std::optional<ClosedForm> run() {
    WeightedCoordinates angles;
    for (const int axis : table_.growing_axes())
      if (table_.shape[axis] < kFewestRows || !add_axis(axis, angles)) return std::nullopt;
    if (!gives_every_element(angles)) return std::nullopt;
    if (significand_bits(table_.dtype) < significand_bits(DType::Float32)) {
      // So few digits do not give the frequencies well enough to go on.
      const auto stays = [](const auto& term) { return term.first.halves.is_constant() && term.first.divisor == 1; };
      return std::ranges::all_of(angles.terms, stays) ? std::optional(first_rows(table_)) : std::nullopt;
    }
    const auto build = [angles, waves = waves_, shape = table_.column_shape(), sizes = table_.sizes,
                        dtype = table_.dtype](Emitter& emit) {
      const ValueId angle = angles.build(emit, sizes, shape, dtype);
      const auto part = [&](ValueId wave, double Wave::* amplitude) {
        std::vector<double> amplitudes;
        for (const Wave& each : waves) amplitudes.push_back(each.*amplitude);
        return emit.compute(SizeOp::Mul, wave, emit.literal(dtype, shape, amplitudes));
      };
      const auto has = [&](double Wave::* amplitude) {
        return std::ranges::any_of(waves, [&](const Wave& each) { return each.*amplitude != 0; });
      };
      if (!has(&Wave::sine)) return part(emit.build().cosine(angle), &Wave::cosine);
      const ValueId sines = part(emit.build().sine(angle), &Wave::sine);
      if (!has(&Wave::cosine)) return sines;
      return emit.compute(SizeOp::Add, sines, part(emit.build().cosine(angle), &Wave::cosine));
    };
    return ClosedForm{"sines and cosines", build};
  }

 private:
  bool is_close(const Wave& wave, double angle, double element) const {
    const double of_angle = std::ldexp(std::abs(angle), 2 - significand_bits(DType::Float32));
    return std::abs(wave.at(angle) - element) <= (table_.rounding() + of_angle) * largest_;
  }

  bool fits(const Wave& wave, const std::vector<double>& positions, const std::vector<double>& elements) const {
    for (size_t i = 0; i < elements.size(); ++i)
      if (!is_close(wave, wave.frequency * positions[i], elements[i])) return false;
    return true;
  }

  /// Where to start looking: `x[i - 1] + x[i + 1] == 2*cos(w)*x[i]` serves fast waves, and the far end slow ones.
  static std::vector<double> guesses(const Wave& wave, const std::vector<double>& p, const std::vector<double>& x) {
    double products = 0;
    double squares = 0;
    for (size_t i = 1; i + 1 < x.size(); ++i) {
      products += x[i] * (x[i - 1] + x[i + 1]);
      squares += 2 * x[i] * x[i];
    }
    const double fast = squares > 0 ? std::acos(std::clamp(products / squares, -1.0, 1.0)) : 0;
    const size_t far = std::abs(p.front()) > std::abs(p.back()) ? 0 : p.size() - 1;
    const double height = std::clamp(x[far] / (wave.sine + wave.cosine), -1.0, 1.0);
    return {(wave.sine != 0 ? std::asin(height) : std::acos(height)) / p[far], fast, -fast};
  }

  std::optional<Wave> fit_column(const std::vector<double>& p, const std::vector<double>& x, double amplitude) const {
    for (Wave wave : {Wave{.sine = amplitude}, Wave{.cosine = amplitude}}) {
      for (const double guess : guesses(wave, p, x)) {
        wave.frequency = guess;
        for (int step = 0; step < kNewtonSteps; ++step) {
          double along = 0;
          double norm = 0;
          for (size_t i = 0; i < x.size(); ++i) {
            const double gradient = p[i] * wave.slope(wave.frequency * p[i]);
            along += gradient * (x[i] - wave.at(wave.frequency * p[i]));
            norm += gradient * gradient;
          }
          if (norm > 0) wave.frequency += along / norm;
        }
        if (fits(wave, p, x)) return wave;
      }
    }
    return std::nullopt;
  }

  /// Twice the position of the first row, likeliest first.
  Exprs origins(int axis) const {
    const Expr size = table_.sizes[axis];
    Exprs halves{0, 2, 4, 1, 1 - size, 2 - 2 * size};
    for (const auto& [symbol, number] : freed_.exported())
      if (const Exprs same = known_.that_were(number); same.size() == 1 && !size.mentions(symbol))
        for (const int64_t own : {0, 2, 4}) halves.push_back(2 * same[0] + own);
    return halves;
  }

  bool add_axis(int axis, WeightedCoordinates& angles) {
    for (const Expr halves : origins(axis))
      for (const double amplitude : {1.0, largest_})
        if (add_axis({axis, halves}, amplitude, angles)) return true;
    return false;
  }

  bool add_axis(Coordinate coordinate, double amplitude, WeightedCoordinates& angles) {
    const int axis = coordinate.axis;
    std::vector<double> positions(table_.shape[axis]);
    for (int64_t i = 0; i < std::ssize(positions); ++i) positions[i] = coordinate.at(i, freed_);
    std::vector<std::pair<size_t, Wave>> found;
    for (size_t c = 0; c < columns_.size(); ++c) {
      const std::vector<double> elements = table_.along(axis, columns_[c]);
      if (std::ranges::count(elements, elements[0]) == std::ssize(elements)) continue;
      const std::optional<Wave> wave = fit_column(positions, elements, amplitude);
      if (!wave) return false;
      found.emplace_back(c, *wave);
    }

    // The fastest wave turns by 1 in a whole number of rows, or once over the whole axis.
    double fastest = fastest_below(found, std::numeric_limits<double>::infinity());
    const double slack = 16 * table_.rounding() + 1e-5;
    const auto rows = static_cast<double>(table_.shape[axis]);
    const double second = fastest_below(found, fastest * (1 - kSameFrequency));
    if (std::abs(fastest * rows / (2 * std::numbers::pi) - 1) < slack)
      coordinate.divisor = table_.sizes[axis];
    else if (const double per_turn = std::round(1 / fastest); std::abs(fastest * per_turn - 1) < slack)
      fastest = 1 / per_turn;
    else
      return false;

    std::vector<double> weights(columns_.size());
    for (auto& [c, wave] : found) {
      Wave term = wave;
      const double power = second > 0 ? std::log(std::abs(wave.frequency) / fastest) / std::log(second / fastest) : 0;
      term.frequency = std::copysign(fastest * std::pow(second / fastest, std::round(power)), wave.frequency);
      waves_[c] = fits(term, positions, table_.along(axis, columns_[c])) ? term : wave;
      weights[c] = waves_[c].frequency * (coordinate.divisor == 1 ? 1 : rows);
    }
    angles.terms.emplace_back(coordinate, std::move(weights));
    return true;
  }

  static double fastest_below(const std::vector<std::pair<size_t, Wave>>& waves, double bound) {
    double fastest = 0;
    for (const auto& [column, wave] : waves)
      if (std::abs(wave.frequency) < bound) fastest = std::max(fastest, std::abs(wave.frequency));
    return fastest;
  }

  bool gives_every_element(const WeightedCoordinates& angles) const {
    for (size_t c = 0; c < columns_.size(); ++c) {
      std::vector<std::pair<size_t, double>> points{{columns_[c], 0}};
      for (const auto& [coordinate, weights] : angles.terms) {
        const double first = coordinate.at(0, freed_);
        const double step = coordinate.at(1, freed_) - first;
        const size_t stride = table_.stride(coordinate.axis);
        for (const auto& [place, angle] : std::exchange(points, {}))
          for (int64_t i = 0; i < table_.shape[coordinate.axis]; ++i)
            points.emplace_back(place + i * stride, angle + weights[c] * (first + step * static_cast<double>(i)));
      }
      for (const auto& [place, angle] : points)
        if (!is_close(waves_[c], angle, table_.elements[place])) return false;
    }
    return true;
  }

  const FrozenTable& table_;
  const FreedSizes& freed_;
  const KnownSizes& known_;
  std::vector<size_t> columns_;
  std::vector<Wave> waves_;  ///< For each column.
  double largest_ = 0;
};

}  // namespace

std::optional<ClosedForm> as_waves(const FrozenTable& table, const FreedSizes& freed, const KnownSizes& known) {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (!is_float(table.dtype) || !std::ranges::all_of(table.elements, is_finite)) return std::nullopt;
  return WaveFit(table, freed, known).run();
}

}  // namespace sw

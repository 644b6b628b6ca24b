#include "rewrite/generalize/scalars.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "rewrite/generalize/parameters.h"

namespace sw {
namespace {

/// With no measure to go by, a size below this equals some constant of the model too easily.
constexpr int64_t kLeastSuspect = 10;

/// The elements of a small fixed tensor, or just one if all are equal.
std::vector<double> numbers_of(const Tensor& tensor) {
  std::vector<double> numbers;
  if (tensor.from_data || tensor.dtype == DType::Bool || !tensor.static_count()) return numbers;
  for (const int64_t integer : tensor.constant_values().value_or(Ints()))
    numbers.push_back(static_cast<double>(integer));
  if (is_float(tensor.dtype) && tensor.constant && tensor.static_count() <= kMaxTrackedElements)
    numbers = tensor.constant->reals().value_or(numbers);
  if (numbers.empty() && std::ranges::all_of(tensor.reals, [](Real real) { return real.constant().has_value(); }))
    for (const Real real : tensor.reals) numbers.push_back(*real.constant());
  if (!numbers.empty() && std::ranges::count(numbers, numbers[0]) == std::ssize(numbers)) numbers.resize(1);
  return numbers;
}

void add_both_ways(std::vector<SizeRatio>& ratios, Expr size, double scale = 1) {
  ratios.push_back({size, 1, scale});
  ratios.push_back({1, size, 1 / scale});
}

/// The range of a pixel, half of that, or the root of the size of an attention head.
bool is_household_number(double number) {
  const double size = std::max(number, 1 / number);
  const double square = size * size;
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 1e-3 * b; };
  return is_near(size, 255) || is_near(size, 127.5) || is_near(square, 256);
}

}  // namespace

FrozenScalars::Measure FrozenScalars::measure_at(NodeId node, size_t index) const {
  Measure measure;
  if (const auto found = measures_.find(t_.input(node, index)); found != measures_.end()) measure = found->second;
  // A regrown operand that has no other axis is a range, or something like one.
  if (const auto regrowth = t_.regrowths.find({node, index}); regrowth != t_.regrowths.end()) {
    Expr count = 1;
    Exprs sizes;
    for (const auto& [axis, factors] : regrowth->second.axes) {
      count *= product(factors);
      for (const Expr factor : t_.freed.seen(factors))
        if (t_.freed.varies(factor)) sizes.push_back(factor);
    }
    const std::optional<Expr> others = exact_quotient(t_.operand(node, index).count(), count);
    if (others && others->constant() <= std::ssize(sizes)) measure.positions = sizes;
  }
  return measure;
}

bool FrozenScalars::scales(NodeId node) const {
  return t_.match->form(node) == Form::Mul || t_.match->form(node) == Form::Div;
}

void FrozenScalars::carry(NodeId node) {
  const Form form = t_.match->form(node);
  const bool adds = form == Form::Add || form == Form::Sub;
  const bool moves = t_.is(node, Trait::View | Trait::Permutes) || form == Form::Cast || form == Form::Expand ||
                     form == Form::Concat || form == Form::Tile;
  Measure result;
  for (size_t index = 0; index < t_.model[node].inputs.size(); ++index) {
    const Tensor& operand = t_.operand(node, index);
    const bool by_number = (adds || scales(node)) && numbers_of(t_.stated(node, 1 - index)).size() == 1;
    const Measure own = measure_at(node, index);
    if (moves || by_number) result.summed.append(own.summed);
    if (moves || by_number || adds)
      for (const Expr size : own.positions)
        if (std::ranges::count(result.positions, size) == 0) result.positions.push_back(size);
    if (index > 0 || !t_.freed.varies(operand) || t_.is(node, Trait::Elementwise | Trait::View)) continue;
    for (int axis = 0; axis < operand.rank(); ++axis)
      if (t_.use(node, {0, axis}).how == Along::Reduces) result.summed.push_back(operand.size(axis));
  }
  if (form == Form::Concat || !t_.freed.varies(product(result.summed))) result.summed.clear();
  if (!t_.model[node].outputs.empty() && (!result.summed.empty() || !result.positions.empty()))
    measures_[t_.model[node].outputs[0]] = std::move(result);
}

std::vector<SizeRatio> FrozenScalars::of_sum(const Measure& measure, const Tensor& data) const {
  std::vector<SizeRatio> ratios;
  if (measure.summed.empty()) return ratios;
  const Expr count = product(measure.summed);
  if (t_.freed.number(count) < kLeastTelling) return ratios;
  add_both_ways(ratios, count);
  // An unbiased variance.
  if (t_.freed.number(count) > kLeastTelling) add_both_ways(ratios, count - 1);
  ratios.push_back({count, count - 1});
  // A Gram matrix is also divided by the number of its channels.
  for (const Expr size : data.sizes())
    if (size.constant() > 1) add_both_ways(ratios, count * size);
  return ratios;
}

std::vector<SizeRatio> FrozenScalars::of_positions(NodeId node, size_t index, const Measure& measure) const {
  std::vector<SizeRatio> ratios;
  const Form form = t_.match->form(node);
  for (const Expr size : measure.positions) {
    for (const Expr span : {size, size - 1}) {
      if (t_.freed.number(span) < kLeastTelling) continue;
      for (const double parts : {1.0, 2.0}) {
        if (parts == 2 && t_.freed.number(span) < kLeastSuspect && t_.freed.number(floor_mod(span, 2)) == 0) continue;
        if (form == Form::Div && index == 1) ratios.push_back({max(span, 1), 1, 1 / parts});
        if (form == Form::Mul) ratios.push_back({1, max(span, 1), parts});
      }
    }
    if (scales(node) || t_.freed.number(size) <= kLeastTelling) continue;
    // The last position, or the middle.
    ratios.push_back({size - 1});
    if (t_.freed.number(size) >= kLeastSuspect && form == Form::Sub) ratios.push_back({size - 1, 1, 0.5});
    // The positions of the new tokens start after those of the cache.
    for (const auto& [symbol, number] : t_.freed.exported())
      if (const Expr other = t_.scope.expr(symbol); number >= kLeastTelling && other != size &&
                                                    !t_.freed.is_leading(symbol) &&
                                                    is_integer(t_.operand(node, index).dtype))
        ratios.push_back({other});
  }
  return ratios;
}

std::vector<SizeRatio> FrozenScalars::by_chance(NodeId node, const Tensor& data, double number) const {
  std::vector<SizeRatio> ratios;
  const Exprs positions = measure_at(node, 0).positions;
  if (number <= 0 || (is_household_number(number) && is_float(data.dtype))) return ratios;
  if (!scales(node) && !is_integer(data.dtype) && positions.empty()) return ratios;
  Exprs sizes = data.sizes();
  for (const auto& [symbol, exported] : t_.freed.exported()) sizes.push_back(t_.scope.expr(symbol));
  for (const Expr size : sizes) {
    if (!t_.freed.varies(size) || t_.freed.number(size) < kLeastSuspect) continue;
    // A stride takes a cell of a grid to the image, and may equal the number of cells.
    const auto is_stride = [&](SymbolId s) {
      return t_.freed.exported().contains(s) && t_.freed.frozen(t_.scope.expr(s) - size * size) == 0;
    };
    if (std::ranges::any_of(size.symbols(), is_stride)) continue;
    add_both_ways(ratios, size);
    if (is_float(data.dtype)) add_both_ways(ratios, size - 1);
    if (t_.freed.number(floor_mod(size, 2)) == 0) add_both_ways(ratios, size - 1, 0.5);
  }
  return ratios;
}

std::vector<SizeRatio> FrozenScalars::matching(const std::vector<SizeRatio>& candidates, double number,
                                               DType dtype) const {
  const double tolerance =
      is_float(dtype) ? std::ldexp(std::abs(number), 1 - std::min(significand_bits(dtype), 23)) : 0;
  std::vector<SizeRatio> found;
  if (!std::isfinite(number)) return found;
  for (const SizeRatio& ratio : candidates) {
    const auto exported = [&](Expr e) { return static_cast<double>(t_.freed.number(e).value_or(0)); };
    const auto is_same = [&](const SizeRatio& other) {
      return other.scale == ratio.scale && t_.are_equal(other.numerator, ratio.numerator) &&
             t_.are_equal(other.denominator, ratio.denominator);
    };
    if (exported(ratio.denominator) == 0 || (!is_float(dtype) && !ratio.is_whole())) continue;
    const double was = ratio.scale * exported(ratio.numerator) / exported(ratio.denominator);
    if (std::abs(was - number) <= tolerance && std::ranges::none_of(found, is_same)) found.push_back(ratio);
  }
  return found;
}

bool FrozenScalars::read(NodeId node) {
  const size_t count = t_.model[node].inputs.size();
  // What is computed from sizes alone was left dynamic by the exporter.
  if (count < 2 || (!t_.operand(node, 0).values.empty() && !t_.operand(node, 1).values.empty())) return true;
  for (size_t index = 0; index < count; ++index) {
    const std::vector<double> numbers = numbers_of(t_.stated(node, index));
    if (numbers.size() == 1 && !read_operand(node, index, numbers[0])) return false;
    if (numbers.size() > 1 && scales(node) && !read_pair(node, index, numbers)) return false;
  }
  return true;
}

bool FrozenScalars::read_operand(NodeId node, size_t index, double number) {
  const size_t other = index == 0 ? 1 : 0;
  const Tensor& data = t_.operand(node, other);
  if (!data.ranked() || (!data.from_data && !t_.freed.varies(data))) return true;
  const DType dtype = t_.operand(node, index).dtype;
  const Measure measure = measure_at(node, other);
  std::vector<SizeRatio> found =
      scales(node) ? matching(of_sum(measure, data), number, dtype) : std::vector<SizeRatio>();
  if (found.empty()) found = matching(of_positions(node, index, measure), number, dtype);
  const bool is_measured = !found.empty();
  if (!is_measured) found = matching(by_chance(node, data, number), number, dtype);
  if (found.empty()) return true;

  Hindrance doubt{node, format("computes with {}, which {} was in the export", number, to_string(found[0]))};
  Cond agreement;
  for (const SizeRatio& ratio : found) {
    doubt.readings.push_back(to_string(ratio));
    agreement = agreement && eq(ratio.numerator * found[0].denominator, found[0].numerator * ratio.denominator);
  }
  doubt.readings.push_back(format("always {}", number));
  const bool have_one_scale = std::ranges::count(found, found[0].scale, &SizeRatio::scale) == std::ssize(found);
  const size_t reading = is_measured && have_one_scale ? t_.choose(doubt, agreement)
                                                       : t_.insist(doubt, found[0].numerator * found[0].denominator);
  return reading == found.size() || settle_elements(t_, node, index, {found[reading]});
}

/// `[width, height]`, or that twice for a box, takes coordinates to pixels or back.
bool FrozenScalars::read_pair(NodeId node, size_t index, const std::vector<double>& numbers) {
  const Tensor& data = t_.operand(node, 1 - index);
  if (!data.ranked() || numbers.size() > 4 || (!data.from_data && !t_.freed.varies(data))) return true;
  const DType dtype = t_.operand(node, index).dtype;
  const Measure measure = measure_at(node, 1 - index);
  std::vector<SizeRatio> elements;
  for (const double number : numbers) {
    std::vector<SizeRatio> found = matching(of_positions(node, index, measure), number, dtype);
    if (found.empty()) found = matching(by_chance(node, data, number), number, dtype);
    if (found.size() == 1) elements.push_back(found[0]);
  }
  if (elements.empty()) return true;
  if (elements.size() == numbers.size()) return settle_elements(t_, node, index, std::move(elements));
  t_.insist({node,
             format("computes with [{}], of which one is what {} was in the export",
                    join(numbers, ", ", [](double x) { return format("{}", x); }), to_string(elements[0])),
             {"these numbers"}},
            elements[0].numerator * elements[0].denominator);
  return true;
}

}  // namespace sw

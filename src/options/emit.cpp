#include "options/emit.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "support/error.h"

namespace sw {
namespace {

Point found_near(const Space& space, const Point& hint, Budget steps) {
  const Search search = space.search(hint, steps);
  if (!search.found) throw JobError("no valid size was found, so there are no flags to give");
  return *search.found;
}

bool is_unwritten_element(const Facts& facts, SymbolId symbol, std::span<const SymbolId> written) {
  const auto has_it = [&](const auto& input) {
    return std::ranges::any_of(input.second.shape.value_or(Shape()), [&](Expr size) { return size.mentions(symbol); });
  };
  return facts.input(symbol)->is_value && std::ranges::count(written, symbol) == 0 &&
         std::ranges::none_of(facts.given, has_it);
}

}  // namespace

std::vector<Point> valid_corners(const Problem& problem, const Validity& validity, Space space,
                                 std::span<const SymbolId> written, Cond goal) {
  const auto listed = std::ranges::find(problem.corners, kUsualCorner, &NamedSizes::label);
  const std::optional<Point> usual =
      listed == problem.corners.end() ? std::nullopt : validity.valid_near(listed->sizes);
  const Facts& facts = validity.facts();
  const Point least = found_near(space, space.lowest(), validity.budget());
  Point greatest = least;
  for (const SymbolId symbol : space.symbols()) {
    const Expr size = facts.scope.expr(symbol);
    const std::optional<int64_t> high = meet(space.values(symbol).hull(), facts.scope.bounds(size)).high();
    if (!high && is_unwritten_element(facts, symbol, written)) continue;
    if (!high)
      throw InputError(format("--emit needs a greatest size for {0}: add --dim {0}={1}..N", size, least[symbol]));
    greatest[symbol] = *high;
    space.narrow(ge(size, least[symbol]));
  }
  Space far = space;
  far.narrow(goal);
  greatest = found_near(far, greatest, validity.budget());

  Point middle = least;
  for (const SymbolId symbol : space.symbols()) {
    middle[symbol] = std::midpoint(greatest[symbol], least[symbol]);
    space.narrow(le(facts.scope.expr(symbol), greatest[symbol]));
  }
  return {least, found_near(space, usual.value_or(middle), validity.budget()), greatest};
}

std::string name_in_flag(const Model& model, ValueId input, std::string_view separators) {
  const std::string_view name = model[input].name;
  const bool has_control = std::ranges::any_of(name, [](unsigned char c) { return std::iscntrl(c) != 0; });
  if (has_control || name.find_first_of(separators) != std::string_view::npos)
    throw JobError(format("the input {} has a name that these flags cannot spell", quote(name)));
  return std::string(name);
}

std::vector<int64_t> numbers_at(std::span<const Expr> expressions, const Point& point) {
  std::vector<int64_t> numbers;
  for (const Expr e : expressions) {
    const std::optional<int64_t> number = value_at(e, point);
    if (!number) throw JobError(format("{} does not fit in 64 bits at the greatest sizes", e));
    numbers.push_back(*number);
  }
  return numbers;
}

const Shape& shape_of(const Model& model, ValueId input, const Tensor& tensor) {
  if (!tensor.ranked())
    throw InputError(format("--emit needs the shape of {}: give it with --input", quote(model[input].name)));
  return tensor.sizes();
}

}  // namespace sw

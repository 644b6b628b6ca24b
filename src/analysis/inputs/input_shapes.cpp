#include "analysis/inputs/input_shapes.h"

#include <algorithm>

#include "graph/value_names.h"
#include "support/error.h"
#include "symbolic/parse.h"

namespace sw {

Shape InputShapes::from_user(ValueId input, std::span<const InputEntry> entries, bool names_tie,
                             const Annotation* declared) {
  if (entries.size() > kMaxRank)
    throw InputError(format("{} is given more than {} axes", quote(model_[input].name), kMaxRank));
  Shape shape;
  for (const InputEntry& entry : entries) {
    const InputPlace place{input, static_cast<int>(shape.size())};
    const auto name = [&] { return axis_name(place, declared, entries.size()); };
    if (entry.is_open())
      shape.push_back(symbols_.unnamed(name(), place, std::nullopt));
    else if (entry.range)
      shape.push_back(reader_.ranged(*entry.range, Bounds::at_least(0), name(), place));
    else if (!names_tie && entry.name())
      shape.push_back(symbols_.alike(*entry.name(), place, axis_name(place, nullptr, 0)));
    else
      shape.push_back(reader_.expression(*entry.exact, place));
    expect_size(shape.back(), place);
  }
  return shape;
}

Shape InputShapes::from_file(ValueId input, const std::vector<DeclaredSize>& sizes) {
  Shape shape;
  for (const DeclaredSize& size : sizes) {
    const InputPlace place{input, static_cast<int>(shape.size())};
    if (size.value) {
      shape.push_back(*size.value);
    } else if (is_placeholder(size.name)) {
      shape.push_back(symbols_.unnamed(axis_name(place, nullptr, 0), place, std::nullopt));
    } else if (const std::optional<Expr> derived = named_by_expression(size.name)) {
      shape.push_back(*derived);
      expect_size(*derived, place);
      facts_.assumptions.push_back(format("{} is {}, as its name says", reader_.cite(place), *derived));
    } else {
      shape.push_back(symbols_.alike(size.name, place, axis_name(place, nullptr, 0)));
      expect_size(shape.back(), place);
      places_by_name_[{size.name, *shape.back().symbol()}].push_back(place);
    }
  }
  return shape;
}

void InputShapes::list_ties() {
  const auto cite = [&](const InputPlace& place) { return reader_.cite(place); };
  for (const auto& [name, places] : places_by_name_)
    if (places.size() > 1)
      facts_.assumptions.push_back(
          format("the sizes named {} are equal: {}", quote(name.first), some_of(places, 3, cite)));
  if (premises_.is_for_report() && !premises_.namesakes.empty())
    facts_.assumptions.emplace_back("equally named sizes are equal, though the rewrite did not rely on that");
}

std::string InputShapes::axis_name(const InputPlace& place, const Annotation* declared, size_t rank) const {
  if (declared && declared->shape && declared->shape->size() == rank) {
    const std::string_view name = (*declared->shape)[place.index].name;
    if (!is_placeholder(name) && is_symbol_name(name) && !symbols_.is_taken(name)) return std::string(name);
  }
  return axis_symbol(model_, place.input, place.index);
}

void InputShapes::expect_size(Expr size, const InputPlace& place) {
  if (facts_.scope.bounds(size).lower() >= 0) return;
  if (!facts_.scope.possibly(ge(size, 0)))
    throw InputError(format("{} is {}, but a size cannot be negative", reader_.cite(place), size));
  symbols_.add_premise(ge(size, 0), reader_.cite(place));
}

std::optional<Expr> InputShapes::named_by_expression(std::string_view name) {
  if (is_symbol_name(name)) return std::nullopt;
  // Whoever gives the axis a range of its own means it to be a symbol.
  const std::string own = to_symbol_name(name);
  const auto names_it = [&](const SymbolRange& range) { return range.symbol == name || range.symbol == own; };
  if (std::ranges::any_of(premises_.ranges, names_it)) return std::nullopt;
  Expr size;
  try {
    size = parse_expr(name, [&](std::string_view part) { return symbols_.at(part); });
  } catch (const InputError&) {
    return std::nullopt;  // It is a name like any other: `batch-size`.
  } catch (const DivisionByZero&) {
    return std::nullopt;
  }
  if (size.is_constant() || !facts_.scope.possibly(ge(size, 0))) return std::nullopt;
  // Old exporters write `past + 1` for a mask that covers any number of new tokens. Nothing written relies on that.
  const bool may_be_stale = size.symbols().size() == 1 && !facts_.scope.bounds(size).constant();
  return may_be_stale && !premises_.is_for_report() ? std::nullopt : std::optional(size);
}

}  // namespace sw

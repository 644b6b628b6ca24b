#include "check/mends.h"

#include <algorithm>
#include <optional>

#include "symbolic/nodes.h"

namespace sw {
namespace {

std::optional<std::string> as_range(const SizeSet& sizes) {
  if (sizes.parts().size() != 1) return std::nullopt;
  const auto& [first, last, step] = sizes.parts().front();
  if (last == first) return std::to_string(first);
  return format("{}..{}{}", first, last ? std::to_string(*last) : "", step == 1 ? "" : format(":{}", step));
}

}  // namespace

std::string option_for(const Facts& facts, const ValidSizes& valid, Cond broken) {
  if (const std::span<const SymbolId> symbols = broken.symbols(); symbols.size() == 1 && valid.symbols.has(symbols[0]))
    if (const std::optional<std::string> range = as_range(valid.symbols[symbols[0]].values))
      return format("to keep within that, add --dim {}={}", facts.scope.symbol(symbols[0]).name, *range);
  // Of sizes that must broadcast, people mean that they are equal.
  const SmallVector<Cond> choices = broken.disjuncts();
  const auto tie = std::ranges::find_if(
      choices, [](Cond choice) { return choice.node().kind == CondKind::Zero && choice.symbols().size() > 1; });
  return format("if your sizes always meet that, add --assume \"{}\"", tie == choices.end() ? broken : *tie);
}

std::optional<std::string> option_for_stale_name(const Analysis& analysis) {
  const auto& given = analysis.facts.given;
  for (const auto& [input, mask] : given) {
    const std::string_view name = (*analysis.model)[input].name;
    if (!mask.ranked() || mask.rank() != 2 || !(mask.size(1) - 1).symbol() ||
        std::ranges::count(analysis.premises.shapes, name, &InputEntries::input) > 0)
      continue;
    const Expr past = mask.size(1) - 1;
    for (const auto& [other, tokens] : given) {
      if (!tokens.ranked() || tokens.rank() < 2 || !tokens.size(1).symbol() || tokens.size(1) == past) continue;
      return format("the file names the length of {} {}; if it covers all new tokens, add --input {}", quote(name),
                    mask.size(1), quote(format("{}:{},{}", name, mask.size(0), past + tokens.size(1))));
    }
  }
  return std::nullopt;
}

}  // namespace sw

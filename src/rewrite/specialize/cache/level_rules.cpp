#include "rewrite/specialize/cache/level_rules.h"

#include <variant>

#include "ops/meaning.h"

namespace sw::cache {
namespace {

using Operand = FunctionRef<Level(size_t)>;

Level greatest(const Level& a, const Level& b) { return -least(-a, -b); }

Level over_all(const Node& node, Operand operand, Level (*combine)(const Level&, const Level&)) {
  Level level = operand(0);
  for (size_t i = 1; i < node.inputs.size(); ++i) level = combine(level, operand(i));
  return level;
}

Level fill_level(const Node& node, Operand operand) {
  for (const Attribute& attribute : node.attributes)
    if (const auto* value = std::get_if<const Constant*>(&attribute.value)) return Level::of(**value);
  return node.inputs.size() > 1 ? operand(1) : Level::exactly(0);
}

Level ordinary_if(bool holds) { return holds ? Level::ordinary() : Level(); }

std::optional<Level> level_by_meaning(const TwoRuns& runs, NodeId node, Operand operand) {
  switch (runs.match->meaning(node)) {
    case Meaning::And:
    case Meaning::Min: return over_all(runs.model[node], operand, least);
    case Meaning::Or:
    case Meaning::Max: return over_all(runs.model[node], operand, greatest);
    case Meaning::Not: return is_false(operand(0));
    case Meaning::Equal: return is_equal(operand(0), operand(1));
    case Meaning::Less: return is_less(operand(0), operand(1));
    case Meaning::Greater: return is_less(operand(1), operand(0));
    case Meaning::LessOrEqual: return is_false(is_less(operand(1), operand(0)));
    case Meaning::GreaterOrEqual: return is_false(is_less(operand(0), operand(1)));
    case Meaning::Negate: return -operand(0);
    case Meaning::IsNaN: return operand(0).is_unknown() ? Level::truth() : Level::exactly(0);
    case Meaning::Tame: return ordinary_if(operand(0).is_ordinary());
    case Meaning::Range: return Level::ordinary();
    case Meaning::Gather:
    case Meaning::GatherTuples: return operand(0);
    case Meaning::UpperTriangle:
    case Meaning::LowerTriangle: return join(operand(0), Level::exactly(0));
    case Meaning::MatrixProduct: return ordinary_if(operand(0).is_ordinary() && operand(1).is_ordinary());
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Level> level_of(const TwoRuns& runs, NodeId node, Operand operand) {
  if (runs.is(node, Trait::View | Trait::Permutes)) return operand(0);
  if (runs.is(node, Trait::Quantization)) return ordinary_if(operand(0).is_ordinary());
  switch (runs.match->form(node)) {
    case Form::Identity:
    case Form::Inert:
    case Form::Cast:
    case Form::Expand:
    case Form::Tile:
    case Form::Slice:
    case Form::Split: return operand(0);
    case Form::Fill: return fill_level(runs.model[node], operand);
    case Form::Concat: return over_all(runs.model[node], operand, join);
    case Form::Add: return operand(0) + operand(1);
    case Form::Sub: return operand(0) + -operand(1);
    case Form::Mul: return operand(0) * operand(1);
    case Form::Div:
      // A divisor without a padded axis is one that the short run divides by too.
      if (operand(1).has_data && !runs.padded_axis(runs.facts[runs.input(node, 1)]))
        return ordinary_if(operand(0).is_ordinary());
      return is_float(runs.facts[runs.input(node, 0)].dtype) ? operand(0) * reciprocal(operand(1)) : Level();
    case Form::Where:
      if (operand(0).is_zero()) return operand(2);
      return operand(0).is_nonzero() ? operand(1) : join(operand(1), operand(2));
    default: return level_by_meaning(runs, node, operand);
  }
}

}  // namespace sw::cache

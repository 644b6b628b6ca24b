// The value of an expression or condition at one point.
#include <algorithm>
#include <cmath>

#include "support/checked.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

using Number = std::optional<int64_t>;

Number narrowed(Wide value) { return value == static_cast<int64_t>(value) ? Number(value) : std::nullopt; }

Number evaluate_operation(const Atom& atom, Valuation at) {
  Number result = evaluate(atom.operands[0], at);
  for (const Expr operand : atom.operands.subspan(1)) {
    const Number next = evaluate(operand, at);
    if (!result || !next) return std::nullopt;
    switch (atom.kind) {
      case AtomKind::FloorDiv: return next == 0 ? std::nullopt : narrowed(floored_quotient<Wide>(*result, *next));
      case AtomKind::Mod: return next == 0 ? std::nullopt : narrowed(floored_remainder<Wide>(*result, *next));
      case AtomKind::Min: result = std::min(result, next); break;
      case AtomKind::Max: result = std::max(result, next); break;
      default: result = result == 1 ? next : result;
    }
  }
  return result;
}

Number evaluate(const Atom& atom, Valuation at) {
  switch (atom.kind) {
    case AtomKind::Symbol: return at(atom.symbol);
    case AtomKind::Product: {
      Number result = 1;
      for (const Atom* factor : atom.factors) {
        const Number next = evaluate(*factor, at);
        result = result && next ? narrowed(Wide{*result} * *next) : std::nullopt;
      }
      return result;
    }
    case AtomKind::Select: {
      const std::optional<bool> holds = evaluate(atom.condition, at);
      return holds ? evaluate(atom.operands[*holds ? 0 : 1], at) : std::nullopt;
    }
    case AtomKind::Floor: {
      const std::optional<double> value = evaluate(atom.real, at);
      return value && std::abs(*value) < 0x1p63 ? Number(std::floor(*value)) : std::nullopt;
    }
    default: return evaluate_operation(atom, at);
  }
}

std::optional<Wide> evaluate_wide(Expr e, Valuation at) {
  Wide total = e.offset();
  for (const Term& term : terms_of(e)) {
    const Number value = evaluate(*term.atom, at);
    if (!value || __builtin_add_overflow(total, Wide{*value} * term.coefficient, &total)) return std::nullopt;
  }
  return total;
}

}  // namespace

std::optional<int64_t> evaluate(Expr e, Valuation at) {
  const std::optional<Wide> value = evaluate_wide(e, at);
  return value ? narrowed(*value) : std::nullopt;
}

std::optional<bool> evaluate(Cond c, Valuation at) {
  const CondNode& node = c.node();
  if (node.is_comparison()) {
    const std::optional<Wide> value = evaluate_wide(node.expr, at);
    if (!value) return std::nullopt;
    return node.kind == CondKind::NonNegative ? *value >= 0 : (*value == 0) == (node.kind == CondKind::Zero);
  }
  const bool settles = node.kind == CondKind::Or || node.kind == CondKind::False;
  std::optional<bool> result = !settles;
  for (const Cond part : node.parts) {
    const std::optional<bool> holds = evaluate(part, at);
    if (holds == settles) return settles;
    if (!holds) result = std::nullopt;
  }
  return result;
}

}  // namespace sw

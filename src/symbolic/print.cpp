// Python source for expressions, with `%`, `abs`, `ceil` and common factors put back.
#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "symbolic/pool.h"

namespace sw {
namespace {

/// How tightly a piece of text binds, loosest first.
enum class Precedence : uint8_t { Conditional, Or, And, Comparison, Sum, Quotient, Product, Primary };

struct Text {
  std::string source;
  Precedence binding = Precedence::Primary;

  std::string within(Precedence needed) const { return binding < needed ? "(" + source + ")" : source; }
};

struct Summand {
  Wide coefficient;
  Text text;
};

/// A sum with its remainders restored.
struct Summands {
  std::vector<Summand> terms;
  Wide offset = 0;
};

Text print(Expr e);
Text print(Cond c);

std::string digits(Wide value) {
  return value < 0 ? format("-{}", static_cast<uint64_t>(-value)) : format("{}", static_cast<uint64_t>(value));
}

Text call(std::string_view function, std::span<const Expr> arguments) {
  return {format("{}({})", function, join(arguments, ", "))};
}

Text print(Real r) {
  if (const auto value = r.constant()) {
    std::string text = format("{}", *value);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return {text, *value < 0 ? Precedence::Sum : Precedence::Primary};
  }
  const RealNode& node = *r.node();
  const bool single = node.precision == Precision::Single;
  const auto infix = [&](std::string_view op, Precedence left, Precedence right, Precedence own) -> Text {
    const std::string text = format("{}{}{}", print(node.a).within(left), op, print(node.b).within(right));
    return single ? Text{"f32(" + text + ")"} : Text{text, own};
  };
  switch (node.op) {
    case RealOp::FromInt:
      if (single) return {format("f32({})", node.integer)};
      return {print(node.integer).within(Precedence::Product) + "*1.0", Precedence::Quotient};
    case RealOp::Narrow: return {format("f32({})", print(node.a).source)};
    case RealOp::Add: return infix(" + ", Precedence::Sum, Precedence::Quotient, Precedence::Sum);
    case RealOp::Sub: return infix(" - ", Precedence::Sum, Precedence::Quotient, Precedence::Sum);
    case RealOp::Mul: return infix("*", Precedence::Quotient, Precedence::Primary, Precedence::Quotient);
    case RealOp::Div: return infix("/", Precedence::Quotient, Precedence::Primary, Precedence::Quotient);
    default:
      return {format("{}({}, {})", node.op == RealOp::Min ? "min" : "max", print(node.a).source, print(node.b).source)};
  }
}

Text quotient(Expr a, std::string_view op, Expr b) {
  return {format("{}{}{}", print(a).within(Precedence::Primary), op, print(b).within(Precedence::Primary)),
          Precedence::Quotient};
}

Text conditional(const Text& if_true, const Text& condition, const Text& if_false) {
  return {format("{} if {} else {}", if_true.within(Precedence::Or), condition.within(Precedence::Or), if_false.source),
          Precedence::Conditional};
}

Text print(const Atom& atom) {
  const std::span<const Expr> operands = atom.operands;
  switch (atom.kind) {
    case AtomKind::Symbol: return {atom.pool->symbol(atom.symbol).name};
    case AtomKind::Product:
      return {join(atom.factors, "*", [](const Atom* factor) { return print(*factor).within(Precedence::Primary); }),
              Precedence::Product};
    case AtomKind::FloorDiv: return quotient(operands[0], "//", operands[1]);
    case AtomKind::Mod: return quotient(operands[0], " % ", operands[1]);
    case AtomKind::Min: return call("min", operands);
    case AtomKind::Max:
      if (operands.size() == 2 && operands[0] + operands[1] == 0) return call("abs", operands.first(1));
      return call("max", operands);
    case AtomKind::Select: return conditional(print(operands[0]), print(atom.condition), print(operands[1]));
    case AtomKind::Floor: return {format("floor({})", print(atom.real).source)};
    case AtomKind::Broadcast: break;
  }
  Text text = print(operands.back());
  for (size_t i = operands.size() - 1; i-- > 0;) {
    const Text size = print(operands[i]);
    text = conditional(size, {size.within(Precedence::Sum) + " != 1", Precedence::Comparison}, text);
  }
  return text;
}

Summand print(const Term& term) {
  // floor(0 - x) == -ceil(x)
  const RealNode* real = term.atom->real.node();
  if (real && real->op == RealOp::Sub && real->a.constant() == 0.0)
    return {-Wide{term.coefficient}, {format("ceil({})", print(real->b).source)}};
  return {term.coefficient, print(*term.atom)};
}

Summands summands(Expr e) {
  std::vector<Summand> remainders;
  while (const std::optional<Remainder> found = find_remainder(e)) {
    remainders.push_back({found->scale, quotient(found->dividend, " % ", found->divisor)});
    e = found->rest;
  }
  Summands sum{.offset = e.offset()};
  for (const Term& term : terms_of(e)) sum.terms.push_back(print(term));
  sum.terms.insert(sum.terms.end(), remainders.begin(), remainders.end());
  return sum;
}

Text print(Summands sum) {
  if (sum.terms.empty()) return {digits(sum.offset), sum.offset < 0 ? Precedence::Sum : Precedence::Primary};
  if (sum.terms.size() == 1 && sum.offset == 0 && sum.terms[0].coefficient == 1) return sum.terms[0].text;

  std::ranges::stable_partition(sum.terms, [](const Summand& s) { return s.coefficient > 0; });
  std::string text;
  if (sum.terms[0].coefficient < 0 && sum.offset > 0) text = digits(std::exchange(sum.offset, 0));
  const bool is_product = sum.terms.size() == 1 && sum.offset == 0 && sum.terms[0].coefficient > 0;
  for (const auto& [coefficient, term] : sum.terms) {
    const bool leading_minus = text.empty() && coefficient < 0;
    text += text.empty() ? (leading_minus ? "-" : "") : (coefficient < 0 ? " - " : " + ");
    const Wide magnitude = coefficient < 0 ? -coefficient : coefficient;
    if (magnitude != 1) text += digits(magnitude) + "*";
    text += term.within(magnitude != 1 || leading_minus ? Precedence::Product : Precedence::Quotient);
  }
  if (sum.offset != 0) text += (sum.offset < 0 ? " - " : " + ") + digits(sum.offset < 0 ? -sum.offset : sum.offset);
  return {text, is_product ? Precedence::Product : Precedence::Sum};
}

/// Two factors of a sum: a common monomial, or `x + r` and `q` where the sum is `q*x + q*r`.
std::optional<std::pair<Expr, Expr>> factorize(Expr e) {
  constexpr size_t kMaxTerms = 32;
  if (terms_of(e).size() < 2 || terms_of(e).size() > kMaxTerms) return std::nullopt;
  if (const Expr factor = common_factor(std::array{e}); !factor.is_constant())
    return std::pair(factor, *exact_quotient(e, factor));
  const Term& last = terms_of(e).back();
  for (const Atom* atom : last.atom->factors) {
    auto [q, rest] = take_out(e, atom);
    const int64_t scale = std::gcd(content(q), q.offset());
    q = *exact_quotient(q, scale);
    if (const auto r = exact_quotient(rest, q); r && !q.is_constant()) return std::pair(to_expr(atom) * scale + *r, q);
  }
  return std::nullopt;
}

Text print(Expr e) {
  if (const auto factors = factorize(e))
    return {
        print(factors->first).within(Precedence::Product) + "*" + print(factors->second).within(Precedence::Product),
        Precedence::Product};
  const std::span<const Term> terms = terms_of(e);
  // `max(n - 1, 0)` reads better than `max(n, 1) - 1`.
  if (terms.size() == 1 && terms[0].coefficient == 1 && e.offset() < 0) {
    const Atom& atom = *terms[0].atom;
    if ((atom.kind == AtomKind::Min || atom.kind == AtomKind::Max) && atom.operands.back().is_constant() &&
        atom.operands.back() + e.offset() == 0) {
      Exprs shifted;
      for (const Expr operand : atom.operands) shifted.push_back(operand + e.offset());
      return call(atom.kind == AtomKind::Min ? "min" : "max", shifted);
    }
  }
  return print(summands(e));
}

Text print_comparison(const CondNode& node) {
  const Summands all = summands(node.expr);
  Summands left;
  Summands right;
  for (const Summand& term : all.terms) {
    if (term.coefficient > 0)
      left.terms.push_back(term);
    else
      right.terms.push_back({-term.coefficient, term.text});
  }
  const bool inequality = node.kind == CondKind::NonNegative;
  const bool mirrored = left.terms.empty() || (inequality && !right.terms.empty());
  if (mirrored) std::swap(left, right);
  right.offset = mirrored ? all.offset : -all.offset;

  std::string_view op = node.kind == CondKind::Zero ? "==" : "!=";
  if (inequality) op = mirrored ? "<=" : ">=";
  if (op == "<=" && !right.terms.empty() && right.offset == -1) {
    op = "<";
    right.offset = 0;
  }
  return {format("{} {} {}", print(left).within(Precedence::Sum), op, print(right).within(Precedence::Sum)),
          Precedence::Comparison};
}

bool may_divide_by_zero(Cond c);

bool may_divide_by_zero(Expr e) {
  return std::ranges::any_of(terms_of(e), [](const Term& term) {
    return std::ranges::any_of(factors_of(term.atom), [](const Atom* atom) {
      const bool divides = atom->kind == AtomKind::FloorDiv || atom->kind == AtomKind::Mod;
      return (divides && !atom->operands[1].is_constant()) || atom->kind == AtomKind::Floor ||
             may_divide_by_zero(atom->condition) ||
             std::ranges::any_of(atom->operands, [](Expr operand) { return may_divide_by_zero(operand); });
    });
  });
}

bool may_divide_by_zero(Cond c) {
  return may_divide_by_zero(c.node().expr) ||
         std::ranges::any_of(c.node().parts, [](Cond part) { return may_divide_by_zero(part); });
}

Text print(Cond c) {
  const CondNode& node = c.node();
  if (node.is_comparison()) return print_comparison(node);
  if (node.parts.empty()) return {c.is_true() ? "True" : "False"};

  // Python evaluates from the left, so a guard must come before the division that it guards.
  std::vector<Cond> parts(node.parts.begin(), node.parts.end());
  std::ranges::stable_partition(parts, [](Cond part) { return !may_divide_by_zero(part); });
  const auto show = [](Cond part) { return print(part).within(Precedence::Comparison); };
  return node.kind == CondKind::And ? Text{join(parts, " and ", show), Precedence::And}
                                    : Text{join(parts, " or ", show), Precedence::Or};
}

}  // namespace

std::string to_string(Expr e) {
  if (e.is_constant()) return std::to_string(e.offset());
  try {
    return print(e).source;
  } catch (const Overflow&) {
    // Only the search for a nicer form can overflow.
    Summands plain{.offset = e.offset()};
    for (const Term& term : terms_of(e)) plain.terms.push_back(print(term));
    return print(plain).source;
  }
}

std::string to_string(Cond c) { return print(c).source; }
std::string to_string(Real r) { return print(r).source; }

}  // namespace sw

#include "symbolic/real.h"

#include <algorithm>
#include <cmath>

#include "symbolic/pool.h"

namespace sw {
namespace {

double rounded(double value, Precision precision) {
  return precision == Precision::Single ? static_cast<float>(value) : value;
}

/// Whether float32 holds every value that `r` takes.
bool is_single(Real r) {
  if (const auto value = r.constant()) return rounded(*value, Precision::Single) == *value;
  return r.node()->precision == Precision::Single;
}

double cast(int64_t value, Precision precision) {
  return precision == Precision::Single ? static_cast<float>(value) : static_cast<double>(value);
}

}  // namespace

std::span<const SymbolId> Real::symbols() const { return node_ ? node_->symbols : std::span<const SymbolId>(); }
uint32_t Real::weight() const { return node_ ? node_->weight : 0; }

// A double has over twice the digits of a float32, so rounding through it is rounding once.
double compute(RealOp op, double a, double b, Precision precision) {
  switch (op) {
    case RealOp::Add: return rounded(a + b, precision);
    case RealOp::Sub: return rounded(a - b, precision);
    case RealOp::Mul: return rounded(a * b, precision);
    case RealOp::Div: return rounded(a / b, precision);
    case RealOp::Min: return std::min(a, b);
    case RealOp::Max: return std::max(a, b);
    default: return rounded(a, precision);
  }
}

Real to_real(Expr e, Precision precision) {
  if (e.is_constant()) return Real(cast(e.offset(), precision));
  return e.sum()->pool->intern(RealNode{.op = RealOp::FromInt, .precision = precision, .integer = e});
}

Real narrow(Real a) {
  if (const auto value = a.constant()) return Real(rounded(*value, Precision::Single));
  if (is_single(a)) return a;
  const RealNode& node = *a.node();
  if (node.op != RealOp::FromInt && is_single(node.a) && is_single(node.b))
    return apply(node.op, node.a, node.b, Precision::Single);
  return node.pool->intern(RealNode{.op = RealOp::Narrow, .a = a});
}

Real apply(RealOp op, Real a, Real b, Precision precision) {
  if (a.constant() && b.constant()) return Real(compute(op, *a.constant(), *b.constant(), precision));
  if (a.constant() && op != RealOp::Sub && op != RealOp::Div) std::swap(a, b);
  if ((op == RealOp::Mul || op == RealOp::Div) && b.constant() == 1.0) return a;
  if ((op == RealOp::Add || op == RealOp::Sub) && b.constant() == 0.0) return a;
  return (a.node() ? a.node() : b.node())->pool->intern(RealNode{.op = op, .precision = precision, .a = a, .b = b});
}

Expr floor_atom(Real r) {
  if (const auto value = r.constant()) {
    if (!(std::abs(*value) < 0x1p63)) throw Overflow();
    return static_cast<int64_t>(std::floor(*value));
  }
  return to_expr(r.node()->pool->intern(Atom{.kind = AtomKind::Floor, .real = r}));
}

Real map_exprs(Real r, ExprMap map) {
  const RealNode* node = r.node();
  if (!node) return r;
  if (node->op == RealOp::FromInt) return to_real(map(node->integer), node->precision);
  const Real a = map_exprs(node->a, map);
  return node->op == RealOp::Narrow ? narrow(a) : apply(node->op, a, map_exprs(node->b, map), node->precision);
}

std::optional<double> evaluate(Real r, Valuation at) {
  const RealNode* node = r.node();
  if (!node) return r.constant();
  if (node->op == RealOp::FromInt) {
    const std::optional<int64_t> value = evaluate(node->integer, at);
    return value ? std::optional(cast(*value, node->precision)) : std::nullopt;
  }
  const std::optional<double> a = evaluate(node->a, at);
  const std::optional<double> b = evaluate(node->b, at);
  return a && b ? std::optional(compute(node->op, *a, *b, node->precision)) : std::nullopt;
}

}  // namespace sw

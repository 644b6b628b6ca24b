// Z3 proves, for all integers, that what the constructors build equals what was asked for.
#include <gtest/gtest.h>
#include <z3++.h>

#include <vector>

#include "symbolic/nodes.h"
#include "symbolic/scope.h"

namespace sw {
namespace {

/// Z3's division floors only for a positive divisor.
z3::expr floored(const z3::expr& a, const z3::expr& b) { return z3::ite(b > 0, a / b, -a / -b); }

/// An integer twice over: as the engine builds it, and as Z3 is told it word for word.
struct Twin {
  Expr built;
  z3::expr meant;
};

Twin lift(const Twin& like, int64_t c) { return {c, like.meant.ctx().int_val(c)}; }
Twin operator+(const Twin& a, const Twin& b) { return {a.built + b.built, a.meant + b.meant}; }
Twin operator-(const Twin& a, const Twin& b) { return {a.built - b.built, a.meant - b.meant}; }
Twin operator+(const Twin& a, int64_t c) { return a + lift(a, c); }
Twin operator*(int64_t c, const Twin& a) { return {a.built * c, a.meant * lift(a, c).meant}; }
Twin operator/(const Twin& a, int64_t c) { return {floor_div(a.built, c), floored(a.meant, lift(a, c).meant)}; }
Twin operator%(const Twin& a, int64_t c) { return {floor_mod(a.built, c), (a - c * (a / c)).meant}; }
Twin least(const Twin& a, const Twin& b) { return {min(a.built, b.built), z3::min(a.meant, b.meant)}; }
Twin greatest(const Twin& a, const Twin& b) { return {max(a.built, b.built), z3::max(a.meant, b.meant)}; }
Twin if_at_least(const Twin& a, const Twin& b, const Twin& yes, const Twin& no) {
  return {select(ge(a.built, b.built), yes.built, no.built), z3::ite(a.meant >= b.meant, yes.meant, no.meant)};
}
Twin if_equal(const Twin& a, const Twin& b, const Twin& yes, const Twin& no) {
  return {select(eq(a.built, b.built), yes.built, no.built), z3::ite(a.meant == b.meant, yes.meant, no.meant)};
}

class Proof : public testing::Test {
 protected:
  Twin variable(const char* name, const Bounds& bounds = {}) {
    variables.push_back(context.int_const(name));
    return {scope.declare({.name = name, .declared = bounds}), variables.back()};
  }

  z3::expr translate(Cond c) {
    const CondNode& node = c.node();
    z3::expr_vector parts(context);
    for (const Cond part : node.parts) parts.push_back(translate(part));
    switch (node.kind) {
      case CondKind::NonNegative: return translate(node.expr) >= 0;
      case CondKind::Zero: return translate(node.expr) == 0;
      case CondKind::NonZero: return translate(node.expr) != 0;
      case CondKind::And: return z3::mk_and(parts);
      case CondKind::Or: return z3::mk_or(parts);
      default: return context.bool_val(c.is_true());
    }
  }

  z3::expr translate(const Atom& atom) {
    if (atom.kind == AtomKind::Symbol) return variables[atom.symbol.index()];
    z3::expr result = translate(atom.operands[0]);
    for (const Expr operand : atom.operands.subspan(1)) {
      const z3::expr next = translate(operand);
      switch (atom.kind) {
        case AtomKind::FloorDiv: return floored(result, next);
        case AtomKind::Select: return z3::ite(translate(atom.condition), result, next);
        case AtomKind::Min: result = z3::min(result, next); break;
        case AtomKind::Max: result = z3::max(result, next); break;
        default: throw std::logic_error("this atom is not linear arithmetic");
      }
    }
    return result;
  }

  z3::expr translate(Expr e) {
    z3::expr total = context.int_val(e.offset());
    for (const Term& term : terms_of(e)) total = total + context.int_val(term.coefficient) * translate(*term.atom);
    return total;
  }

  bool is_proved(const Twin& twin) {
    solver.push();
    solver.add(translate(twin.built) != twin.meant);
    const bool proved = solver.check() == z3::unsat;
    solver.pop();
    return proved;
  }
  void prove(const Twin& twin) { EXPECT_TRUE(is_proved(twin)) << twin.meant << " became " << to_string(twin.built); }

  z3::context context;
  z3::solver solver{context, z3::solver::simple()};
  std::vector<z3::expr> variables;
  Scope scope;
  Twin x = variable("x");
  Twin y = variable("y");
};

TEST_F(Proof, AWrongRewriteIsNotProved) { EXPECT_FALSE(is_proved({(x / 2 + y / 2).built, ((x + y) / 2).meant})); }

TEST_F(Proof, DivisionIdentities) {
  for (const int64_t c : {-3, 2, 3, 4, 6}) {
    for (const int64_t a : {2, 3, 4}) {
      prove((c * x + y + a) / c);
      prove((-1 * x + a) / c);
      prove((a * x + 5) / (a * c));
      prove((x / a + y) / c);
      prove((y - x / a) / c);
      prove((x % (a * c) + y) % c);
      prove(x % (a * c) / c);
    }
    prove((least(x, lift(x, 7)) + 1) / c);
    prove({trunc_div(x.built, c), z3::ite(x.meant >= 0, x.meant / lift(x, c).meant, -(-x.meant / lift(x, c).meant))});
    prove(x + (lift(x, c) - x % c) % c);
  }
}

TEST_F(Proof, ChoicesAndComparisons) {
  for (const int64_t k : {-2, 0, 3}) {
    const Twin c = lift(x, k);
    prove(least(x + y + k, y + 1));
    prove(least(2 * least(x, y) + k, c));
    prove(greatest(-1 * least(x, c), y));
    prove(if_at_least(x, c, 2 * x, x + k));
    prove(if_at_least(x, c + 1, c, x));
    prove(if_equal(x, c, c, x));
    prove(if_at_least(4 * x, 6 * y + k, x, c));
    prove(if_at_least(x / 3, c, y, c));
    prove(if_at_least(c, greatest(x, y), y, c));
    prove(if_equal((x + 1) / 4, c, y, c));
    prove(if_equal(least(x, y + k), x, y, c));
    prove(if_equal(greatest(x, lift(x, 1)), c, y, c));
    prove(if_equal(if_at_least(x, y, c, x), lift(x, 0), y, c));
  }
}

TEST_F(Proof, SimplificationsUnderAssumptions) {
  const Twin h = variable("h", Bounds::at_least(1));
  solver.add(h.meant >= 1);
  const auto simplified = [&](const Twin& twin) { return Twin{scope.present(scope.simplify(twin.built)), twin.meant}; };
  prove(simplified(h / 4 - (h + 4) / 8));
  prove(simplified(h / 3 + (h + 1) / 3 + (h + 2) / 3));
  prove(simplified(greatest(least(h / 2, h), lift(h, 0))));

  ASSERT_TRUE(scope.assume(eq((h % 12).built, 5)));
  solver.add((h % 12).meant == 5);
  for (const int64_t c : {2, 3, 8, 12})
    for (const int64_t k : {0, 1, 7}) prove(simplified(c * ((h + k) / c)));
}

}  // namespace
}  // namespace sw

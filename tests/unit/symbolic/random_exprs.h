// Random expression trees with a naive evaluator that shares no code with the engine.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "symbolic/expr.h"

namespace sw::test {

constexpr size_t kSymbols = 3;
using Point = std::array<int64_t, kSymbols>;
using Symbols = std::array<Expr, kSymbols>;

inline int64_t naive_floor_div(int64_t a, int64_t b) {
  int64_t q = a / b;
  if (q * b != a && (a < 0) != (b < 0)) --q;
  return q;
}

struct Tree {
  enum Kind { Number, Name, Add, Sub, Mul, Div, Mod, Min, Max, Select, Less, Equal, And, Or, Not };
  Kind kind = Number;
  int64_t value = 0;
  std::vector<Tree> children;

  /// Conditions are 0 or 1. Absent after any division by zero.
  std::optional<int64_t> at(const Point& point) const {
    std::array<int64_t, 3> v{};
    for (size_t i = 0; i < children.size(); ++i) {
      const auto child = children[i].at(point);
      if (!child) return std::nullopt;
      v[i] = *child;
    }
    if ((kind == Div || kind == Mod) && v[1] == 0) return std::nullopt;
    switch (kind) {
      case Number: return value;
      case Name: return point[value];
      case Add: return v[0] + v[1];
      case Sub: return v[0] - v[1];
      case Mul: return v[0] * v[1];
      case Div: return naive_floor_div(v[0], v[1]);
      case Mod: return v[0] - v[1] * naive_floor_div(v[0], v[1]);
      case Min: return std::min(v[0], v[1]);
      case Max: return std::max(v[0], v[1]);
      case Select: return v[0] != 0 ? v[1] : v[2];
      case Less: return v[0] < v[1];
      case Equal: return v[0] == v[1];
      case And: return v[0] != 0 && v[1] != 0;
      case Or: return v[0] != 0 || v[1] != 0;
      case Not: return v[0] == 0;
    }
    return std::nullopt;
  }

  Expr expr(const Symbols& symbols) const {
    if (kind == Number) return value;
    if (kind == Name) return symbols[value];
    if (kind == Select) return select(children[0].cond(symbols), children[1].expr(symbols), children[2].expr(symbols));
    const Expr a = children[0].expr(symbols);
    const Expr b = children[1].expr(symbols);
    switch (kind) {
      case Add: return a + b;
      case Sub: return a - b;
      case Mul: return a * b;
      case Div: return floor_div(a, b);
      case Mod: return floor_mod(a, b);
      case Min: return min(a, b);
      default: return max(a, b);
    }
  }

  Cond cond(const Symbols& symbols) const {
    switch (kind) {
      case Less: return lt(children[0].expr(symbols), children[1].expr(symbols));
      case Equal: return eq(children[0].expr(symbols), children[1].expr(symbols));
      case And: return children[0].cond(symbols) && children[1].cond(symbols);
      case Or: return children[0].cond(symbols) || children[1].cond(symbols);
      default: return !children[0].cond(symbols);
    }
  }
};

class Generator {
 public:
  Generator(uint32_t seed, int symbols) : random_(seed), symbols_(symbols) {}

  int64_t pick(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }

  Tree expr(int depth) {
    if (depth == 0 || pick(0, 7) == 0)
      return pick(0, 2) == 0 ? Tree{Tree::Number, pick(-3, 8)} : Tree{Tree::Name, pick(0, symbols_ - 1)};
    const auto kind = static_cast<Tree::Kind>(pick(Tree::Add, Tree::Select));
    if (kind == Tree::Select) return {kind, 0, {cond(depth - 1), expr(depth - 1), expr(depth - 1)}};
    const bool by_constant = kind >= Tree::Mul && kind <= Tree::Mod && pick(0, 3) != 0;
    return {kind,
            0,
            {expr(depth - 1), by_constant ? Tree{Tree::Number, pick(0, 9) == 0 ? -2 : pick(2, 6)} : expr(depth - 1)}};
  }

  Tree cond(int depth) {
    const auto kind =
        static_cast<Tree::Kind>(pick(Tree::Less, depth == 0 || pick(0, 1) == 0 ? Tree::Equal : Tree::Not));
    if (kind == Tree::Not) return {kind, 0, {cond(depth)}};
    if (kind >= Tree::And) return {kind, 0, {cond(depth - 1), cond(depth - 1)}};
    return {kind, 0, {expr(depth), expr(std::max(depth - 1, 0))}};
  }

 private:
  std::mt19937 random_;
  int symbols_;
};

}  // namespace sw::test

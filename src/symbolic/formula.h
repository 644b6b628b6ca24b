// An expression or a condition whose names belong to no scope yet. Text is parsed into one at the edge, and each
// analysis then binds it to its own symbols.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/function_ref.h"
#include "symbolic/expr.h"

namespace sw {

class Scope;

/// Gives the expression for a name, or throws an InputError.
using NameResolver = FunctionRef<Expr(std::string_view)>;

class Formula {
 public:
  /// Reads the Python subset that `to_string` writes. Errors are InputErrors that name the place.
  static Formula parse(std::string_view text);
  static Formula of(int64_t number);
  static Formula named(std::string_view name);
  /// `comparison` has only multiples of the symbols of `scope` and a number on its sides.
  static Formula linear(Cond comparison, const Scope& scope);
  static Formula equation(const Formula& left, int64_t right);
  static Formula all(std::span<const Formula> parts);
  static Formula any(std::span<const Formula> parts);

  /// These resolve the names from left to right. They throw an InputError if the formula is of the other type.
  Expr to_expr(NameResolver resolve) const;
  Cond to_cond(NameResolver resolve) const;

  /// Present if that is all of the formula.
  std::optional<int64_t> number() const;
  std::optional<double> real() const;  ///< A number of either kind.
  std::optional<std::string_view> name() const;
  /// Each name in it, from left to right.
  std::vector<std::string_view> names() const;

  /// As the user spelt it, for messages.
  const std::string& text() const { return text_; }

  bool operator==(const Formula&) const = default;

 private:
  class Parser;
  class Evaluator;

  /// A comparison leaves its right side on the stack, above its truth. `a < b <= c` is
  /// `a b Less c LessEqual Chain Drop`: `Chain` joins the two truths, and `Drop` removes `c`.
  enum class Operation : uint8_t {
    Integer,
    Float,
    Name,
    Truth,
    Negate,
    Not,
    Abs,
    Single,
    Floor,
    Ceil,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Min,
    Max,
    And,
    Or,
    Equal,
    NotEqual,
    LessEqual,
    GreaterEqual,
    Less,
    Greater,
    Chain,
    Drop,
    Select,
  };

  struct Step {
    Operation operation;
    size_t at = 0;  ///< Where it ends in the text.
    int64_t integer = 0;
    double real = 0;
    std::string name;

    bool operator==(const Step&) const = default;
  };

  static constexpr int kMaxDepth = 200;

  Formula(std::string text, std::vector<Step> steps) : text_(std::move(text)), steps_(std::move(steps)) {}

  static Formula joined(std::span<const Formula> parts, Operation operation, std::string_view word);
  [[noreturn]] void fail(size_t at, std::string_view why) const;

  std::string text_;
  std::vector<Step> steps_;  ///< In postfix order.
};

}  // namespace sw

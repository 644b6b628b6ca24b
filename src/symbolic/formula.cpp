#include "symbolic/formula.h"

#include <cmath>
#include <variant>

#include "support/error.h"
#include "symbolic/pool.h"
#include "symbolic/scope.h"

namespace sw {

/// Runs the steps on a stack, building canonical expressions as it goes.
class Formula::Evaluator {
 public:
  using Operand = std::variant<Expr, Cond, Real>;

  Evaluator(const Formula& formula, NameResolver resolve) : formula_(formula), resolve_(resolve) {}

  Operand run() {
    try {
      for (const Step& step : formula_.steps_) {
        at_ = step.at;
        stack_.push_back(limited(result_of(step)));
      }
    } catch (const Overflow& error) {
      fail(error.what());
    } catch (const DivisionByZero& error) {
      fail(error.what());
    }
    at_ = formula_.text_.size();
    return pop();
  }

  Expr integer(const Operand& value) const {
    if (const auto* c = std::get_if<Cond>(&value)) return indicator(*c);
    if (std::holds_alternative<Real>(value)) fail("an integer was expected: use '//', floor() or ceil()");
    return std::get<Expr>(value);
  }

  Cond truth(const Operand& value) const {
    if (!std::holds_alternative<Cond>(value)) fail("a comparison was expected");
    return std::get<Cond>(value);
  }

 private:
  static constexpr uint32_t kMaxWeight = 20'000;

  [[noreturn]] void fail(std::string_view why) const { formula_.fail(at_, why); }

  Operand pop() {
    const Operand top = stack_.back();
    stack_.pop_back();
    return top;
  }

  Real real(const Operand& value) const {
    if (const auto* r = std::get_if<Real>(&value)) return *r;
    return to_real(integer(value), Precision::Double);
  }

  Operand limited(Operand value) const {
    if (std::visit([](auto v) { return v.weight(); }, value) > kMaxWeight)
      fail(format("it has more than {} operations", kMaxWeight));
    if (const auto* r = std::get_if<Real>(&value); r && !std::isfinite(r->constant().value_or(0)))
      fail("a number is not finite");
    return value;
  }

  Operand result_of(const Step& step) {
    using enum Operation;
    if (step.operation == Integer) return Expr(step.integer);
    if (step.operation == Float) return Real(step.real);
    if (step.operation == Truth) return Cond(step.integer != 0);
    if (step.operation == Name) return resolve_(step.name);

    const Operand last = pop();
    const auto* r = std::get_if<Real>(&last);
    switch (step.operation) {
      case Negate: return arithmetic(RealOp::Sub, operator-, Expr(0), last);
      case Not: return !truth(last);
      case Abs: return abs(integer(last));
      case Single: return r ? narrow(*r) : to_real(integer(last), Precision::Single);
      case Floor: return r ? floor_atom(*r) : integer(last);
      case Ceil: return r ? -floor_atom(apply(RealOp::Sub, Real(0.0), *r, Precision::Double)) : integer(last);
      default: return result_of(step.operation, pop(), last);
    }
  }

  Operand result_of(Operation operation, const Operand& a, const Operand& b) {
    using enum Operation;
    switch (operation) {
      case Add: return arithmetic(RealOp::Add, operator+, a, b);
      case Subtract: return arithmetic(RealOp::Sub, operator-, a, b);
      case Multiply: return arithmetic(RealOp::Mul, operator*, a, b);
      case Divide: return arithmetic(RealOp::Div, nullptr, a, b);
      case Min: return arithmetic(RealOp::Min, min, a, b);
      case Max: return arithmetic(RealOp::Max, max, a, b);
      case FloorDivide: return floor_div(integer(a), integer(b));
      case Modulo: return floor_mod(integer(a), integer(b));
      case And: return truth(a) && truth(b);
      case Or: return truth(a) || truth(b);
      case Equal: return compare(eq, a, b);
      case NotEqual: return compare(ne, a, b);
      case LessEqual: return compare(le, a, b);
      case GreaterEqual: return compare(ge, a, b);
      case Less: return compare(lt, a, b);
      case Greater: return compare(gt, a, b);
      case Chain: stack_.back() = limited(truth(stack_.back()) && truth(a)); return b;
      case Drop: return a;
      default: return select(truth(a), integer(pop()), integer(b));
    }
  }

  Operand compare(Cond (*relation)(Expr, Expr), const Operand& a, const Operand& b) {
    stack_.push_back(limited(relation(integer(a), integer(b))));
    return b;
  }

  Operand arithmetic(RealOp op, Expr (*on_integers)(Expr, Expr), const Operand& a, const Operand& b) const {
    if (on_integers && !std::holds_alternative<Real>(a) && !std::holds_alternative<Real>(b))
      return on_integers(integer(a), integer(b));
    // A chain of float operations nests, though its text does not.
    const Real result = apply(op, real(a), real(b), Precision::Double);
    if (result.weight() > 10 * kMaxDepth) fail("its float arithmetic is too long");
    return result;
  }

  const Formula& formula_;
  NameResolver resolve_;
  std::vector<Operand> stack_;
  size_t at_ = 0;
};

Expr Formula::to_expr(NameResolver resolve) const {
  Evaluator evaluator(*this, resolve);
  return evaluator.integer(evaluator.run());
}

Cond Formula::to_cond(NameResolver resolve) const {
  Evaluator evaluator(*this, resolve);
  return evaluator.truth(evaluator.run());
}

void Formula::fail(size_t at, std::string_view why) const {
  constexpr size_t kShown = 80;
  throw InputError(format("cannot read {}{} at character {}: {}", quote(text_.substr(0, kShown)),
                          text_.size() > kShown ? "..." : "", at + 1, why));
}

std::optional<int64_t> Formula::number() const {
  if (steps_[0].operation != Operation::Integer) return std::nullopt;
  if (steps_.size() == 2 && steps_[1].operation == Operation::Negate) return -steps_[0].integer;
  return steps_.size() == 1 ? std::optional(steps_[0].integer) : std::nullopt;
}

std::optional<std::string_view> Formula::name() const {
  if (steps_.size() != 1 || steps_[0].operation != Operation::Name) return std::nullopt;
  return steps_[0].name;
}

std::optional<double> Formula::real() const {
  if (const std::optional<int64_t> whole = number()) return static_cast<double>(*whole);
  if (steps_[0].operation != Operation::Float) return std::nullopt;
  if (steps_.size() == 2 && steps_[1].operation == Operation::Negate) return -steps_[0].real;
  return steps_.size() == 1 ? std::optional(steps_[0].real) : std::nullopt;
}

std::vector<std::string_view> Formula::names() const {
  std::vector<std::string_view> found;
  for (const Step& step : steps_)
    if (step.operation == Operation::Name) found.emplace_back(step.name);
  return found;
}

Formula Formula::of(int64_t number) {
  return {std::to_string(number), {{.operation = Operation::Integer, .integer = number}}};
}

Formula Formula::named(std::string_view name) {
  return {std::string(name), {{.operation = Operation::Name, .name = std::string(name)}}};
}

Formula Formula::linear(Cond comparison, const Scope& scope) {
  using enum Operation;
  const CondNode& node = comparison.node();
  std::vector<Step> steps = {{.operation = Integer, .integer = node.expr.offset()}};
  for (const Term& term : terms_of(node.expr))
    steps.insert(steps.end(), {{.operation = Name, .name = scope.symbol(term.atom->symbol).name},
                               {.operation = Integer, .integer = term.coefficient},
                               {Multiply},
                               {Add}});
  const Operation relation = node.kind == CondKind::Zero      ? Equal
                             : node.kind == CondKind::NonZero ? NotEqual
                                                              : GreaterEqual;
  steps.insert(steps.end(), {{Integer}, {relation}, {Drop}});
  return {to_string(comparison), std::move(steps)};
}

Formula Formula::equation(const Formula& left, int64_t right) {
  using enum Operation;
  Formula whole(format("{} == {}", left.steps_.size() == 1 ? left.text_ : '(' + left.text_ + ')', right), left.steps_);
  whole.steps_.insert(whole.steps_.end(), {{.operation = Integer, .integer = right}, {Equal}, {Drop}});
  return whole;
}

Formula Formula::all(std::span<const Formula> parts) { return joined(parts, Operation::And, " and "); }
Formula Formula::any(std::span<const Formula> parts) { return joined(parts, Operation::Or, " or "); }

Formula Formula::joined(std::span<const Formula> parts, Operation operation, std::string_view word) {
  const auto spelling = [](const Formula& part) {
    return part.steps_.back().operation == Operation::Or ? '(' + part.text_ + ')' : part.text_;
  };
  Formula whole(join(parts, word, spelling),
                {{.operation = Operation::Truth, .integer = operation == Operation::And ? 1 : 0}});
  for (const Formula& part : parts) {
    whole.steps_.insert(whole.steps_.end(), part.steps_.begin(), part.steps_.end());
    whole.steps_.push_back({operation});
  }
  return whole;
}

}  // namespace sw

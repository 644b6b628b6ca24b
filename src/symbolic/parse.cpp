#include "symbolic/parse.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <variant>
#include <vector>

#include "support/error.h"
#include "symbolic/pool.h"

namespace sw {
namespace {

constexpr int kMaxDepth = 200;
constexpr uint32_t kMaxWeight = 20'000;

constexpr auto kReserved = std::to_array<std::string_view>(
    {"False", "None",  "True",   "and",      "as",     "assert",  "async", "await", "break",  "class", "continue",
     "def",   "del",   "elif",   "else",     "except", "finally", "for",   "from",  "global", "if",    "import",
     "in",    "is",    "lambda", "nonlocal", "not",    "or",      "pass",  "raise", "return", "try",   "while",
     "with",  "yield", "min",    "max",      "abs",    "floor",   "ceil",  "f32"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_char(char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

using Parsed = std::variant<Expr, Cond, Real>;

/// Recursive descent over Python's grammar, building canonical expressions as it goes.
class ExprParser {
 public:
  ExprParser(std::string_view text, NameResolver resolve) : text_(text), resolve_(resolve) {}

  Parsed whole() {
    try {
      const Parsed value = conditional();
      skip_spaces();
      if (at_ < text_.size()) fail(text_[at_] == '=' ? "write '==' to compare" : "an operator was expected");
      return value;
    } catch (const Overflow& error) {
      fail(error.what());
    } catch (const DivisionByZero& error) {
      fail(error.what());
    }
  }

  Expr integer(const Parsed& value) const {
    if (const auto* c = std::get_if<Cond>(&value)) return indicator(*c);
    if (std::holds_alternative<Real>(value)) fail("an integer was expected: use '//', floor() or ceil()");
    return std::get<Expr>(value);
  }

  Cond truth(const Parsed& value) const {
    if (!std::holds_alternative<Cond>(value)) fail("a comparison was expected");
    return std::get<Cond>(value);
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    constexpr size_t kShown = 80;
    throw InputError(format("cannot read {}{} at character {}: {}", quote(text_.substr(0, kShown)),
                            text_.size() > kShown ? "..." : "", at_ + 1, why));
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    skip_spaces();
    const size_t end = at_ + token.size();
    if (!text_.substr(at_).starts_with(token)) return false;
    if (is_name_char(token.back()) && end < text_.size() && is_name_char(text_[end])) return false;
    at_ = end;
    return true;
  }

  void need(std::string_view token) {
    if (!take(token)) fail(format("'{}' was expected", token));
  }

  Real real(const Parsed& value) const {
    if (const auto* r = std::get_if<Real>(&value)) return *r;
    return to_real(integer(value), Precision::Double);
  }

  Parsed limited(Parsed value) const {
    if (std::visit([](auto v) { return v.weight(); }, value) > kMaxWeight)
      fail(format("it has more than {} operations", kMaxWeight));
    if (const auto* r = std::get_if<Real>(&value); r && !std::isfinite(r->constant().value_or(0)))
      fail("a number is not finite");
    return value;
  }

  Parsed nested(Parsed (ExprParser::*rule)()) {
    if (++depth_ > kMaxDepth) fail(format("it is nested more than {} deep", kMaxDepth));
    const Parsed value = (this->*rule)();
    --depth_;
    return limited(value);
  }

  Parsed conditional() {
    const Parsed first = disjunction();
    if (!take("if")) return first;
    const Cond condition = truth(disjunction());
    need("else");
    return select(condition, integer(first), integer(nested(&ExprParser::conditional)));
  }

  Parsed disjunction() {
    Parsed value = conjunction();
    while (take("or")) value = limited(truth(value) || truth(conjunction()));
    return value;
  }

  Parsed conjunction() {
    Parsed value = negation();
    while (take("and")) value = limited(truth(value) && truth(negation()));
    return value;
  }

  Parsed negation() { return take("not") ? !truth(nested(&ExprParser::negation)) : comparison(); }

  Parsed comparison() {
    using Comparison = std::pair<std::string_view, Cond (*)(Expr, Expr)>;
    static constexpr std::array<Comparison, 6> kComparisons{
        {{"==", eq}, {"!=", ne}, {"<=", le}, {">=", ge}, {"<", lt}, {">", gt}}};
    Parsed left = sum();
    std::optional<Cond> chain;
    for (;;) {
      const auto* found = std::ranges::find_if(kComparisons, [&](const Comparison& c) { return take(c.first); });
      if (found == kComparisons.end()) return chain ? Parsed(*chain) : left;
      const Parsed right = sum();
      chain = truth(limited(chain.value_or(Cond(true)) && found->second(integer(left), integer(right))));
      left = right;
    }
  }

  Parsed arithmetic(RealOp op, Expr (*on_integers)(Expr, Expr), const Parsed& a, const Parsed& b) {
    if (on_integers && !std::holds_alternative<Real>(a) && !std::holds_alternative<Real>(b))
      return limited(on_integers(integer(a), integer(b)));
    // A chain of float operations nests, though its text does not.
    const Real result = apply(op, real(a), real(b), Precision::Double);
    if (result.weight() > 10 * kMaxDepth) fail("its float arithmetic is too long");
    return limited(result);
  }

  Parsed sum() {
    for (Parsed value = term();;) {
      if (take("+"))
        value = arithmetic(RealOp::Add, operator+, value, term());
      else if (take("-"))
        value = arithmetic(RealOp::Sub, operator-, value, term());
      else
        return value;
    }
  }

  Parsed term() {
    Parsed value = unary();
    for (int length = 0; length <= kMaxDepth; ++length) {
      if (take("*"))
        value = arithmetic(RealOp::Mul, operator*, value, unary());
      else if (take("//"))
        value = limited(floor_div(integer(value), integer(unary())));
      else if (take("/"))
        value = arithmetic(RealOp::Div, nullptr, value, unary());
      else if (take("%"))
        value = limited(floor_mod(integer(value), integer(unary())));
      else
        return value;
    }
    fail(format("a product has more than {} factors", kMaxDepth));
  }

  Parsed unary() {
    if (take("-")) return arithmetic(RealOp::Sub, operator-, Expr(0), nested(&ExprParser::unary));
    return take("+") ? nested(&ExprParser::unary) : primary();
  }

  Parsed primary() {
    if (take("(")) {
      const Parsed inner = nested(&ExprParser::conditional);
      need(")");
      return inner;
    }
    if (take("True")) return Cond(true);
    if (take("False")) return Cond(false);
    if (at_ < text_.size() && is_digit(text_[at_])) return number();

    const size_t start = at_;
    while (at_ < text_.size() && is_name_char(text_[at_])) ++at_;
    const std::string_view name = text_.substr(start, at_ - start);
    if (name.empty()) fail("a number, a name or '(' was expected");
    if (take("(")) return function(name);
    if (!is_symbol_name(name)) fail(format("'{}' is a reserved word", name));
    return resolve_(name);
  }

  Parsed number() {
    const char* first = text_.data() + at_;
    const char* last = text_.data() + text_.size();
    int64_t whole = 0;
    double fraction = 0;
    const auto as_integer = std::from_chars(first, last, whole);
    const auto as_real = std::from_chars(first, last, fraction);
    const bool is_real = as_real.ptr > as_integer.ptr;
    if ((is_real ? as_real.ec : as_integer.ec) != std::errc()) fail("a number is too large");
    at_ += static_cast<size_t>(as_real.ptr - first);
    return is_real ? Parsed(Real(fraction)) : Parsed(Expr(whole));
  }

  Parsed function(std::string_view name) {
    Parsed value = nested(&ExprParser::conditional);
    if (name == "min" || name == "max") {
      const bool least = name == "min";
      using Pick = Expr (*)(Expr, Expr);
      const Pick pick = least ? Pick{min} : Pick{max};
      while (take(","))
        value = arithmetic(least ? RealOp::Min : RealOp::Max, pick, value, nested(&ExprParser::conditional));
      need(")");
      return value;
    }
    need(")");
    const auto* r = std::get_if<Real>(&value);
    if (name == "abs") return abs(integer(value));
    if (name == "f32") return limited(r ? narrow(*r) : to_real(integer(value), Precision::Single));
    if (name == "floor") return r ? floor_atom(*r) : integer(value);
    if (name == "ceil") return r ? -floor_atom(apply(RealOp::Sub, Real(0.0), *r, Precision::Double)) : integer(value);
    fail(format("there is no function '{}', only min, max, abs, floor, ceil and f32", name));
  }

  std::string_view text_;
  NameResolver resolve_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Expr parse_expr(std::string_view text, NameResolver resolve) {
  ExprParser parser(text, resolve);
  return parser.integer(parser.whole());
}

Cond parse_cond(std::string_view text, NameResolver resolve) {
  ExprParser parser(text, resolve);
  return parser.truth(parser.whole());
}

bool is_symbol_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_char) &&
         std::ranges::find(kReserved, text) == kReserved.end();
}

std::string to_symbol_name(std::string_view text) {
  if (is_symbol_name(text)) return std::string(text);
  std::string name;
  for (const char c : text) {
    if (is_name_char(c))
      name += c;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  }
  while (name.ends_with('_')) name.pop_back();
  if (name.empty() || is_digit(name[0])) name.insert(0, name.empty() ? "size" : "size_");
  return is_symbol_name(name) ? name : name + "_";
}

}  // namespace sw

#include "symbolic/parse.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "support/numbers.h"
#include "support/text.h"

namespace sw {
namespace {

constexpr auto kReserved = std::to_array<std::string_view>(
    {"False", "None",  "True",   "and",      "as",     "assert",  "async", "await", "break",  "class", "continue",
     "def",   "del",   "elif",   "else",     "except", "finally", "for",   "from",  "global", "if",    "import",
     "in",    "is",    "lambda", "nonlocal", "not",    "or",      "pass",  "raise", "return", "try",   "while",
     "with",  "yield", "min",    "max",      "abs",    "floor",   "ceil",  "f32"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_char(char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

/// Recursive descent over Python's grammar. Each rule appends the steps of what it reads.
class Formula::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), formula_(std::string(text), {}) {}

  Formula whole() && {
    conditional();
    skip_spaces();
    if (at_ < text_.size()) fail(text_[at_] == '=' ? "write '==' to compare" : "an operator was expected");
    return std::move(formula_);
  }

 private:
  using enum Operation;
  using Rule = void (Parser::*)();
  using Spellings = std::initializer_list<std::pair<std::string_view, Operation>>;

  [[noreturn]] void fail(std::string_view why) const { formula_.fail(at_, why); }
  Step& emit(Operation operation) { return formula_.steps_.emplace_back(Step{operation, at_}); }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    if (at_ == text_.size()) return false;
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

  std::optional<Operation> take_one(Spellings operators) {
    for (const auto& [token, operation] : operators)
      if (take(token)) return operation;
    return std::nullopt;
  }

  void nested(Rule rule) {
    if (++depth_ > kMaxDepth) fail(format("it is nested more than {} deep", kMaxDepth));
    (this->*rule)();
    --depth_;
  }

  /// Operands between operators that group to the left. Returns how many operators there were.
  int series(Rule operand, Spellings operators) {
    int count = 0;
    for ((this->*operand)(); const std::optional<Operation> operation = take_one(operators); ++count) {
      (this->*operand)();
      emit(*operation);
    }
    return count;
  }

  void conditional() {
    disjunction();
    if (!take("if")) return;
    disjunction();
    need("else");
    nested(&Parser::conditional);
    emit(Select);
  }

  void disjunction() { series(&Parser::conjunction, {{"or", Or}}); }
  void conjunction() { series(&Parser::negation, {{"and", And}}); }

  void negation() {
    if (!take("not")) return comparison();
    nested(&Parser::negation);
    emit(Not);
  }

  void comparison() {
    const Spellings relations = {{"==", Equal},        {"!=", NotEqual}, {"<=", LessEqual},
                                 {">=", GreaterEqual}, {"<", Less},      {">", Greater}};
    int count = 0;
    for (sum(); const std::optional<Operation> relation = take_one(relations); ++count) {
      sum();
      emit(*relation);
      if (count > 0) emit(Chain);
    }
    if (count > 0) emit(Drop);
  }

  void sum() { series(&Parser::term, {{"+", Add}, {"-", Subtract}}); }

  void term() {
    if (series(&Parser::unary, {{"*", Multiply}, {"//", FloorDivide}, {"/", Divide}, {"%", Modulo}}) > kMaxDepth)
      fail(format("a product has more than {} factors", kMaxDepth));
  }

  void unary() {
    if (take("+")) return nested(&Parser::unary);
    if (!take("-")) return primary();
    nested(&Parser::unary);
    emit(Negate);
  }

  void primary() {
    if (take("(")) {
      nested(&Parser::conditional);
      return need(")");
    }
    if (at_ < text_.size() && is_digit(text_[at_])) return number();

    const size_t start = at_;
    while (at_ < text_.size() && is_name_char(text_[at_])) ++at_;
    const std::string_view name = text_.substr(start, at_ - start);
    if (name.empty()) fail("a number, a name or '(' was expected");
    if (name == "True" || name == "False")
      emit(Truth).integer = name == "True" ? 1 : 0;
    else if (take("("))
      function(name);
    else if (is_symbol_name(name))
      emit(Name).name = name;
    else
      fail(format("'{}' is a reserved word", name));
  }

  void number() {
    const char* first = text_.data() + at_;
    const char* last = text_.data() + text_.size();
    Step& step = emit(Integer);
    const auto as_integer = std::from_chars(first, last, step.integer);
    const auto [real, length] = leading_real<double>(text_.substr(at_));
    const bool is_real = first + length > as_integer.ptr;
    if (is_real ? std::isinf(real) : as_integer.ec != std::errc()) fail("a number is too large");
    step.real = real;
    if (is_real) step.operation = Float;
    at_ += length;
  }

  void function(std::string_view name) {
    nested(&Parser::conditional);
    if (name == "min" || name == "max") {
      while (take(",")) {
        nested(&Parser::conditional);
        emit(name == "min" ? Min : Max);
      }
      return need(")");
    }
    need(")");
    const Spellings functions = {{"abs", Abs}, {"f32", Single}, {"floor", Floor}, {"ceil", Ceil}};
    const auto* found = std::ranges::find(functions, name, &Spellings::value_type::first);
    if (found == functions.end())
      fail(format("there is no function '{}', only min, max, abs, floor, ceil and f32", name));
    emit(found->second);
  }

  std::string_view text_;
  Formula formula_;
  size_t at_ = 0;
  int depth_ = 0;
};

Formula Formula::parse(std::string_view text) { return Parser(text).whole(); }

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

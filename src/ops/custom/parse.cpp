// The grammar of a rules file. Line ends are spaces, except that one ends a comment or a condition.
#include <algorithm>
#include <charconv>
#include <utility>

#include "ops/custom/signature.h"
#include "support/error.h"

namespace sw::custom {
namespace {

constexpr int64_t kFormat = 1;
constexpr std::string_view kSpaces = " \t\r\n";

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.';
}

class RuleParser {
 public:
  explicit RuleParser(std::string_view text) : text_(text) {}

  std::vector<Signature> file() {
    if (accept_word("format") && integer() != kFormat)
      throw InputError(format("this version of shapewright reads rules of format {} only", kFormat));
    std::vector<Signature> signatures;
    while (!rest().empty()) {
      signatures.push_back(signature());
      check_names(signatures.back());
      accept(";");
    }
    return signatures;
  }

  /// The line of the last text that was read or rejected.
  int64_t line() const { return 1 + std::ranges::count(text_.substr(0, at_), '\n'); }

 private:
  /// The text from the next token on.
  std::string_view rest() const {
    size_t next = text_.find_first_not_of(kSpaces, at_);
    while (next < text_.size() && text_[next] == '#')
      next = text_.find_first_not_of(kSpaces, text_.find_first_of("\r\n", next));
    return text_.substr(std::min(next, text_.size()));
  }

  std::string_view take(size_t length) {
    const std::string_view ahead = rest();
    at_ = text_.size() - ahead.size() + length;
    return ahead.substr(0, length);
  }

  [[noreturn]] void expected(std::string_view what) {
    const std::string_view ahead = rest();
    if (ahead.empty()) throw InputError(format("expected {}, but the file ends", what));
    take(0);
    throw InputError(
        format("expected {} at {}", what, quote(ahead.substr(0, std::min<size_t>(20, ahead.find_first_of("\r\n"))))));
  }

  bool accept(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    take(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(quote(token));
  }

  std::string_view next_word() const {
    const std::string_view ahead = rest();
    return {ahead.begin(), std::ranges::find_if_not(ahead, is_word_character)};
  }

  bool accept_word(std::string_view keyword) { return next_word() == keyword && accept(keyword); }

  std::string word(std::string_view what) {
    if (next_word().empty()) expected(what);
    return std::string(take(next_word().size()));
  }

  int64_t integer() {
    const std::string_view ahead = rest();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(ahead.data(), ahead.data() + ahead.size(), value);
    if (error != std::errc()) expected("an integer");
    take(end - ahead.data());
    return value;
  }

  /// The text up to the end of the line, or to one of `enders` outside parentheses.
  std::string expression(std::string_view enders) {
    const std::string_view ahead = rest();
    size_t length = 0;
    for (int depth = 0; length < ahead.size(); ++length) {
      const char c = ahead[length];
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      if (depth < 0 || c == '#' || c == '\r' || c == '\n' || (depth == 0 && enders.find(c) != enders.npos)) break;
    }
    length = ahead.substr(0, length).find_last_not_of(kSpaces) + 1;
    if (length == 0) expected("an expression");
    return std::string(take(length));
  }

  template <class Item>
  std::vector<Item> list(std::string_view closer, Item (RuleParser::*item)()) {
    std::vector<Item> items;
    while (!accept(closer)) {
      items.push_back((this->*item)());
      if (!accept(",") && !rest().starts_with(closer)) expected(format("',' or '{}'", closer));
    }
    return items;
  }

  Entry entry() {
    if (accept("...")) return {Entry::Kind::Run, "..."};
    if (accept("*")) return {Entry::Kind::Run, word("a name after '*'")};
    if (accept("?")) return {Entry::Kind::Open, accept("<=") ? expression(",]") : ""};
    return {Entry::Kind::Size, expression(",]")};
  }

  Pattern pattern() {
    expect("[");
    return list("]", &RuleParser::entry);
  }

  AttributePattern attribute() {
    AttributePattern result;
    result.name = word("the name of an attribute");
    if (accept(":")) {
      result.list = pattern();
    } else if (accept("=")) {
      result.fallback = integer();
    }
    return result;
  }

  InputPattern input() {
    InputPattern result;
    result.name = word("the name of an input");
    result.optional = accept("?");
    if (!accept(":")) return result;
    if (!next_word().empty()) {
      result.dtype = parse_dtype(next_word());
      if (!result.dtype) expected("a dtype, such as float32, or '['");
      take(next_word().size());
    }
    result.shape = pattern();
    if (accept("=")) result.elements = rest().starts_with('[') ? pattern() : Pattern{entry()};
    return result;
  }

  OutputPattern output() {
    OutputPattern result;
    if (!rest().starts_with('[')) result.type = word("an output, such as [n, 3]");
    if (rest().starts_with('[')) result.shape = pattern();
    return result;
  }

  Signature signature() {
    Signature result;
    result.op = word("the name of an operator");
    if (accept("::")) result.domain = std::exchange(result.op, word("the name of an operator"));
    if (result.domain == "ai.onnx") result.domain.clear();
    if (accept("<")) result.attributes = list(">", &RuleParser::attribute);
    expect("(");
    result.inputs = list(")", &RuleParser::input);
    expect("->");
    if (accept("(")) {
      result.outputs = list(")", &RuleParser::output);
    } else {
      do result.outputs.push_back(output());
      while (accept(","));
    }
    if (accept_word("where")) result.condition = expression(";");
    return result;
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

std::vector<Signature> parse_signatures(std::string_view text, std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.find('\0') != text.npos) throw InputError(format("{} is not UTF-8 text", quote(source)));
  RuleParser parser(text);
  try {
    return parser.file();
  } catch (const InputError& error) {
    throw InputError(format("{}:{}: {}", printable(source), parser.line(), error.what()));
  }
}

}  // namespace sw::custom

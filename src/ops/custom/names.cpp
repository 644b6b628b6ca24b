// Finds a signature's mistakes when its file is read, and not when some model first uses it.
#include <algorithm>
#include <set>

#include "ops/custom/signature.h"
#include "support/error.h"
#include "symbolic/parse.h"

namespace sw::custom {
namespace {

/// The names that have a value on every node. Those of optional inputs do not.
class Names {
 public:
  void define(const std::string& name) {
    if (!scope_.find(name)) {
      Symbol symbol;
      symbol.name = name;
      scope_.declare(std::move(symbol));
    }
  }

  void define(const Pattern& pattern) {
    for (const Entry& entry : pattern) {
      if (entry.kind == Entry::Kind::Run) runs_.insert(entry.text);
      if (entry.kind == Entry::Kind::Size && is_symbol_name(entry.text)) define(entry.text);
    }
  }

  void check_input(const Pattern& pattern) const {
    if (std::ranges::count(pattern, Entry::Kind::Run, &Entry::kind) > 1)
      throw InputError("an input or attribute can have only one run of sizes");
    for (const Entry& entry : pattern) {
      if (entry.kind == Entry::Kind::Open && !entry.text.empty())
        throw InputError("only an output's '?' takes a bound; name the size, and bound it after 'where'");
      if (entry.kind == Entry::Kind::Size && !is_symbol_name(entry.text)) check_size(entry.text);
    }
  }

  void check_output(const Pattern& pattern) const {
    for (const Entry& entry : pattern) {
      if (entry.kind == Entry::Kind::Run && !runs_.contains(entry.text)) undefined(entry.text);
      if (entry.kind != Entry::Kind::Run && !entry.text.empty()) check_size(entry.text);
    }
  }

  void check_condition(const std::string& text) const {
    parse_cond(text, [&](std::string_view name) { return resolve(name); });
  }

 private:
  [[noreturn]] static void undefined(std::string_view name) {
    throw InputError(format("{} is named by no attribute and by no input that is always there", quote(name)));
  }

  Expr resolve(std::string_view name) const {
    const std::optional<SymbolId> symbol = scope_.find(name);
    if (!symbol) undefined(name);
    return scope_.expr(*symbol);
  }

  void check_size(const std::string& text) const {
    parse_expr(text, [&](std::string_view name) { return resolve(name); });
  }

  Scope scope_;
  std::set<std::string> runs_;
};

void check_type(const Signature& signature, const OutputPattern& output) {
  const std::optional<int> input = output.type.empty() ? 0 : signature.input_named(output.type);
  if (input) {
    if (*input < std::ssize(signature.inputs) && !signature.inputs[*input].optional) return;
    throw InputError("an output needs a dtype, or an input that is always there to take one from");
  }
  const bool is_attribute = std::ranges::any_of(
      signature.attributes, [&](const AttributePattern& each) { return each.name == output.type && !each.list; });
  if (!is_attribute && !parse_dtype(output.type))
    throw InputError(format("{} is no dtype, input or integer attribute", quote(output.type)));
  if (!output.shape) throw InputError(format("the output {} needs a shape", quote(output.type)));
}

}  // namespace

std::optional<int> Signature::input_named(std::string_view name) const {
  const auto found = std::ranges::find(inputs, name, &InputPattern::name);
  return found == inputs.end() ? std::nullopt : std::optional(static_cast<int>(found - inputs.begin()));
}

void check_names(const Signature& signature) {
  Names names;
  std::vector<const Pattern*> matched;
  const auto add = [&](const std::optional<Pattern>& pattern, bool always_there) {
    if (!pattern) return;
    matched.push_back(&*pattern);
    if (always_there) names.define(*pattern);
  };
  for (const AttributePattern& attribute : signature.attributes) {
    add(attribute.list, true);
    if (!attribute.list && is_symbol_name(attribute.name)) names.define(attribute.name);
  }
  for (const InputPattern& input : signature.inputs) {
    add(input.shape, !input.optional);
    add(input.elements, !input.optional);
  }

  for (const Pattern* pattern : matched) names.check_input(*pattern);
  for (const OutputPattern& output : signature.outputs) {
    check_type(signature, output);
    if (output.shape) names.check_output(*output.shape);
  }
  if (!signature.condition.empty()) names.check_condition(signature.condition);
}

}  // namespace sw::custom

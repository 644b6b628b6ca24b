#include "options/wildcards.h"

#include <utility>

#include "graph/value_names.h"
#include "support/error.h"
#include "support/function_ref.h"

namespace sw {
namespace {

bool matches_pattern(std::string_view name, std::string_view pattern) {
  size_t star = pattern.find('*');
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  for (pattern.remove_prefix(star + 1); (star = pattern.find('*')) != std::string_view::npos;
       pattern.remove_prefix(star + 1)) {
    const size_t at = name.find(pattern.substr(0, star));
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + star);
  }
  return name.ends_with(pattern);
}

using Suits = FunctionRef<bool(const Annotation&, const InputEntries&)>;

void expand_statements(const Model& model, std::vector<InputEntries>& statements, Suits suits,
                       std::string_view demand) {
  if (statements.empty()) return;
  const SmallVector<ValueId>& inputs = model[model.main].inputs;
  const ValueNames names(model, inputs, "input");
  std::vector<InputEntries> plain;
  std::vector<InputEntries> patterns;
  HashSet<ValueId> named;
  for (InputEntries& statement : statements) {
    const ValueId input = names.find(statement.input);
    named.insert(input);
    (!input && statement.input.find('*') != std::string::npos ? patterns : plain).push_back(std::move(statement));
  }
  for (const InputEntries& pattern : patterns) {
    bool is_used = false;
    std::vector<std::string> others;
    for (const ValueId input : inputs) {
      const Value& value = model[input];
      if (value.initializer) continue;
      if (!matches_pattern(value.name, pattern.input) || (value.declared && !suits(*value.declared, pattern))) {
        others.push_back(quote(value.name));
        continue;
      }
      is_used = true;
      if (!named.contains(input)) plain.emplace_back(pattern).input = value.name;
    }
    constexpr size_t kMaxNamed = 6;
    if (!is_used)
      throw InputError(format("{} matches no input {}; the inputs are {}", quote(pattern.input), demand,
                              some_of(others, kMaxNamed)));
  }
  statements = std::move(plain);
}

}  // namespace

void expand_wildcards(const Model& model, Premises& premises) {
  const auto has_rank = [](const Annotation& declared, const InputEntries& shape) {
    return !declared.shape || declared.shape->size() == shape.entries.size();
  };
  const auto holds_integers = [](const Annotation& declared, const InputEntries&) {
    return is_integer_or_bool(declared.dtype);
  };
  expand_statements(model, premises.shapes, has_rank, "with that many axes");
  expand_statements(model, premises.values, holds_integers, "of integers");
}

}  // namespace sw

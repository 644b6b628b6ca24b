#include "graph/value_names.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace sw {
namespace {

constexpr size_t kListedNames = 12;

/// How many characters a common start and a common end leave unexplained, letter case aside.
size_t difference(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  const size_t start = std::mismatch(a.begin(), a.end(), b.begin(), b.end(), same).first - a.begin();
  a.remove_prefix(start);
  b.remove_prefix(start);
  const size_t end = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend(), same).first - a.rbegin();
  return a.size() + b.size() - 2 * end;
}

}  // namespace

std::vector<ValueId> values_of(const Model& model, GraphId graph) {
  std::vector<ValueId> values;
  for (const ValueId input : model[graph].inputs)
    if (!model[input].initializer && !model[input].producer) values.push_back(input);
  values.insert(values.end(), model[graph].initializers.begin(), model[graph].initializers.end());
  for (const NodeId node : model[graph].nodes)
    for (const ValueId output : model[node].outputs)
      if (output) values.push_back(output);
  return values;
}

std::string describe(const Model& model, NodeId node) {
  return node ? format("{} {}", printable(model[node].op), quote(model.label(node))) : "";
}

ValueNames::ValueNames(const Model& model, std::span<const ValueId> values, std::string_view noun)
    : model_(model), values_(values.begin(), values.end()), noun_(noun) {
  by_name_.reserve(values_.size());
  for (const ValueId value : values_) by_name_.emplace(model[value].name, value);
}

ValueId ValueNames::find(std::string_view name) const {
  auto found = by_name_.find(name);
  if (found == by_name_.end() && model_.dialect->names_follow_nodes) {
    const std::string first_port = format("{}:0", name);
    found = by_name_.find(first_port);
  }
  return found == by_name_.end() ? ValueId() : found->second;
}

ValueId ValueNames::at(std::string_view name) const {
  if (const ValueId value = find(name)) return value;
  std::vector<std::string_view> real;
  for (const ValueId value : values_)
    if (!model_[value].initializer) real.push_back(model_[value].name);
  throw InputError(no_such(noun_, name, std::move(real)));
}

std::string no_such(std::string_view noun, std::string_view name, std::vector<std::string_view> real) {
  const std::string missing = format("there is no {} {}", noun, quote(name));
  if (real.empty()) return format("{}; the model has no {}s", missing, noun);
  if (real.size() <= kListedNames) return format("{}; the {}s are {}", missing, noun, join(real, ", ", quote));

  const size_t count = real.size();
  std::ranges::partial_sort(real, real.begin() + kListedNames, {},
                            [&](std::string_view other) { return std::pair(difference(name, other), other); });
  real.resize(kListedNames);
  return format("{}; of the {} {}s, the most alike are {}", missing, count, noun, join(real, ", ", quote));
}

std::string symbol_stem(const Model& model, ValueId input) {
  std::string_view name = model[input].name;
  if (name.ends_with(":0")) name.remove_suffix(2);
  return std::string(name);
}

std::string axis_symbol(const Model& model, ValueId input, size_t axis) {
  return format("{}_dim{}", symbol_stem(model, input), axis);
}

bool is_placeholder(std::string_view name) { return name.empty() || name == "?" || name == "None" || name == "-1"; }

}  // namespace sw

#include "analysis/inputs/stored_premises.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/codes.h"
#include "analysis/inputs/float_values.h"
#include "graph/value_names.h"
#include "support/error.h"

namespace sw {
namespace {

constexpr std::string_view kRewrittenFor = "the model was rewritten under this assumption";

/// Whether the stored shapes still describe the inputs, which another tool may have changed since. An axis that has
/// become a number adds a condition.
bool fit_to_inputs(const Model& model, Premises& stored) {
  const ValueNames inputs(model, model[model.main].inputs, "input");
  for (const InputEntries& shape : stored.shapes) {
    const ValueId input = inputs.find(shape.input);
    if (!input) return false;
    const Annotation* declared = model[input].declared;
    if (!declared || !declared->shape) continue;
    if (declared->shape->size() != shape.entries.size()) return false;
    for (size_t axis = 0; axis < shape.entries.size(); ++axis) {
      const std::optional<int64_t> now = (*declared->shape)[axis].value;
      const std::optional<int64_t> then = shape.entries[axis].number();
      if (then && now != then) return false;
      const std::optional<Formula>& size = shape.entries[axis].exact;
      if (now && !then && size) stored.conditions.push_back(Formula::equation(*size, *now));
    }
  }
  return std::ranges::all_of(stored.values, [&](const InputEntries& values) { return !!inputs.find(values.input); });
}

/// Stored words were made printable once. Escaping them again would make each rewrite differ from the last.
std::string as_text(const std::string& words) {
  // In UTF-8 the second block of control characters starts with 0xC2.
  const auto may_control = [](unsigned char c) { return c < 0x20 || c == 0x7F || c == 0xC2; };
  return std::ranges::any_of(words, may_control) ? printable(words) : words;
}

template <class T>
void prepend(std::vector<T>& items, const std::vector<T>& defaults) {
  items.insert(items.begin(), defaults.begin(), defaults.end());
}

Cond lies_in(Expr e, const SymbolRange& range) {
  return ge(e, range.low) && (range.high ? le(e, *range.high) : Cond(true)) && divisible(e - range.low, range.step);
}

/// Reads stored expressions in terms of the sizes that the inputs have now.
class Translation {
 public:
  Translation(const Model& model, const Premises& stored, Facts& facts) : facts_(facts) {
    const ValueNames inputs(model, model[model.main].inputs, "input");
    for (const InputEntries& shape : stored.shapes) {
      const Tensor& tensor = facts[inputs.at(shape.input)];
      if (!tensor.ranked() || tensor.sizes().size() != shape.entries.size())
        throw InputError(
            format("the model was rewritten for an input {} of rank {}", quote(shape.input), shape.entries.size()));
      match(shape.entries, tensor.sizes());
    }
    for (const InputEntries& values : stored.values) match(values, facts[inputs.at(values.input)]);
  }

  /// What makes the inputs an instance of the stored ones.
  std::vector<Cond> agreements() const {
    std::vector<Cond> conditions;
    for (const auto& [entry, now] : pairs_) {
      if (entry->exact) conditions.push_back(eq(now, expression(*entry->exact)));
      if (entry->range && entry->range->low) conditions.push_back(ge(now, expression(*entry->range->low)));
      if (entry->range && entry->range->high) conditions.push_back(le(now, expression(*entry->range->high)));
    }
    return conditions;
  }

  Expr expression(const Formula& formula) const {
    return formula.to_expr([&](std::string_view name) { return symbol(name); });
  }
  Cond condition(const Formula& formula) const {
    return formula.to_cond([&](std::string_view name) { return symbol(name); });
  }

 private:
  void match(const std::vector<InputEntry>& stored, std::span<const Expr> now) {
    for (size_t i = 0; i < now.size(); ++i) {
      const InputEntry& entry = stored[std::min(i, stored.size() - 1)];
      if (!entry.name() || !symbols_.emplace(*entry.name(), now[i]).second) pairs_.emplace_back(&entry, now[i]);
    }
  }

  void match(const InputEntries& stored, const Tensor& tensor) {
    if (stored.entries.empty()) return;
    if (is_float(tensor.dtype)) {
      if (meets_float_entries(tensor, stored.entries)) return;
      throw InputError(format("the model was rewritten for other values of {}", quote(stored.input)));
    }
    if (tensor.has_values()) return match(stored.entries, tensor.values);
    if (!tensor.range.low && !tensor.range.high)
      throw InputError(format("the model was rewritten for stated values of {}", quote(stored.input)));
    for (const std::optional<Expr>& end : {tensor.range.low, tensor.range.high})
      if (end && stored.entries.size() == 1) match(stored.entries, std::span(&*end, 1));
  }

  Expr symbol(std::string_view name) const {
    if (const auto found = symbols_.find(name); found != symbols_.end()) return found->second;
    if (const std::optional<SymbolId> same = facts_.scope.find(name)) return facts_.scope.expr(*same);
    throw InputError(format("the model was rewritten for inputs with a symbol {}, which these lack", quote(name)));
  }

  Facts& facts_;
  HashMap<std::string_view, Expr> symbols_;
  std::vector<std::pair<const InputEntry*, Expr>> pairs_;
};

bool is_consistent(Scope& scope, Cond condition) {
  const Scope::Trial trial(scope);
  return scope.assume(condition);
}

void require(Facts& facts, Cond condition, std::string_view reason) {
  const Truth truth = facts.scope.decide(condition);
  if (truth == Truth::True) return;
  if (truth == Truth::False || !is_consistent(facts.scope, condition)) {
    const std::string message = condition.is_false() ? format("these inputs do not meet a condition: {}", reason)
                                                     : format("{} cannot hold: {}", condition, reason);
    facts.findings.push_back({.severity = Severity::Error, .code = Code::StoredRequirement, .message = message});
    return;
  }
  // It was stored for sizes from 0, and may say much less under the ranges at hand.
  const Cond solved = facts.scope.solve(facts.scope.simplify(condition));
  if (solved.is_true()) return;
  facts.requirements.push_back({.condition = solved, .reason = std::string(reason)});
  facts.scope.assume(solved);
}

}  // namespace

bool has_stale_conditions(const Model& model) {
  std::optional<StoredConditions> stored = read_stored_conditions(model);
  if (!stored) return false;
  return !fit_to_inputs(model, stored->premises) || (stored->graph && stored->graph != fingerprint_text(model));
}

StoredPremises::StoredPremises(const Model& model, const Premises& premises, Facts& facts)
    : model_(model), premises_(premises), facts_(facts), stored_(read_stored_conditions(model)) {
  if (stored_ && !fit_to_inputs(model, stored_->premises)) stored_.reset();
}

Premises StoredPremises::with_defaults() const {
  Premises merged = premises_;
  if (!stored_) return merged;
  // Of two statements about one thing, the later counts.
  prepend(merged.shapes, stored_->premises.shapes);
  prepend(merged.values, stored_->premises.values);
  prepend(merged.ranges, stored_->premises.ranges);
  merged.namesakes = stored_->premises.namesakes;
  return merged;
}

void StoredPremises::impose(InputSymbols& symbols) const {
  if (!stored_) return;
  const Premises& stored = stored_->premises;
  const Translation translation(model_, stored, facts_);
  for (const Cond agreement : translation.agreements()) require(facts_, agreement, kRewrittenFor);
  for (const SymbolRange& range : stored.ranges)
    require(facts_, lies_in(translation.expression(Formula::named(range.symbol)), range), kRewrittenFor);

  const bool user_is_silent = premises_.shapes.empty() && premises_.ranges.empty() && premises_.conditions.empty();
  for (const Formula& condition : stored.conditions) {
    if (user_is_silent)
      symbols.add_premise(translation.condition(condition), "the stored assumption " + quote(condition.text()));
    else
      require(facts_, translation.condition(condition), kRewrittenFor);
  }
  for (const StoredRequirement& original : stored_->requirements)
    require(facts_, translation.condition(original.condition), as_text(original.reason));
  for (const std::string& text : stored_->unchecked) facts_.unchecked.push_back({{}, as_text(text)});
  for (const std::string& text : stored_->data_conditions) facts_.data_conditions.push_back({{}, as_text(text)});
  for (const std::string& text : stored_->assumptions)
    if (std::ranges::find(facts_.assumptions, text) == facts_.assumptions.end())
      facts_.assumptions.push_back(as_text(text));
}

}  // namespace sw

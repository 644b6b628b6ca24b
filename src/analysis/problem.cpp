#include "analysis/problem.h"

#include <algorithm>

#include "analysis/analyse.h"
#include "analysis/codes.h"
#include "analysis/inputs/inputs.h"
#include "analysis/inputs/stored_conditions.h"
#include "formats/provenance.h"
#include "graph/value_names.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// A number that the file itself declares stays.
InputEntry lifted(const InputEntry& entry, const Annotation* declared, size_t axis) {
  const std::optional<int64_t> number = entry.number();
  const bool has_axis = declared && declared->shape && axis < declared->shape->size();
  if (number && has_axis && (*declared->shape)[axis].value == number) return entry;
  if (!number && !entry.range) return entry;
  const std::optional<Formula>& least = entry.range ? entry.range->low : entry.exact;
  const bool may_be_zero = !least || least->number().value_or(0) == 0;
  return may_be_zero ? InputEntry{.text = "0..", .range = InputRange{.low = Formula::of(0)}} : InputEntry();
}

/// Old exporters list every weight as an input, and mean none to be fed. A model that we rewrote lists what it means,
/// even if no other initializer is left.
bool lists_all_initializers(const Model& model) {
  const Graph& main = model[model.main];
  const HashSet<ValueId> inputs(main.inputs.begin(), main.inputs.end());
  return std::ranges::all_of(main.initializers, [&](ValueId value) { return inputs.contains(value); }) &&
         !read_stored_conditions(model);
}

/// Takes such weights off the list of inputs, since a value fed for one would reach only some of its uses.
void make_listed_weights_constant(Problem& problem) {
  const Model& original = *problem.model;
  const SmallVector<ValueId>& inputs = original[original.main].inputs;
  const bool lists_all = lists_all_initializers(original);
  HashSet<std::string_view> named;
  for (const auto* statements : {&problem.premises.shapes, &problem.premises.values})
    for (const InputEntries& statement : *statements) named.insert(statement.input);

  SmallVector<ValueId> kept;
  std::vector<std::string> dropped;
  for (const ValueId input : inputs) {
    const Value& value = original[input];
    const bool is_weight = value.initializer && !value.producer && (lists_all || !can_be_fed(original, input));
    if (is_weight && !named.contains(value.name))
      dropped.push_back(quote(value.name));
    else
      kept.push_back(input);
  }
  if (dropped.empty()) return;
  const auto model = std::make_shared<Model>(original);
  (*model)[model->main].inputs = std::move(kept);
  problem.model = model;
  problem.findings.push_back({.severity = Severity::Note,
                              .code = Code::ConstantInput,
                              .message = format("the file lists all its initializers as inputs, so they are now "
                                                "constants: {}; name one in --input to keep it an input",
                                                some_of(dropped, 3))});
}

/// Training would update weights that a rewrite has folded, and read tensors that it has removed.
void drop_training(Problem& problem) {
  Provenance provenance = provenance_of(*problem.model);
  if (provenance.training.empty()) return;
  provenance.training.clear();
  const auto model = std::make_shared<Model>(*problem.model);
  model->provenance = std::make_shared<const Provenance>(std::move(provenance));
  problem.model = model;
  problem.findings.push_back({.code = Code::TrainingDropped,
                              .message = "the result is for inference, so the model's training_info is left out; "
                                         "keep the original to train it"});
}

}  // namespace

Problem Problem::with_model(std::shared_ptr<const Model> derived) const {
  Problem problem = *this;
  problem.model = std::move(derived);
  return problem;
}

SharedAnalysis analyse(Problem problem) {
  Facts facts = analyse(*problem.model, *problem.table, problem.premises);
  return analysis_of(std::move(problem), std::move(facts));
}

SharedAnalysis analysis_of(Problem problem, Facts facts) {
  facts.findings.insert(facts.findings.begin(), problem.findings.begin(), problem.findings.end());
  return std::make_shared<const Analysis>(Analysis{std::move(problem), std::move(facts)});
}

Problem at_sizes(Problem problem, const NamedSizes& sizes) {
  for (const auto& [symbol, size] : sizes.sizes) problem.premises.ranges.push_back({symbol, size, size});
  problem.gears.clear();
  problem.corners.clear();
  return problem;
}

Problem at_point(Problem problem, const Scope& scope, const Point& point) {
  NamedSizes named;
  for (const SymbolId symbol : point.ids()) named.sizes.emplace_back(scope.symbol(symbol).name, point[symbol]);
  return at_sizes(std::move(problem), named);
}

Problem at_any_of(Problem problem, const std::vector<NamedSizes>& choices) {
  std::vector<Formula> cases;
  for (const NamedSizes& choice : choices) {
    std::vector<Formula> equations;
    for (const auto& [symbol, size] : choice.sizes)
      equations.push_back(Formula::equation(Formula::named(symbol), size));
    cases.push_back(Formula::all(equations));
  }
  problem.premises.conditions.push_back(Formula::any(cases));
  return problem;
}

std::optional<Problem> relaxed(const Problem& stated) {
  const Model& model = *stated.model;
  Problem problem{stated.model, stated.table, stated.premises};
  Premises& premises = problem.premises;
  bool differs = !premises.ranges.empty() || !premises.conditions.empty() || !premises.likely_ties.empty();
  premises.conditions.clear();
  premises.likely_ties.clear();
  for (SymbolRange& range : premises.ranges) range = {range.symbol, std::min<int64_t>(range.low, 1)};
  const ValueNames inputs(model, model[model.main].inputs, "input");
  for (InputEntries& shape : premises.shapes) {
    for (size_t axis = 0; InputEntry & entry : shape.entries) {
      InputEntry open = lifted(entry, model[inputs.at(shape.input)].declared, axis++);
      differs = differs || open != entry;
      entry = std::move(open);
    }
  }
  return differs ? std::optional(std::move(problem)) : std::nullopt;
}

Problem for_rewriting(Problem problem) {
  if (problem.premises.is_for_report()) make_listed_weights_constant(problem);
  drop_training(problem);
  problem.premises.facts_for = FactsFor::Rewrite;
  return problem;
}

}  // namespace sw

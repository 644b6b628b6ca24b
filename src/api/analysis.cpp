#include "api/analysis.h"

#include <algorithm>
#include <utility>

#include "analysis/analyse.h"
#include "analysis/inputs/inputs.h"
#include "analysis/inputs/namesakes.h"
#include "analysis/inputs/stored_premises.h"
#include "api/custom_rules.h"
#include "api/diagnose.h"
#include "formats/provenance.h"
#include "graph/value_names.h"
#include "ops/custom/rules_file.h"
#include "ops/tables.h"
#include "options/premises.h"

namespace sw {
namespace {

void drop_stale_promise(Problem& problem) {
  if (!has_stale_promise(*problem.model)) return;
  const auto model = std::make_shared<Model>(*problem.model);
  erase_stored_conditions(*model);
  problem.model = model;
  problem.findings.push_back({.code = "stale-metadata",
                              .message = "the graph or its inputs have changed since this model was rewritten, so the "
                                         "ranges and requirements in its metadata are dropped"});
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
  const std::vector<ValueId>& inputs = original[original.main].inputs;
  const bool lists_all = lists_all_initializers(original);
  HashSet<std::string_view> named;
  for (const auto* statements : {&problem.premises.shapes, &problem.premises.values})
    for (const InputEntries& statement : *statements) named.insert(statement.input);

  std::vector<ValueId> kept;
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
                              .code = "constant-input",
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
  problem.findings.push_back({.code = "training-dropped",
                              .message = "the result is for inference, so the model's training_info is left out; "
                                         "keep the original to train it"});
}

/// The first analysis finds which equally named axes the graph pairs. The second knows that from the first node on.
std::shared_ptr<const Analysis> analyse_with_pairs(Problem problem) {
  problem.premises.paired.clear();
  std::shared_ptr<const Analysis> apart = analyse(problem);
  problem.premises.paired = paired_axes(apart->facts);
  return problem.premises.paired.empty() ? apart : analyse(std::move(problem));
}

/// Whether the requirements leave room for every symbol without a stated range to be at least 1.
bool may_be_positive(const Facts& facts) {
  const Scope::Trial trial(facts.scope);
  return std::ranges::all_of(facts.inputs, [&](const InputSymbol& input) {
    return input.has_range || input.is_value || facts.scope.assume(ge(facts.scope.expr(input.symbol), 1));
  });
}

}  // namespace

Problem make_problem(const shapewright::Model& model, const shapewright::Options& given) {
  const shapewright::Options options = with_profile(given);
  Problem problem{.model = model.internal()};
  drop_stale_promise(problem);
  OpTable table = builtin_table(problem.model->dialect);
  for (const std::string& path : options.rules) load_rules(path, table);
  for (const shapewright::CustomRule& rule : options.custom_rules) add_rule(rule, table);
  problem.table = std::make_shared<const OpTable>(std::move(table));

  const bool from_trtexec = add_trtexec_flags(options.trtexec, problem);
  const bool from_atc = add_atc_flags(options.atc, problem);
  add_options(options, problem.premises);
  if (from_trtexec || from_atc) tie_axes(problem);
  return problem;
}

std::shared_ptr<const Analysis> analyse(Problem problem) {
  Facts facts = analyse(*problem.model, *problem.table, problem.premises);
  facts.findings.insert(facts.findings.begin(), problem.findings.begin(), problem.findings.end());
  return std::make_shared<const Analysis>(Analysis{std::move(problem), std::move(facts)});
}

std::shared_ptr<const Analysis> for_writing(const std::shared_ptr<const Analysis>& analysis) {
  const bool assumes_nothing = analysis->facts.inputs.empty() && analysis->facts.assumptions.empty();
  if (assumes_nothing || !analysis->premises.is_for_report()) return analysis;
  Problem problem = *analysis;
  problem.premises.facts_for = FactsFor::Annotation;
  return analyse_with_pairs(std::move(problem));
}

Problem for_rewriting(Problem problem) {
  if (problem.premises.is_for_report()) make_listed_weights_constant(problem);
  drop_training(problem);
  problem.premises.facts_for = FactsFor::Rewrite;
  return problem;
}

std::shared_ptr<const Analysis> analyse_for_rewriting(Problem problem) {
  problem = for_rewriting(std::move(problem));
  std::shared_ptr<const Analysis> analysis = analyse_with_pairs(problem);
  if (!analysis->facts.failed() && may_be_positive(analysis->facts)) return analysis;
  problem.premises.facts_for = FactsFor::Report;
  const std::shared_ptr<const Analysis> as_stated = analyse(std::move(problem));
  return as_stated->facts.failed() ? as_stated : analysis;
}

Report start_report(const std::shared_ptr<const Analysis>& analysis) {
  const Validity validity(analysis->facts, Effort::Glance);
  Report report = report_findings(analysis, validity);
  if (report.status == Status::Failed || validity.demands().empty()) return report;
  if (const std::optional<Violation> violation = validity.probe().violation) {
    const auto& [condition, source] = violation->demand;
    report.add({Severity::Warning, "some-sizes-invalid", source->node,
                format("needs {}, so some allowed sizes fail; `shapewright check` gives the valid ones", condition)});
  }
  return report;
}

}  // namespace sw

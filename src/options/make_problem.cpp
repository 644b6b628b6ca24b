#include "options/make_problem.h"

#include "analysis/codes.h"
#include "analysis/inputs/stored_premises.h"
#include "ops/custom/callers_rule.h"
#include "ops/custom/rules_file.h"
#include "ops/frontend.h"
#include "options/atc.h"
#include "options/caches.h"
#include "options/own_flags.h"
#include "options/profile.h"
#include "options/ties.h"
#include "options/trtexec.h"
#include "options/wildcards.h"

namespace sw {
namespace {

void drop_stale_conditions(Problem& problem) {
  if (!has_stale_conditions(*problem.model)) return;
  const auto model = std::make_shared<Model>(*problem.model);
  erase_stored_conditions(*model);
  problem.model = model;
  problem.findings.push_back({.code = Code::StaleMetadata,
                              .message = "the graph or its inputs have changed since this model was rewritten, so the "
                                         "ranges and requirements in its metadata are dropped"});
}

std::shared_ptr<const OpTable> table_for(const Model& model, const shapewright::Options& options) {
  const OpTable& builtin = builtin_table(model.dialect);
  if (options.rules.empty() && options.custom_rules.empty()) return {std::shared_ptr<void>(), &builtin};
  const auto table = std::make_shared<OpTable>(builtin);
  for (const std::string& path : options.rules) load_rules(path, *table);
  for (const shapewright::CustomRule& rule : options.custom_rules) add_rule(rule, *table);
  return table;
}

}  // namespace

Problem stated_problem(const shapewright::Model& model, const shapewright::Options& given, Analyses& analyses) {
  const shapewright::Options options = with_profile(given);
  Problem problem{.model = model.internal()};
  drop_stale_conditions(problem);
  problem.table = table_for(*problem.model, options);

  Premises own;
  add_options(options, own);
  const bool from_trtexec = add_trtexec_flags(options.trtexec, own, problem);
  const bool from_atc = add_atc_flags(options.atc, problem);
  add_options(options, problem.premises);
  expand_wildcards(*problem.model, problem.premises);
  if (from_trtexec || from_atc) tie_axes(problem, analyses);
  return problem;
}

Problem make_problem(const shapewright::Model& model, const shapewright::Options& options, Analyses& analyses) {
  Problem problem = stated_problem(model, options, analyses);
  let_caches_be_empty(problem, analyses);
  return problem;
}

}  // namespace sw

#include "api/analysis.h"

#include <algorithm>
#include <utility>

#include "analysis/analyse.h"
#include "api/custom_rules.h"
#include "api/diagnose.h"
#include "api/premises.h"
#include "ops/custom/rules_file.h"
#include "ops/tables.h"

namespace sw {

Problem pose(const shapewright::Model& model, const shapewright::Options& given) {
  const shapewright::Options options = with_profile(given);
  Problem problem{.model = model.internal()};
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
  return std::make_shared<const Analysis>(Analysis{std::move(problem), std::move(facts)});
}

std::shared_ptr<const Analysis> for_writing(const std::shared_ptr<const Analysis>& analysis) {
  if (analysis->premises.least_size == 0 || std::ranges::all_of(analysis->facts.inputs, &InputSymbol::has_range))
    return analysis;
  Problem problem = static_cast<const Problem&>(*analysis);
  problem.premises.least_size = 0;
  return analyse(std::move(problem));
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

#include "api/analysis.h"

#include <algorithm>
#include <utility>

#include "analysis/analyse.h"
#include "api/premises.h"
#include "ops/tables.h"

namespace sw {

Problem pose(const shapewright::Model& model, const shapewright::Options& given) {
  const shapewright::Options options = with_profile(given);
  Problem problem{.model = model.internal()};
  problem.table = std::make_shared<const OpTable>(builtin_table(problem.model->dialect));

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

Report start_report(std::shared_ptr<const Analysis> analysis) {
  Report report{.analysis = std::move(analysis)};
  for (const Finding& finding : report.facts().findings) report.add(finding);
  return report;
}

}  // namespace sw

#include <algorithm>

#include "api/loadable.h"
#include "api/rewriting.h"
#include "report/rewrites.h"
#include "support/letter_case.h"
#include "support/spelling.h"

namespace sw {

SimplifySettings settings_of(const shapewright::SimplifyOptions& options) {
  SimplifySettings settings{.fold_limit = options.fold_limit};
  for (const std::string& list : options.skip) {
    for (const std::string& name : split_list(list, ','))
      std::ranges::replace(settings.skipped.emplace_back(lower_case(name)), '_', '-');
  }
  check_settings(settings);
  return settings;
}

Report start_rewriting_report(const std::shared_ptr<const Analysis>& analysis) {
  Report report = start_report(analysis);
  if (report.status != Status::Done || report.diagnostics.size() == analysis->findings.size()) return report;
  Problem as_stated = static_cast<const Problem&>(*analysis);
  as_stated.premises.facts_for = FactsFor::Report;
  const Report stated = start_report(analyse(std::move(as_stated)));
  if (stated.status != Status::Done) return report;
  report.diagnostics.clear();
  // Their expressions belong to the other analysis, and stay behind.
  for (const Diagnostic& d : stated.diagnostics) report.add({d.severity, d.code, d.node, d.message}, d.notes);
  return report;
}

Report simplified(const Problem& problem, const SimplifySettings& settings) {
  const std::shared_ptr<const Analysis> original = with_inputs_veiled(analyse_for_rewriting(problem));
  if (original->facts.failed()) return start_report(original);
  Rewritten result = simplify(*original->model, *original->table, original->premises, original->facts, settings);

  Problem rewritten = static_cast<const Problem&>(*original);
  rewritten.model = std::move(result.model);
  result.facts.findings.insert(result.facts.findings.begin(), original->findings.begin(), original->findings.end());
  Report report =
      start_rewriting_report(std::make_shared<const Analysis>(Analysis{std::move(rewritten), std::move(result.facts)}));
  for (Finding& finding : result.findings) report.add(std::move(finding));
  return report;
}

}  // namespace sw

namespace shapewright {

Report simplify(const Model& model, const Options& options, const SimplifyOptions& simplify) {
  const sw::SimplifySettings settings = sw::settings_of(simplify);
  sw::Report report = sw::simplified(sw::make_problem(model, options), settings);
  if (report.status == Status::Done) report.sections.push_back(sw::operator_counts(*model.internal(), report.model()));
  return Report(std::move(report));
}

}  // namespace shapewright

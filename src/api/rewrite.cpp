#include "shapewright/rewrite.h"

#include "api/gears.h"
#include "options/make_problem.h"
#include "report/rewrites.h"
#include "rewrite/generalize/command.h"
#include "rewrite/opset/raise.h"
#include "rewrite/simplify/command.h"
#include "rewrite/specialize/gear_files.h"
#include "rewrite/specialize/specialize.h"

namespace shapewright {
namespace {

sw::Report report_on(const sw::Outcome& outcome) { return sw::report_of(outcome.analysis, outcome.diagnostics); }

}  // namespace

Report simplify(const Model& model, const Options& options, const SimplifyOptions& simplify) {
  const sw::SimplifySettings settings = sw::settings_of(simplify);
  sw::Analyses analyses;
  const sw::Problem problem = sw::at_opset(sw::make_problem(model, options, analyses), simplify.opset, analyses);
  sw::Report report = report_on(sw::simplify(problem, settings, analyses));
  if (report.status == Status::Done) report.sections.push_back(sw::operator_counts(*model.internal(), report.model()));
  return Report(std::move(report));
}

Specialized specialize(const Model& model, const Options& options, const SpecializeOptions& specialize) {
  const sw::SimplifySettings settings = sw::settings_of(specialize.simplify);
  sw::Analyses analyses;
  const sw::Problem problem =
      sw::at_opset(sw::make_problem(model, options, analyses), specialize.simplify.opset, analyses);
  const sw::WantedGears wanted(problem, specialize, analyses);
  const std::vector<sw::NamedSizes>& gears = wanted.sizes();
  const sw::Specialization result = sw::specialize(problem, gears, settings, specialize, analyses);

  sw::Report report = report_on(result.whole);
  std::vector<sw::ReportedGear> listed;
  std::vector<Report> reports;
  for (const sw::Outcome& gear : result.gears) {
    listed.push_back({gears[listed.size()], gear.analysis});
    reports.emplace_back(report_on(gear));
  }
  if (!listed.empty()) report.sections.push_back(sw::gear_outputs(std::move(listed)));
  if (result.cache) report.sections.push_back(sw::cache_section(*result.cache));
  wanted.add_to(report);
  return {Report(std::move(report)), std::move(reports)};
}

std::vector<std::string> save_gears(const Specialized& specialized, const std::string& folder) {
  std::vector<sw::SharedAnalysis> gears;
  gears.reserve(specialized.gears.size());
  for (const Report& gear : specialized.gears) gears.push_back(gear.internal().analysis);
  return sw::write_series(gears, folder, "gear", sw::Weights::Shared);
}

Report generalize(const Model& model, const Options& options, const GeneralizeOptions& generalize) {
  sw::Analyses analyses;
  const sw::Problem problem =
      sw::at_opset(sw::make_problem(model, options, analyses), generalize.opset, analyses, sw::Lasting::Ranks);
  sw::Generalization result = sw::generalize(problem, generalize.readings, analyses);
  sw::Report report = report_on(result);
  if (result.failed()) return Report(std::move(report));
  report.has_summary = true;
  report.sections.push_back(sw::repair_list(std::move(result.repairs)));
  return Report(std::move(report));
}

}  // namespace shapewright

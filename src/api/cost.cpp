#include "shapewright/cost.h"

#include "api/analysis.h"
#include "api/cost.h"

namespace sw {

std::shared_ptr<const CostSection> cost_section(const SharedAnalysis& analysis) {
  Point example = example_sizes(*analysis, Validity(analysis->facts, Effort::Glance).valid());
  return std::make_shared<const CostSection>(count_cost(analysis), std::move(example));
}

}  // namespace sw

namespace shapewright {

Cost cost(const Model& model, const Options& options) {
  sw::Analyses analyses;
  sw::Report report = sw::start_report(analyses.of(sw::for_counting(sw::make_problem(model, options, analyses))));
  if (report.status == Status::Failed) return {Report(std::move(report))};

  const std::shared_ptr<const sw::CostSection> section = sw::cost_section(report.analysis);
  report.sections.push_back(section);
  for (sw::Finding& finding : sw::uncounted_findings(section->cost())) report.add(std::move(finding));

  sw::ShownFacts show(report.model(), report.facts());
  const auto formula = [&](sw::Expr count) {
    const sw::Bounds bounds = show.size(count).as_size();
    return Integer{show.formula(count), bounds.low(), bounds.high()};
  };
  const sw::Counts& total = section->cost().total;
  const Totals counted{formula(total.macs), formula(total.other), formula(total.bytes_read),
                       formula(total.bytes_written), formula(total.parameters)};
  std::vector<std::string> uncounted;
  for (const sw::Remark& remark : section->cost().uncounted) uncounted.emplace_back(report.model().label(remark.node));
  return {Report(std::move(report)), counted, std::move(uncounted)};
}

}  // namespace shapewright

#include "device/memory/offline_plan.h"

#include "api/analysis.h"
#include "ops/model_file.h"
#include "report/offline_plan_section.h"
#include "shapewright/device.h"

namespace shapewright {

Report save_plan(const Model& model, const Options& options, const std::string& path) {
  sw::Analyses analyses;
  sw::OfflinePlan plan = sw::plan_offline(sw::make_problem(model, options, analyses));
  sw::Report report = sw::start_report(plan.analysis);
  if (plan.written && report.status == Status::Done) {
    sw::write_model(*plan.written->model, path, plan.written->annotations);
    report.sections.push_back(sw::offline_plan_section(std::move(plan)));
  }
  return Report(std::move(report));
}

}  // namespace shapewright

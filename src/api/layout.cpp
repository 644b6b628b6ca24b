#include "analysis/codes.h"
#include "api/analysis.h"
#include "device/laid_out_graph.h"
#include "device/layout/generalized_build.h"
#include "device/onnx/device_model.h"
#include "ops/frontend.h"
#include "report/build_findings.h"
#include "report/device_views.h"
#include "report/layout_section.h"
#include "rewrite/loading/loadable.h"
#include "rewrite/loading/verify.h"
#include "support/error.h"

namespace sw {
namespace {

Report layout_report(const SharedLaidOutGraph& laid_out) {
  Report report = start_report(laid_out->analysis);
  report.sections.push_back(device_views_section(laid_out));
  if (report.status == Status::Failed) return report;
  report.sections.push_back(layout_section(laid_out));
  report.sections.push_back(split_section(laid_out));
  return report;
}

shapewright::DeviceBuild finish(Report report, std::optional<Model> model = std::nullopt) {
  if (model) verify(*report.analysis, *model);
  shapewright::DeviceBuild build{.report = shapewright::Report(std::move(report))};
  if (model) build.model = shapewright::Model(std::make_shared<const Model>(std::move(*model)));
  return build;
}

}  // namespace
}  // namespace sw

namespace shapewright {

void add_device_views(Report& report, const DeviceOptions& device) {
  sw::Report& inner = report.internal();
  inner.sections.push_back(sw::device_views_section(sw::lay_out(inner.analysis, sw::choose_target(device), device)));
}

Report layout(const Model& model, const Options& options, const DeviceOptions& device) {
  const sw::Target target = sw::choose_target(device);
  return Report(sw::layout_report(sw::lay_out(sw::analyse(model, options), target, device)));
}

DeviceBuild layout_model(const Model& model, const Options& options, const DeviceOptions& device) {
  if (!sw::frontend_of(*model.internal()).can_write_layouts)
    throw InputError("a model in device layouts can be written for ONNX only; leave out -o for the report");
  const sw::Target target = sw::choose_target(device);
  sw::Analyses analyses;
  const auto analysis = analyses.for_rewriting(sw::make_problem(model, options, analyses));
  const sw::SharedLaidOutGraph laid_out = sw::lay_out(sw::loadable(analysis), target, device, sw::Purpose::OnnxModel);
  sw::Report report = sw::layout_report(laid_out);
  if (report.status == Status::Failed) return sw::finish(std::move(report));
  sw::warn_of_refusals(*laid_out, report);
  if (!target.precision.empty())
    report.add({sw::Severity::Note,
                sw::Code::OriginDtypes,
                {},
                "the written model has the blocks of --precision, and the original dtypes"});
  return sw::finish(std::move(report), sw::device_model(*laid_out));
}

DeviceBuild generalize_unknown_rank(const Model& model, const Options& options, const DeviceOptions& device) {
  const sw::Target target = sw::choose_target(device);
  const sw::SharedLaidOutGraph laid_out = sw::lay_out(sw::analyse(model, options), target, device);
  sw::Report report = sw::start_report(laid_out->analysis);
  const sw::KernelSurvey survey = sw::survey_kernels(laid_out->work);
  if (report.status != Status::Failed) sw::report_obstacles(survey, target, report);
  if (report.status == Status::Failed) {
    report.sections.push_back(sw::device_views_section(laid_out));
    return sw::finish(std::move(report));
  }
  report.sections.push_back(sw::device_views_section(laid_out, sw::BuildMode::Generalized));
  report.sections.push_back(sw::generalized_section(survey.accelerated));
  return sw::finish(std::move(report), sw::without_shapes(laid_out->work));
}

}  // namespace shapewright

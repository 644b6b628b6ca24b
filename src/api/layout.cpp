#include <algorithm>

#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"
#include "api/analysis.h"
#include "api/deploy.h"
#include "device/layout/generalized_build.h"
#include "device/onnx/device_model.h"
#include "graph/value_names.h"
#include "ops/frontend.h"
#include "report/device_views.h"
#include "report/layout_section.h"
#include "rewrite/loading/loadable.h"
#include "rewrite/loading/veils.h"
#include "rewrite/loading/verify.h"
#include "support/error.h"

namespace sw {
namespace {

constexpr size_t kMaxNames = 5;

Report layout_report(const SharedLaidOutGraph& deployment) {
  Report report = start_report(deployment->analysis);
  report.sections.push_back(device_views_section(deployment));
  if (report.status == Status::Failed) return report;
  report.sections.push_back(layout_section(deployment));
  report.sections.push_back(split_section(deployment));
  return report;
}

/// One warning for each reason.
void warn_of_refusals(const LaidOutGraph& deployment, Report& report) {
  std::map<std::string_view, std::vector<std::string>> tensors;
  for (const Refusal& refusal : deployment.assignment.refusals)
    tensors[refusal.reason].push_back(quote(report.model()[refusal.value].name));
  for (const auto& [reason, names] : tensors)
    report.add({.code = Code::KeptOriginLayout,
                .message = format("{} left in the origin layout, since {}: {}", counted(std::ssize(names), "tensor"),
                                  reason, some_of(names, kMaxNames))});
}

/// The inputs in the shapes in which the written model takes them.
std::vector<std::pair<ValueId, Tensor>> device_inputs(const LaidOutGraph& deployment) {
  std::vector<std::pair<ValueId, Tensor>> inputs = deployment.work.facts().given;
  for (auto& [input, tensor] : inputs) {
    const auto fixed = deployment.assignment.boundary.find(input);
    if (fixed != deployment.assignment.boundary.end() && !fixed->second.is_plain())
      tensor = Tensor(tensor.dtype, deployment.work.view(input, fixed->second)->shape);
  }
  return inputs;
}

Model written_model(const LaidOutGraph& deployment) {
  const DeviceGraph& work = deployment.work;
  Model model = device_model(work, deployment.assignment, annotate_unveiled(work.model(), work.facts()));
  store_conditions(model, work.model(), work.facts(), device_inputs(deployment));
  return model;
}

/// One error for each operator, at its first node.
void report_obstacles(const KernelSurvey& survey, const Target& target, Report& report) {
  if (survey.accelerated == 0)
    report.add({Severity::Error,
                Code::NotGeneralized,
                {},
                format("no operator runs on the accelerator of {}", quote(target.name))},
               {"name a target that has one with --target"});
  std::map<std::string_view, std::vector<NodeId>> by_operator;
  for (const NodeId id : survey.blocking) by_operator[report.model()[id].op].push_back(id);
  for (const auto& [op, nodes] : by_operator)
    report.add({Severity::Error, Code::NoDynamicKernel, nodes.front(),
                format("{} has no kernel for dynamic shapes on {}, which blocks {}", printable(op), quote(target.name),
                       counted(std::ssize(nodes), "node"))},
               {"`generalize` without --unknown-rank, or `specialize`, needs no such kernel"});
}

class GeneralizedSection : public Section {
 public:
  explicit GeneralizedSection(int64_t accelerated) : accelerated_(accelerated) {}

  void write_text(TextWriter& out, Presenter& /*show*/) const override {
    out.line(format("Generalized: {} on the accelerator, all with kernels for dynamic shapes.",
                    counted(accelerated_, "node")));
    out.line("Only constants and variables keep a device shape.");
  }

 private:
  int64_t accelerated_;
};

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
  inner.sections.push_back(sw::device_views_section(sw::deploy(inner.analysis, sw::choose_target(device), device)));
}

Report layout(const Model& model, const Options& options, const DeviceOptions& device) {
  const sw::Target target = sw::choose_target(device);
  return Report(sw::layout_report(sw::deploy(sw::analyse(model, options), target, device)));
}

DeviceBuild layout_model(const Model& model, const Options& options, const DeviceOptions& device) {
  if (!sw::frontend_of(*model.internal()).can_write_layouts)
    throw InputError("a model in device layouts can be written for ONNX only; leave out -o for the report");
  const sw::Target target = sw::choose_target(device);
  sw::Analyses analyses;
  const auto analysis = analyses.for_rewriting(sw::make_problem(model, options, analyses));
  const sw::SharedLaidOutGraph deployment = sw::deploy(sw::loadable(analysis), target, device, sw::Purpose::OnnxModel);
  sw::Report report = sw::layout_report(deployment);
  if (report.status == Status::Failed) return sw::finish(std::move(report));
  sw::warn_of_refusals(*deployment, report);
  if (!target.precision.empty())
    report.add({sw::Severity::Note,
                sw::Code::OriginDtypes,
                {},
                "the written model has the blocks of --precision, and the original dtypes"});
  return sw::finish(std::move(report), sw::written_model(*deployment));
}

DeviceBuild generalize_unknown_rank(const Model& model, const Options& options, const DeviceOptions& device) {
  const sw::Target target = sw::choose_target(device);
  const sw::SharedLaidOutGraph deployment = sw::deploy(sw::analyse(model, options), target, device);
  sw::Report report = sw::start_report(deployment->analysis);
  const sw::KernelSurvey survey = sw::survey_kernels(deployment->work);
  if (report.status != Status::Failed) sw::report_obstacles(survey, target, report);
  if (report.status == Status::Failed) {
    report.sections.push_back(sw::device_views_section(deployment));
    return sw::finish(std::move(report));
  }
  report.sections.push_back(sw::device_views_section(deployment, sw::BuildMode::Generalized));
  report.sections.push_back(std::make_shared<sw::GeneralizedSection>(survey.accelerated));
  return sw::finish(std::move(report), sw::without_shapes(deployment->work));
}

}  // namespace shapewright

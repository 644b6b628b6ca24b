#include "shapewright/infer.h"

#include "api/analysis.h"
#include "api/loadable.h"
#include "api/saving.h"
#include "api/verify.h"
#include "rewrite/loading/veils.h"

namespace shapewright {
namespace {

/// A model as it is written.
struct Annotated {
  std::shared_ptr<const sw::Model> model;
  sw::Annotations annotations;
};

Annotated annotated(const sw::Report& report, const AnnotateOptions& options) {
  if (report.facts().failed()) throw JobError("the model fails at every allowed size, so it has no shapes to write");
  const std::shared_ptr<const sw::Analysis> analysis = sw::loadable(sw::for_writing(report.analysis));
  const sw::OutputNames names = options.rename_outputs ? sw::OutputNames::Replace : sw::OutputNames::Keep;
  sw::Annotations annotations = sw::annotate_unveiled(*analysis->model, analysis->facts, names);
  sw::verify(*analysis, annotations);
  return {analysis->model, std::move(annotations)};
}

}  // namespace

Report infer(const Model& model, const Options& options) {
  sw::Report report = sw::start_report(sw::analyse(sw::make_problem(model, options)));
  report.has_summary = report.status == Status::Done;
  return Report(std::move(report));
}

void save_annotated(const Report& report, const std::string& path, const AnnotateOptions& options) {
  const auto [model, annotations] = annotated(report.internal(), options);
  sw::write_model(*model, path, annotations);
}

std::string annotated_bytes(const Report& report, const AnnotateOptions& options) {
  const auto [model, annotations] = annotated(report.internal(), options);
  return sw::encode_model(*model, annotations);
}

}  // namespace shapewright

void sw::stage_annotated(const shapewright::Report& report, const std::string& path,
                         const shapewright::AnnotateOptions& options, StagedFiles& files) {
  const auto [model, annotations] = shapewright::annotated(report.internal(), options);
  stage_model(*model, path, annotations, files);
}

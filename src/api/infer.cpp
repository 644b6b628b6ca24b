#include "shapewright/infer.h"

#include "analysis/annotate.h"
#include "api/analysis.h"
#include "api/verify.h"

namespace shapewright {
namespace {

sw::Annotations annotations_of(const sw::Report& report, const AnnotateOptions& options) {
  if (report.facts().failed()) throw JobError("the model fails at every allowed size, so it has no shapes to write");
  const std::shared_ptr<const sw::Analysis> analysis = sw::for_writing(report.analysis);
  sw::Annotations annotations = sw::annotate(report.model(), analysis->facts,
                                             options.rename_outputs ? sw::OutputNames::Replace : sw::OutputNames::Keep);
  sw::verify(*analysis, annotations);
  return annotations;
}

}  // namespace

Report infer(const Model& model, const Options& options) {
  sw::Report report = sw::start_report(sw::analyse(sw::pose(model, options)));
  report.has_summary = report.status == Status::Done;
  return Report(std::move(report));
}

void save_annotated(const Report& report, const std::string& path, const AnnotateOptions& options) {
  sw::write_model(report.internal().model(), path, annotations_of(report.internal(), options));
}

std::string annotated_bytes(const Report& report, const AnnotateOptions& options) {
  return sw::encode_model(report.internal().model(), annotations_of(report.internal(), options));
}

}  // namespace shapewright

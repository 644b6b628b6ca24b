#include "shapewright/infer.h"

#include <future>
#include <memory>
#include <optional>

#include "api/analysis.h"
#include "api/infer.h"
#include "formats/provenance.h"
#include "ops/model_file.h"
#include "options/caches.h"
#include "rewrite/loading/annotated.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/staged_files.h"

namespace shapewright {
namespace {

sw::OutputNames output_names(const AnnotateOptions& options) {
  return options.rename_outputs ? sw::OutputNames::Replace : sw::OutputNames::Keep;
}

/// Nothing says that a caller's rules may run on another thread.
bool allows_two_threads(const Options& options) { return options.custom_rules.empty(); }

Report summary_of(const sw::SharedAnalysis& analysis) {
  sw::Report report = sw::start_report(analysis);
  report.has_summary = report.status == Status::Done;
  return Report(std::move(report));
}

struct Inferred {
  Report report;
  std::future<sw::Draft> draft;  ///< Of no interest, not even for its failure, unless the report is Done.
};

/// A report and a file rest on different premises, so each has an analysis of its own. The two run side by side.
Inferred infer_both(const Model& model, const Options& options, const AnnotateOptions& annotate) {
  sw::Analyses analyses;
  const sw::Problem stated = sw::stated_problem(model, options, analyses);
  std::packaged_task<sw::Draft()> for_file(
      [&] { return sw::Draft(sw::Analyses().for_annotation(stated), output_names(annotate)); });
  std::optional<Report> report;
  const auto for_report = [&] {
    sw::Problem problem = stated;
    sw::let_caches_be_empty(problem, analyses);
    report = summary_of(analyses.of(std::move(problem)));
  };
  sw::side_by_side([&] { for_file(); }, for_report, allows_two_threads(options));
  return {report.value(), for_file.get_future()};
}

/// What `encode` makes of a draft once it is checked. If `is_hasty` it starts before, and so may be called twice.
template <class Encode>
auto encoded(sw::Draft draft, bool is_hasty, const Encode& encode) {
  std::optional<sw::Annotated> revised;
  const auto revise = [&] { revised = draft.revise(); };
  if (is_hasty) {
    std::packaged_task task([&] { return encode(draft.unchecked()); });
    sw::side_by_side([&] { task(); }, revise);
    if (!revised) return task.get_future().get();
  } else {
    revise();
  }
  return encode(revised ? *revised : draft.unchecked());
}

/// Whether encoding a model in vain would cost little, and touch no data file.
bool is_light(const Model& model) {
  constexpr size_t kMaxBytes = size_t{64} << 20U;
  return model.internal()->source.size() <= kMaxBytes && sw::provenance_of(*model.internal()).data_locations.empty();
}

/// `started` may be null.
Report infer_into(const Model& model, const Options& options, const std::string& path, const AnnotateOptions& annotate,
                  std::unique_ptr<sw::StagedFiles> started) {
  Inferred inferred = infer_both(model, options, annotate);
  if (inferred.report.status() != Status::Done) return inferred.report;
  const auto stage = [&](const sw::Annotated& written) {
    auto files = started ? std::move(started) : std::make_unique<sw::StagedFiles>();
    sw::stage_model(*written.model, path, written.annotations, *files);
    return files;
  };
  const bool is_hasty = allows_two_threads(options) && is_light(model) && !sw::is_stream(path);
  encoded(inferred.draft.get(), is_hasty, stage)->commit();
  return inferred.report;
}

}  // namespace

Report infer(const Model& model, const Options& options) { return summary_of(sw::analyse(model, options)); }

void save_annotated(const Report& report, const std::string& path, const AnnotateOptions& options) {
  const auto [written, annotations] = sw::annotated(report.internal().analysis, output_names(options));
  sw::write_model(*written, path, annotations);
}

std::string annotated_bytes(const Report& report, const AnnotateOptions& options) {
  const auto [written, annotations] = sw::annotated(report.internal().analysis, output_names(options));
  return sw::encode_model(*written, annotations);
}

Report infer_and_save(const Model& model, const Options& options, const std::string& path,
                      const AnnotateOptions& annotate) {
  return infer_into(model, options, path, annotate, nullptr);
}

std::string annotated_bytes(const Model& model, const Options& options, const AnnotateOptions& annotate) {
  Inferred inferred = infer_both(model, options, annotate);
  if (inferred.report.status() != Status::Done) return annotated_bytes(inferred.report, annotate);
  const auto encode = [](const sw::Annotated& written) {
    return sw::encode_model(*written.model, written.annotations);
  };
  return encoded(inferred.draft.get(), allows_two_threads(options) && is_light(model), encode);
}

}  // namespace shapewright

shapewright::Report sw::infer_file_and_save(const std::string& model_path, std::string_view format,
                                            const shapewright::Options& options, const std::string& path,
                                            const shapewright::AnnotateOptions& annotate) {
  auto files = std::make_unique<StagedFiles>();
  const FileFormat* stated = format.empty() ? nullptr : &parse_file_format(format);
  const shapewright::Model model(
      std::make_shared<const Model>(read_model(model_path, stated, Holding::Mapping, {path, files.get()})));
  return shapewright::infer_into(model, options, path, annotate, std::move(files));
}

#include "shapewright/pieces.h"

#include <utility>

#include "options/make_problem.h"
#include "report/piece_sections.h"
#include "rewrite/opset/raise.h"
#include "rewrite/specialize/gear_files.h"
#include "support/error.h"
#include "support/letter_case.h"
#include "support/spelling.h"

namespace shapewright {
namespace {

sw::PadWith parse_pad_mode(const std::string& text) {
  const std::string mode = sw::lower_case(sw::trim(text));
  if (mode == "zeros" || mode == "zero" || mode == "constant") return sw::PadWith::Zeros;
  if (mode == "edge" || mode == "edges" || mode == "replicate") return sw::PadWith::Edge;
  if (mode == "reflect" || mode == "reflection") return sw::PadWith::Reflection;
  throw sw::InputError(sw::format("--mode is zeros, edge or reflect, not {}", sw::quote(text)));
}

}  // namespace

Report pad(const Model& model, const Options& options, const PadOptions& pad) {
  const sw::PadWith with = parse_pad_mode(pad.mode);
  sw::Analyses analyses;
  sw::Problem problem =
      sw::at_opset(sw::make_problem(model, options, analyses), pad.opset, analyses, sw::Lasting::Ranks);
  sw::Padded padded = sw::pad(std::move(problem), with, analyses);
  sw::Report report = sw::report_of(padded.analysis, padded.diagnostics);
  if (!padded.failed()) report.sections.push_back(sw::padding_section(std::move(padded)));
  return Report(std::move(report));
}

Pieces split(const Model& model, const Options& options, const SplitOptions& split) {
  sw::Analyses analyses;
  sw::Problem problem = sw::at_opset(sw::make_problem(model, options, analyses), split.opset, analyses);
  sw::Pieces result = sw::split_model(std::move(problem), split.at, analyses);
  std::vector<Report> pieces;
  pieces.reserve(result.pieces.size());
  for (const sw::Piece& piece : result.pieces) pieces.emplace_back(sw::report_of(piece.analysis, piece.diagnostics));
  sw::Report report = sw::report_of(result.whole.analysis, result.whole.diagnostics);
  if (!pieces.empty()) report.sections.push_back(sw::piece_list(std::move(result.pieces)));
  return {Report(std::move(report)), std::move(pieces)};
}

std::vector<std::string> save_pieces(const Pieces& pieces, const std::string& folder) {
  std::vector<sw::SharedAnalysis> models;
  models.reserve(pieces.pieces.size());
  for (const Report& piece : pieces.pieces) models.push_back(piece.internal().analysis);
  return sw::write_series(models, folder, "piece", sw::Weights::Own);
}

}  // namespace shapewright

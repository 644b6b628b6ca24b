#include "rewrite/split/split.h"

#include <algorithm>
#include <memory>

#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"
#include "graph/value_names.h"
#include "ops/frontend.h"
#include "rewrite/loading/loadable.h"
#include "rewrite/simplify/passes.h"
#include "rewrite/split/piece.h"
#include "support/error.h"

namespace sw {
namespace {

/// A cut may have to go through a function, and a node that no output needs must not cause one.
SharedAnalysis flattened(const SharedAnalysis& analysis, Analyses& analyses) {
  const auto model = std::make_shared<Model>(*analysis->model);
  const size_t nodes = (*model)[model->main].nodes.size();
  (*model)[model->main].outputs = SmallVector<ValueId>(analysis->facts.outputs);
  Workspace w(*model, *analysis->table, analysis->facts);
  w.rewriter.erase_unused();
  const bool has_inlined = inline_calls(w);
  w.rewriter.commit();
  if (!has_inlined && (*model)[model->main].nodes.size() == nodes) return analysis;
  renew_fingerprint(*model);
  return analyses.for_rewriting(analysis->with_model(model));
}

HashSet<ValueId> read_values(const Model& model) {
  HashSet<ValueId> read;
  for (const NodeId node : model[model.main].nodes)
    for (const ValueId operand : operands_of(model, node)) read.insert(operand);
  return read;
}

std::vector<ValueId> cuts_at(const Model& model, std::span<const std::string> tensors) {
  const ValueNames names(model, values_of(model, model.main), "tensor");
  const HashSet<ValueId> read = read_values(model);
  std::vector<ValueId> cuts;
  for (const std::string& name : tensors) {
    const ValueId value = cuts.emplace_back(names.at(name));
    if (!model[value].producer || !read.contains(value))
      throw JobError(
          format("cannot cut at {}: no node {} it", quote(name), model[value].producer ? "reads" : "computes"));
  }
  return cuts;
}

/// From the last to the first, since a piece gives what later ones take. A stage that gives nothing has no piece.
std::vector<CutOut> cut_out_all(const Analysis& analysis, const Stages& stages) {
  const Model& model = *analysis.model;
  std::vector<std::vector<ValueId>> gives(stages.count);
  HashSet<ValueId> given;
  const auto give = [&](ValueId value) {
    const NodeId producer = model[value].producer;
    if (given.insert(value).second) gives[producer ? stages.of[producer] : 0].push_back(value);
  };
  for (const ValueId output : analysis.facts.outputs) give(output);

  const HashSet<ValueId> read = read_values(model);
  std::vector<ValueId> idle = model[model.main].inputs.to_vector();
  std::erase_if(idle, [&](ValueId input) { return read.contains(input); });
  int first = stages.count - 1;
  for (const NodeId node : model[model.main].nodes)
    if (stages.can_repeat[node] == 0) first = std::min(first, stages.of[node]);
  std::vector<CutOut> pieces;
  for (int stage = stages.count - 1; stage >= 0; --stage) {
    if (gives[stage].empty()) continue;
    pieces.push_back(cut_out(analysis, stages, stage, gives[stage], stage == first ? idle : std::vector<ValueId>()));
    for (const auto& [input, fact] : pieces.back().inputs)
      if (model[input].producer) give(input);
  }
  std::ranges::reverse(pieces);
  return pieces;
}

bool has_exact_shapes(const Analysis& analysis) {
  const Model& model = *analysis.model;
  return std::ranges::all_of(nested_nodes(model, model.main), [&](NodeId node) {
    return std::ranges::all_of(model[node].outputs, [&](ValueId output) {
      if (!output || !analysis.facts[output].reached) return true;
      const Tensor& fact = analysis.facts[output];
      return fact.contents ? analysis.facts.kind_of(fact.contents->length.symbols()) == SymbolKind::Input
                           : analysis.facts.is_exact(fact);
    });
  });
}

Piece finish(CutOut cut, const Analysis& whole, Analyses& analyses) {
  // The piece stores its premises, and the user's may name inputs that it lacks.
  const Problem problem{
      .model = cut.model,
      .table = whole.table,
      .premises = {.trust_annotations = whole.premises.trust_annotations, .facts_for = FactsFor::Rewrite},
      .original = whole.original};
  Piece piece{outcome_of(loadable(analyses.for_rewriting(problem)), analyses), std::move(cut.inputs)};
  const Model& model = *piece.analysis->model;
  piece.heavy_nodes =
      std::ranges::count_if(model[model.main].nodes, [&](NodeId node) { return is_heavy(*piece.analysis, node); });
  piece.is_exact = has_exact_shapes(*piece.analysis);
  return piece;
}

}  // namespace

Pieces split_model(Problem problem, std::span<const std::string> at, Analyses& analyses) {
  if (!frontend_of(*problem.model).can_change_inputs) throw JobError("only ONNX models can be split");
  SharedAnalysis analysis = analyses.for_rewriting(std::move(problem));
  if (!analysis->facts.failed()) analysis = flattened(with_inputs_veiled(analysis), analyses);
  Pieces result{outcome_of(analysis, analyses)};
  if (result.whole.failed()) return result;
  // Most warnings are about the very sizes that the pieces make ordinary.
  std::erase_if(result.whole.diagnostics, [](const Diagnostic& each) { return each.code == Code::MayBeEmpty; });

  const auto add = [&](Severity severity, Code code, std::string message) {
    result.whole.diagnostics.push_back({{severity, code, {}, std::move(message)}});
  };
  for (CutOut& cut : cut_out_all(*analysis, find_stages(*analysis, cuts_at(*analysis->model, at)))) {
    const Piece& piece = result.pieces.emplace_back(finish(std::move(cut), *analysis, analyses));
    if (piece.failed()) return {{piece.analysis, piece.diagnostics}};
    if (piece.heavy_nodes > 0 && !piece.is_exact)
      add(Severity::Warning, Code::InexactPiece,
          format("piece {} has heavy nodes, and shapes that its input sizes do not settle", result.pieces.size() - 1));
  }
  if (result.pieces.size() == 1)
    add(Severity::Note, Code::NothingToDo,
        "there is one piece: no cut would part heavy nodes from a size that depends on data; --at cuts by hand");
  return result;
}

}  // namespace sw

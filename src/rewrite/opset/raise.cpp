#include "rewrite/opset/raise.h"

#include <algorithm>
#include <memory>

#include "analysis/inputs/stored_conditions.h"
#include "analysis/schema.h"
#include "graph/value_names.h"
#include "ops/frontend.h"
#include "rewrite/simplify/passes.h"
#include "support/error.h"

namespace sw {
namespace {

const Upgrader& upgrader_for(const Model& model, int64_t opset) {
  const auto upgrader = frontend_of(model).upgrader;
  if (!upgrader) throw InputError("--opset is for ONNX models");
  if (opset < 1 || opset > upgrader().newest)
    throw InputError(
        format("--opset takes 1 to {}, the newest that the reference runtime loads, not {}", upgrader().newest, opset));
  if (opset < model.opset())
    throw JobError(format("--opset cannot lower an opset, and the model has {} already", model.opset()));
  return upgrader();
}

SharedAnalysis analysis_after(const Analysis& before, Model edited, Analyses& analyses) {
  renew_fingerprint(edited);
  return analyses.of(before.with_model(std::make_shared<const Model>(std::move(edited))));
}

/// A newer version may lack a type or a kernel that the older one had.
std::optional<Remark> new_failure(const Analysis& before, const Analysis& after) {
  const auto old_facts = [&]() -> const Facts& { return before.facts; };
  if (auto flaw = find_new_flaw(*after.table, *after.model, after.facts, *before.model, old_facts)) return flaw;
  const auto error = std::ranges::find(after.facts.findings, Severity::Error, &Finding::severity);
  return error == after.facts.findings.end() ? std::nullopt : std::optional(Remark{error->node, error->message});
}

[[noreturn]] void refuse_opset(const Model& model, const Remark& refusal, int64_t opset) {
  throw JobError(format("{} cannot be raised to opset {}: {}",
                        refusal.node ? describe(model, refusal.node) : "the model", opset, refusal.text));
}

SharedAnalysis raised(const Analysis& analysis, int64_t opset, Lasting lasting, Analyses& analyses) {
  Model model = *analysis.model;
  if (const auto refusal = upgrader_for(model, opset).raise(model, analysis.facts, lasting, opset)) {
    // A function's body has no facts, and its attributes may be its caller's. Inlined, it has both.
    Model inlined = *analysis.model;
    Workspace w(inlined, *analysis.table, analysis.facts);
    if (!inline_calls(w)) refuse_opset(*analysis.model, *refusal, opset);
    w.rewriter.commit();
    return raised(*analysis_after(analysis, inlined, analyses), opset, lasting, analyses);
  }
  SharedAnalysis result = analysis_after(analysis, std::move(model), analyses);
  if (const std::optional<Remark> failure = new_failure(analysis, *result))
    refuse_opset(*result->model, *failure, opset);
  return result;
}

}  // namespace

Problem at_opset(Problem problem, std::optional<int64_t> opset, Analyses& analyses, Lasting lasting) {
  if (!opset || (*opset > 0 && *opset == problem.model->opset())) return problem;
  upgrader_for(*problem.model, *opset);
  problem = for_rewriting(std::move(problem));
  Problem analysed = problem;
  if (lasting == Lasting::Ranks)
    analysed.premises = {.outputs = problem.premises.outputs, .facts_for = FactsFor::Rewrite};
  const SharedAnalysis original = analyses.for_rewriting(std::move(analysed));
  if (original->facts.failed()) return problem;
  return problem.with_model(raised(*original, *opset, lasting, analyses)->model);
}

}  // namespace sw

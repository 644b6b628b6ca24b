#include "device/memory/offline_plan.h"

#include <algorithm>
#include <memory>

#include "ops/frontend.h"
#include "support/error.h"
#include "support/text.h"

namespace sw {
namespace {

SharedAnalysis at_one_size(const Problem& problem, const OfflinePlanning& runtime) {
  SharedAnalysis open = analyse(problem);
  const Facts& facts = open->facts;
  NamedSizes stored;
  for (const InputSymbol& input : facts.inputs) {
    const Symbol& symbol = facts.scope.symbol(input.symbol);
    if (input.is_value || symbol.declared.constant()) continue;
    const Ints shape = runtime.stored_shape(*problem.model, input.input).value_or(Ints());
    if (input.axis >= std::ssize(shape) || input.has_range)
      throw JobError(format("{} runs a model at one size: give it with --dim {}=SIZE", runtime.runtime, symbol.name));
    stored.sizes.emplace_back(symbol.name, shape[input.axis]);
  }
  if (stored.sizes.empty() || facts.failed()) return open;
  SharedAnalysis fixed = analyse(at_sizes(problem, stored));
  if (!fixed->facts.failed()) return fixed;
  const auto spell = [](const auto& size) { return format("{}={}", size.first, size.second); };
  throw JobError(format("the model fails at the sizes that its file stores, {}: give the real ones with --dim",
                        join(stored.sizes, ", ", spell)));
}

/// At the file's own sizes a tensor that is right stays as it is, so that other runtimes can still resize the model.
void keep_true_shapes(const Analysis& analysis, const OfflinePlanning& runtime, Annotations& annotations) {
  const auto is_stored = [&](ValueId value) {
    return analysis.facts[value].static_shape() == runtime.stored_shape(*analysis.model, value);
  };
  if (!std::ranges::all_of((*analysis.model)[analysis.model->main].inputs, is_stored)) return;
  for (const ValueId value : annotations.of.ids())
    if (annotations.of[value] && is_stored(value)) annotations.of[value] = analysis.model->values[value].declared;
}

Annotated with_plan(const OfflinePlan& plan) {
  const auto model = std::make_shared<Model>(*plan.analysis->model);
  (*model)[model->main].nodes = SmallVector<NodeId>(plan.arena.order);
  const SharedAnalysis ordered = analyse(plan.analysis->with_model(model));
  Annotated written = annotated(ordered, OutputNames::Replace);
  keep_true_shapes(*ordered, *plan.runtime, written.annotations);
  if (!plan.gains()) return written;
  written.annotations.offsets.resize(model->values.size());
  for (const OfflineArena::Place& place : plan.arena.places)
    if (place.bytes > 0) written.annotations.offsets[place.value] = place.offset;
  return written;
}

}  // namespace

OfflinePlan plan_offline(const Problem& problem) {
  const Model& model = *problem.model;
  OfflinePlan plan{.runtime = frontend_of(model).offline_planning};
  if (!plan.runtime)
    throw JobError(format("{} files cannot hold a memory plan; --json gives the offsets", model.dialect->name));
  if (plan.runtime->has_plan(model))
    throw JobError("the model has a memory plan already, which may be an NPU compiler's, and is left alone");
  if (!problem.premises.outputs.empty()) throw InputError("a plan that is written covers all of the model's outputs");
  plan.analysis = at_one_size(problem, *plan.runtime);
  if (plan.analysis->facts.failed()) return plan;

  const Target target;
  const DeviceGraph work(*plan.analysis->model, *problem.table, plan.analysis->facts, target);
  try {
    plan.arena = runtime_arena(work, *plan.runtime);
    plan.runtime_bytes = plan.arena.bytes;
    if (OfflineArena best = best_arena(work, *plan.runtime); best.bytes < plan.runtime_bytes)
      plan.arena = std::move(best);
  } catch (const Overflow&) {
    throw JobError("the tensors add up to more than 2^63 bytes");
  }
  plan.written = with_plan(plan);
  return plan;
}

}  // namespace sw

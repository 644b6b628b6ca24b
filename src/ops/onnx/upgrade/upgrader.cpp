#include "ops/onnx/upgrade/upgrader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ops/onnx/builder.h"
#include "ops/onnx/schemas/tables.h"
#include "ops/onnx/upgrade/steps.h"

namespace sw::onnx {
namespace {

/// That of the release of ONNX which brought the opset.
int64_t ir_version_of(int64_t opset) {
  constexpr int64_t kOldest = 3;
  constexpr std::array<int64_t, 11> kFirstOpsetOfEachLater{9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  return kOldest + std::ranges::count_if(kFirstOpsetOfEachLater, [&](int64_t first) { return first <= opset; });
}

/// Gives the version that was imported, if any.
std::optional<int64_t> import_default_domain(std::vector<Opset>& opsets, int64_t version) {
  const auto found = std::ranges::find(opsets, std::string_view(), &Opset::domain);
  if (found != opsets.end()) return std::exchange(found->version, version);
  opsets.push_back({{}, version});
  return std::nullopt;
}

std::optional<Remark> raise_main_graph(Model& model, const Facts& analysed, Lasting lasting, int64_t from) {
  Rewriter rewriter(model);
  CurrentFacts facts(analysed);
  const std::unique_ptr<Builder> build = make_onnx_builder(rewriter, facts);
  const int64_t target = model.opset();
  for (const NodeId id : nested_nodes(model, model.main)) {
    if (!model[id].domain.empty()) continue;
    for (const VersionStep& step : version_steps()) {
      if (step.version <= from || step.version > target || (!step.op.empty() && step.op != model[id].op)) continue;
      build->place(id);
      try {
        step.take({rewriter, *build, facts, lasting, id, target});
      } catch (const StepRefusal& refusal) {
        return Remark{id, format("it changes in opset {}, and {}", step.version, refusal.reason)};
      }
    }
  }
  rewriter.erase_orphans();
  rewriter.commit();
  return std::nullopt;
}

std::optional<Remark> raise_model(Model& model, const Facts& facts, Lasting lasting, int64_t version) {
  const int64_t from = import_default_domain(model.opsets, version).value_or(version);
  model.ir_version = std::max(model.ir_version, ir_version_of(version));
  std::optional<Remark> refusal = raise_main_graph(model, facts, lasting, from);

  // The rewriter edits only a main graph, so each body takes that place in turn.
  for (Function& function : model.functions) {
    if (refusal) break;
    const int64_t own = import_default_domain(function.opsets, version).value_or(from);
    std::swap(model.main, function.body);
    refusal = raise_main_graph(model, facts, lasting, own);
    std::swap(model.main, function.body);
  }
  return refusal;
}

}  // namespace

const Upgrader& upgrader() {
  static const Upgrader kUpgrader{std::min<int64_t>(kNewestReviewed, find_domain_schema({})->newest_loaded),
                                  raise_model};
  return kUpgrader;
}

}  // namespace sw::onnx

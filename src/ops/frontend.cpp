#include "ops/frontend.h"

#include <array>
#include <mutex>
#include <stdexcept>

#include "formats/litert/litert.h"
#include "formats/onnx/onnx.h"
#include "formats/tensorflow/tensorflow.h"
#include "ops/litert/ops.h"
#include "ops/onnx/builder.h"
#include "ops/onnx/load_time.h"
#include "ops/onnx/matcher.h"
#include "ops/onnx/ops.h"
#include "ops/onnx/session/session.h"
#include "ops/onnx/upgrade/upgrader.h"
#include "ops/tensorflow/ops.h"
#include "ops/tensorflow/rewriting.h"

namespace sw {
namespace {

constexpr std::array kFrontends{
    Frontend{.dialect = &onnx::kDialect,
             .codec = &onnx::kCodec,
             .add_operators = add_onnx_ops,
             .make_matcher = make_onnx_matcher,
             .make_builder = make_onnx_builder,
             .load_time_inference = onnx::load_time_inference,
             .upgrader = onnx::upgrader,
             .describe_session = onnx::describe_session,
             .can_generalize = true,
             .can_switch_gears = true,
             .can_change_inputs = true,
             .can_write_layouts = true,
             .python_runtime = "onnxruntime"},
    Frontend{.dialect = &tensorflow::kDialect,
             .codec = &tensorflow::kCodec,
             .add_operators = add_tensorflow_ops,
             .make_matcher = make_tensorflow_matcher,
             .make_builder = make_tensorflow_builder,
             .prune = prune_tensorflow_graph},
    Frontend{.dialect = &litert::kDialect,
             .codec = &litert::kCodec,
             .add_operators = litert::add_ops,
             .make_matcher = litert::make_matcher,
             .make_builder = litert::make_builder,
             .can_generalize = true,
             .offline_planning = &litert::kMicroPlanning,
             .python_runtime = "ai_edge_litert"},
};

const Frontend& frontend_with(const Dialect* dialect) {
  for (const Frontend& frontend : kFrontends)
    if (frontend.dialect == dialect) return frontend;
  throw std::logic_error(format("the dialect '{}' has no front end", dialect->name));
}

}  // namespace

std::span<const Frontend> frontends() { return kFrontends; }

const Frontend& frontend_of(const Model& model) { return frontend_with(model.dialect); }

const OpTable& builtin_table(const Dialect* dialect) {
  struct Built {
    std::once_flag once;
    const OpTable* table = nullptr;  ///< Never freed, since a host's threads may still analyse while it exits.
  };
  static std::array<Built, kFrontends.size()> tables;
  const Frontend& frontend = frontend_with(dialect);
  Built& built = tables[&frontend - kFrontends.data()];
  std::call_once(built.once, [&] {
    OpTable table;
    frontend.add_operators(table);
    built.table = new OpTable(std::move(table));
  });
  return *built.table;
}

std::unique_ptr<Matcher> make_matcher(const Model& model, const CurrentFacts& facts) {
  return frontend_of(model).make_matcher(model, facts);
}

std::unique_ptr<Builder> make_builder(Rewriter& rewriter, CurrentFacts& facts) {
  return frontend_of(rewriter.model()).make_builder(rewriter, facts);
}

const LoadTimeInference* load_time_inference(const Model& model) {
  const auto inference = frontend_of(model).load_time_inference;
  return inference ? &inference() : nullptr;
}

}  // namespace sw

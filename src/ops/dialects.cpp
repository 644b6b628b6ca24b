// Picks the builder, the matcher and the load-time inference of a model's dialect.
#include "ops/builder.h"
#include "ops/load_time.h"
#include "ops/matcher.h"
#include "ops/onnx/builder.h"
#include "ops/onnx/load_time.h"
#include "ops/onnx/matcher.h"
#include "ops/tensorflow/rewriting.h"

namespace sw {

std::unique_ptr<Matcher> make_matcher(const Model& model, const CurrentFacts& facts) {
  if (model.dialect == Dialect::TensorFlow) return make_tensorflow_matcher(model, facts);
  return make_onnx_matcher(model, facts);
}

std::unique_ptr<Builder> make_builder(Rewriter& rewriter, CurrentFacts& facts) {
  if (rewriter.model().dialect == Dialect::TensorFlow) return make_tensorflow_builder(rewriter, facts);
  return make_onnx_builder(rewriter, facts);
}

const LoadTimeInference* load_time_inference(const Model& model) {
  return model.dialect == Dialect::Onnx ? &onnx::load_time_inference() : nullptr;
}

}  // namespace sw

// Picks the builder and the matcher of a model's dialect.
#include "ops/builder.h"
#include "ops/matcher.h"
#include "ops/onnx/builder.h"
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

}  // namespace sw

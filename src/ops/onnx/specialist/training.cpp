// Losses, optimizers, gradients, and the statistics that go with them.
#include "ops/onnx/specialist/families.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"

namespace sw {
namespace {

using namespace rules;

/// Scores `[n, classes, ...]` against labels `[n, ...]`. The runtime expands a loss into a gather,
/// which takes any labels that are no larger than the scores.
Tensor loss(Op& op) {
  const Tensor& scores = op.input(0);
  const Tensor& labels = op.input(1);
  const Tensor* weights = op.optional_input(2);
  if (scores.ranked()) {
    op.expect(scores.rank() >= 2, "the scores must have rank 2 or more, not {}", scores.rank());
    const Expr classes = scores.size(1);
    Shape samples = scores.sizes();
    samples.erase(samples.begin() + 1);
    presume_shape(op, &labels, samples, "the target");
    presume_shape(op, weights, {classes}, "the weight vector");
    presume_filled(op, scores.sizes());
    op.data_condition(format("each target is one of {} classes, or is ignored", classes));
  } else {
    op.unchecked("the rank of the scores is unknown");
  }
  return op.text("reduction", "mean") == "none" ? labels.like(scores.dtype) : Tensor(scores.dtype, Shape());
}

Tensor multinomial(Op& op) {
  const Shape logits = op.sizes(op.input(0), 2, "the input");
  const int64_t samples = op.integer("sample_size", 1);
  op.expect(samples >= 1, "sample_size must be positive");
  op.require(ge(logits[0], 1) && ge(logits[1], 1), "the input must not be empty");
  Tensor drawn(dtype_from_onnx(op.integer("dtype", static_cast<int64_t>(DType::Int32))), {logits[0], samples});
  // With no finite logit in a row, the runtime draws one past the last class.
  drawn.range = {.low = 0, .high = logits[1]};
  return drawn;
}

Tensor determinant(Op& op) {
  const Tensor& matrices = op.input(0);
  if (!matrices.ranked()) return op.unranked(matrices.dtype);
  op.expect(matrices.rank() >= 2, "the input must have rank 2 or more, not {}", matrices.rank());
  op.require_equal(matrices.size(-2), matrices.size(-1), "the matrices must be square");
  return {matrices.dtype, Shape(matrices.sizes().span().first(matrices.rank() - 2))};
}

/// After the rate and the step come `n` tensors, their `n` gradients, and `n` of each kind of state.
/// All but the gradients are given back.
Tensors optimizer_step(Op& op, int states) {
  const int groups = states + 2;
  const int n = (op.input_count() - 2) / groups;
  op.expect(n >= 1 && op.input_count() == 2 + n * groups, "each tensor needs a gradient and {} states", states);
  Tensors updated;
  for (int i = 0; i < n * groups; ++i) {
    const Tensor& given = op.input(2 + i);
    const Tensor& optimized = op.input(2 + i % n);
    if (optimized.ranked()) op.require_shape(&given, optimized.sizes(), "a gradient or state");
    if (i / n != 1) updated.push_back(given.like());
  }
  op.unchecked("the runtime has no kernel for training");
  return updated;
}

Tensors gradient(Op& op) {
  Tensors gradients;
  for (int i = 0; i < op.output_count(); ++i) gradients.push_back(op.input(i).like());
  op.unchecked("the differentiated graph is not analysed at these inputs");
  return gradients;
}

AxisUse determinant_axes(const AxisQuery& q) { return axes::reduction(q, {-2, -1}, false); }

}  // namespace

void add_training_ops(OpTable& table) {
  OpTable::Domain onnx = table.domain("");
  onnx.add("Det", Since{11}, determinant, {.axes = determinant_axes});
  onnx.add("Multinomial", Since{7}, multinomial, {.traits = Trait::Impure, .axes = axes::batched<0>});
  onnx.add("NegativeLogLikelihoodLoss", Since{12}, loss);
  onnx.add("SoftmaxCrossEntropyLoss", Since{12}, [](Op& op) { return Tensors{loss(op), op.input(0).like()}; });

  OpTable::Domain training = table.domain("ai.onnx.preview.training");
  training.add("Adagrad", Since{1}, [](Op& op) { return optimizer_step(op, 1); });
  training.add("Adam", Since{1}, [](Op& op) { return optimizer_step(op, 2); });
  training.add("Momentum", Since{1}, [](Op& op) { return optimizer_step(op, 1); });
  training.add("Gradient", Since{1}, gradient, Trait::Impure);
}

}  // namespace sw

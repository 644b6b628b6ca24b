// Non-maximum suppression, whose results are padded to a fixed number of boxes.
#include "analysis/codes.h"
#include "ops/litert/decode.h"
#include "ops/rules/conditions.h"
#include "ops/rules/costs.h"
#include "ops/rules/elements.h"

namespace sw::litert {
namespace {

template <bool kIsSoft>
Tensors suppress(Op& op) {
  const Expr boxes = op.sizes(op.input(1), 1, "the scores")[0];
  op.require_shape(&op.input(0), {boxes, 4}, "the boxes");
  for (const Tensor* setting : op.inputs(2, kIsSoft ? 4 : 3)) op.sizes(*setting, 0, "each setting");
  const Expr limit = op.element(op.input(2), "the most boxes");
  op.require(ge(limit, 0), "the most boxes must not be negative");
  Tensors results{rules::indices_below(DType::Int32, Shape{limit}, max(boxes, 1))};
  if (kIsSoft) results.emplace_back(DType::Float32, Shape{limit});
  results.push_back(Tensor::scalar(DType::Int32, op.data_size("kept", min(boxes, limit))));
  return results;
}

/// Decodes an SSD's boxes against its anchors, and gives the best ones' corners, classes and scores, and their number.
Tensors detect(Op& op) {
  const Shape boxes = op.sizes(op.input(0), 3, "the boxes");
  const Shape scores = op.sizes(op.input(1), 3, "the scores");
  const Shape anchors = op.sizes(op.input(2), 2, "the anchors");
  const int64_t classes = op.attr<int64_t>("num_classes");
  op.require(eq(boxes[0], 1) && eq(scores[0], 1), "the batch must be 1");
  op.require(ge(boxes[2], 4), "a box must have four coordinates");
  op.require_equal(boxes[1], scores[1], "each box must have scores");
  op.require(rules::one_of(scores[2], {classes, Expr(classes) + 1}), "there must be a score for each class");
  if (const Cond paired = op.scope().simplify(eq(boxes[1], anchors[0])); !op.provably(paired)) {
    const std::string what = format("there are {} boxes for {} anchors, and LiteRT does not check that the two agree",
                                    op.scope().present(boxes[1]), anchors[0]);
    op.warn(Code::SilentMistake, what);
  }
  const Expr kept = Expr(op.attr<int64_t>("max_detections")) * op.attr<int64_t>("max_classes_per_detection");
  op.require(ge(kept, 0), "the number of detections must not be negative");
  const Tensor each(DType::Float32, Shape{1, kept});
  return {{DType::Float32, Shape{1, kept, 4}}, each, each, {DType::Float32, Shape{1}}};
}

}  // namespace

void add_detection_ops(Operators& builtin, Operators& custom) {
  const Properties compares{.cost = costs::per_input<>};
  builtin.add("NON_MAX_SUPPRESSION_V4", suppress<false>, {kF32}, compares);
  builtin.add("NON_MAX_SUPPRESSION_V5", suppress<true>, {kF32}, compares);
  custom.add("TFLite_Detection_PostProcess", detect, {kF32 | kQU8, 3, IfEmpty::MayFail},
             {.cost = costs::per_input<1, 1>});
}

}  // namespace sw::litert

// What TensorFlow Lite Micro's reference kernels ask of the arena.
#include <algorithm>

#include "formats/litert/litert.h"
#include "formats/litert/schema.h"
#include "ops/litert/ops.h"
#include "ops/offline_planning.h"
#include "support/words.h"

namespace sw::litert {
namespace {

constexpr int64_t kWord = 4;
constexpr int64_t kPointer = 8;

bool is_among(const NodeView& node, std::string_view ops) { return std::ranges::count(words(ops), node.node().op) > 0; }

int64_t count_of(const Tensor& tensor) { return tensor.static_count().value_or(0); }

int64_t size_of(const Tensor& tensor, int axis) {
  return tensor.ranked() && axis < tensor.rank() ? tensor.size(axis).constant().value_or(0) : 0;
}

Ints detection_scratch(const NodeView& node) {
  const int64_t boxes = size_of(node.input(0), 1);
  const int64_t kept = node.integer("max_detections", 0);
  const int64_t sorted = std::max(node.integer("num_classes", 0), kept);
  Ints bytes{boxes, checked_mul(count_of(node.input(1)), kWord)};
  for (const int64_t words_per_box :
       {kWord, int64_t{1}, int64_t{1}, int64_t{1}, kept, kept, sorted, sorted, std::min(boxes, kept)})
    bytes.push_back(checked_mul(checked_mul(boxes, kWord), words_per_box));
  return bytes;
}

Ints scratch_of(const NodeView& node) {
  const Tensor& x = node.input(0);
  const int64_t result_words = checked_mul(count_of(node.output()), kWord);
  const int64_t rank_words = node.rank(0).value_or(0) * kWord;
  const bool is_quantized = node.output().dtype == DType::Int8 || node.output().dtype == DType::Int16;
  if (is_among(node, "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED") && bit_width(node.input(1).dtype) < 8)
    return {count_of(node.input(1))};
  if (is_among(node, "TRANSPOSE_CONV") && is_quantized)
    return {checked_mul(result_words, node.output().dtype == DType::Int16 ? 2 : 1)};
  if (is_among(node, "MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_ALL")) {
    Ints bytes{rank_words, checked_mul(count_of(node.input(1)), kWord)};
    if (is_quantized && is_among(node, "MEAN SUM")) bytes.insert(bytes.begin(), result_words);
    return bytes;
  }
  if (is_among(node, "SVDF")) {
    const int64_t filters = checked_mul(checked_mul(size_of(x, 0), size_of(node.input(1), 0)), kWord);
    return is_quantized ? Ints{filters, result_words} : Ints{filters};
  }
  if (is_among(node, "UNIDIRECTIONAL_SEQUENCE_LSTM")) {
    constexpr int kCellState = 19;
    const Tensor& cells = node.input(kCellState);
    return Ints(4, checked_mul(count_of(cells), bit_width(cells.dtype) / 8));
  }
  if (is_among(node, "MIRROR_PAD")) return {rank_words, rank_words};
  if (is_among(node, "ADD_N")) return {node.input_count() * kPointer};
  return is_among(node, "TFLite_Detection_PostProcess") ? detection_scratch(node) : Ints();
}

/// No kernel promises to work in place. These read each element just before they write its result, here and in
/// CMSIS-NN. A convolution or a pool must never share bytes with its input: optimized ones go by channels.
Sharing sharing_of(const NodeView& node) {
  if (!node.node().domain.empty()) return Sharing::Apart;
  if (is_among(node, "RESHAPE")) return Sharing::View;
  return is_among(node, "ADD SUB MUL RELU RELU6 PRELU LEAKY_RELU LOGISTIC TANH HARD_SWISH") ? Sharing::InPlace
                                                                                            : Sharing::Apart;
}

}  // namespace

constinit const OfflinePlanning kMicroPlanning{.runtime = "TensorFlow Lite Micro",
                                               .alignment = kDataAlignment,
                                               .has_plan = has_offline_plan,
                                               .stored_shape = stored_shape,
                                               .scratch = scratch_of,
                                               .sharing = sharing_of};

}  // namespace sw::litert

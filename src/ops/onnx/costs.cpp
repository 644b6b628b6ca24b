#include "ops/onnx/costs.h"

namespace sw::onnx {
namespace {

/// An interpolation weighs and adds so many neighbours along each axis.
Expr taps_of(std::string_view mode) { return mode.ends_with("cubic") ? 4 : mode.ends_with("linear") ? 2 : 0; }

Expr taps_over(Expr taps, int64_t axes) { return product(Shape(static_cast<size_t>(axes), taps)); }

/// An axis counts as resized unless its size is plainly the same.
Work resize_cost(const CostQuery& q) {
  int64_t resized = 0;
  for (int64_t axis = 0; axis < std::ssize(q.sizes(0)); ++axis)
    resized += q.size(0, axis) != q.result_size(axis) ? 1 : 0;
  const Expr taps = taps_of(q.node.text("mode", "nearest"));
  return {.other = resized == 0 ? 0 : 2 * taps_over(taps, resized) * q.result_count()};
}

/// Each sample is bilinear. With no stated ratio their number depends on the box, and one is counted.
Work roi_align_cost(const CostQuery& q) {
  const Expr ratio = max(q.node.integer("sampling_ratio", 0), 1);
  return {.other = 2 * taps_over(2, 2) * ratio * ratio * q.result_count()};
}

Work local_response_cost(const CostQuery& q) {
  return {.other = (2 * Expr(q.node.integer("size", 1)) + 3) * q.result_count()};
}

Work scatter_cost(const CostQuery& q) { return {.other = q.node.text("reduction", "none") == "none" ? 0 : q.count(2)}; }

Work cast_like_cost(const CostQuery& q) { return {.other = q.result_count(), .reads = {{1, 0}}}; }

Work dropout_cost(const CostQuery& q) {
  const bool is_training = q.node.has_input(2) && q.node.number(2) != 0;
  return is_training ? costs::per_result<3>(q) : costs::none(q);
}

Work batch_normalization_cost(const CostQuery& q) {
  return q.node.flag("training_mode") || q.node.output_count() > 1 ? costs::normalization(q) : costs::affine(q);
}

/// Each box that is kept is held against the candidates of its class.
Work suppression_cost(const CostQuery& q) { return {.other = q.count(1) + q.result_size(0) * q.size(0, 1)}; }

Work einsum_cost(const CostQuery& q) { return costs::einsum(q, q.node.text("equation", "")); }

/// The operands are `[batch, heads, length, width]`, or `[batch, length, heads*width]`.
Work attention_cost(const CostQuery& q) {
  constexpr int kPastKeys = 4;
  const Expr heads = q.sizes(0).size() == 3 ? Expr(q.node.integer("q_num_heads", 1)) : q.size(0, 1);
  const Expr keys = q.size(1, -2) + (q.node.has_input(kPastKeys) ? q.size(kPastKeys, 2) : 0);
  return costs::attention(q.count(0), q.result_count(), q.size(0, 0) * heads * q.size(0, -2), keys);
}

Work flex_attention_cost(const CostQuery& q) {
  if (!q.node.node().subgraphs().empty()) throw Uncountable("the graphs that modify the scores are not analysed");
  return attention_cost(q);
}

/// Each token adds an outer product to the state, and reads it with each query. A delta rule first reads it with the
/// key.
Work linear_attention_cost(const CostQuery& q) {
  const Expr key_width = floor_div(q.size(0, 2), max(q.node.integer("q_num_heads", 1), 1));
  const std::string_view rule = q.node.text("update_rule", "gated_delta");
  const Expr state = q.count(2) * key_width;
  return {.macs = (rule.ends_with("delta") ? 2 : 1) * state + q.result_count() * key_width,
          .other = rule.starts_with("gated") ? state : 0};
}

Work grouped_matmul_cost(const CostQuery& q) { return costs::products(q, q.size(0, -1), 3); }

Work dft_cost(const CostQuery& q) {
  const std::optional<int64_t> axis = q.node.version() < 20 ? q.node.integer("axis", 1)
                                      : q.node.has_input(2) ? q.node.number(2)
                                                            : -2;
  const std::optional<Exprs> stated = q.node.has_input(1) ? q.node.elements(1) : Exprs();
  if (!axis || !stated) throw Uncountable("the axis or the length is unknown");
  const Expr length = stated->empty() ? max(q.size(0, *axis), q.result_size(*axis)) : stated->front();
  Shape others = q.result_sizes();
  others[static_cast<size_t>(*axis < 0 ? *axis + std::ssize(others) : *axis)] = others.back() = 1;
  return costs::fourier(product(others), length);
}

Work stft_cost(const CostQuery& q) {
  const std::optional<Exprs> stated = q.node.elements(3);
  if (!q.node.has_input(2) && q.node.has_input(3) && (!stated || stated->empty()))
    throw Uncountable("the frame length is unknown");
  const Expr length = q.node.has_input(2) ? q.count(2) : q.node.has_input(3) ? stated->front() : q.size(0, 1);
  return costs::fourier(q.result_size(0) * q.result_size(1), length);
}

/// Each weight is used once for each row.
Work linear_model_cost(const CostQuery& q) {
  const auto* weights = find_attribute<std::vector<float>>(q.node.node(), "coefficients");
  if (!weights) throw Uncountable("there are no coefficients");
  return {.macs = q.result_size(0) * std::ssize(*weights), .other = q.result_count()};
}

Work if_cost(const CostQuery& q) { return costs::either_branch(q, ne(costs::selector(q), 0)); }

Work loop_cost(const CostQuery& q) { return costs::running(q, "body", costs::trips(q)); }

/// The first version runs its loop once for each item of a batch.
Work scan_cost(const CostQuery& q) {
  if (q.node.version() < 9) throw Uncountable("each item of the batch may have its own number of trips");
  return loop_cost(q);
}

void add_product_costs(OpTable::Domain onnx) {
  onnx.set_cost("Conv", costs::convolution<>);
  onnx.set_cost("CausalConvWithState", costs::convolution<>);
  onnx.set_cost("ConvInteger", costs::convolution<1, costs::kNoBias>);
  onnx.set_cost("QLinearConv", costs::convolution<3, 8>);
  onnx.set_cost("DeformConv", costs::convolution<1, 3>);
  onnx.set_cost("ConvTranspose", costs::transposed_convolution<>);
  costs::set(onnx, {"MatMul", "MatMulInteger", "QLinearMatMul"}, costs::matmul<>);
  onnx.set_cost("Gemm", gemm_cost<>);
  onnx.set_cost("GroupedMatMul", grouped_matmul_cost);
  onnx.set_cost("Einsum", einsum_cost);
  onnx.set_cost("RNN", recurrent_cost<1>);
  onnx.set_cost("GRU", recurrent_cost<3>);
  onnx.set_cost("LSTM", recurrent_cost<4>);
  onnx.set_cost("Attention", attention_cost);
  onnx.set_cost("LinearAttention", linear_attention_cost);
}

void add_arithmetic_costs(OpTable::Domain onnx) {
  costs::set(onnx, {"Max", "Mean", "Min", "Sum"}, costs::variadic);
  costs::set(onnx,
             {"ArgMax", "ArgMin", "CumProd", "CumSum", "GlobalAveragePool", "GlobalMaxPool", "Hardmax", "MaxRoiPool",
              "Multinomial", "NonZero", "ReduceLogSum", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
              "ReduceSum", "TopK", "Unique", "Col2Im"},
             costs::per_input<>);
  costs::set(onnx, {"GlobalLpPool", "ReduceL1", "ReduceL2", "ReduceLogSumExp", "ReduceSumSquare"}, costs::per_input<2>);
  costs::set(onnx, {"LogCumSumExp", "LpNormalization", "RotaryEmbedding"}, costs::per_input<3>);
  costs::set(onnx, {"LogSoftmax", "Softmax"}, costs::softmax);
  costs::set(onnx, {"GroupNormalization", "InstanceNormalization", "LayerNormalization", "MeanVarianceNormalization"},
             costs::normalization);
  costs::set(onnx, {"RMSNormalization", "SimplifiedLayerNormalization"}, costs::rms_normalization);
  costs::set(onnx, {"DequantizeLinear", "DequantizePacked", "ImageScaler", "QuantizeLinear"}, costs::affine);
  costs::set(onnx,
             {"Bernoulli", "BlackmanWindow", "HammingWindow", "HannWindow", "MelWeightMatrix", "Pack", "RandomNormal",
              "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Range", "Unpack"},
             costs::per_result<>);
  costs::set(onnx, {"AveragePool", "LpPool", "MaxPool"}, pool_cost);
  costs::set(onnx, {"Resize", "Upsample"}, resize_cost);
  costs::set(onnx, {"Scatter", "ScatterElements", "ScatterND"}, scatter_cost);
  onnx.set_cost("AffineGrid", [](const CostQuery& q) { return costs::products(q, q.size(0, -1)); });
  onnx.set_cost("BatchNormalization", batch_normalization_cost);
  onnx.set_cost("CastLike", cast_like_cost);
  onnx.set_cost("DFT", dft_cost);
  onnx.set_cost("Dropout", dropout_cost);
  onnx.set_cost("DynamicQuantizeLinear", costs::per_input<4>);
  onnx.set_cost("GridSample", grid_sample_cost);
  onnx.set_cost("LRN", local_response_cost);
  onnx.set_cost("NonMaxSuppression", suppression_cost);
  onnx.set_cost("RoiAlign", roi_align_cost);
  onnx.set_cost("STFT", stft_cost);
}

void add_movement_costs(OpTable::Domain onnx) {
  costs::set(onnx,
             {"Constant", "Optional", "OptionalGetElement", "OptionalHasElement", "SequenceAt", "SequenceConstruct",
              "SequenceEmpty", "SequenceErase", "SequenceInsert", "SequenceLength"},
             costs::none);
  costs::set(
      onnx,
      {"CenterCropPad", "Concat", "ConstantOfShape", "DepthToSpace", "Expand", "MaxUnpool", "MemcpyFromHost",
       "MemcpyToHost", "OneHot", "Pad", "ReverseSequence", "SpaceToDepth", "Split", "TensorScatter", "Tile", "Trilu"},
      costs::copies);
  costs::set(
      onnx, {"Compress", "ConcatFromSequence", "Crop", "DynamicSlice", "Gather", "GatherElements", "GatherND", "Slice"},
      costs::picks);
  onnx.set_cost("EyeLike", costs::fills);
  onnx.set_cost("SplitToSequence", costs::stores<0>);
  onnx.set_cost("If", if_cost);
  costs::set(onnx, {"Loop", "SequenceMap"}, loop_cost);
  onnx.set_cost("Scan", scan_cost);
}

}  // namespace

Work pool_cost(const CostQuery& q) { return costs::pool(q, q.node.integers("kernel_shape")); }

Work grid_sample_cost(const CostQuery& q) {
  const Expr taps = taps_of(q.node.text("mode", "linear"));
  return {.other = 2 * taps_over(taps, std::max<int64_t>(std::ssize(q.sizes(0)) - 2, 1)) * q.result_count()};
}

void add_costs(OpTable& table) {
  add_product_costs(table.domain(""));
  add_arithmetic_costs(table.domain(""));
  add_movement_costs(table.domain(""));
  table.domain("ai.onnx.preview").set_cost("FlexAttention", flex_attention_cost);

  const OpTable::Domain ml = table.domain("ai.onnx.ml");
  costs::set(ml, {"LinearClassifier", "LinearRegressor"}, linear_model_cost);
  costs::set(ml, {"Imputer", "Normalizer", "Scaler"}, costs::affine);
  costs::set(ml, {"FeatureVectorizer", "OneHotEncoder", "ZipMap"}, costs::copies);
  costs::set(ml, {"ArrayFeatureExtractor"}, costs::picks);
}

}  // namespace sw::onnx

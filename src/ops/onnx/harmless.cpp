// What the rules of ONNX's own domains need not read, with the values that ONNX Runtime's kernels take.
// `analysis/closed_world.h` gives the notation.
#include "ops/onnx/decoding.h"

namespace sw::onnx {
namespace {

/// The first opsets had a hint for memory planners, and ONNX keeps names with two underscores for tools.
bool is_annotation(std::string_view attribute) { return attribute == "consumed_inputs" || attribute.starts_with("__"); }

void list_arithmetic(OpTable::Domain onnx) {
  onnx.set_harmless("Celu Elu LeakyRelu SwiGLU Swish ThresholdedRelu", "alpha");
  onnx.set_harmless("Gemm HardSigmoid", "alpha beta");
  onnx.set_harmless("ArgMax ArgMin", "axis keepdims select_last_index");
  onnx.set_harmless("BitShift", "direction=LEFT|RIGHT");
  onnx.set_harmless("Clip", "min max");
  onnx.set_harmless("CumProd CumSum", "exclusive=0|1 reverse=0|1");
  onnx.set_harmless("GeGLU Gelu", "approximate=none|tanh");
  onnx.set_harmless("IsInf", "detect_negative detect_positive");
  onnx.set_harmless("Mod", "fmod=0|1");
  onnx.set_harmless("Range", "stash_type");
  onnx.set_harmless("Selu", "alpha gamma");
  onnx.set_harmless("Shrink", "bias lambd");
  onnx.set_harmless("Bernoulli", "dtype=1..16 seed");
  onnx.set_harmless("Multinomial", "dtype=6|7 seed");
  onnx.set_harmless("RandomNormal RandomNormalLike", "dtype=1..16 mean seed");
  onnx.set_harmless("RandomUniform RandomUniformLike", "dtype=1..16 seed");
  onnx.set_harmless("BlackmanWindow HannWindow MelWeightMatrix", "output_datatype=1..16 periodic");
  onnx.set_harmless("HammingWindow", "alpha beta output_datatype=1..16 periodic");
}

void list_tensors(OpTable::Domain onnx) {
  onnx.set_harmless("DepthToSpace SpaceToDepth", "mode=DCR|CRD");
  onnx.set_harmless("Dropout", "is_test ratio seed");
  onnx.set_harmless("EyeLike SequenceEmpty", "dtype=1..16 k");
  onnx.set_harmless("NonMaxSuppression", "center_point_box=0|1");
  onnx.set_harmless("Optional", "type");
  onnx.set_harmless("Resize Upsample",
                    "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|"
                    "asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize cubic_coeff_a extrapolation_value "
                    "keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic "
                    "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil");
  onnx.set_harmless("ReverseSequence", "batch_axis=0|1 time_axis=0|1");
  onnx.set_harmless("ScatterElements ScatterND", "reduction=none|add|mul|min|max");
  onnx.set_harmless("TensorScatter", "mode=linear|circular");
  onnx.set_harmless("TopK", "largest sorted");
  onnx.set_harmless("Trilu", "upper");
  onnx.set_harmless("Unique", "sorted");
  onnx.set_harmless("QuantizeLinear", "axis block_size=0.. output_dtype=0..28 precision=0|1|10 saturate");
  onnx.set_harmless("DequantizeLinear", "axis block_size=0.. output_dtype=0|1|10");
  onnx.set_harmless("StringNormalizer", "case_change_action=LOWER|UPPER|NONE is_case_sensitive locale");
  onnx.set_harmless("StringSplit", "delimiter");
  onnx.set_harmless("TfIdfVectorizer", "max_skip_count=0.. mode=TF|IDF|TFIDF");
}

void list_layers(OpTable::Domain onnx) {
  onnx.set_harmless("AffineGrid", "align_corners");
  onnx.set_harmless("AveragePool", "count_include_pad");
  onnx.set_harmless("LpPool GlobalLpPool", "p=1..");
  onnx.set_harmless("MaxPool", "storage_order=0|1");
  onnx.set_harmless("MaxRoiPool", "spatial_scale");
  onnx.set_harmless("GridSample", "align_corners padding_mode=zeros|border|reflection");
  onnx.set_harmless("RoiAlign",
                    "coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg|max sampling_ratio=0.. "
                    "spatial_scale");
  onnx.set_harmless("BatchNormalization", "epsilon is_test momentum");
  onnx.set_harmless("InstanceNormalization LayerNormalization RMSNormalization", "epsilon stash_type=1..16");
  onnx.set_harmless("MeanVarianceNormalization", "across_channels epsilon normalize_variance");
  onnx.set_harmless("GroupNormalization", "epsilon stash_type=1");
  onnx.set_harmless("LpNormalization", "p=1|2");
  onnx.set_harmless("LRN", "bias");
  onnx.set_harmless("GRU LSTM RNN",
                    "activation_alpha activation_beta direction=forward|reverse|bidirectional input_forget "
                    "linear_before_reset output_sequence");
  onnx.set_harmless("Attention",
                    "is_causal left_window_size=-1.. qk_matmul_output_mode=0..3 right_window_size=-1.. softcap "
                    "softmax_precision=1|10|11|16");
  onnx.set_harmless("CausalConvWithState", "activation=none|silu|swish");
  onnx.set_harmless("LinearAttention", "chunk_size scale update_rule=linear|gated|delta|gated_delta");
  onnx.set_harmless("RotaryEmbedding", "interleaved num_heads=0.. rotary_embedding_dim=0..");
  onnx.set_harmless("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "ignore_index reduction=none|sum|mean");
  onnx.set_harmless("Scan", "directions=0|1 scan_input_directions=0|1 scan_output_directions=0|1");
}

void list_classical_models(OpTable::Domain ml) {
  ml.set_harmless("Binarizer", "threshold");
  ml.set_harmless("CastMap", "#0 cast_to=TO_FLOAT|TO_STRING|TO_INT64 map_form=DENSE|SPARSE max_map");
  ml.set_harmless("CategoryMapper", "default_int64 default_string");
  ml.set_harmless("Imputer", "replaced_value_float replaced_value_int64");
  ml.set_harmless("LabelEncoder", "default_float default_int64 default_string");
  ml.set_harmless("Normalizer", "norm=MAX|L1|L2");
  ml.set_harmless("LinearClassifier LinearRegressor",
                  "multi_class post_transform=NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT");
  ml.set_harmless("SVMClassifier SVMRegressor",
                  "kernel_type=LINEAR|POLY|RBF|SIGMOID one_class "
                  "post_transform=NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT");
  ml.set_harmless("TreeEnsembleClassifier TreeEnsembleRegressor",
                  "aggregate_function=AVERAGE|SUM|MIN|MAX nodes_hitrates nodes_hitrates_as_tensor "
                  "nodes_missing_value_tracks_true "
                  "nodes_modes=BRANCH_LEQ|BRANCH_LT|BRANCH_GTE|BRANCH_GT|BRANCH_EQ|BRANCH_NEQ|LEAF "
                  "post_transform=NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT");
  ml.set_harmless("TreeEnsemble", "aggregate_function=0..3 nodes_hitrates post_transform=0..4");
}

}  // namespace

void list_harmless(OpTable& table) {
  table.is_always_harmless = is_annotation;
  for (const auto list : {list_arithmetic, list_tensors, list_layers}) list(table.domain(""));
  list_classical_models(table.domain("ai.onnx.ml"));
  table.domain("ai.onnx.preview").set_harmless("FlexAttention", "prob_mod scale softmax_precision");
  table.domain("ai.onnx.preview.training")
      .set_harmless("Adagrad Adam Gradient Momentum",
                    "#0.. alpha beta decay_factor epsilon mode norm_coefficient norm_coefficient_post xs y zs");
}

}  // namespace sw::onnx

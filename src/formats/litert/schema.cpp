#include "formats/litert/schema.h"

#include <algorithm>
#include <array>

#include "support/hash_map.h"
#include "support/words.h"

namespace sw::litert {
namespace {

constexpr std::array kDTypes{DType::Float32, DType::Float16,      DType::Int32,     DType::UInt8,     DType::Int64,
                             DType::String,  DType::Bool,         DType::Int16,     DType::Complex64, DType::Int8,
                             DType::Float64, DType::Complex128,   DType::UInt64,    DType::Resource,  DType::Variant,
                             DType::UInt32,  DType::UInt16,       DType::Int4,      DType::BFloat16,  DType::Int2,
                             DType::UInt4,   DType::Float8E4M3FN, DType::Float8E5M2};

// clang-format off
constexpr Builtin kBuiltins[] = {
    {"ADD", 6}, {"AVERAGE_POOL_2D", 3}, {"CONCATENATION", 7}, {"CONV_2D", 8}, {"DEPTHWISE_CONV_2D", 7},
    {"DEPTH_TO_SPACE", 2}, {"DEQUANTIZE", 10}, {"EMBEDDING_LOOKUP", 6}, {"FLOOR", 1}, {"FULLY_CONNECTED", 17},
    {"HASHTABLE_LOOKUP", 1}, {"L2_NORMALIZATION", 2}, {"L2_POOL_2D", 1}, {"LOCAL_RESPONSE_NORMALIZATION", 1},
    {"LOGISTIC", 3}, {"LSH_PROJECTION", 1}, {"LSTM", 4}, {"MAX_POOL_2D", 3}, {"MUL", 8}, {"RELU", 3},
    {"RELU_N1_TO_1", 1}, {"RELU6", 3}, {"RESHAPE", 1}, {"RESIZE_BILINEAR", 4}, {"RNN", 3}, {"SOFTMAX", 4},
    {"SPACE_TO_DEPTH", 2}, {"SVDF", 4}, {"TANH", 3}, {"CONCAT_EMBEDDINGS", 0}, {"SKIP_GRAM", 1}, {"CALL", 0},
    {"CUSTOM", 0}, {"EMBEDDING_LOOKUP_SPARSE", 1}, {"PAD", 6}, {"UNIDIRECTIONAL_SEQUENCE_RNN", 3}, {"GATHER", 8},
    {"BATCH_TO_SPACE_ND", 4}, {"SPACE_TO_BATCH_ND", 4}, {"TRANSPOSE", 9}, {"MEAN", 3}, {"SUB", 5}, {"DIV", 2},
    {"SQUEEZE", 2}, {"UNIDIRECTIONAL_SEQUENCE_LSTM", 4}, {"STRIDED_SLICE", 8}, {"BIDIRECTIONAL_SEQUENCE_RNN", 3},
    {"EXP", 2}, {"TOPK_V2", 3}, {"SPLIT", 5}, {"LOG_SOFTMAX", 2}, {"DELEGATE", 0}, {"BIDIRECTIONAL_SEQUENCE_LSTM", 3},
    {"CAST", 10}, {"PRELU", 1}, {"MAXIMUM", 4}, {"ARG_MAX", 3}, {"MINIMUM", 4}, {"LESS", 3}, {"NEG", 1}, {"PADV2", 6},
    {"GREATER", 3}, {"GREATER_EQUAL", 3}, {"LESS_EQUAL", 2}, {"SELECT", 4}, {"SLICE", 8}, {"SIN", 2},
    {"TRANSPOSE_CONV", 5}, {"SPARSE_TO_DENSE", 3}, {"TILE", 3}, {"EXPAND_DIMS", 1}, {"EQUAL", 5}, {"NOT_EQUAL", 4},
    {"LOG", 2}, {"SUM", 2}, {"SQRT", 2}, {"RSQRT", 3}, {"SHAPE", 1}, {"POW", 1}, {"ARG_MIN", 3}, {"FAKE_QUANT", 2},
    {"REDUCE_PROD", 2}, {"REDUCE_MAX", 3}, {"PACK", 5}, {"LOGICAL_OR", 1}, {"ONE_HOT", 1}, {"LOGICAL_AND", 1},
    {"LOGICAL_NOT", 1}, {"UNPACK", 6}, {"REDUCE_MIN", 3}, {"FLOOR_DIV", 3}, {"REDUCE_ANY", 1}, {"SQUARE", 1},
    {"ZEROS_LIKE", 1}, {"FILL", 5}, {"FLOOR_MOD", 2}, {"RANGE", 2}, {"RESIZE_NEAREST_NEIGHBOR", 4}, {"LEAKY_RELU", 2},
    {"SQUARED_DIFFERENCE", 2}, {"MIRROR_PAD", 3}, {"ABS", 5}, {"SPLIT_V", 3}, {"UNIQUE", 1}, {"CEIL", 1},
    {"REVERSE_V2", 4}, {"ADD_N", 1}, {"GATHER_ND", 6}, {"COS", 2}, {"WHERE", 2}, {"RANK", 1}, {"ELU", 1},
    {"REVERSE_SEQUENCE", 1}, {"MATRIX_DIAG", 1}, {"QUANTIZE", 6}, {"MATRIX_SET_DIAG", 1}, {"ROUND", 1},
    {"HARD_SWISH", 1}, {"IF", 1}, {"WHILE", 1}, {"NON_MAX_SUPPRESSION_V4", 1}, {"NON_MAX_SUPPRESSION_V5", 1},
    {"SCATTER_ND", 1}, {"SELECT_V2", 2}, {"DENSIFY", 1}, {"SEGMENT_SUM", 1}, {"BATCH_MATMUL", 5},
    {"PLACEHOLDER_FOR_GREATER_OP_CODES", 0}, {"CUMSUM", 1}, {"CALL_ONCE", 1}, {"BROADCAST_TO", 5}, {"RFFT2D", 1},
    {"CONV_3D", 1}, {"IMAG", 1}, {"REAL", 1}, {"COMPLEX_ABS", 1}, {"HASHTABLE", 1}, {"HASHTABLE_FIND", 1},
    {"HASHTABLE_IMPORT", 1}, {"HASHTABLE_SIZE", 1}, {"REDUCE_ALL", 1}, {"CONV_3D_TRANSPOSE", 1}, {"VAR_HANDLE", 1},
    {"READ_VARIABLE", 1}, {"ASSIGN_VARIABLE", 1}, {"BROADCAST_ARGS", 1}, {"RANDOM_STANDARD_NORMAL", 1},
    {"BUCKETIZE", 1}, {"RANDOM_UNIFORM", 1}, {"MULTINOMIAL", 1}, {"GELU", 3}, {"DYNAMIC_UPDATE_SLICE", 6},
    {"RELU_0_TO_1", 1}, {"UNSORTED_SEGMENT_PROD", 1}, {"UNSORTED_SEGMENT_MAX", 1}, {"UNSORTED_SEGMENT_SUM", 1},
    {"ATAN2", 1}, {"UNSORTED_SEGMENT_MIN", 1}, {"SIGN", 2}, {"BITCAST", 1}, {"BITWISE_XOR", 1}, {"RIGHT_SHIFT", 1},
    {"STABLEHLO_LOGISTIC", 0}, {"STABLEHLO_ADD", 1}, {"STABLEHLO_DIVIDE", 0}, {"STABLEHLO_MULTIPLY", 1},
    {"STABLEHLO_MAXIMUM", 1}, {"STABLEHLO_RESHAPE", 0}, {"STABLEHLO_CLAMP", 0}, {"STABLEHLO_CONCATENATE", 0},
    {"STABLEHLO_BROADCAST_IN_DIM", 0}, {"STABLEHLO_CONVOLUTION", 0}, {"STABLEHLO_SLICE", 0},
    {"STABLEHLO_CUSTOM_CALL", 0}, {"STABLEHLO_REDUCE", 0}, {"STABLEHLO_ABS", 0}, {"STABLEHLO_AND", 1},
    {"STABLEHLO_COSINE", 0}, {"STABLEHLO_EXPONENTIAL", 0}, {"STABLEHLO_FLOOR", 0}, {"STABLEHLO_LOG", 0},
    {"STABLEHLO_MINIMUM", 1}, {"STABLEHLO_NEGATE", 0}, {"STABLEHLO_OR", 0}, {"STABLEHLO_POWER", 0},
    {"STABLEHLO_REMAINDER", 0}, {"STABLEHLO_RSQRT", 0}, {"STABLEHLO_SELECT", 0}, {"STABLEHLO_SUBTRACT", 0},
    {"STABLEHLO_TANH", 0}, {"STABLEHLO_SCATTER", 1}, {"STABLEHLO_COMPARE", 0}, {"STABLEHLO_CONVERT", 0},
    {"STABLEHLO_DYNAMIC_SLICE", 0}, {"STABLEHLO_DYNAMIC_UPDATE_SLICE", 0}, {"STABLEHLO_PAD", 1}, {"STABLEHLO_IOTA", 0},
    {"STABLEHLO_DOT_GENERAL", 0}, {"STABLEHLO_REDUCE_WINDOW", 1}, {"STABLEHLO_SORT", 0}, {"STABLEHLO_WHILE", 0},
    {"STABLEHLO_GATHER", 1}, {"STABLEHLO_TRANSPOSE", 0}, {"DILATE", 1}, {"STABLEHLO_RNG_BIT_GENERATOR", 1},
    {"REDUCE_WINDOW", 1}, {"STABLEHLO_COMPOSITE", 1}, {"STABLEHLO_SHIFT_LEFT", 1}, {"STABLEHLO_CBRT", 0},
    {"STABLEHLO_CASE", 1},
};
// clang-format on

std::vector<OptionsTable> options_tables() {
  using enum Holds;
  using enum OptionsUnion;
  // clang-format off
  return {
      {First, 1, "CONV_2D", {{"padding", Int8}, {"stride_w", Int32}, {"stride_h", Int32}, {"activation", Int8},
          {"dilation_w", Int32, 1}, {"dilation_h", Int32, 1}, {"quantized_bias_type", Int8}}},
      {First, 2, "DEPTHWISE_CONV_2D", {{"padding", Int8}, {"stride_w", Int32}, {"stride_h", Int32},
          {"depth_multiplier", Int32}, {"activation", Int8}, {"dilation_w", Int32, 1}, {"dilation_h", Int32, 1}}},
      {First, 3, "CONCAT_EMBEDDINGS", {{"num_channels", Int32}, {"num_columns_per_channel", Ints32},
          {"embedding_dim_per_channel", Ints32}}},
      {First, 4, "LSH_PROJECTION", {{"type", Int8}}},
      {First, 5, "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", {{"padding", Int8}, {"stride_w", Int32},
          {"stride_h", Int32}, {"filter_width", Int32}, {"filter_height", Int32}, {"activation", Int8}}},
      {First, 6, "SVDF", {{"rank", Int32}, {"activation", Int8}, {"asymmetric_quantize_inputs", Int8}}},
      {First, 7, "RNN", {{"activation", Int8}, {"asymmetric_quantize_inputs", Int8}}},
      {First, 8, "FULLY_CONNECTED", {{"activation", Int8}, {"weights_format", Int8}, {"keep_num_dims", Int8},
          {"asymmetric_quantize_inputs", Int8}, {"quantized_bias_type", Int8}, {"quant_spec", Bytes}}},
      {First, 9, "SOFTMAX", {{"beta", Float}}},
      {First, 10, "CONCATENATION", {{"axis", Int32}, {"activation", Int8}}},
      {First, 11, "ADD", {{"activation", Int8}, {"pot_scale_int16", Int8, 1}}},
      {First, 12, "L2_NORMALIZATION", {{"activation", Int8}}},
      {First, 13, "LOCAL_RESPONSE_NORMALIZATION", {{"radius", Int32}, {"bias", Float}, {"alpha", Float},
          {"beta", Float}}},
      {First, 14, "LSTM", {{"activation", Int8}, {"cell_clip", Float}, {"proj_clip", Float}, {"kernel_type", Int8},
          {"asymmetric_quantize_inputs", Int8}}},
      {First, 15, "RESIZE_BILINEAR", {{"", Int32}, {"", Int32}, {"align_corners", Int8},
          {"half_pixel_centers", Int8}}},
      {First, 16, "CALL", {{"subgraph", Graph}}},
      {First, 17, "RESHAPE", {{"new_shape", Ints32}}},
      {First, 18, "SKIP_GRAM", {{"ngram_size", Int32}, {"max_skip_size", Int32}, {"include_all_ngrams", Int8}}},
      {First, 19, "SPACE_TO_DEPTH", {{"block_size", Int32}}},
      {First, 20, "EMBEDDING_LOOKUP_SPARSE", {{"combiner", Int8}}},
      {First, 21, "MUL", {{"activation", Int8}}},
      {First, 23, "GATHER", {{"axis", Int32}, {"batch_dims", Int32}}},
      {First, 27, "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL", {{"keep_dims", Int8}}},
      {First, 28, "SUB", {{"activation", Int8}, {"pot_scale_int16", Int8, 1}}},
      {First, 29, "DIV", {{"activation", Int8}}},
      {First, 30, "SQUEEZE", {{"squeeze_dims", Ints32}}},
      {First, 31, "UNIDIRECTIONAL_SEQUENCE_RNN", {{"time_major", Int8}, {"activation", Int8},
          {"asymmetric_quantize_inputs", Int8}}},
      {First, 32, "STRIDED_SLICE", {{"begin_mask", Int32}, {"end_mask", Int32}, {"ellipsis_mask", Int32},
          {"new_axis_mask", Int32}, {"shrink_axis_mask", Int32}, {"offset", Int8}}},
      {First, 35, "SPLIT", {{"num_splits", Int32}}},
      {First, 37, "CAST", {{"in_data_type", Int8}, {"out_data_type", Int8}}},
      {First, 40, "ARG_MAX", {{"output_type", Int8}}},
      {First, 49, "TRANSPOSE_CONV", {{"padding", Int8}, {"stride_w", Int32}, {"stride_h", Int32}, {"activation", Int8},
          {"quantized_bias_type", Int8}}},
      {First, 50, "SPARSE_TO_DENSE", {{"validate_indices", Int8}}},
      {First, 55, "SHAPE", {{"out_type", Int8}}},
      {First, 57, "ARG_MIN", {{"output_type", Int8}}},
      {First, 58, "FAKE_QUANT", {{"min", Float}, {"max", Float}, {"num_bits", Int32}, {"narrow_range", Int8}}},
      {First, 59, "PACK", {{"values_count", Int32}, {"axis", Int32}}},
      {First, 61, "ONE_HOT", {{"axis", Int32}}},
      {First, 64, "UNPACK", {{"num", Int32}, {"axis", Int32}}},
      {First, 69, "BIDIRECTIONAL_SEQUENCE_LSTM", {{"activation", Int8}, {"cell_clip", Float}, {"proj_clip", Float},
          {"merge_outputs", Int8}, {"time_major", Int8, 1}, {"asymmetric_quantize_inputs", Int8}}},
      {First, 70, "BIDIRECTIONAL_SEQUENCE_RNN", {{"time_major", Int8}, {"activation", Int8}, {"merge_outputs", Int8},
          {"asymmetric_quantize_inputs", Int8}}},
      {First, 71, "UNIDIRECTIONAL_SEQUENCE_LSTM", {{"activation", Int8}, {"cell_clip", Float}, {"proj_clip", Float},
          {"time_major", Int8}, {"asymmetric_quantize_inputs", Int8}, {"diagonal_recurrent_tensors", Int8}}},
      {First, 74, "RESIZE_NEAREST_NEIGHBOR", {{"align_corners", Int8}, {"half_pixel_centers", Int8}}},
      {First, 75, "LEAKY_RELU", {{"alpha", Float}}},
      {First, 77, "MIRROR_PAD", {{"mode", Int8}}},
      {First, 79, "SPLIT_V", {{"num_splits", Int32}}},
      {First, 80, "UNIQUE", {{"idx_out_type", Int8, 2}}},
      {First, 87, "REVERSE_SEQUENCE", {{"seq_dim", Int32}, {"batch_dim", Int32}}},
      {First, 92, "IF", {{"then", Graph}, {"else", Graph}}},
      {First, 93, "WHILE", {{"cond", Graph}, {"body", Graph}}},
      {First, 94, "DEPTH_TO_SPACE", {{"block_size", Int32}}},
      {First, 101, "BATCH_MATMUL", {{"adj_x", Int8}, {"adj_y", Int8}, {"asymmetric_quantize_inputs", Int8}}},
      {First, 102, "CUMSUM", {{"exclusive", Int8}, {"reverse", Int8}}},
      {First, 103, "CALL_ONCE", {{"init", Graph}}},
      {First, 106, "CONV_3D CONV_3D_TRANSPOSE", {{"padding", Int8}, {"stride_d", Int32}, {"stride_w", Int32},
          {"stride_h", Int32}, {"activation", Int8}, {"dilation_d", Int32, 1}, {"dilation_w", Int32, 1},
          {"dilation_h", Int32, 1}}},
      {First, 107, "HASHTABLE", {{"table_id", Int32}, {"key_dtype", Int8}, {"value_dtype", Int8}}},
      {First, 111, "VAR_HANDLE", {{"container", Text}, {"shared_name", Text}}},
      {First, 114, "RANDOM_STANDARD_NORMAL RANDOM_UNIFORM MULTINOMIAL", {{"seed", Int64}, {"seed2", Int64}}},
      {First, 115, "BUCKETIZE", {{"boundaries", Floats}}},
      {First, 116, "GELU", {{"approximate", Int8}}},
      {Second, 1, "STABLEHLO_CONCATENATE", {{"dimension", Int64}}},
      {Second, 2, "STABLEHLO_BROADCAST_IN_DIM", {{"broadcast_dimensions", Ints64}}},
      {Second, 3, "STABLEHLO_SLICE", {{"start_indices", Ints64}, {"limit_indices", Ints64}, {"strides", Ints64}}},
      {Second, 4, "STABLEHLO_CONVOLUTION", {{"window_strides", Ints64}, {"padding", Ints64}, {"lhs_dilation", Ints64},
          {"rhs_dilation", Ints64}, {"window_reversal", Bytes}, {"input_batch_dimension", Int64},
          {"input_feature_dimension", Int64}, {"input_spatial_dimensions", Ints64},
          {"kernel_input_feature_dimension", Int64}, {"kernel_output_feature_dimension", Int64},
          {"kernel_spatial_dimensions", Ints64}, {"output_batch_dimension", Int64},
          {"output_feature_dimension", Int64}, {"output_spatial_dimensions", Ints64}, {"feature_group_count", Int64},
          {"batch_group_count", Int64}, {"precision_config", Ints32}}},
      {Second, 5, "STABLEHLO_CUSTOM_CALL", {{"call_target_name", Text}, {"has_side_effect", Int8},
          {"backend_config", Text}, {"api_version", Int32}, {"called_computations", Graphs},
          {"custom_attributes", Bytes}}},
      {Second, 6, "STABLEHLO_REDUCE", {{"dimensions", Ints64}, {"body", Graph}}},
      {Second, 7, "STABLEHLO_SCATTER", {{"indices_are_sorted", Int8}, {"update_window_dims", Ints64},
          {"inserted_window_dims", Ints64}, {"scatter_dims_to_operand_dims", Ints64}, {"index_vector_dim", Int64},
          {"unique_indices", Int8}, {"update_computation", Graph}}},
      {Second, 8, "STABLEHLO_COMPARE", {{"comparison_direction", Int32}, {"compare_type", Int32}}},
      {Second, 9, "STABLEHLO_DYNAMIC_SLICE", {{"slice_sizes", Ints64}}},
      {Second, 10, "STABLEHLO_PAD", {{"edge_padding_low", Ints64}, {"edge_padding_high", Ints64},
          {"interior_padding", Ints64}}},
      {Second, 11, "STABLEHLO_IOTA", {{"iota_dimension", Int64}}},
      {Second, 12, "STABLEHLO_DOT_GENERAL", {{"lhs_batching_dimensions", Ints64}, {"rhs_batching_dimensions", Ints64},
          {"lhs_contracting_dimensions", Ints64}, {"rhs_contracting_dimensions", Ints64},
          {"precision_config", Ints32}}},
      {Second, 13, "STABLEHLO_REDUCE_WINDOW", {{"window_dimensions", Ints64}, {"window_strides", Ints64},
          {"base_dilations", Ints64}, {"window_dilations", Ints64}, {"padding", Ints64}, {"body", Graph}}},
      {Second, 14, "STABLEHLO_SORT", {{"dimension", Int64}, {"is_stable", Int8}, {"comparator", Graph}}},
      {Second, 15, "STABLEHLO_WHILE", {{"cond", Graph}, {"body", Graph}}},
      {Second, 16, "STABLEHLO_GATHER", {{"offset_dims", Ints64}, {"collapsed_slice_dims", Ints64},
          {"start_index_map", Ints64}, {"index_vector_dim", Int64}, {"slice_sizes", Ints64},
          {"indices_are_sorted", Int8}}},
      {Second, 17, "STABLEHLO_TRANSPOSE", {{"permutation", Ints64}}},
      {Second, 19, "STABLEHLO_RNG_BIT_GENERATOR", {{"algorithm", Int8}}},
      {Second, 20, "REDUCE_WINDOW", {{"reduce_function", Int32}}},
      {Second, 21, "STABLEHLO_COMPOSITE", {{"name", Text}, {"decomposition", Graph}, {"composite_attributes", Bytes},
          {"composite_attributes_format", Int8}, {"version", Int32}}},
      {Second, 23, "STABLEHLO_CASE", {{"branches", Graphs}}},
  };
  // clang-format on
}

}  // namespace

DType dtype_of(int64_t code) { return code >= 0 && code < std::ssize(kDTypes) ? kDTypes[code] : DType::Unknown; }

std::optional<int8_t> code_of(DType dtype) {
  const auto* found = std::ranges::find(kDTypes, dtype);
  return found == kDTypes.end() ? std::nullopt : std::optional(static_cast<int8_t>(found - kDTypes.begin()));
}

std::span<const Builtin> builtins() { return kBuiltins; }

const OptionsTable* options_of(std::string_view op) {
  static const auto kByOperator = [] {
    HashMap<std::string_view, OptionsTable> found;
    for (const OptionsTable& table : options_tables())
      for (const std::string_view name : words(table.operators)) found.emplace(name, table);
    return found;
  }();
  const auto found = kByOperator.find(op);
  return found == kByOperator.end() ? nullptr : &found->second;
}

}  // namespace sw::litert

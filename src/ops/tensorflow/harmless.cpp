// What TensorFlow's rules need not read. `analysis/closed_world.h` gives the notation.
#include <algorithm>
#include <array>

#include "ops/tensorflow/decode.h"

namespace sw::tensorflow {
namespace {

/// TensorFlow repeats the types and the number of a node's inputs in attributes such as `T`, `Tidx` and `N`, and keeps
/// names with an underscore for its own passes.
bool is_annotation(std::string_view attribute) {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"N", "U", "Index", "SrcT", "dtype", "element_dtype", "index_type", "shape_type", "use_locking"});
  return attribute.starts_with('T') || attribute.starts_with('_') || std::ranges::count(kOthers, attribute) > 0;
}

void list_arithmetic(OpTable::Domain tf) {
  tf.set_harmless("AccumulateNV2", "shape");
  tf.set_harmless("BatchMatMul BatchMatMulV2 BatchMatMulV3", "grad_x grad_y");
  tf.set_harmless("MatMul", "grad_a grad_b");
  tf.set_harmless("Bucketize", "boundaries");
  tf.set_harmless("Cumprod Cumsum CumulativeLogsumexp", "exclusive reverse");
  tf.set_harmless("LeakyRelu", "alpha");
  tf.set_harmless("MatrixInverse", "adjoint");
  tf.set_harmless("Multinomial RandomShuffle RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal",
                  "#1.. seed seed2");
  tf.set_harmless(
      "StatelessRandomGetKeyCounter StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomUniform "
      "StatelessRandomUniformInt StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessTruncatedNormal "
      "StatelessTruncatedNormalV2",
      "#0..");
}

void list_arrays(OpTable::Domain tf) {
  tf.set_harmless("CheckNumerics CheckNumericsV2 PreventGradient", "message");
  tf.set_harmless("DynamicPartition", "num_partitions");
  tf.set_harmless("Empty", "init");
  tf.set_harmless("DynamicStitch ParallelDynamicStitch", "#1..");
  tf.set_harmless("Gather ResourceGather", "validate_indices");
  tf.set_harmless("MirrorPad", "mode=REFLECT|SYMMETRIC");
  tf.set_harmless("PadV2", "#2");
  tf.set_harmless("SparseToDense", "#0 #3 validate_indices");
  tf.set_harmless("LinSpace", "#1");
  tf.set_harmless("MatrixDiagV2 MatrixDiagV3", "#4 align");
  tf.set_harmless("OneHot", "#3");
  tf.set_harmless("PlaceholderWithDefault", "#0 shape");
  tf.set_harmless("Split SplitV", "num_split");
  tf.set_harmless("TopK TopKV2", "sorted");
  tf.set_harmless("Unpack", "num");
}

void list_layers(OpTable::Domain tf) {
  tf.set_harmless("BatchNormWithGlobalNormalization", "scale_after_normalization variance_epsilon");
  tf.set_harmless("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", "#3..4 epsilon exponential_avg_factor");
  tf.set_harmless("Conv2D Conv2DBackpropInput", "use_cudnn_on_gpu");
  tf.set_harmless("MaxPoolV2", "data_format padding");
  tf.set_harmless("MaxPoolWithArgmax", "include_batch_in_index");
  tf.set_harmless("LRN", "alpha beta bias depth_radius=0..");
  tf.set_harmless("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
                  "#1..2 max min narrow_range num_bits=2..16");
  tf.set_harmless(
      "Dequantize QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 "
      "QuantizeAndDequantizeV4",
      "#1.. axis=-1 input_max input_min mode narrow_range num_bits range_given round_mode signed_input");
  tf.set_harmless("CropAndResize", "extrapolation_value method=bilinear|nearest");
  tf.set_harmless("DecodeJpeg", "acceptable_fraction dct_method fancy_upscaling ratio=1|2|4|8 try_recover_truncated");
  tf.set_harmless("AdjustContrastv2 AdjustHue AdjustSaturation", "#1");
  tf.set_harmless("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor", "align_corners half_pixel_centers");
  tf.set_harmless("ScaleAndTranslate", "#2..3 antialias kernel_type");
  tf.set_harmless("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
                  "#3.. iou_threshold=0..1");
  tf.set_harmless("CombinedNonMaxSuppression", "#4.. clip_boxes");
}

void list_state(OpTable::Domain tf) {
  tf.set_harmless("Assert Print PrintV2 DisableCopyOnRead", "#0.. end first_n message output_stream summarize");
  tf.set_harmless("PartitionedCall StatefulPartitionedCall", "config config_proto executor_type");
  tf.set_harmless("Case If StatelessCase StatelessIf StatelessWhile While", "output_shapes parallel_iterations");
  tf.set_harmless(
      "ControlTrigger Enter Exit LoopCond Merge NextIteration RefEnter RefExit RefMerge RefNextIteration RefSwitch "
      "Switch _SwitchN",
      "#0.. frame_name is_constant num_outs parallel_iterations");
  tf.set_harmless("DestroyTemporaryVariable TemporaryVariable VarHandleOp Variable VariableV2",
                  "allowed_devices container debug_name shared_name var_name");
  tf.set_harmless("Assign AssignVariableOp IsVariableInitialized VarIsInitializedOp", "#0 validate_shape");
  tf.set_harmless("TensorArrayV3", "clear_after_read identical_element_shapes tensor_array_name");
  tf.set_harmless(
      "TensorArrayCloseV3 TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayReadV3 TensorArrayScatterV3 "
      "TensorArraySizeV3 TensorArrayWriteV3",
      "#0");
  tf.set_harmless("TensorListConcatV2", "#2");
}

}  // namespace

void list_harmless(OpTable& table) {
  table.is_always_harmless = is_annotation;
  for (const auto list : {list_arithmetic, list_arrays, list_layers, list_state}) list(table.domain(""));
}

}  // namespace sw::tensorflow

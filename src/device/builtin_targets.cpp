#include "device/builtin_targets.h"

#include <array>

namespace sw {
namespace {

constexpr std::string_view kCpu = R"({"format": 1, "memory": {"alignment": 64}})";
constexpr std::string_view kOnnxRuntime = R"({"format": 1, "memory": {"allocator": "session", "alignment": 64}})";

// Layouts, blocks and memory follow GraphEngine's published rules. Its releases do not hold the kernels, so the
// lists of operators are a model of a typical chip.
constexpr std::string_view kAscend = R"({
  "format": 1,
  "blocks": {"default": 16, "one_byte": 32},
  "row_block": 16,
  "memory": {"alignment": 512, "size_multiple": 32, "tail": 32, "variable_tail": 1024},
  "operators": [
    {"names": ["Conv", "ConvTranspose", "ConvInteger", "com.microsoft::FusedConv", "Conv2D", "Conv3D"],
     "inputs": [["NC1HWC0", "NDC1HWC0"], ["FRACTAL_Z", "FRACTAL_Z_3D"]], "outputs": [["NC1HWC0", "NDC1HWC0"]]},
    {"names": ["QLinearConv"],
     "inputs": [["NC1HWC0", "NDC1HWC0"], "ND", "ND", ["FRACTAL_Z", "FRACTAL_Z_3D"]],
     "outputs": [["NC1HWC0", "NDC1HWC0"]]},
    {"names": ["DepthwiseConv2dNative"], "inputs": ["NC1HWC0", "C1HWNCoC0"], "outputs": ["NC1HWC0"]},
    {"names": ["Conv2DBackpropInput"], "inputs": ["ND", "FRACTAL_Z", "NC1HWC0"], "outputs": ["NC1HWC0"]},
    {"names": ["MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool", "BatchNormalization",
               "InstanceNormalization", "AvgPool", "MaxPool3D", "AvgPool3D", "FusedBatchNorm", "FusedBatchNormV2",
               "FusedBatchNormV3", "BiasAdd", "ResizeBilinear", "ResizeNearestNeighbor"],
     "inputs": [["NC1HWC0", "NDC1HWC0"]], "outputs": [["NC1HWC0", "NDC1HWC0"]]},
    {"names": ["LRN", "RoiAlign", "MaxRoiPool"], "inputs": ["NC1HWC0"], "outputs": ["NC1HWC0"], "dynamic": false},
    {"names": ["MatMul", "Gemm", "MatMulInteger", "com.microsoft::FusedMatMul", "com.microsoft::FusedGemm",
               "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"],
     "inputs": ["FRACTAL_NZ", "FRACTAL_NZ"], "outputs": ["FRACTAL_NZ"]},
    {"names": ["Add", "AddV2", "AddN", "Sum", "Sub", "Mul", "Div", "RealDiv", "Pow", "Neg", "Abs", "Sqrt", "Rsqrt",
               "Exp", "Log", "Erf", "Min", "Max", "Minimum", "Maximum", "Clip", "Cast", "Where", "Select", "SelectV2",
               "Relu", "Relu6", "LeakyRelu", "PRelu", "Elu", "Gelu", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh",
               "Softmax", "LogSoftmax", "LayerNormalization", "ReduceSum", "ReduceMean", "ReduceMax", "Mean",
               "Concat", "ConcatV2", "Split", "Slice", "StridedSlice", "Pad", "Transpose", "Gather", "GatherV2",
               "Resize"]},
    {"names": ["LSTM", "GRU", "RNN"], "dynamic": false}
  ]
})";

constexpr std::string_view kNhwc = R"({
  "format": 1,
  "operators": [
    {"names": ["Conv", "ConvTranspose", "ConvInteger", "com.microsoft::FusedConv", "Conv2D", "Conv3D"],
     "inputs": [["NWC", "NHWC", "NDHWC"], ["NWC", "NHWC", "NDHWC"]], "outputs": [["NWC", "NHWC", "NDHWC"]]},
    {"names": ["QLinearConv"],
     "inputs": [["NWC", "NHWC", "NDHWC"], "ND", "ND", ["NWC", "NHWC", "NDHWC"]], "outputs": [["NWC", "NHWC", "NDHWC"]]},
    {"names": ["Conv2DBackpropInput"], "inputs": ["ND", "NHWC", "NHWC"], "outputs": ["NHWC"]},
    {"names": ["MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool", "BatchNormalization",
               "InstanceNormalization", "LRN", "DepthToSpace", "SpaceToDepth", "DepthwiseConv2dNative", "AvgPool",
               "MaxPool3D", "AvgPool3D", "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", "BiasAdd"],
     "inputs": [["NWC", "NHWC", "NDHWC"]], "outputs": [["NWC", "NHWC", "NDHWC"]]}
  ]
})";

constexpr std::string_view kNchw8c = R"({
  "format": 1,
  "blocks": {"default": 8},
  "row_block": 8,
  "operators": [
    {"names": ["Conv", "ConvTranspose", "com.microsoft::FusedConv", "Conv2D"],
     "inputs": [["NC1HWC0", "NDC1HWC0"], "N1C1HWC0N0"], "outputs": [["NC1HWC0", "NDC1HWC0"]]},
    {"names": ["MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool", "BatchNormalization", "LRN",
               "DepthwiseConv2dNative", "Conv3D", "AvgPool", "MaxPool3D", "AvgPool3D", "FusedBatchNorm",
               "FusedBatchNormV2", "FusedBatchNormV3", "BiasAdd"],
     "inputs": [["NC1HWC0", "NDC1HWC0"]], "outputs": [["NC1HWC0", "NDC1HWC0"]]}
  ]
})";

constexpr auto kTargets = std::to_array<BuiltinTarget>(
    {{"cpu", kCpu}, {"onnxruntime", kOnnxRuntime}, {"ascend", kAscend}, {"nhwc", kNhwc}, {"nchw8c", kNchw8c}});

}  // namespace

std::span<const BuiltinTarget> builtin_targets() { return kTargets; }

}  // namespace sw

// The costs of TensorFlow's operators, where their traits imply none or too little.
#include "ops/rules/costs.h"

#include "analysis/control/switch_merge.h"
#include "ops/tensorflow/decode.h"
#include "support/words.h"

namespace sw::tensorflow {
namespace {

/// The filter is `[height, width, channels, multiplier]`.
Work depthwise_cost(const CostQuery& q) { return costs::products(q, q.size(1, 0) * q.size(1, 1)); }

Work matmul_cost(const CostQuery& q) {
  return costs::products(q, q.size(0, q.node.flag("transpose_a") || q.node.flag("adj_x") ? -2 : -1));
}

Work window_cost(const CostQuery& q) {
  return costs::pool(q, q.node.has_input(1) ? q.node.input(1).constant_values() : q.node.integers("ksize"));
}

Work dilation_cost(const CostQuery& q) { return {.other = 2 * q.size(1, 0) * q.size(1, 1) * q.result_count()}; }

Work local_response_cost(const CostQuery& q) {
  const Expr window = 2 * Expr(q.node.integer("depth_radius", 5)) + 1;
  return {.other = (2 * window + 3) * q.result_count()};
}

Work batch_norm_cost(const CostQuery& q) {
  return q.node.flag("is_training", true) ? costs::normalization(q) : costs::affine(q);
}

/// Each box that is kept is held against the candidates.
Work suppression_cost(const CostQuery& q) { return {.other = q.count(1) * (q.result_size(0) + 1)}; }
Work suppression_per_class_cost(const CostQuery& q) { return {.other = q.count(1) * (q.result_size(1) + 1)}; }

/// Over the last `kAxes` axes. A real transform is given its lengths.
template <int kAxes>
Work fourier_cost(const CostQuery& q) {
  const std::span<const Expr> sizes = q.sizes(0).span();
  if (sizes.size() < kAxes) throw Uncountable("a tensor has too few axes");
  const std::optional<Exprs> lengths = q.node.has_input(1) ? q.node.elements(1) : Exprs(sizes.last(kAxes));
  if (!lengths) throw Uncountable("the length of the transform is unknown");
  return costs::fourier(product(sizes.first(sizes.size() - kAxes)), product(*lengths));
}

/// A scalar is true if it is not zero, and any other tensor if it has elements.
Work if_cost(const CostQuery& q) {
  return costs::either_branch(q, ne(q.sizes(0).empty() ? costs::selector(q) : q.count(0), 0));
}

Work case_cost(const CostQuery& q) {
  const SmallVector<GraphId, 2> branches = q.node.node().subgraphs();
  const std::vector<Cond> choices = index_choices(costs::selector(q), static_cast<int>(branches.size()));
  Work work = costs::none(q);
  for (size_t i = 0; i < branches.size(); ++i) work.bodies.push_back({branches[i], indicator(choices[i])});
  return work;
}

Work while_cost(const CostQuery& q) {
  Work work = costs::running(q, "body", costs::trips(q));
  work.bodies.push_back(costs::running(q, "cond", costs::trips(q) + 1).bodies.front());
  return work;
}

}  // namespace

void add_costs(OpTable& table) {
  OpTable::Domain domain = table.domain({});
  const auto set = [&](std::string_view names, CostRule cost) {
    for (const std::string_view name : words(names)) domain.set_cost(name, cost);
  };
  set("Conv2D Conv3D", costs::convolution<1, costs::kNoBias, -1>);
  set("Conv2DBackpropInput Conv3DBackpropInputV2", costs::transposed_convolution<2, 1, costs::kNoBias, -1>);
  set("DepthwiseConv2dNative", depthwise_cost);
  set("MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", matmul_cost);
  set("Einsum", [](const CostQuery& q) { return costs::einsum(q, q.node.text("equation", "")); });

  set("AddN AccumulateNV2", costs::variadic);
  set("BiasAdd BiasAddV1 Select Range LinSpace RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal "
      "StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal StatelessRandomUniformInt "
      "StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2 StatelessRandomUniformIntV2 "
      "StatelessRandomGetKeyCounter BroadcastArgs LowerBound UpperBound",
      costs::per_result<>);
  set("Sum Prod Min All Max Any Mean ArgMax ArgMin Cumsum Cumprod UnsortedSegmentSum UnsortedSegmentProd "
      "UnsortedSegmentMin UnsortedSegmentMax SegmentSum SegmentProd SegmentMean SegmentMin SegmentMax Where TopK "
      "TopKV2 Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2 ListDiff Multinomial CheckNumerics CheckNumericsV2 "
      "ResizeArea",
      costs::per_input<>);
  set("EuclideanNorm L2Loss CumulativeLogsumexp", costs::per_input<2>);
  set("AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp ScatterNd", costs::per_input<1, 1>);
  set("TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax ScatterNdAdd ScatterNdSub ScatterAdd "
      "ScatterSub ScatterMul ScatterDiv ScatterMin ScatterMax ResourceScatterAdd ResourceScatterSub",
      costs::per_input<1, 2>);
  set("Softmax LogSoftmax", costs::softmax);
  set("BatchNormWithGlobalNormalization Dequantize", costs::affine);
  set("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel QuantizeAndDequantize "
      "QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4",
      costs::per_result<4>);
  set("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", batch_norm_cost);
  set("MaxPool AvgPool MaxPool3D AvgPool3D MaxPoolV2 MaxPoolWithArgmax", window_cost);
  set("Dilation2D", dilation_cost);
  set("LRN", local_response_cost);
  set("ResizeBilinear CropAndResize", costs::bilinear);
  set("ResizeBicubic", costs::bicubic);
  set("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
      suppression_cost);
  set("CombinedNonMaxSuppression", suppression_per_class_cost);
  set("FFT IFFT RFFT IRFFT", fourier_cost<1>);
  set("FFT2D IFFT2D RFFT2D IRFFT2D", fourier_cost<2>);

  set("Const HostConst Placeholder PlaceholderV2 PlaceholderWithDefault GuaranteeConst IdentityN Merge RefMerge "
      "ControlTrigger Assert NoOp Print PrintV2 DisableCopyOnRead Bitcast Empty TemporaryVariable RefIdentity "
      "DestroyTemporaryVariable IsVariableInitialized VarIsInitializedOp ReadVariableOp VariableShape "
      "TensorListSetItem TensorListGetItem TensorListPushBack TensorListPopBack TensorListResize TensorListLength "
      "TensorArrayWriteV3 TensorArrayReadV3 TensorArraySizeV3 TensorArrayCloseV3",
      costs::none);
  set("Snapshot DeepCopy InvertPermutation Concat ConcatV2 Pack Unpack Split SplitV Tile BroadcastTo Pad PadV2 "
      "MirrorPad Fill OneHot MatrixDiag MatrixDiagV2 MatrixDiagV3 MatrixBandPart RandomShuffle ReverseV2 "
      "ReverseSequence Roll SpaceToDepth DepthToSpace SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND "
      "ExtractImagePatches ResizeNearestNeighbor TensorScatterUpdate ScatterNdUpdate ScatterUpdate SparseToDense "
      "DynamicPartition DynamicStitch ParallelDynamicStitch Assign",
      costs::copies);
  set("Slice StridedSlice Gather GatherV2 GatherNd ResourceGather TensorListStack TensorListConcat TensorListConcatV2 "
      "TensorListGather TensorArrayGatherV3 TensorArrayConcatV3",
      costs::picks);
  set("ZerosLike OnesLike", costs::fills);
  set("TensorListFromTensor TensorListScatter TensorListScatterV2", costs::stores<0>);
  set("TensorListScatterIntoExistingList AssignVariableOp", costs::stores<1>);
  set("TensorArrayScatterV3 ResourceScatterUpdate", costs::stores<2>);

  set("PartitionedCall StatefulPartitionedCall", [](const CostQuery& q) { return costs::running(q, "f", 1); });
  set("If StatelessIf", if_cost);
  set("Case StatelessCase", case_cost);
  set("While StatelessWhile", while_cost);
}

}  // namespace sw::tensorflow

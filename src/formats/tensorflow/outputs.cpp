#include "formats/tensorflow/outputs.h"

#include <algorithm>

#include "graph/attributes.h"
#include "support/hash_map.h"
#include "support/words.h"

namespace sw::tensorflow {
namespace {

struct OutputRow {
  std::string_view ops;
  /// Their names; or `*attribute` for one list, as long as that integer says or that list of types is.
  std::string_view outputs;
};

constexpr OutputRow kOutputRows[] = {
    {"Abort Assert AssignAddVariableOp AssignSubVariableOp AssignVariableOp ControlTrigger DestroyResourceOp "
     "DisableCopyOnRead InitializeTable InitializeTableFromTextFile InitializeTableFromTextFileV2 InitializeTableV2 "
     "LookupTableImport LookupTableImportV2 LookupTableInsert LookupTableInsertV2 LookupTableRemoveV2 "
     "MergeV2Checkpoints NoOp PrintV2 ResourceStridedSliceAssign Save SaveSlices SaveV2 StackClose StackCloseV2 "
     "TensorArrayClose TensorArrayCloseV2 TensorArrayCloseV3 WriteFile",
     ""},
    {"Switch RefSwitch", "output_false output_true"},
    {"Merge RefMerge", "output value_index"},
    {"_SwitchN", "*num_outs"},
    {"IdentityN While StatelessWhile For", "*T"},
    {"If StatelessIf Case StatelessCase PartitionedCall StatefulPartitionedCall PyFunc PyFuncStateless EagerPyFunc "
     "BatchFunction RemoteCall XlaCallModule",
     "*Tout"},
    {"ShapeN ConcatOffset", "*N"},
    {"Split SplitV", "*num_split"},
    {"Unpack", "*num"},
    {"DynamicPartition", "*num_partitions"},
    {"RestoreV2", "*dtypes"},
    {"IteratorGetNext OptionalGetValue", "*output_types"},
    {"FusedBatchNorm FusedBatchNormV2", "y batch_mean batch_variance reserve_space_1 reserve_space_2"},
    {"FusedBatchNormV3 _FusedBatchNormEx",
     "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"},
    {"TopK TopKV2 ApproxTopK", "values indices"},
    {"Unique UniqueV2", "y idx"},
    {"UniqueWithCounts UniqueWithCountsV2", "y idx count"},
    {"ListDiff", "out idx"},
    {"MaxPoolWithArgmax", "output argmax"},
    {"NonMaxSuppressionV4", "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", "selected_indices selected_scores valid_outputs"},
    {"CombinedNonMaxSuppression", "nmsed_boxes nmsed_scores nmsed_classes valid_detections"},
    {"SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", "loss backprop"},
    {"BroadcastGradientArgs", "r0 r1"},
    {"TensorArrayV3", "handle flow"},
    {"TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3", "value lengths"},
    {"TensorListConcat TensorListConcatV2", "tensor lengths"},
    {"TensorListPopBack", "output_handle tensor"},
    {"QuantizeV2 Requantize QuantizeDownAndShrinkRange", "output output_min output_max"},
    {"BlockLSTM BlockLSTMV2 LSTMBlockCell", "i cs f o ci co h"},
    {"GRUBlockCell", "r u c h"},
    {"CTCGreedyDecoder", "decoded_indices decoded_values decoded_shape log_probability"},
    {"StatelessRandomGetKeyCounter", "key counter"},
    {"StatelessRandomGetKeyCounterAlg", "key counter alg"},
    {"StringSplit StringSplitV2", "indices values shape"},
    {"DecodeWav", "audio sample_rate"},
    {"Qr", "q r"},
    {"Svd", "s u v"},
};

using Table = HashMap<std::string_view, std::string_view>;

Table make_table() {
  Table table;
  for (const OutputRow& row : kOutputRows)
    for (const std::string_view op : words(row.ops)) table.emplace(op, row.outputs);
  return table;
}

/// Absent if a function's caller decides it.
std::optional<int64_t> list_length(const Node& node, std::string_view attribute) {
  if (const auto* types = find_attribute<std::vector<int64_t>>(node, attribute)) return std::ssize(*types);
  if (const auto* count = find_attribute<int64_t>(node, attribute)) return std::max<int64_t>(*count, 0);
  return std::nullopt;
}

bool updates_resource(std::string_view op) {
  return op.starts_with("ResourceScatter") || op.starts_with("ResourceApply") || op.starts_with("ResourceSparseApply");
}

}  // namespace

std::optional<OutputGroups> output_groups(const Node& node) {
  static const Table table = make_table();
  const auto found = table.find(node.op);
  if (found == table.end()) return updates_resource(node.op) ? std::optional(OutputGroups()) : std::nullopt;
  if (found->second.starts_with('*')) {
    const std::optional<int64_t> count = list_length(node, found->second.substr(1));
    return count ? std::optional(OutputGroups{{{}, *count}}) : std::nullopt;
  }
  OutputGroups groups;
  for (const std::string_view name : words(found->second)) groups.push_back({name});
  return groups;
}

}  // namespace sw::tensorflow

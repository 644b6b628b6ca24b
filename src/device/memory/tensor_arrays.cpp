#include "device/memory/tensor_arrays.h"

#include "graph/attributes.h"

namespace sw {
namespace {

/// The inputs of a writer, after the handle.
constexpr size_t kWrittenIndex = 1;
constexpr size_t kWrittenValue = 2;
constexpr size_t kSplitValue = 1;

Bounds scalar_bounds(const DeviceGraph& work, ValueId value) {
  const Tensor& tensor = work.facts()[value];
  return tensor.values.size() == 1 ? work.scope().bounds(tensor.values.front()) : Bounds();
}

}  // namespace

bool forwards_input(const Node& node) {
  const std::string_view op = node.op;
  return op == "Enter" || op == "Exit" || op == "Switch" || op == "_SwitchN" || op == "NextIteration";
}

bool is_array_handle(const Model& model, ValueId value) {
  const NodeId producer = model[value].producer;
  return model.dialect->has_frames() && producer && model[value].port == 0 && model[producer].op == "TensorArrayV3";
}

TensorArrays::TensorArrays(const DeviceGraph& work) : work_(work) {
  const Model& model = work.model();
  if (!model.dialect->has_frames()) return;
  HashMap<ValueId, ValueId> handles;
  for (const NodeId id : work.nodes()) {
    const Node& node = model[id];
    if (node.inputs.empty() || !work.computes(id)) continue;
    if (node.op == "TensorArrayV3") handles.emplace(node.outputs.front(), node.outputs.front());
    const auto found = handles.find(node.inputs.front());
    if (found == handles.end()) continue;
    const ValueId handle = found->second;
    if (forwards_input(node) || node.op == "Identity")
      for (const ValueId output : node.outputs) handles.emplace(output, handle);
    const bool writes =
        node.op == "TensorArrayWriteV3" || node.op == "TensorArrayScatterV3" || node.op == "TensorArraySplitV3";
    if (writes && node.inputs.size() > kWrittenValue) writers_[handle].push_back(id);
  }
}

std::optional<int64_t> TensorArrays::most_bytes(ValueId handle) const {
  const Model& model = work_.model();
  const auto found = writers_.find(handle);
  if (found == writers_.end()) return 0;
  const Node& array = model[model[handle].producer];
  Bounds bytes = Bounds::exactly(0);
  for (const NodeId id : found->second) {
    const Node& writer = model[id];
    const DeviceView* view =
        work_.view(writer.inputs[writer.op == "TensorArraySplitV3" ? kSplitValue : kWrittenValue], {});
    if (!view || !view->most_bytes) return std::nullopt;
    // One write in a loop can fill every slot that its index reaches.
    Bounds times = Bounds::exactly(1);
    if (writer.op == "TensorArrayWriteV3") {
      const Bounds index = scalar_bounds(work_, writer.inputs[kWrittenIndex]);
      times = index.constant() ? times : index + times;
      if (attribute_or<int64_t>(array, "dynamic_size", 0) == 0)
        times = min(times, scalar_bounds(work_, array.inputs.front()));
    }
    bytes = bytes + max(times, Bounds::exactly(0)) * Bounds::exactly(*view->most_bytes);
  }
  return bytes.high();
}

}  // namespace sw

#include "device/memory/tensor_arrays.h"

#include "graph/attributes.h"

namespace sw {
namespace {

Bounds scalar_bounds(const DeviceGraph& work, ValueId value) {
  const Tensor& tensor = work.facts()[value];
  return tensor.values.size() == 1 ? work.scope().bounds(tensor.values.front()) : Bounds();
}

}  // namespace

bool is_array_handle(const DeviceGraph& work, ValueId value) {
  const Value& handle = work.model()[value];
  return handle.producer && handle.port == 0 && work.has(handle.producer, Trait::NewArray);
}

TensorArrays::TensorArrays(const DeviceGraph& work) : work_(work) {
  const Model& model = work.model();
  HashMap<ValueId, ValueId> handles;
  for (const NodeId id : work.nodes()) {
    const Node& node = model[id];
    if (node.inputs.empty() || !work.computes(id)) continue;
    if (work.has(id, Trait::NewArray)) handles.emplace(node.outputs.front(), node.outputs.front());
    const auto found = handles.find(node.inputs.front());
    if (found == handles.end()) continue;
    const ValueId handle = found->second;
    if (work.has(id, Trait::Forwards | Trait::View))
      for (const ValueId output : node.outputs) handles.emplace(output, handle);
    const OpDef* entry = work.entry(id);
    if (!entry || entry->writes_array) writers_[handle].push_back(id);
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
    if (!work_.entry(id)) return std::nullopt;  // An unknown operator may write anything.
    const ArrayWrite ports = work_.entry(id)->writes_array.value();
    if (ports.items >= std::ssize(writer.inputs)) return std::nullopt;
    const DeviceView* view = work_.view(writer.inputs[ports.items], {});
    if (!view || !view->most_bytes) return std::nullopt;
    // One write in a loop can fill every slot that its index reaches.
    Bounds times = Bounds::exactly(1);
    if (ports.slot) {
      const Bounds index = scalar_bounds(work_, writer.inputs[*ports.slot]);
      times = index.constant() ? times : index + times;
      if (attribute_or<int64_t>(array, "dynamic_size", 0) == 0)
        times = min(times, scalar_bounds(work_, array.inputs.front()));
    }
    bytes = bytes + max(times, Bounds::exactly(0)) * Bounds::exactly(*view->most_bytes);
  }
  return bytes.high();
}

}  // namespace sw

#include "device/layout/assignment.h"

#include <algorithm>

namespace sw {

Assignment::Assignment(const DeviceGraph& work)
    : main_(work.model().main), written_(work.model().values.size()), first_port_(work.model().nodes.size()) {
  uint32_t ports = 0;
  for (const NodeId id : work.nodes()) {
    first_port_[id] = ports;
    ports += work.model()[id].inputs.size();
  }
  read_.resize(ports);
}

Placement Assignment::returned(GraphId graph, ValueId value) const {
  const auto fixed = boundary.find(value);
  return graph == main_ && fixed != boundary.end() ? fixed->second : Placement();
}

Placement Assignment::named(ValueId value) const {
  const auto found = renamed_.find(value);
  return found == renamed_.end() ? written_[value] : found->second;
}

std::span<const Conversion> Assignment::conversions_of(ValueId value) const {
  const auto found = std::ranges::equal_range(conversions, value, {}, &Conversion::value);
  return {found.begin(), found.end()};
}

bool Assignment::is_on_device(const Node& node, NodeId id) const {
  for (size_t port = 0; port < node.inputs.size(); ++port)
    if (!read(id, port).is_plain()) return true;
  return std::ranges::any_of(node.outputs, [&](ValueId value) { return value && !written(value).is_plain(); });
}

AxisLetters Assignment::origin_of(ValueId value, const Placement& placement) const {
  return placement.origin.empty() ? origins[value] : placement.origin;
}

std::string_view Assignment::layout_name(ValueId value, const Placement& placement) const {
  return placement.is_plain() ? to_string(origins[value]) : to_string(placement.layout);
}

void Assignment::derive_conversions(const DeviceGraph& work) {
  const Model& model = work.model();
  HashMap<ValueId, SmallVector<Placement, 1>> wanted;
  IdVector<ValueId, bool> is_used_as_written(model.values.size(), false);
  const auto want = [&](ValueId value, const Placement& placement) {
    if (placement == written_[value]) {
      is_used_as_written[value] = true;
    } else if (auto& others = wanted[value]; std::ranges::find(others, placement) == others.end()) {
      others.push_back(placement);
    }
  };

  for (const NodeId id : work.nodes())
    for (size_t port = 0; port < model[id].inputs.size(); ++port) {
      const ValueId input = model[id].inputs[port];
      if (!input) continue;
      // A device knows the origin shape of each tensor, whatever its layout.
      if (work.has(id, Trait::ShapeQuery)) read(id, port) = written_[input];
      want(input, read(id, port));
    }
  for (const GraphId graph : work.graphs())
    for (const ValueId result : results_of(work, graph)) {
      const Placement placement = returned(graph, result);
      want(result, placement);
      if (model[result].graph == graph && placement != written_[result]) renamed_.emplace(result, placement);
    }
  for (const ValueId value : model.values.ids()) {
    const auto found = wanted.find(value);
    if (found == wanted.end()) continue;
    for (const Placement& placement : found->second) conversions.push_back({value, placement});
    if (work.is_constant(value) && !is_used_as_written[value]) renamed_.emplace(value, found->second.front());
  }
}

std::vector<ValueId> results_of(const DeviceGraph& work, GraphId graph) {
  std::vector<ValueId> results = work.model()[graph].outputs.to_vector();
  if (graph == work.model().main)
    results.insert(results.end(), work.facts().outputs.begin(), work.facts().outputs.end());
  std::erase(results, ValueId());
  return results;
}

}  // namespace sw

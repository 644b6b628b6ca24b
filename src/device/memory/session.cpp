#include "device/memory/session.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "device/memory/orders.h"
#include "ops/frontend.h"
#include "support/error.h"

namespace sw {
namespace {

/// The runtime searches depth first from the last node that nothing reads, and enters a node's producers from the
/// latest made to the earliest. Nodes that its optimizer makes come after all those of the file.
std::vector<NodeId> session_order(const DeviceGraph& work, const SessionMemory& memory, bool with_replacements) {
  const Model& model = work.model();
  IdVector<NodeId, bool> is_read(model.nodes.size(), false);
  for (const NodeId id : model[model.main].nodes)
    for (const NodeId earlier : work.predecessors(id)) is_read[earlier] = true;
  std::vector<NodeId> roots(model[model.main].nodes.rbegin(), model[model.main].nodes.rend());
  std::erase_if(roots, [&](NodeId id) { return is_read[id]; });
  return depth_first(model, roots, [&](NodeId id) {
    SmallVector<NodeId> needs = work.predecessors(id);
    std::ranges::sort(needs, std::greater(), [&](NodeId need) {
      return std::pair(with_replacements && memory.kernels[need].may_be_replaced, model[need].position);
    });
    return needs;
  });
}

}  // namespace

SessionMemory session_memory(const DeviceGraph& work, const Buffers& buffers, Footprints& footprints) {
  const Model& model = work.model();
  const auto describe = frontend_of(model).describe_session;
  if (!describe)
    throw JobError(format("the target {} does not run {} models", quote(work.target().name), model.dialect->name));
  if (!work.target().precision.empty())
    throw InputError(format("the target {} takes no --precision", quote(work.target().name)));

  SessionMemory memory;
  for (const ValueId value : model.values.ids()) {
    memory.bytes.add(buffers[BufferId(value.index())].bytes);
    memory.is_constant.add(work.is_constant(value));
  }
  for (const NodeId id : work.nodes())
    for (const ValueId input : model[id].inputs)
      if (input && work.computes(id) && !buffers[BufferId(input.index())].is_listed)
        memory.bytes[input] = footprints.most_bytes(input, {});
  describe(model, work.facts(), memory);
  return memory;
}

Lifetimes session_lifetimes(const DeviceGraph& work, const Assignment& assignment, Buffers buffers,
                            const SessionMemory& memory) {
  for (Buffer& buffer : buffers)
    if (buffer.is_listed) buffer.bytes = memory.bytes[buffer.value];
  Lifetimes plain = trace_lifetimes(work, assignment, session_order(work, memory, false), buffers, &memory);
  Lifetimes fused = trace_lifetimes(work, assignment, session_order(work, memory, true), std::move(buffers), &memory);
  return fused.live[fused.peak()] > plain.live[plain.peak()] ? std::move(fused) : std::move(plain);
}

}  // namespace sw

#include "device/memory/lifetimes.h"

#include <algorithm>

#include "device/memory/instances.h"
#include "device/memory/tensor_arrays.h"
#include "graph/frames.h"
#include "support/error.h"

namespace sw {
namespace {

/// What happens at one tick: a node runs, or a conversion or the entry to a subgraph fills a buffer.
struct Event {
  NodeId node;
  BufferId filled;
  BufferId source;  ///< What that gets its elements from, where it is one buffer.
  Tick tick = 0;
};

class LivenessBuilder {
 public:
  LivenessBuilder(const DeviceGraph& work, const Assignment& assignment, std::vector<NodeId> order, Buffers buffers,
                  const SessionMemory* session)
      : work_(work),
        model_(work.model()),
        assignment_(assignment),
        session_(session),
        result_{.order = std::move(order), .buffers = std::move(buffers)},
        buffers_(result_.buffers),
        block_of_(buffers_.size()) {}

  Lifetimes run() {
    walk(model_.main, result_.order);
    hold_through_dataflow_loops();
    for (const Event& event : events_) allocate(event);
    add_up();
    add_workspace();
    return std::move(result_);
  }

 private:
  BufferId buffer(ValueId value, const Placement& placement) const {
    return buffer_of(work_, assignment_, value, placement);
  }
  static BufferId as_written(ValueId value) { return BufferId(value.index()); }

  void define(BufferId id) { buffers_[id].first = buffers_[id].last = now_; }

  void use(BufferId id, GraphId from) {
    buffers_[id].last = now_;
    buffers_[id].is_read = true;
    if (model_[buffers_[id].value].graph != from) captured_.push_back(id);
  }

  void walk(GraphId graph, std::span<const NodeId> nodes) {
    const bool is_main = graph == model_.main;
    for (size_t i = 0; i < model_[graph].inputs.size() && !is_main; ++i) {
      const BufferId input = as_written(model_[graph].inputs[i]);
      const ValueId argument = buffers_[input].is_listed ? argument_for(work_, graph, i) : ValueId();
      define(input);
      events_.push_back({.filled = input, .source = argument ? buffer(argument, {}) : BufferId(), .tick = now_});
    }
    for (const ValueId input : model_[graph].inputs)
      if (!model_[input].producer) convert(input);
    for (const NodeId id : nodes) {
      visit(id);
      if (is_main) result_.step_ends.push_back(now_);
    }
    ++now_;
    for (const ValueId result : results_of(work_, graph))
      use(buffer(result, assignment_.returned(graph, result)), graph);
    // Any node that gets hold of a TensorArray's handle may use its items.
    for (const NodeId id : nodes)
      if (const auto& outputs = model_[id].outputs;
          !outputs.empty() && outputs.front() && is_array_handle(work_, outputs.front()))
        use(as_written(outputs.front()), graph);
    // A loop writes the next trip's inputs while this trip's results are live.
    if (!is_main)
      for (const ValueId input : model_[graph].inputs) use(as_written(input), graph);
  }

  void visit(NodeId id) {
    const Node& node = model_[id];
    ++now_;
    // A loop fills its results trip by trip. A call or a branch hands them over at its end.
    const bool results_come_last = !node.subgraphs().empty() && runs_once(work_, id);
    if (!results_come_last) define_results(id);
    if (work_.computes(id) || node.outputs.empty()) {
      run_subgraphs(node);
      for (size_t port = 0; port < node.inputs.size(); ++port)
        if (node.inputs[port]) use(buffer(node.inputs[port], assignment_.read(id, port)), node.graph);
    } else {
      // A node that never runs is still in the order, and a runtime may well keep its inputs for it.
      for (const ValueId input : work_.reads(id)) buffers_[as_written(input)].last = now_;
    }
    if (results_come_last) define_results(id);
    for (const ValueId output : node.outputs)
      if (output) buffers_[as_written(output)].last = now_;
    for (const ValueId output : node.outputs)
      if (output) convert(output);
  }

  void define_results(NodeId id) {
    events_.push_back({.node = id, .tick = now_});
    for (const ValueId output : model_[id].outputs)
      if (output) define(as_written(output));
  }

  /// What a subgraph reads from outside stays live until its owner is done, since a body runs many times.
  void run_subgraphs(const Node& node) {
    const size_t earlier = captured_.size();
    for (const GraphId graph : node.subgraphs()) {
      ++now_;
      walk(graph, model_[graph].nodes);
    }
    const std::vector<BufferId> captured(captured_.begin() + static_cast<ptrdiff_t>(earlier), captured_.end());
    captured_.resize(earlier);
    for (const BufferId id : captured) use(id, node.graph);
  }

  void convert(ValueId value) {
    if (work_.is_constant(value)) return;
    for (const Conversion& conversion : assignment_.conversions_of(value)) {
      const BufferId id = buffer(value, conversion.to);
      events_.push_back({.filled = id, .source = as_written(value), .tick = ++now_});
      define(id);
      use(as_written(value), model_[value].graph);
    }
  }

  /// A dataflow loop repeats its nodes in no fixed order, so whatever is live during it is live throughout.
  void hold_through_dataflow_loops() {
    for (const NodeId id : work_.nodes())
      if (model_[id].graph != model_.main && role_of(model_, id) == Role::Enter)
        throw JobError(
            format("cannot plan the dataflow loop at {}, which is inside a function", quote(model_.label(id))));
    const std::vector<std::pair<Tick, Tick>> spans = dataflow_loop_spans();
    if (spans.empty()) return;
    const auto span_at = [&](Tick tick) {
      const auto span = std::ranges::lower_bound(spans, tick, {}, &std::pair<Tick, Tick>::second);
      return span != spans.end() && span->first <= tick ? *span : std::pair(tick, tick);
    };
    for (Buffer& buffer : buffers_) {
      buffer.first = span_at(buffer.first).first;
      buffer.last = span_at(buffer.last).second;
    }
  }

  /// Disjoint and in order. Each ends a tick after its last node, so that no result there takes an operand's place.
  std::vector<std::pair<Tick, Tick>> dataflow_loop_spans() const {
    const std::vector<FrameGroup> groups = frame_groups(model_);
    if (groups.empty()) return {};
    IdVector<NodeId, uint32_t> step(model_.nodes.size());
    for (uint32_t i = 0; i < result_.order.size(); ++i) step[result_.order[i]] = i;
    std::vector<std::pair<Tick, Tick>> spans;
    for (const FrameGroup& group : groups) {
      if (!group.has_loop) continue;
      const auto [first, last] = std::ranges::minmax(group.nodes, {}, [&](NodeId id) { return step[id]; });
      spans.emplace_back(step[first] == 0 ? 0 : result_.step_ends[step[first] - 1] + 1,
                         result_.step_ends[step[last]] + 1);
    }
    std::ranges::sort(spans);
    std::vector<std::pair<Tick, Tick>> joined;
    for (const auto& span : spans) {
      if (joined.empty() || joined.back().second < span.first) joined.push_back(span);
      joined.back().second = std::max(joined.back().second, span.second);
    }
    return joined;
  }

  void allocate(const Event& event) {
    if (event.filled)
      return place(event.filled, event.source && agree(event.source, event.filled) ? event.source : BufferId());
    const Node& node = model_[event.node];
    for (size_t port = 0; port < node.outputs.size(); ++port) {
      if (!node.outputs[port]) continue;
      const bool may_share = port == 0 && work_.facts()[node.outputs[port]].reached;
      place(as_written(node.outputs[port]), may_share ? shared_operand(event) : BufferId());
    }
  }

  const DeviceView* view(BufferId id) const {
    return work_.view(buffers_[id].value, placement_of(work_, assignment_, id));
  }

  /// Whether two buffers of the same elements in the same origin order have the same bytes.
  bool agree(BufferId a, BufferId b) const {
    if (work_.device_dtype(buffers_[a].value) != work_.device_dtype(buffers_[b].value)) return false;
    if (placement_of(work_, assignment_, a).is_plain() && placement_of(work_, assignment_, b).is_plain()) return true;
    return view(a) && view(b) && (view(a) == view(b) || provably_agree(view(a)->map, view(b)->map, work_.scope()));
  }

  /// Whether each element of the result lies exactly where the operand's does.
  bool lines_up(BufferId operand, BufferId result) const {
    const DeviceView* a = view(operand);
    const DeviceView* b = view(result);
    if (!a || !b || bit_width(a->dtype) != bit_width(b->dtype) || bit_width(a->dtype) < 8) return false;
    const auto same = [&](Expr x, Expr y) { return x == y || work_.scope().provably_equal(x, y); };
    return placement_of(work_, assignment_, operand) == placement_of(work_, assignment_, result) &&
           std::ranges::equal(a->shape, b->shape, same);
  }

  /// The operand of which the first result is a view, or over which it can be written.
  BufferId shared_operand(const Event& event) const {
    const Node& node = model_[event.node];
    const BufferId result = as_written(node.outputs.front());
    if (!buffers_[result].is_listed || node.inputs.empty() || !node.inputs.front()) return {};
    const auto operand = [&](size_t port) { return buffer(node.inputs[port], assignment_.read(event.node, port)); };
    if (session_) {
      const std::optional<int> port = session_->kernels[event.node].shares;
      return port ? operand(*port) : BufferId();
    }
    if (is_view(event.node)) return agree(operand(0), result) ? operand(0) : BufferId();
    if (!work_.has(event.node, Trait::Elementwise)) return {};
    for (size_t port = 0; port < node.inputs.size(); ++port) {
      if (!node.inputs[port] || !buffers_[operand(port)].owner) continue;
      if (result_.blocks[block_of_[operand(port)]].last == event.tick && lines_up(operand(port), result))
        return operand(port);
    }
    return {};
  }

  bool is_view(NodeId id) const { return work_.has(id, Trait::View) || work_.passes(id, &Properties::is_view); }

  void place(BufferId id, BufferId source) {
    Buffer& buffer = buffers_[id];
    if (!buffer.is_listed) return;
    buffer.alias_of = source;
    buffer.owner = source ? buffers_[source].owner : id;
    if (!buffer.owner) return;
    block_of_[id] = source ? block_of_[source] : static_cast<uint32_t>(result_.blocks.size());
    if (!source) result_.blocks.push_back({.owner = id, .first = buffer.first});
    Block& block = result_.blocks[block_of_[id]];
    block.bytes = std::max(block.bytes, work_.target().memory.aligned(buffer.bytes));
    block.last = std::max(block.last, buffer.last);
  }

  void add_up() {
    std::vector<int64_t>& live = result_.live;
    live.assign(now_ + 2, 0);
    // Every sum of blocks fits int64 if this one does.
    int64_t all = 0;
    for (const Block& block : result_.blocks) {
      all = checked_add(all, block.bytes);
      live[block.first] += block.bytes;
      live[block.last + 1] -= block.bytes;
    }
    for (size_t tick = 1; tick < live.size(); ++tick) live[tick] += live[tick - 1];
    live.pop_back();
  }

  void add_workspace() {
    result_.workspace.assign(result_.live.size(), session_ ? session_->bookkeeping : 0);
    if (!session_) return;
    for (const Event& event : events_)
      if (event.node && work_.computes(event.node))
        result_.workspace[event.tick] = checked_add(session_->bookkeeping, session_->kernels[event.node].workspace);
    for (size_t tick = 0; tick < result_.live.size(); ++tick)
      result_.live[tick] = checked_add(result_.live[tick], result_.workspace[tick]);
  }

  const DeviceGraph& work_;
  const Model& model_;
  const Assignment& assignment_;
  const SessionMemory* session_;
  Lifetimes result_;
  Buffers& buffers_;
  IdVector<BufferId, uint32_t> block_of_;
  std::vector<Event> events_;
  std::vector<BufferId> captured_;  ///< Read by the subgraphs being walked, from outside them.
  Tick now_ = 0;
};

}  // namespace

BufferId buffer_of(const DeviceGraph& work, const Assignment& assignment, ValueId value, const Placement& placement) {
  if (placement == assignment.written(value)) return BufferId(value.index());
  const std::span<const Conversion> conversions = assignment.conversions_of(value);
  const Conversion& conversion = *std::ranges::find(conversions, placement, &Conversion::to);
  return BufferId(work.model().values.size() + (&conversion - assignment.conversions.data()));
}

const Placement& placement_of(const DeviceGraph& work, const Assignment& assignment, BufferId buffer) {
  const size_t values = work.model().values.size();
  return buffer.index() < values ? assignment.written(ValueId(buffer.index()))
                                 : assignment.conversions[buffer.index() - values].to;
}

size_t Lifetimes::step_of(Tick tick) const { return std::ranges::lower_bound(step_ends, tick) - step_ends.begin(); }

Tick Lifetimes::peak() const { return static_cast<Tick>(std::ranges::max_element(live) - live.begin()); }

Lifetimes trace_lifetimes(const DeviceGraph& work, const Assignment& assignment, std::vector<NodeId> order,
                          Buffers buffers, const SessionMemory* session) {
  return LivenessBuilder(work, assignment, std::move(order), std::move(buffers), session).run();
}

}  // namespace sw

#include "rewrite/driver.h"

#include <algorithm>
#include <deque>

namespace sw {
namespace {

/// Moving one control edge searches all those of its node, so what a node with more than this waits for stays.
constexpr size_t kMaxEditedEdges = 4096;

class Worklist {
 public:
  explicit Worklist(const Model& model) : model_(model), queued_(model.nodes.size()) {
    for (const NodeId node : nested_nodes(model, model.main)) push(node);
  }

  /// A new node goes first, so that it is settled before its readers. Others wait their turn, so that
  /// many changes to the inputs of one node cost one visit.
  void push(NodeId node) {
    if (node.index() >= queued_.size()) queued_.resize(model_.nodes.size());
    if (queued_[node.index()]) return;
    queued_[node.index()] = true;
    node.index() >= seen_ ? fresh_.push_back(node) : waiting_.push_back(node);
  }

  NodeId pop() {
    seen_ = model_.nodes.size();
    std::deque<NodeId>& queue = fresh_.empty() ? waiting_ : fresh_;
    if (queue.empty()) return {};
    const NodeId node = queue.front();
    queue.pop_front();
    queued_[node.index()] = false;
    return node;
  }

 private:
  const Model& model_;
  std::vector<bool> queued_;
  size_t seen_ = queued_.size();
  std::deque<NodeId> fresh_;
  std::deque<NodeId> waiting_;
};

/// Facts say nothing of a node that never runs, and the nodes that steer a dataflow graph are its structure.
/// Passes speak of a node's first output, which a node may lack only where control edges give it a purpose.
bool is_off_limits(const Workspace& w, NodeId node) {
  if (!w.model.dialect->has_control_edges && !w.output(node)) return true;
  const Form form = w.match->form(node);
  const auto is_void = [&](ValueId value) { return value && (!w.facts[value].reached || w.rewriter.is_input(value)); };
  const auto waits_for_many = [&](NodeId follower) { return w.model[follower].after->size() > kMaxEditedEdges; };
  return form == Form::Switch || form == Form::Merge || form == Form::Frame ||
         std::ranges::any_of(w.model[node].outputs, is_void) ||
         std::ranges::any_of(w.rewriter.followers(node), waits_for_many);
}

/// The nodes that compute the conditions of Asserts from sizes. Their facts rest on those very Asserts.
HashSet<NodeId> assert_conditions(const Workspace& w) {
  HashSet<NodeId> found;
  std::vector<ValueId> pending;
  for (const NodeId node : w.model[w.model.main].nodes)
    if (w.match->form(node) == Form::Assert) pending.push_back(w.input(node));
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    const NodeId node = value ? w.model[value].producer : NodeId();
    const Tensor& fact = w.facts[value];
    const bool follows_sizes = !fact.reached || !fact.values.empty() || !fact.reals.empty();
    if (!node || !follows_sizes || !found.insert(node).second) continue;
    pending.insert(pending.end(), w.model[node].inputs.begin(), w.model[node].inputs.end());
  }
  return found;
}

}  // namespace

HashSet<NodeId> guarded_nodes(const Workspace& w) {
  HashSet<NodeId> guarded = assert_conditions(w);
  guarded.insert(w.pinned.begin(), w.pinned.end());
  for (const NodeId node : w.model[w.model.main].nodes) {
    if (!w.model[node].graph) continue;
    const std::vector<NodeId> sought = w.match->sought_form(node);
    guarded.insert(sought.begin(), sought.end());
  }
  return guarded;
}

bool run_passes(Workspace& w, std::span<const NodePass> passes, PassState state) {
  const HashSet<NodeId> guarded = guarded_nodes(w);
  Worklist worklist(w.model);
  w.rewriter.take_touched();
  bool changed = false;
  while (const NodeId node = worklist.pop()) {
    if (!w.model[node].graph || is_off_limits(w, node) || guarded.contains(node)) continue;
    const bool rewritten = std::ranges::any_of(passes, [&](NodePass pass) {
      w.focus(node);
      return pass(w, state, node);
    });
    w.rewriter.erase_orphans();
    // A pass that gives up may have built nodes, whose removal touches the node itself.
    for (const NodeId touched : w.rewriter.take_touched())
      if (rewritten) worklist.push(touched);
    changed |= rewritten;
  }
  return changed;
}

}  // namespace sw

// Chooses, for each use of a computed size, between the nodes that compute it now and new ones made
// from its expression. The choices stand only if together they leave the graph with fewer nodes.
//
// A value is offered to the size builder only once all that it depends on is settled, so no new
// edge can close a cycle.
#include <algorithm>

#include "rewrite/driver.h"
#include "rewrite/simplify/targets.h"
#include "rewrite/size_builder.h"

namespace sw {
namespace {

/// Keeping more nodes than this for one size is taken to cost more than any rebuilding.
constexpr size_t kLargestCone = 32;

/// ONNX Runtime's optimizer puts -1 for the only computed entry of a Reshape's target, which fails beside a size of 0.
bool survives_optimizer(Scope& scope, const Exprs& target, const Exprs& sizes) {
  if (std::ranges::count_if(target, [](Expr entry) { return !entry.is_constant(); }) != 1) return true;
  return std::ranges::equal(target, sizes,
                            [&](Expr entry, Expr size) { return entry != 0 || scope.provably(gt(size, 0)); });
}

class Rebuilder {
 public:
  Rebuilder(Workspace& w, GraphId graph, const HashSet<NodeId>& guarded, std::vector<bool>& kept)
      : w_(w),
        graph_(graph),
        nodes_(w.model[graph].nodes.to_vector()),
        guarded_(guarded),
        kept_(kept),
        sizes_(*w.build, w.facts) {}

  bool run() {
    if (std::ranges::none_of(nodes_, [&](NodeId node) { return is_size(w_.output(node)); })) return false;
    for (const ValueId input : w_.model[graph_].inputs) offer(input);
    for (const NodeId node : needed_nodes()) keep(node);
    if (cost_ >= std::ranges::count_if(nodes_, [&](NodeId node) { return counts(node); })) return false;
    for (const auto& [use, value] : changes_) w_.rewriter.set_input(use.node, use.index, value);
    return true;
  }

 private:
  bool counts(NodeId node) const { return w_.match->form(node) != Form::Literal; }

  void offer(ValueId value) {
    if (value && !w_.is_gated(w_.model[value].producer)) sizes_.offer(value);
  }

  /// The producer of a value, if that lies in this graph and is not kept so far.
  NodeId open_producer(ValueId value) const {
    const NodeId node = value ? w_.model[value].producer : NodeId();
    return node && w_.model[node].graph == graph_ && !kept_[node.index()] ? node : NodeId();
  }

  /// Whether it could be built from its expressions.
  bool is_size(ValueId value) const {
    const Tensor& fact = w_.facts[value];
    return !fact.values.empty() && (fact.dtype == DType::Int64 || fact.dtype == DType::Int32) && fact.ranked() &&
           fact.rank() <= 1 && w_.model[value].producer && !w_.is_literal(value) &&
           !w_.is_gated(w_.model[value].producer) && !guarded_.contains(w_.model[value].producer);
  }

  /// The nodes that stay however the sizes are computed, in their order.
  std::vector<NodeId> needed_nodes() const {
    HashSet<NodeId> needed;
    std::vector<NodeId> found;
    const auto is_needed = [&](ValueId value) {
      return value && (w_.rewriter.is_output(value) || w_.rewriter.is_input(value) ||
                       std::ranges::any_of(w_.rewriter.uses(value), [&](Use use) {
                         return w_.model[use.node].graph != graph_ || (needed.contains(use.node) && !is_size(value));
                       }));
    };
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      const auto& outputs = w_.model[*node].outputs;
      if (outputs.empty() || w_.is_gated(*node) || w_.rewriter.has_followers(*node) ||
          std::ranges::any_of(outputs, is_needed)) {
        needed.insert(*node);
        found.push_back(*node);
      }
    }
    std::ranges::reverse(found);
    return found;
  }

  /// Keeps a node, and those of its producers that rebuilding does not spare.
  void keep(NodeId root) {
    if (kept_[root.index()]) return;
    kept_[root.index()] = true;
    for (std::vector<Use> stack{{root, 0}}; !stack.empty();) {
      const Use use = stack.back();
      if (use.index == w_.model[use.node].inputs.size()) {
        cost_ += counts(use.node) ? 1 : 0;
        for (const ValueId output : w_.model[use.node].outputs) offer(output);
        stack.pop_back();
        continue;
      }
      ++stack.back().index;
      const ValueId value = w_.input(use.node, use.index);
      const NodeId producer = open_producer(value);
      if (value && w_.model[value].graph != graph_) offer(value);
      if (!producer || (is_size(value) && rebuild(use, value))) continue;
      kept_[producer.index()] = true;
      stack.push_back({producer, 0});
    }
  }

  /// How many more nodes would stay if `value` were kept as it is.
  int64_t cone(ValueId value) const {
    SmallVector<NodeId, kLargestCone> nodes{open_producer(value)};
    for (size_t i = 0; i < nodes.size(); ++i) {
      for (const ValueId input : w_.model[nodes[i]].inputs) {
        const NodeId producer = open_producer(input);
        if (producer && counts(producer) && std::ranges::find(nodes, producer) == nodes.end())
          nodes.push_back(producer);
        if (nodes.size() == kLargestCone) return kLargestCone;
      }
    }
    return std::ssize(nodes);
  }

  /// The lists of elements that would all do for this use.
  SmallVector<Exprs> alternatives(Use use, const Tensor& fact) const {
    SmallVector<Exprs> lists{Exprs(fact.values.begin(), fact.values.end())};
    const Form form = w_.match->form(use.node);
    const Tensor& data = w_.facts[w_.input(use.node)];
    const Tensor& result = w_.facts[w_.output(use.node)];
    if (use.index != 1 || fact.rank() != 1 || !result.ranked()) return lists;
    Scope& scope = w_.facts.scope();
    if (form == Form::Reshape) {
      const Zero zero = w_.match->zero(use.node);
      if (zero == Zero::IsSize || std::ranges::all_of(result.sizes(), [&](Expr e) { return scope.provably(gt(e, 0)); }))
        lists.push_back(result.sizes());
      const std::optional<Exprs> plain = plainest_target(scope, data.shape, result.sizes(), zero);
      if (plain && survives_optimizer(scope, *plain, result.sizes())) lists.push_back(*plain);
    } else if (form == Form::Expand && data.ranked()) {
      lists.push_back(result.sizes());
      Exprs plain = result.sizes();
      for (int from_end = 1; from_end <= data.rank(); ++from_end)
        if (w_.provably_equal(data.size(-from_end), result.size(-from_end))) plain[plain.size() - from_end] = 1;
      if (!w_.match->lists_every_size(use.node)) lists.push_back(plain);
    }
    return lists;
  }

  struct Built {
    ValueId value;
    int64_t cost = 0;
  };

  Built build(const Tensor& like, const Exprs& elements) {
    const size_t first = w_.model.nodes.size();
    Built built{sizes_.tensor(like.dtype, like.rank(), elements)};
    for (size_t i = first; i < w_.model.nodes.size(); ++i) built.cost += counts(NodeId(i)) ? 1 : 0;
    return built;
  }

  bool rebuild(Use use, ValueId value) {
    const Tensor& fact = w_.facts[value];
    w_.build->place(graph_, "sizes");
    const size_t mark = sizes_.mark();
    const SmallVector<Exprs> lists = alternatives(use, fact);
    const Exprs* best = nullptr;
    int64_t least = cone(value);
    for (const Exprs& list : lists) {
      if (const Built trial = build(fact, list); trial.value && trial.cost < least) {
        best = &list;
        least = trial.cost;
      }
      sizes_.forget(mark);
      if (least == 0) break;
    }
    if (!best) return false;
    changes_.emplace_back(use, build(fact, *best).value);
    cost_ += least;
    return true;
  }

  Workspace& w_;
  GraphId graph_;
  std::vector<NodeId> nodes_;
  const HashSet<NodeId>& guarded_;
  std::vector<bool>& kept_;
  SizeBuilder sizes_;
  std::vector<std::pair<Use, ValueId>> changes_;
  int64_t cost_ = 0;
};

}  // namespace

bool rebuild_sizes(Workspace& w) {
  std::vector<GraphId> graphs{w.model.main};
  for (const NodeId node : nested_nodes(w.model, w.model.main))
    for (const GraphId subgraph : w.model[node].subgraphs()) graphs.push_back(subgraph);
  std::vector<bool> kept(w.model.nodes.size());
  const HashSet<NodeId> guarded = guarded_nodes(w);
  bool changed = false;
  for (const GraphId graph : graphs) changed |= Rebuilder(w, graph, guarded, kept).run();
  w.rewriter.erase_orphans();
  return changed;
}

}  // namespace sw

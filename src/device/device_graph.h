// An analysed model together with a target: what every question about a device starts from.
//
// Rules never see a device view. It is derived here from the finished facts, with each tensor's inferred dtype.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "analysis/facts.h"
#include "analysis/node_view.h"
#include "analysis/op_table.h"
#include "device/layout/index_map.h"
#include "device/target.h"
#include "support/hash_map.h"

namespace sw {

/// A shape under a placement. Tensors that look alike share one.
struct DeviceView {
  DType dtype = DType::Unknown;
  Blocks blocks;
  IndexMap map;
  Shape shape;
  bool may_have_padding = false;
  /// At the worst allowed size, before the target's rounding. Absent if there is no bound within int64.
  std::optional<int64_t> most_elements;
  std::optional<int64_t> most_bytes;
};

enum class Lifespan : uint8_t {
  Run,       ///< Given to a run, or computed by it.
  Constant,  ///< A weight, or computed from weights alone ahead of time.
  Variable,  ///< State that outlives a run.
};

/// It caches as it answers: use it from one thread at a time, and only while its arguments live.
class DeviceGraph {
 public:
  DeviceGraph(const Model& model, const OpTable& table, const Facts& facts, const Target& target);

  const Model& model() const { return model_; }
  const Facts& facts() const { return facts_; }
  const Target& target() const { return target_; }
  Scope& scope() const { return facts_.scope; }

  /// The main graph and all its subgraphs, outer ones first.
  const std::vector<GraphId>& graphs() const { return graphs_; }
  /// Their nodes, each after those that it reads.
  const std::vector<NodeId>& nodes() const { return nodes_; }
  /// Null for an operator without one.
  const OpDef* entry(NodeId node) const { return defs_[node]; }
  NodeView node_view(NodeId node) const { return {model_, node, facts_}; }
  bool has(NodeId node, Trait trait) const { return defs_[node] != nullptr && defs_[node]->is(trait); }
  /// What one of the tests on its entry says of a node. False if there is no such test.
  bool passes(NodeId node, NodeTest Properties::* test) const {
    return defs_[node] != nullptr && defs_[node]->*test != nullptr && (defs_[node]->*test)(node_view(node));
  }
  /// As far as its entry tells; a node without one may do anything.
  bool may_have_effects(NodeId node) const { return !defs_[node] || has(node, Trait::Impure | Trait::ControlFlow); }
  /// Whether a run has to execute it: it is reached, and is no input, constant or variable.
  bool computes(NodeId node) const;

  Lifespan lifespan(ValueId value) const { return lifespans_[value]; }
  bool is_constant(ValueId value) const { return lifespan(value) == Lifespan::Constant; }
  bool is_graph_input(ValueId value) const { return is_graph_input_[value]; }
  /// The values that a node reads, through its subgraphs too.
  SmallVector<ValueId> reads(NodeId node) const;
  /// Their producers, and the nodes at the start of its control edges. A node may be listed twice.
  SmallVector<NodeId> predecessors(NodeId node) const;
  DType device_dtype(ValueId value) const;
  /// Null if the tensor's rank is unknown, or it cannot take this placement.
  const DeviceView* view(ValueId value, const Placement& placement) const;

 private:
  struct ViewKey {
    Shape shape;
    Placement placement;
    DType dtype;

    bool operator==(const ViewKey&) const = default;
    size_t hash() const;
  };

  void survey(GraphId graph, const OpTable& table);
  Lifespan lifespan_of_results(NodeId id) const;
  const DeviceView* derive(const ViewKey& key) const;

  const Model& model_;
  const Facts& facts_;
  const Target& target_;
  std::vector<GraphId> graphs_;
  std::vector<NodeId> nodes_;
  IdVector<NodeId, const OpDef*> defs_;
  IdVector<ValueId, Lifespan> lifespans_;
  IdVector<ValueId, bool> is_graph_input_;
  mutable HashMap<ViewKey, const DeviceView*> known_views_;
  mutable std::deque<DeviceView> views_;
};

/// The bits that an element takes. A string counts as its handle alone.
int stored_bits(DType dtype);

/// The bytes of `count` elements, if that is known and fits int64.
std::optional<int64_t> bytes_of(std::optional<int64_t> count, DType dtype);
/// The most bytes that a view's padding takes at any allowed size.
std::optional<int64_t> most_padding_bytes(const DeviceView& view, Scope& scope);
/// For comparing sizes that may have no bound: the bytes with each symbol at its largest, or else at 256.
double nominal_bytes(const Shape& shape, DType dtype, Scope& scope);
/// The most elements that a shape has at any allowed size. Absent if there is no bound within int64.
std::optional<int64_t> most_elements(const Shape& shape, Scope& scope);

}  // namespace sw

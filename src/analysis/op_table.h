// The operators that an analysis knows. An entry carries all that is particular to one operator, so
// that passes need no lists of operator names.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/op.h"
#include "analysis/port_layout.h"

namespace sw {

class Evaluation;
class NodeView;
class SchemaChecker;
struct AxisQuery;
struct AxisUse;
struct CostQuery;
struct Work;

/// Gives the facts of a node's outputs, in order. Outputs beyond those given are unknown.
using Rule = std::function<Tensors(Op&)>;
/// Computes a node's outputs from constants (`kernels/`).
using Kernel = void (*)(Evaluation&);

enum class Trait : uint32_t {
  None = 0,
  Elementwise = 1U << 0U,     ///< Each element of output 0 comes from the inputs' elements at its broadcast index.
  View = 1U << 1U,            ///< Output 0 has the elements of input 0, in the same order.
  Impure = 1U << 2U,          ///< Random or stateful: never folded or merged.
  ShapeQuery = 1U << 3U,      ///< Reads its inputs' shapes, and none of their elements.
  Commutative = 1U << 4U,     ///< The order of its inputs does not matter.
  Quantization = 1U << 5U,    ///< Marks a quantized tensor: folding it would undo that.
  ControlFlow = 1U << 6U,     ///< Its rule runs subgraphs, and itself says which outputs depend on data.
  TakesUnreached = 1U << 7U,  ///< Its rule runs even if some input is unreached.
  AxesInPlace = 1U << 8U,     ///< Where its inputs and outputs have one rank, their axes mean the same, in order.
  Permutes = 1U << 9U,        ///< Output 0 is input 0 with its axes in another order, which `axes` gives.
  Forwards = 1U << 10U,       ///< Each output that is reached is input 0 itself.
  Branch = 1U << 11U,         ///< Input 0 picks a subgraph, which runs once on the other inputs.
  Call = 1U << 12U,           ///< Runs a function once on its inputs.
  Variable = 1U << 13U,       ///< Its output is state that outlives a run.
  EmptyList = 1U << 14U,      ///< Its output is a container that holds no tensor yet.
  HostMaps = 1U << 15U,       ///< Its output holds maps, which take no memory on a device.
  NewArray = 1U << 16U,       ///< Output 0 is the handle of an array of tensors, with as many slots as input 0 says.
  Regroups = 1U << 17U,       ///< May cut the elements of input 0 into rows, whatever its axes are.
};

constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}

/// What the operator does along one axis of an input (`analysis/axis_use.h`).
using AxisRule = AxisUse (*)(const AxisQuery&);
/// What the axes at a port mean (`analysis/port_layout.h`).
using LayoutRule = PortLayout (*)(const NodeView&, Port);
/// What one run of a node costs (`analysis/work.h`).
using CostRule = Work (*)(const CostQuery&);
using NodeTest = bool (*)(const NodeView&);

/// The inputs of an operator that writes into the array whose handle is input 0.
struct ArrayWrite {
  int items = 0;
  std::optional<int> slot;  ///< If it writes one item: the input that says where.
};

/// What is known of an operator besides its rule. Each default is the pessimistic answer, and each function reads a
/// `NodeView`, since the answer may depend on attributes and ranks.
struct Properties {
  Trait traits = Trait::None;
  AxisRule axes = nullptr;  ///< Implied by the traits `Elementwise`, `View` and `ShapeQuery`.
  LayoutRule layout = nullptr;
  /// Of an elementwise operator: whether output 0 is zero wherever all operands of more than one element are.
  NodeTest keeps_zeros = nullptr;
  NodeTest is_view = nullptr;  ///< For an operator of which only some nodes are what the trait `View` says.
  std::optional<ArrayWrite> writes_array;
  CostRule cost = nullptr;  ///< Implied by traits for elementwise operators, views and permutations.

  bool is(Trait trait) const { return (static_cast<uint32_t>(traits) & static_cast<uint32_t>(trait)) != 0; }
};

struct OpDef : Properties {
  int64_t since = 1;                     ///< The first version of its domain that this entry describes.
  Tensor (*single_rule)(Op&) = nullptr;  ///< Either this, for an operator with one output,
  Rule rule;                             ///< or this.
  Kernel kernel = nullptr;
  std::string_view harmless;  ///< What the rule need not read, in the words of `analysis/closed_world.h`.
  bool is_users = false;      ///< Its rule has the last word: no schema applies, and it need read nothing.
};

struct Since {
  int64_t version = 1;
};

class OpTable {
 public:
  /// Each operator's entries, oldest first.
  using Operators = std::map<std::string, std::vector<OpDef>, std::less<>>;

  /// Adds to one domain of a table. An entry replaces one of the same name and version.
  class Domain {
   public:
    explicit Domain(Operators& operators) : operators_(operators) {}
    void add(std::string_view op, Since since, Tensor (*rule)(Op&), const Properties& properties = {});
    void add(std::string_view op, Since since, Tensors (*rule)(Op&), const Properties& properties = {});
    template <class AnyRule>
    void add(std::string_view op, Since since, AnyRule rule, Trait traits) {
      add(op, since, rule, Properties{.traits = traits});
    }
    void add(std::string_view op, OpDef def);
    /// Makes a user's rule the only one. It does not say whether equal inputs give equal results, so it is impure.
    void replace(std::string_view op, Rule rule);
    /// Gives every version of an operator that has a rule its kernel.
    void set_kernel(std::string_view op, Kernel kernel);
    /// Likewise for its cost.
    void set_cost(std::string_view op, CostRule cost);
    /// Likewise its `harmless` list, for operators between spaces. The text must outlive the table.
    void set_harmless(std::string_view ops, std::string_view list);

   private:
    Operators& operators_;
  };

  /// A table with no entries of its own yet, which finds in this one the operators that it lacks.
  OpTable overlay() const;

  Domain domain(std::string_view name);
  /// The newest entry at or before `version`, or null. A domain that is not imported, at version 0, is at its newest.
  const OpDef* find(std::string_view domain, std::string_view op, int64_t version) const;
  /// The entry for a node outside any function body.
  const OpDef* find(const Model& model, NodeId node) const;
  const std::map<std::string, Operators, std::less<>>& domains() const { return domains_; }

  /// Visits a graph's nodes, where their plain order will not do.
  void (*schedule)(Sweep&, GraphId) = nullptr;
  /// Whether no rule of the dialect need read an attribute of this name.
  bool (*is_always_harmless)(std::string_view attribute) = nullptr;
  /// Null for a dialect whose schemas are not known.
  std::unique_ptr<SchemaChecker> (*make_schema_checker)() = nullptr;

 private:
  std::map<std::string, Operators, std::less<>> domains_;
  const OpTable* below_ = nullptr;
};

}  // namespace sw

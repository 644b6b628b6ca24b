// Holds the nodes of one analysis to their schemas.
//
// The reference looks at every node when it loads a model, so a flaw counts even in a branch that no run takes. The
// audit therefore keeps its own list, which no trial takes back, and goes over what the sweep has skipped.
#pragma once

#include <map>
#include <memory>

#include "analysis/precedents.h"
#include "analysis/schema.h"
#include "graph/functions.h"
#include "graph/per_operator.h"
#include "support/hash_map.h"

namespace sw {

class SchemaAudit {
 public:
  SchemaAudit(const Model& model, const OpTable& table, const FunctionIndex& functions, Facts& facts);

  /// Checks a node whose outputs have their facts. `def` is its entry, if it has one. False if it has a flaw.
  bool check(const Op& op, const OpDef* def);
  /// Takes a node as checked, because one just like it had no flaw.
  void pass(NodeId node) {
    if (checker_) is_checked_[node] = 1;
  }
  /// Checks the nodes that were skipped, and files each flaw: as an error, or as an unchecked node.
  void finish();

 private:
  using DTypes = SmallVector<DType>;

  /// Files a node's flaw, if it has one. Gives the dtypes of its outputs, as far as its schema settles them.
  DTypes examine(const Node& node, const OpDef* def, NodeId blamed, const TypedNode& typed);
  void note(const Node& node, const OpDef* def, NodeId blamed, Conformance conformance);
  void check_skipped(GraphId graph);
  void check_skipped(NodeId id);

  const Model& model_;
  const OpTable& table_;
  const FunctionIndex& functions_;
  Facts& facts_;
  std::unique_ptr<SchemaChecker> checker_;  ///< Null for a dialect with no schemas.
  IdVector<NodeId, uint8_t> is_checked_;
  IdVector<ValueId, DType> skipped_types_;  ///< Filled when first needed.
  std::map<DType, Tensor> bare_;            ///< Tensors of which only the dtype is known.
  Precedents<DTypes> fitting_;
  PerOperator<const OpDef*> entries_;
  std::map<NodeId, Conformance> flaws_;
};

}  // namespace sw

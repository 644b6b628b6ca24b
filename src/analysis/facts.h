// All that one analysis found. Facts live beside the model, which must outlive them unchanged.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/fact_table.h"
#include "analysis/tensor.h"
#include "graph/model.h"
#include "symbolic/scope.h"

namespace sw {

/// A condition that every successful run meets. It is solved under the premises and the requirements
/// before it, so only the whole list is equivalent to what the rules demanded.
struct Requirement {
  Cond condition;
  NodeId node;
  std::string reason;  ///< The rule, in words: "inputs must agree on axis 2".
  /// The two sizes that the rule compared, where it compared two.
  std::optional<std::pair<Expr, Expr>> sides;
  bool is_limit = false;  ///< Ordinary data needs it, but special data runs without it (`limits.h`).
};

/// A remark on one node.
struct Remark {
  NodeId node;
  std::string text;
};

enum class Severity : uint8_t { Note, Warning, Error };

/// Its members are in `codes.h`, so that adding one rebuilds little.
enum class Code : uint8_t;

struct Finding {
  Severity severity = Severity::Warning;
  Code code{};
  NodeId node;  ///< None if it concerns no one node.
  std::string message;
  std::optional<std::pair<Expr, Expr>> sides;  ///< The sizes in conflict, if any.
  bool is_minor = false;                       ///< Users cannot act on it, so it is shown only on request.
};

/// Where an input symbol came from.
struct InputSymbol {
  SymbolId symbol;
  ValueId input;  ///< The first input that has it, on `axis`, or as that element if `is_value`.
  int axis = 0;
  bool is_value = false;
  bool is_named = true;    ///< By the file or the user, and not by us.
  bool has_range = false;  ///< Stated by the user.
  std::string original;    ///< The file's name for it, if that was no identifier.
  SymbolId namesake;       ///< The symbol that kept the name of its axis, if another did (`namesakes.h`).
};

/// What rules record besides tensors. A trial round of a loop takes its entries back.
struct Ledger {
  std::vector<Requirement> requirements;
  std::vector<Requirement> limits;      ///< Never assumed, since some runs break them.
  std::vector<Remark> unchecked;        ///< Nodes whose size conditions are not all stated, and why.
  std::vector<Remark> data_conditions;  ///< Conditions on elements, in words: "indices lie within 0..99".
  std::vector<Finding> findings;        ///< An error means that the model fails at every allowed size.
  std::vector<std::string> assumptions;
};

struct Facts : Ledger {
  /// Holds the premises and the requirements. Asking it a question changes no fact.
  mutable Scope scope;
  /// Simplified under all requirements; pass a size through `scope.present` to show it. A subgraph's
  /// facts hold whenever it runs, those of a loop body on every trip. Function bodies are analysed
  /// per call and keep no facts. Values that nothing computes are unreached.
  FactTable tensors;

  std::vector<InputSymbol> inputs;       ///< The oldest symbol first.
  std::optional<size_t> default_ranges;  ///< The index of the assumption that lists those with no stated range.
  /// Each input that is no constant, as the premises give it and before any requirement.
  std::vector<std::pair<ValueId, Tensor>> given;
  std::vector<Cond> premises;     ///< What `--assume` and stated values add to the symbols' declared bounds.
  std::vector<ValueId> outputs;   ///< The wanted tensors.
  std::optional<Expr> place;      ///< The variable of the tensors' formulas, once one has been made.
  std::map<NodeId, int> decided;  ///< The one branch that a branching node takes; 0 is `then`.
  std::map<NodeId, Expr> trips;   ///< How often each loop's body runs.
  /// The symbol that numbers a loop's trips from 0. The other symbols of its body are younger.
  std::map<NodeId, SymbolId> trip_numbers;

  const Tensor& operator[](ValueId value) const { return tensors[value]; }

  bool failed() const;
  /// Null for a symbol of another kind.
  const InputSymbol* input(SymbolId symbol) const;
  /// The node that made a symbol; none for an input's.
  NodeId origin(SymbolId symbol) const;
  /// The least certain kind among some symbols, looking through definitions: Unknown, else Data, else Input.
  SymbolKind kind_of(std::span<const SymbolId> symbols) const;
  /// Whether the dtype is known and every size is an expression of the input symbols alone.
  bool is_exact(const Tensor& tensor) const;
};

}  // namespace sw

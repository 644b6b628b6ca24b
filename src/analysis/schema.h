// Holds nodes to the schemas of their operators, and to the kernels of the reference runtime.
//
// A schema speaks of a node alone: its numbers of inputs and outputs, their types, and its attributes' names and kinds.
// A flaw is reported only if it is there whatever the unknown types are. A dialect with no tables has no checker.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/current_facts.h"
#include "analysis/facts.h"
#include "analysis/op_table.h"
#include "graph/model.h"

namespace sw {

enum class Fit : uint8_t {
  Fits,
  Unsettled,  ///< No flaw shows, but a type or an attribute is not known.
  Breaks,     ///< The reference refuses the node, and so may any runtime.
  NoKernel,   ///< The schema allows it, but the reference cannot run it on a CPU.
  NoSchema,   ///< The tables do not have the operator, or end before its opset.
};

struct Conformance {
  Fit fit = Fit::Fits;
  std::string reason;  ///< The rule that is broken, or what is missing. Empty for `Fits` and `Unsettled`.

  bool is_flawed() const { return fit == Fit::Breaks || fit == Fit::NoKernel; }
};

/// A node, made or yet to be made, as a schema sees it.
struct TypedNode {
  std::string_view domain;
  std::string_view op;
  int64_t version = 0;  ///< The imported version of the domain, or 0.
  std::span<const Attribute> attributes;
  std::span<const Tensor* const> inputs;   ///< Null stands for an omitted one.
  std::span<const Tensor* const> outputs;  ///< Likewise.
};

/// Looks each distinct operator up once. The names that it is shown must outlive it.
class SchemaChecker {
 public:
  virtual ~SchemaChecker() = default;
  virtual Conformance check(const TypedNode& node) = 0;
  /// The dtype of an output, where the schema alone settles it.
  virtual DType output_type(const TypedNode& node, size_t port) = 0;
  /// Why the reference refuses a file whatever its nodes are.
  virtual std::optional<std::string> refusal(const Model& model) const = 0;
};

/// Whether some node keeps the reference from running the model.
bool has_flawed_node(SchemaChecker& checker, const Model& model, const CurrentFacts& facts);

/// The first node of an edited model with a flaw that is the edits' doing, and the flaw.
///
/// Not theirs are a flaw that the original shows, one in a node of the original whose types were not known there, as
/// in a function's body, and any missing kernel if the original could not run either. `original_facts` is called only
/// if some node is flawed.
std::optional<Remark> find_new_flaw(const OpTable& table, const Model& edited, const Facts& facts,
                                    const Model& original, FunctionRef<const Facts&()> original_facts);

}  // namespace sw

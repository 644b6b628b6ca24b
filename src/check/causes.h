// Why a tensor is not exact, and which option would make it so.
#pragma once

#include <string>
#include <vector>

#include "analysis/facts.h"
#include "analysis/op_table.h"

namespace sw {

/// Input if the input sizes settle a tensor's type and shape, Data if the inputs' elements do, and else Unknown.
SymbolKind certainty(const Facts& facts, const Tensor& tensor);

struct Cause {
  NodeId node;         ///< None if it lies with an input.
  std::string why;     ///< Follows "because".
  std::string remedy;  ///< A sentence, or nothing if no option helps.
};

/// For a tensor that is not exact.
Cause first_cause(const Model& model, const OpTable& table, const Facts& facts, ValueId value);
Cause cause_of(const Model& model, const OpTable& table, const Facts& facts, SymbolId symbol);

/// The small integer inputs whose elements, which nobody stated, are these symbols or lead to them.
std::vector<ValueId> shape_inputs(const Model& model, const Facts& facts, std::span<const SymbolId> symbols);

}  // namespace sw

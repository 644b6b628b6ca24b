// Data-dependent sizes by the computation that makes them, so that equal computations share a symbol.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/facts.h"
#include "analysis/op_table.h"

namespace sw {

class SharedSizes {
 public:
  SharedSizes(const Model& model, const OpTable& table, const Facts& facts)
      : model_(model), table_(table), facts_(facts) {}

  /// The place for a node's `index`th size: filled, if an equal computation came before.
  std::optional<Expr>& slot(NodeId node, int index);

  size_t mark() const { return added_.size(); }
  /// Forgets the sizes made since `mark`.
  void forget(size_t mark);

 private:
  using Sizes = std::map<std::string, std::optional<Expr>>;

  std::string describe(NodeId id, int depth) const;
  std::string describe(ValueId id, int depth) const;

  const Model& model_;
  const OpTable& table_;
  const Facts& facts_;
  Sizes sizes_;
  std::vector<Sizes::iterator> added_;
};

}  // namespace sw

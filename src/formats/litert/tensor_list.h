// The tensors that a subgraph is written with, and their indices.
//
// Those of the file keep their order, so an unedited graph keeps every index. New ones follow.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/litert/flat_table.h"
#include "graph/model.h"
#include "support/hash_map.h"

namespace sw::litert {

/// The inputs that a node is written with. A RESHAPE that had its target as an option only keeps it so, if it can.
std::span<const ValueId> written_inputs(const Model& model, const Node& node, const FlatTable& source);

class TensorList {
 public:
  struct Entry {
    ValueId value;     ///< None for a tensor that no operator has as an operand.
    FlatTable source;  ///< Absent for a new one.
  };

  TensorList(const Model& model, GraphId graph, FlatFile& file);

  std::span<const Entry> entries() const { return entries_; }
  /// Whether these are just the file's tensors.
  bool is_unchanged() const { return is_unchanged_; }
  /// -1 stands for an omitted one.
  std::vector<int32_t> indices_of(std::span<const ValueId> values) const;
  /// The new index of a tensor of the file, or -1 if it is gone.
  int32_t renumber(int32_t old) const { return old >= 0 && old < std::ssize(renumbered_) ? renumbered_[old] : -1; }

 private:
  std::vector<Entry> entries_;
  HashMap<ValueId, int32_t> indices_;
  std::vector<int32_t> renumbered_;
  bool is_unchanged_ = true;
};

}  // namespace sw::litert

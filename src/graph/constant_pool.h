// Finds initializers by their elements. A large one is read whole only once another starts and ends alike.
#pragma once

#include <cstddef>

#include "graph/model.h"
#include "support/function_ref.h"
#include "support/hash_map.h"

namespace sw {

/// Whether type, shape and bits are the same. False if the elements of either cannot be had.
bool same_elements(const Constant& a, const Constant& b);
/// Equal for constants with the same elements. Reads a few bytes only.
size_t sample_hash(const Constant& constant);

class ConstantPool {
 public:
  explicit ConstantPool(const Model& model) : model_(model) {}

  /// The pool's initializer with these elements. If there is none, it is the one that `add` gives.
  ValueId find_or_add(const Constant& constant, FunctionRef<ValueId()> add);
  /// None if there is none.
  ValueId find(const Constant& constant) const;
  void clear();

 private:
  const Model& model_;
  HashMap<size_t, ValueId> by_sample_;
  HashMap<size_t, ValueId> by_content_;  ///< Those whose sample was taken by an unequal one.
};

}  // namespace sw

// The fact of each value. A model has far fewer distinct facts than values, so each is stored once and has an id: work
// that depends on a fact alone is done once for each id.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "analysis/tensor.h"
#include "support/hash_map.h"

namespace sw {

using FactId = Id<struct FactTag>;

class FactTable {
 public:
  /// The reference outlives any later `set`, and does not show it. Values with equal facts share one object.
  const Tensor& operator[](ValueId value) const { return (*this)[of_[value]]; }
  const Tensor& operator[](FactId fact) const { return *facts_[fact]; }
  FactId id_of(ValueId value) const { return of_[value]; }

  bool has(ValueId value) const { return of_.has(value); }
  size_t size() const { return of_.size(); }
  IdRange<ValueId> ids() const { return of_.ids(); }
  /// Every fact's id is below this.
  size_t fact_count() const { return facts_.size(); }
  /// Each fact that some value has, once, in the order of the values.
  std::vector<std::reference_wrapper<const Tensor>> distinct() const;

  /// Gives this fact to each value below `count` that the table lacks.
  void grow(size_t count, Tensor fact = {});
  FactId intern(Tensor&& fact);
  void set(ValueId value, FactId fact) { of_[value] = fact; }
  void set(ValueId value, Tensor fact) { set(value, intern(std::move(fact))); }
  /// Gives a value a changed copy of its fact.
  void change(ValueId value, FunctionRef<void(Tensor&)> edit);
  /// The same for all values, once for each distinct fact. One that `stays` is not even copied.
  void change_all(FunctionRef<void(Tensor&)> edit, FunctionRef<bool(const Tensor&)> stays);

 private:
  struct Key {
    const Tensor* fact;
    size_t code;

    bool operator==(const Key& other) const;
    size_t hash() const { return code; }
  };

  IdVector<ValueId, FactId> of_;
  IdVector<FactId, std::unique_ptr<const Tensor>> facts_;
  HashMap<Key, FactId> index_;
};

}  // namespace sw

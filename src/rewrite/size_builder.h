// Builds integer tensors from their expressions, out of the sizes and elements of tensors that are at hand.
//
// Each expression is built once. Single sizes are kept as vectors of one element, so that a list of
// them is one Concat. Whatever cannot be built gives no value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/current_facts.h"
#include "ops/builder.h"
#include "support/hash_map.h"

namespace sw {

class SizeBuilder {
 public:
  /// A pass that only wants fewer nodes has no use for a large expression, or for one with a choice in it.
  enum class Reach : uint8_t { Cheap, Any };

  SizeBuilder(Builder& build, const CurrentFacts& facts, Reach reach = Reach::Cheap)
      : build_(build), facts_(facts), reach_(reach) {}

  /// Lets what is built from now on read this value. Earlier ones are preferred.
  void offer(ValueId value) { offer(value, facts_[value]); }
  void offer(ValueId value, const Tensor& fact);

  /// A scalar or a vector of an integer type.
  ValueId tensor(DType dtype, int rank, std::span<const Expr> elements);
  ValueId vector(std::span<const Expr> elements) { return tensor(DType::Int64, 1, elements); }

  /// `Min` or `Max` of two integer tensors, also at an opset that has neither.
  ValueId extremum(SizeOp op, ValueId a, ValueId b);

  /// `forget(mark())` takes back all that was built in between.
  size_t mark() const { return log_.size(); }
  void forget(size_t mark);

 private:
  struct Key {
    DType dtype = DType::Int64;
    int rank = 1;
    Exprs elements;

    bool operator==(const Key&) const = default;
    size_t hash() const;
  };
  /// Where a size is to be had: on an axis of a tensor, or as an element of a vector.
  struct Source {
    ValueId value;
    int index = 0;
    Exprs list;  ///< All the tensor's sizes, or the vector's elements.
    bool is_shape = true;
  };

  void add_source(Expr size, const Source& source);
  ValueId find(const Key& key) const;
  ValueId remember(Key key, ValueId value);
  ValueId make(const Key& key);
  ValueId make_list(const Exprs& elements);
  ValueId list_of(const Source& source);
  ValueId element(Expr e, int rank) { return tensor(DType::Int64, rank, std::span(&e, 1)); }
  ValueId make_element(Expr e, int rank);
  ValueId choose(Cond condition, ValueId if_true, ValueId if_false, int rank);
  bool is_exact(const SizeStep& step) const;
  ValueId fold(SizeOp op, std::span<const Expr> operands, int rank);

  Builder& build_;
  const CurrentFacts& facts_;
  Reach reach_;
  HashMap<Key, ValueId> built_;
  std::vector<Key> log_;
  HashMap<Key, ValueId> with_shape_;
  HashMap<Expr, Source> sources_;
  HashMap<Expr, Expr> by_terms_;  ///< A size that has a source, by its terms without the constant.
};

}  // namespace sw

// Facts as users see them. A model has few distinct sizes and many tensors, so each size is worked out once.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/facts.h"
#include "support/hash_map.h"

namespace sw {

struct ShownSize {
  Expr expr;  ///< In the form best for reading.
  Bounds bounds;
  std::string text;

  Bounds as_size() const { return meet(bounds, Bounds::at_least(0)); }
};

class ShownFacts {
 public:
  ShownFacts(const Model& model, const Facts& facts) : model_(model), facts_(facts) {}

  const Model& model() const { return model_; }
  const Facts& facts() const { return facts_; }

  const ShownSize& size(Expr e);
  /// The text of `size`, for a long sum whose bounds nobody needs. Holds until the next call.
  const std::string& formula(Expr e);
  /// `[batch, seq, 768]`
  std::string shape(std::span<const Expr> sizes);
  /// `[1..8, 1.., 768]`
  std::string shape_range(std::span<const Expr> sizes);
  /// `float32[batch, seq, 768]`, or what a container holds.
  std::string type(const Tensor& tensor);
  /// `Concat 'decoder/skip3'`, or nothing for no node.
  std::string node(NodeId id) const;

  /// The shape's range and the elements of a small tensor, where they add to `type`.
  std::string details(const Tensor& tensor);

  /// Whether an element is worth showing: it is not, if it only names an element that nobody knows.
  bool is_known(Expr element);
  /// The symbols that sizes mention, oldest first.
  std::vector<SymbolId> size_symbols();
  /// The input symbols, and all others that the facts mention or that are among `more`, oldest first.
  std::vector<SymbolId> symbols(std::span<const SymbolId> more = {});
  /// What a symbol that is no input stands for: `depends on data, from NonZero 'a'; at most seq`.
  std::string meaning(SymbolId id);

 private:
  const IdVector<SymbolId, uint8_t>& in_shapes();
  void mark_sizes(const Tensor& tensor, IdVector<SymbolId, uint8_t>& marks);
  void mark_ancestors(IdVector<SymbolId, uint8_t>& marks) const;

  const Model& model_;
  const Facts& facts_;
  HashMap<Expr, const ShownSize*> index_;
  std::deque<ShownSize> sizes_;
  HashMap<Expr, std::string> formulas_;
  std::optional<IdVector<SymbolId, uint8_t>> in_shapes_;
};

}  // namespace sw

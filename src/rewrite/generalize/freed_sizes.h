// The sizes that are to vary, and the numbers that they were in the export.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/facts.h"
#include "support/hash_map.h"

namespace sw {

/// A number below this is too common to be taken for a size that it equals.
inline constexpr int64_t kLeastTelling = 3;

/// For each axis, the factors that make it up, outermost first.
using AxisFactors = std::vector<Exprs>;
using ExportedSizes = std::map<SymbolId, int64_t>;

Shape shape_of(const AxisFactors& factors);

/// The symbols that the premises behind `facts` put where the file has numbers, and those numbers. Throws an InputError
/// if the given shapes are not the file's at any size.
ExportedSizes declared_sizes(const Model& model, const Facts& facts);

class FreedSizes {
 public:
  FreedSizes(const Facts& facts, ExportedSizes exported);

  const ExportedSizes& exported() const { return exported_; }
  bool varies(Expr size) const;
  bool varies(const Tensor& tensor) const;
  /// What a size was in the exported model.
  Expr frozen(Expr size) const;
  /// The same, unless it also depends on a size that was dynamic all along.
  std::optional<int64_t> number(Expr size) const { return frozen(size).constant(); }
  /// A factor that varies and was 1 took up no room, so no constant shows what becomes of it.
  bool is_unseen(Expr factor) const { return varies(factor) && frozen(factor) == 1; }
  Exprs seen(const Exprs& factors) const;
  /// Whether it is the outermost size of an input that has others, as a batch is.
  bool is_leading(SymbolId symbol) const { return leading_.contains(symbol); }

 private:
  ExportedSizes exported_;
  std::set<SymbolId> leading_;
};

/// The varying sizes that a trace has met, by which it reads the numbers that it meets.
class KnownSizes {
 public:
  KnownSizes(const FreedSizes& freed, Scope& scope) : freed_(freed), scope_(scope) {}

  void add(Expr size);
  /// Those that were `number` and differ from each other, oldest first. With `like`, only those made of its symbols.
  Exprs that_were(int64_t number, std::optional<Expr> like = std::nullopt) const;

  /// Records that an axis of `size` is these parts end to end.
  void add_parts(Expr size, const AxisFactors& parts);
  /// Empty for a size that nothing joined.
  AxisFactors parts(Expr size) const;
  /// The length of a cache that an axis of this size is appended to.
  std::optional<Expr> cache_before(Expr size) const;

 private:
  const FreedSizes& freed_;
  Scope& scope_;
  HashSet<Expr> seen_;
  std::map<int64_t, Exprs> by_number_;
  std::map<int64_t, std::vector<AxisFactors>> joined_;
};

}  // namespace sw

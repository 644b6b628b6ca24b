// The least valid gear that holds a request, and what a run on it costs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "check/validity.h"

namespace sw {

/// A size for each of the symbols that requests state.
using GearSizes = SmallVector<int64_t>;

struct PricedGear {
  GearSizes sizes;
  int64_t price = 0;

  bool holds(std::span<const int64_t> request) const;
};

class Prices {
 public:
  /// The other input symbols stay at their least valid sizes, as far as relations let them.
  Prices(const Validity& validity, std::vector<SymbolId> symbols, Expr price);

  /// Absent if no valid size is found that holds the request. Throws a JobError if the price outgrows 64 bits.
  std::optional<PricedGear> holding(std::span<const int64_t> request) const;
  /// The same, with every input symbol.
  std::optional<Point> point_holding(std::span<const int64_t> request) const;

 private:
  bool meets_relations(const Point& point) const;

  const Validity& validity_;
  std::vector<SymbolId> symbols_;
  Expr price_;
  Point least_;
  bool has_relations_;
};

}  // namespace sw

// Where an axis that was exported at a fixed size can go when its tensor is reshaped.
//
// Elements keep their order, so a tensor is a row-major list of factors, and a Reshape only regroups
// them. A factor that varies must land whole in one axis. If it was exported at size 2 or more, at most
// one axis will do. At size 1 it takes up no room, and may join the axis on either side or one of size 1.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "analysis/facts.h"

namespace sw {

/// The symbols that `--input` puts where the file has numbers, and those numbers.
class FreedSizes {
 public:
  /// Throws an InputError if there is none, or if the given shapes are not the file's at any size.
  FreedSizes(const Model& model, const Facts& facts);

  const std::map<SymbolId, int64_t>& exported() const { return exported_; }
  bool varies(Expr size) const;
  /// What a size was in the exported model.
  Expr frozen(Expr size) const;

 private:
  std::map<SymbolId, int64_t> exported_;
};

/// For each axis, the factors that make it up, outermost first.
using AxisFactors = std::vector<Exprs>;

/// The ways to regroup `from` into a shape that was `exported`, likeliest first. Those that leave a factor
/// an axis of its own exclude those that do not. `target` has what the model itself says of each axis:
/// an expression, which is binding if it varies, or -1.
std::vector<AxisFactors> placements(const FreedSizes& freed, const AxisFactors& from, const Shape& exported,
                                    const Exprs& target);

Shape shape_of(const AxisFactors& factors);

}  // namespace sw

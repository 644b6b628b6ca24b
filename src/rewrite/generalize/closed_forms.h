// Recovers what export folded: finds a way to compute a constant from the sizes, and confirms it on every element.
#pragma once

#include <optional>

#include "rewrite/generalize/table.h"

namespace sw {

class ClosedForms {
 public:
  ClosedForms(const FreedSizes& freed, const KnownSizes& known, Scope& scope)
      : freed_(freed), known_(known), scope_(scope) {}

  /// The form gives the shape that `factors` make up, which was the constant's own in the export.
  std::optional<ClosedForm> find(const Constant& constant, const AxisFactors& factors) const;

 private:
  /// What an axis is, which decides the forms that make sense along it.
  enum class Axes : uint8_t {
    Plain,
    Joined,  ///< Parts end to end. Equal rows may then be one part, and not the middle of the axis.
    Merged,  ///< Several axes in one, or the factors of that. Its first rows are not those of a smaller size.
  };

  std::optional<ClosedForm> of_factors(const FrozenTable& table, const AxisFactors& factors, Axes axes) const;
  std::optional<ClosedForm> of_parts(const FrozenTable& table, const AxisFactors& factors, int axis,
                                     const AxisFactors& parts) const;
  std::optional<ClosedForm> of_whole(const FrozenTable& table, const AxisFactors& factors, Axes axes) const;
  std::optional<ClosedForm> of_table(const FrozenTable& table, bool may_border, bool may_slice) const;

  const FreedSizes& freed_;
  const KnownSizes& known_;
  Scope& scope_;
};

}  // namespace sw

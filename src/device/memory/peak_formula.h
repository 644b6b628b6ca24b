// The peak of live bytes as an expression of the symbols.
#pragma once

#include "device/memory/lifetimes.h"

namespace sw {

struct PeakFormula {
  Expr bytes;  ///< Of the data alone, without the target's rounding and alignment.
  /// Whether it is proved to be the peak at every allowed size. If not, it may be too low at some.
  bool holds_everywhere = true;
};

PeakFormula peak_formula(const DeviceGraph& work, const Assignment& assignment, const Lifetimes& lifetimes);

}  // namespace sw

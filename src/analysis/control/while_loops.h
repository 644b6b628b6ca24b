// Loops that test a condition of their carried values before each trip, as TensorFlow's do.
#pragma once

#include "analysis/context.h"

namespace sw {

struct WhileLoop {
  Tensors carried;
  /// Whether a trip follows from these values.
  FunctionRef<Cond(const Tensors&)> test;
  /// One trip, from values that passed the test: it may assume that they did.
  FunctionRef<Tensors(const Tensors&)> trip;
};

struct WhileResult {
  Tensors carried;        ///< The values that fail the test.
  bool has_trips = true;  ///< False if no successful run makes one.
};

WhileResult solve_while(Context& cx, const WhileLoop& loop);

/// Makes known that the test of a loop failed, which is how it ended. Symbols from `first_local` on
/// are the loop's own; of the others it says nothing that the trip count does not.
void assume_ended(Context& cx, Cond test, SymbolId first_local);

}  // namespace sw

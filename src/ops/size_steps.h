// How a size is computed by nodes. Whoever emits an expression repeats this step on its operands.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/tensor.h"

namespace sw {

/// On integers. `Quotient` is asked for only where truncating and flooring agree; `Modulo` floors.
enum class SizeOp : uint8_t { Add, Sub, Mul, Quotient, Modulo, Min, Max, Equal, Less };

/// `op`, folded over the operands from the left.
struct SizeStep {
  SizeOp op;
  Exprs operands;
};

/// The operation that gives `e` from simpler expressions: `2*a + b - c` is `Sub(2*a + b, c)`. Absent for a number, a
/// symbol, and what no operation gives. The caller checks the signs of a division's operands.
std::optional<SizeStep> last_step(Expr e);

}  // namespace sw

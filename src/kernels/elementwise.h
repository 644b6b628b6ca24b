// Kernels that compute each element from the operands' elements at its broadcast index.
//
// Floats are computed in double and rounded once. For + - * / and sqrt that is the correctly rounded result.
#pragma once

#include <cstdint>

#include "kernels/evaluation.h"

namespace sw::kernels {

using RealUnary = double (*)(double);
using IntegerUnary = int64_t (*)(int64_t);
using RealBinary = double (*)(double, double);
using IntegerBinary = int64_t (*)(int64_t, int64_t);

/// A null function declines that kind of type. Of floats, a bool result is whether the function's is not 0.
void unary(Evaluation& e, RealUnary real, IntegerUnary integer = nullptr);
/// Combines all inputs from left to right.
void binary(Evaluation& e, RealBinary real, IntegerBinary integer);

void add(Evaluation& e);
void subtract(Evaluation& e);
void multiply(Evaluation& e);
/// Integers truncate.
void divide(Evaluation& e);
void minimum(Evaluation& e);
void maximum(Evaluation& e);
void power(Evaluation& e);

enum class Sign : uint8_t { OfDividend, OfDivisor };
void remainder(Evaluation& e, Sign sign);
/// To the ends that are given, the upper one last.
void clip(Evaluation& e, const Constant* low, const Constant* high);
void cast(Evaluation& e);
/// From the scalars start, limit and step.
void range(Evaluation& e);

/// Integer arithmetic that wraps, and float extremes that decline a NaN, on which runtimes differ.
int64_t wrapping_add(int64_t a, int64_t b);
int64_t wrapping_multiply(int64_t a, int64_t b);
double least(double a, double b);
double greatest(double a, double b);

}  // namespace sw::kernels

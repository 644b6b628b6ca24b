// The operators that frozen graphs leave on their weights. Arithmetic on sizes needs no kernel: the
// facts know its results.
#include <cmath>

#include "kernels/elementwise.h"
#include "kernels/movement.h"
#include "kernels/reduction.h"
#include "ops/tensorflow/decode.h"
#include "support/words.h"

namespace sw::tensorflow {
namespace {

/// An input that lists axes of input 0.
Ints axes_in(const Evaluation& e, size_t input) {
  Ints axes;
  for (const int64_t axis : e.elements<int64_t>(input)) axes.push_back(static_cast<int64_t>(e.axis(axis)));
  return axes;
}

size_t axis_in(const Evaluation& e, size_t input) {
  decline_unless(e.input(input).count() == 1);
  return static_cast<size_t>(axes_in(e, input)[0]);
}

template <kernels::RealUnary kFunction>
void real_function(Evaluation& e) {
  kernels::unary(e, kFunction);
}

double inverse_root(double x) { return 1 / std::sqrt(x); }
double square(double x) { return x * x; }
double negate(double x) { return -x; }

void cast(Evaluation& e) {
  decline_unless(e.integer("Truncate", 0) == 0);
  kernels::cast(e);
}

void slice(Evaluation& e) {
  const std::vector<int64_t> starts = e.elements<int64_t>(1);
  kernels::slice(e, Ints(starts.begin(), starts.end()), Ints(starts.size(), 1));
}

void gather(Evaluation& e) {
  decline_unless(e.integer("batch_dims", 0) == 0);
  kernels::gather(e, e.has_input(2) ? axis_in(e, 2) : 0);
}

void matmul(Evaluation& e) {
  decline_unless(e.integer("transpose_a", 0) == 0 && e.integer("transpose_b", 0) == 0);
  kernels::matmul(e);
}

}  // namespace

void add_kernels(OpTable& table) {
  OpTable::Domain domain = table.domain({});
  const auto set = [&](std::string_view names, Kernel kernel) {
    for (const std::string_view name : words(names)) domain.set_kernel(name, kernel);
  };
  set("Add AddV2 AddN", kernels::add);
  set("Sub", kernels::subtract);
  set("Mul", kernels::multiply);
  set("Div RealDiv", kernels::divide);
  set("Minimum", kernels::minimum);
  set("Maximum", kernels::maximum);
  set("Pow", kernels::power);
  set("Neg", real_function<negate>);
  set("Square", real_function<square>);
  set("Sqrt", real_function<std::sqrt>);
  set("Rsqrt", real_function<inverse_root>);
  set("Exp", real_function<std::exp>);
  set("Log", real_function<std::log>);
  set("Cast", cast);
  set("MatMul", matmul);

  set("Reshape ExpandDims Squeeze StopGradient", kernels::view);
  set("Transpose", [](Evaluation& e) { kernels::transpose(e, axes_in(e, 1)); });
  set("Fill", [](Evaluation& e) { kernels::expand(e, e.input(1)); });
  set("BroadcastTo", [](Evaluation& e) { kernels::expand(e, e.input(0)); });
  set("Tile", kernels::tile);
  set("ConcatV2", [](Evaluation& e) { kernels::concat(e, axis_in(e, e.input_count() - 1), e.input_count() - 1); });
  set("Slice", slice);
  set("Gather GatherV2", gather);
}

}  // namespace sw::tensorflow

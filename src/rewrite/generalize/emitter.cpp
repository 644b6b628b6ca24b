#include "rewrite/generalize/emitter.h"

#include <array>
#include <cmath>

#include "kernels/evaluation.h"
#include "rewrite/simplify/targets.h"

namespace sw {

std::string to_string(const SizeRatio& ratio) {
  if (ratio.is_whole()) return to_string(ratio.numerator);
  const auto operand = [](Expr e) { return e.is_constant() || e.symbol() ? to_string(e) : format("({})", e); };
  std::string text = ratio.numerator == 1 ? format("{}", ratio.scale) : operand(ratio.numerator);
  if (ratio.numerator != 1 && ratio.scale != 1) text = format("{}*{}", ratio.scale, text);
  return ratio.denominator == 1 ? text : format("{}/{}", text, operand(ratio.denominator));
}

DType working_type(DType dtype) {
  if (!is_float(dtype)) return DType::Int64;
  return dtype == DType::Float64 ? dtype : DType::Float32;
}

Emitter::Emitter(Model& model, const OpTable& table, const Facts& facts)
    : w_(model, table, facts), sizes_(*w_.build, w_.facts) {
  for (const auto& [input, given] : facts.given) sizes_.offer(input, given);
}

void Emitter::focus(NodeId node) {
  node_ = node;
  w_.focus(node);
  for (size_t i = 0; i < w_.model[node].inputs.size(); ++i) sizes_.offer(input(i));
}

void Emitter::commit() {
  w_.rewriter.erase_orphans();
  w_.rewriter.commit();
}

bool Emitter::set_input(size_t index, ValueId value) {
  if (value) w_.rewriter.set_input(node_, index, value);
  return !!value;
}

bool Emitter::replace_result(ValueId value) {
  if (value && w_.rewriter.is_used(w_.output(node_))) return w_.replace(w_.output(node_), value);
  return !!value;
}

ValueId Emitter::scalar(Expr e, DType dtype) {
  if (e.is_constant()) return literal(dtype, {}, std::array{static_cast<double>(e.offset())});
  return cast(sizes_.tensor(DType::Int64, 0, std::span(&e, 1)), dtype);
}

ValueId Emitter::scalar(const SizeRatio& ratio, DType dtype) {
  const DType type = working_type(dtype);
  ValueId value = scalar(ratio.numerator, type);
  if (ratio.scale != 1) value = compute(SizeOp::Mul, value, literal(type, {}, std::array{ratio.scale}));
  if (ratio.denominator != 1) value = compute(SizeOp::Quotient, value, scalar(ratio.denominator, type));
  return cast(value, dtype);
}

ValueId Emitter::literal(DType dtype, const Ints& shape, std::span<const double> elements) {
  if (is_float(dtype)) return build().literal(rounded_constant(dtype, shape, elements));
  Ints integers;
  for (const double element : elements) integers.push_back(std::llround(element));
  return build().literal(Constant::of_integers(dtype, shape, integers));
}

ValueId Emitter::positions(Expr count, int axis, int rank) {
  const ValueId numbers = once(format("range {}", count), [&] {
    const ValueId end = scalar(count);
    return end ? build().range(end) : end;
  });
  Ints others;
  for (int other = 0; other < rank; ++other)
    if (other != axis) others.push_back(other);
  return others.empty() ? numbers : build().unsqueeze(numbers, others);
}

ValueId Emitter::cast(ValueId x, DType dtype) { return !x || w_.facts[x].dtype == dtype ? x : build().cast(x, dtype); }

ValueId Emitter::reshape(ValueId x, const Shape& shape) {
  const Zero zero = build().usual_zero();
  return build().reshape(x, sizes(plainest_target(w_.facts.scope(), std::nullopt, shape, zero).value_or(shape)), zero);
}

ValueId Emitter::once(const std::string& key, FunctionRef<ValueId()> make) {
  if (!made_.contains(key)) made_.emplace(key, make());
  return made_.at(key);
}

}  // namespace sw

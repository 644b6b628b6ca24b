#include "ops/rules/zeros.h"

#include <cmath>
#include <optional>
#include <string_view>

namespace sw::zeros {
namespace {

/// The value of a single element, if it is a known and finite number.
std::optional<double> finite_number(const Tensor& tensor) {
  if (tensor.static_count() != 1) return std::nullopt;
  if (const std::optional<Ints> integers = tensor.constant_values()) return static_cast<double>(integers->front());
  const auto reals = tensor.constant ? tensor.constant->reals() : std::nullopt;
  return reals && std::isfinite(reals->front()) ? std::optional(reals->front()) : std::nullopt;
}

bool every_single_operand(const NodeView& node, bool (*is_harmless)(std::optional<double>)) {
  for (int i = 0; i < node.input_count(); ++i)
    if (node.input(i).static_count() == 1 && !is_harmless(finite_number(node.input(i)))) return false;
  return true;
}

}  // namespace

bool of_zeros(const NodeView& node) {
  return every_single_operand(node, [](std::optional<double> number) { return number == 0.0; });
}

bool of_product(const NodeView& node) {
  return every_single_operand(node, [](std::optional<double> number) { return number.has_value(); });
}

bool of_quotient(const NodeView& node) { return finite_number(node.input(1)).value_or(0) != 0; }

bool of_clip(const NodeView& node) {
  const auto limit = [&](int port, std::string_view name) {
    return node.has_input(port) ? finite_number(node.input(port)) : std::optional<double>(node.real(name, 0));
  };
  return limit(1, "min").value_or(1) <= 0 && limit(2, "max").value_or(-1) >= 0;
}

}  // namespace sw::zeros

#include "ops/rules/costs.h"

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "ops/rules/einsum_labels.h"

namespace sw::costs {
namespace {

using SizesByLabel = std::map<int, Expr>;

Expr count_of(const SizesByLabel& sizes) {
  Expr count = 1;
  for (const auto& [label, size] : sizes) count *= size;
  return count;
}

void add_label(SizesByLabel& sizes, int label, Expr size) {
  const auto [entry, is_new] = sizes.try_emplace(label, size);
  if (!is_new) entry->second = broadcast(entry->second, size);
}

}  // namespace

Work picks(const CostQuery& q) { return {.reads = {{0, q.result_count()}}}; }

Work fills(const CostQuery& q) {
  Work work;
  for (int input = 0; input < q.node.input_count(); ++input) work.reads.push_back({input, 0});
  return work;
}

Work variadic(const CostQuery& q) { return {.other = std::max(q.node.input_count() - 1, 0) * q.result_count()}; }

Work products(const CostQuery& q, Expr inner, int bias) {
  const Expr results = q.result_count();
  return {.macs = results * inner, .other = q.node.has_input(bias) ? results : 0};
}

Expr filter_size(const CostQuery& q, int filter, int filters_axis) {
  Shape sizes = q.sizes(filter);
  if (sizes.empty()) throw Uncountable("the filter is a scalar");
  (filters_axis < 0 ? sizes.back() : sizes.front()) = 1;
  return product(sizes);
}

Work pool(const CostQuery& q, const std::optional<Ints>& window) {
  if (!window) throw Uncountable("the window is unknown");
  return {.other = q.result_count() * product(Shape(window->begin(), window->end()))};
}

Work einsum(const CostQuery& q, std::string_view equation) {
  const std::optional<rules::EinsumLabels> labels = rules::einsum_labels(q.node, equation);
  if (!labels) throw Uncountable("a rank is unknown");
  const int operands = q.node.input_count();
  const auto is_needed_from = [&](int first, int label) {
    const auto has_label = [&](const std::vector<int>& term) { return std::ranges::count(term, label) != 0; };
    return has_label(labels->result) || std::any_of(labels->inputs.begin() + first, labels->inputs.end(), has_label);
  };

  Work work;
  SizesByLabel partial;
  for (int input = 0; input < operands; ++input) {
    SizesByLabel own;
    for (size_t axis = 0; axis < labels->inputs[input].size(); ++axis)
      add_label(own, labels->inputs[input][axis], q.size(input, static_cast<int64_t>(axis)));
    const Expr elements = count_of(own);
    const auto is_private = [&](const auto& entry) {
      return !partial.contains(entry.first) && !is_needed_from(input + 1, entry.first);
    };
    if (std::erase_if(own, is_private) != 0) work.other += elements;

    for (const auto& [label, size] : own) add_label(partial, label, size);
    if (input > 0) work.macs += count_of(partial);
    std::erase_if(partial, [&](const auto& entry) { return !is_needed_from(input + 1, entry.first); });
  }
  return work;
}

Work recurrence(Expr steps, Expr weights, Expr units, int gates) {
  // Each gate adds a bias, is activated, and is multiplied into the state.
  return {.macs = steps * weights, .other = 3 * gates * steps * units};
}

Work attention(const Attending& sizes) {
  constexpr int kScaleAndSoftmax = 6;
  const Expr scores = sizes.queries * sizes.keys;
  return {.macs = scores * (sizes.key_width + sizes.value_width), .other = kScaleAndSoftmax * scores};
}

Work fourier(Expr transforms, Expr length) {
  const std::optional<int64_t> points = length.constant();
  if (!points) throw Uncountable("the length of the transform varies, and a formula has no logarithm");
  const auto levels = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(std::max<int64_t>(*points, 1) - 1)));
  return {.other = 5 * levels * length * transforms};
}

}  // namespace sw::costs

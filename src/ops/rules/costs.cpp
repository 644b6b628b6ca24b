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
  return {.macs = results * inner, .other = q.node.has_input(bias) ? results : 0, .is_product = true};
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

  Work work{.is_product = operands > 1};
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
  return {.macs = steps * weights, .other = 3 * gates * steps * units, .is_product = true};
}

Work attention(Expr queries, Expr results, Expr rows, Expr keys) {
  constexpr int kScaleAndSoftmax = 6;
  return {.macs = (queries + results) * keys, .other = kScaleAndSoftmax * rows * keys, .is_product = true};
}

Work fourier(Expr transforms, Expr length) {
  const std::optional<int64_t> points = length.constant();
  if (!points) throw Uncountable("the length of the transform varies, and a formula has no logarithm");
  const auto levels = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(std::max<int64_t>(*points, 1) - 1)));
  return {.other = 5 * levels * length * transforms};
}

Expr selector(const CostQuery& q) {
  const std::optional<Exprs> elements = q.node.elements(0);
  if (!elements || elements->size() != 1) throw Uncountable("its condition is unknown");
  return elements->front();
}

Expr trips(const CostQuery& q) {
  if (!q.trips) throw Uncountable("the loop was not followed");
  return *q.trips;
}

// An attribute that names a function comes before the one that holds its body.
Work running(const CostQuery& q, std::string_view attribute, Expr times) {
  for (const Attribute& each : q.node.node().attributes)
    if (const auto* body = std::get_if<GraphId>(&each.value); body && each.name == attribute)
      return {.moves_data = false, .bodies = {{*body, times}}};
  throw Uncountable("its body is not at hand");
}

Work either_branch(const CostQuery& q, Cond condition) {
  Work work = running(q, "then_branch", indicator(condition));
  work.bodies.push_back(running(q, "else_branch", indicator(!condition)).bodies.front());
  return work;
}

void set(OpTable::Domain domain, std::initializer_list<std::string_view> names, CostRule cost) {
  for (const std::string_view name : names) domain.set_cost(name, cost);
}

}  // namespace sw::costs

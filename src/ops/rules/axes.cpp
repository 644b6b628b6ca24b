#include "ops/rules/axes.h"

#include <algorithm>
#include <string>
#include <vector>

namespace sw::axes {
namespace {

constexpr std::string_view kEllipsis = "...";

bool is_channel(const AxisQuery& q, Channels channels) { return q.is(channels == Channels::First ? 1 : -1); }

/// A label for each axis. Those of an ellipsis are negative, and count from its end as broadcasting does.
std::vector<int> axis_labels(std::string_view term, int ellipsis_rank) {
  std::vector<int> labels;
  while (!term.empty()) {
    const bool is_ellipsis = term.starts_with(kEllipsis);
    if (!is_ellipsis) labels.push_back(static_cast<unsigned char>(term.front()));
    for (int i = ellipsis_rank; is_ellipsis && i > 0; --i) labels.push_back(-i);
    term.remove_prefix(is_ellipsis ? kEllipsis.size() : 1);
  }
  return labels;
}

/// With no arrow: the ellipsis, then the labels that appear once, in order.
std::string implicit_term(std::string_view operands) {
  std::string once;
  for (const char label : operands)
    if (label != ',' && label != '.' && std::ranges::count(operands, label) == 1) once += label;
  std::ranges::sort(once);
  return std::string(kEllipsis) + once;
}

}  // namespace

AxisUse in_place(const AxisQuery& q) { return q.input == 0 ? AxisUse::keeps(q.axis) : AxisUse(); }

AxisUse mixing_along(const AxisQuery& q, std::optional<int64_t> axis) {
  if (q.input != 0) return {};
  return !axis || q.is(*axis) ? AxisUse::mixes(q.axis) : AxisUse::keeps(q.axis);
}

AxisUse mixing_from(const AxisQuery& q, int64_t first) {
  const int rank = q.node.rank(0).value_or(-1);
  if (rank < q.rank) return {};
  const int to = q.aligned(rank);
  if (to >= (first < 0 ? first + rank : first)) return AxisUse::mixes(to);
  return q.input == 0 ? AxisUse::keeps(to) : AxisUse::broadcast(to);
}

AxisUse reduction(const AxisQuery& q, const Ints& reduced, bool keep_axes) {
  if (q.input != 0) return {};
  const auto is_reduced = [&](int axis) {
    return std::ranges::any_of(reduced, [&](int64_t stated) { return q.normalized(stated) == axis; });
  };
  if (is_reduced(q.axis)) return keep_axes ? AxisUse::reduces(q.axis) : AxisUse::reduces();
  int to = 0;
  for (int axis = 0; axis < q.axis; ++axis) to += keep_axes || !is_reduced(axis) ? 1 : 0;
  return AxisUse::keeps(to);
}

AxisUse permutation(const AxisQuery& q, const std::optional<Ints>& order) {
  if (q.input != 0 || !order) return {};
  const auto found = std::ranges::find_if(*order, [&](int64_t axis) { return q.is(axis); });
  return found == order->end() ? AxisUse() : AxisUse::keeps(static_cast<int>(found - order->begin()));
}

AxisUse moving_along(const AxisQuery& q, std::optional<int64_t> axis) {
  return !axis || q.is(*axis) ? AxisUse::moves(q.axis) : AxisUse::keeps(q.axis);
}

AxisUse gather(const AxisQuery& q, std::optional<int64_t> axis, int64_t batch) {
  const std::optional<int> data = q.node.rank(0);
  const std::optional<int> indices = q.node.rank(1);
  if (!axis || !data || !indices || q.input > 1 || batch < 0 || batch > *indices) return {};
  const auto along = static_cast<int>(*axis < 0 ? *axis + *data : *axis);
  const auto shared = static_cast<int>(batch);
  if (q.input == 1) return AxisUse::keeps(q.axis < shared ? q.axis : along + q.axis - shared);
  if (q.axis == along) return AxisUse::moves();
  return AxisUse::keeps(q.axis < along ? q.axis : q.axis + *indices - shared - 1);
}

AxisUse gather_nd(const AxisQuery& q, int64_t batch) {
  const int indices = q.node.rank(1).value_or(0);
  const std::optional<int64_t> depth = indices > 0 ? q.node.input(1).size(-1).constant() : std::nullopt;
  if (!depth || *depth > kMaxRank || batch < 0 || batch > kMaxRank) return {};
  if (q.axis < batch) {
    // The runtime also takes more batches of indices than of data, and then pairs them by position.
    const bool is_in_both = batch < indices && batch <= q.node.rank(0).value_or(0);
    const bool are_paired = is_in_both && std::ranges::equal(q.node.input(0).sizes().span().first(batch),
                                                             q.node.input(1).sizes().span().first(batch));
    return are_paired ? AxisUse::keeps(q.axis) : AxisUse();
  }
  if (q.input == 1) return q.is(-1) ? AxisUse() : AxisUse::keeps(q.axis);
  const auto first_whole = static_cast<int>(batch + *depth);
  return q.axis < first_whole ? AxisUse::moves() : AxisUse::keeps(indices - 1 + q.axis - first_whole);
}

AxisUse matmul(const AxisQuery& q, int a, int b, rules::Transposed transposed) {
  const std::optional<int> left = q.node.rank(a);
  const std::optional<int> right = q.node.rank(b);
  if (!left || !right || (q.input != a && q.input != b)) return {};
  const int batch = std::max({*left, *right, 2}) - 2;
  if (q.is_before(-2)) return AxisUse::broadcast(q.aligned(batch + 2));
  const bool inner_is_last = q.input == a ? !transposed.a : transposed.b;
  if (q.rank == 1 || q.is(inner_is_last ? -1 : -2)) return AxisUse::reduces();
  return AxisUse::keeps(q.input == b && *left > 1 ? batch + 1 : batch);
}

AxisUse einsum(const AxisQuery& q, std::string_view equation) {
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string operands = text.substr(0, arrow);

  std::vector<int> own;
  int widest = 0;
  std::string_view rest = operands;
  for (int input = 0; input < q.node.input_count(); ++input) {
    const std::string_view term = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(term.size() + 1, rest.size()));
    const std::optional<int> rank = q.node.rank(input);
    if (!rank) return {};
    const int ellipsis_rank = *rank - static_cast<int>(axis_labels(term, 0).size());
    widest = std::max(widest, ellipsis_rank);
    if (input == q.input) own = axis_labels(term, ellipsis_rank);
  }
  if (std::ssize(own) != q.rank) return {};

  const std::vector<int> result =
      axis_labels(arrow == std::string::npos ? implicit_term(operands) : text.substr(arrow + 2), widest);
  const auto found = std::ranges::find(result, own[q.axis]);
  if (found == result.end()) return AxisUse::reduces();
  const auto to = static_cast<int>(found - result.begin());
  const bool is_diagonal = std::ranges::count(own, own[q.axis]) > 1;
  return is_diagonal ? AxisUse::keeps(to) : AxisUse::broadcast(to);
}

AxisUse pool(const AxisQuery& q, Channels channels) {
  if (q.input != 0) return {};
  return q.axis == 0 || is_channel(q, channels) ? AxisUse::keeps(q.axis) : AxisUse::windows(q.axis);
}

AxisUse global_pool(const AxisQuery& q, Channels channels) {
  const AxisUse use = pool(q, channels);
  return use.how == Along::Windows ? AxisUse::reduces(q.axis) : use;
}

AxisUse convolution(const AxisQuery& q, Channels channels) {
  return q.input == 0 && is_channel(q, channels) ? AxisUse::mixes(q.axis) : pool(q, channels);
}

AxisUse block_shuffle(const AxisQuery& q) {
  if (q.input != 0) return {};
  return q.axis == 0 ? AxisUse::keeps(0) : AxisUse::moves(q.axis);
}

}  // namespace sw::axes

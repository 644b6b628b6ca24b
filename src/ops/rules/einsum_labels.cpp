#include "ops/rules/einsum_labels.h"

#include <algorithm>
#include <string>

namespace sw::rules {
namespace {

constexpr std::string_view kDots = "...";

std::vector<int> axis_labels(std::string_view term, int ellipsis_rank) {
  std::vector<int> labels;
  while (!term.empty()) {
    const bool is_ellipsis = term.starts_with(kDots);
    if (!is_ellipsis) labels.push_back(static_cast<unsigned char>(term.front()));
    for (int i = ellipsis_rank; is_ellipsis && i > 0; --i) labels.push_back(-i);
    term.remove_prefix(is_ellipsis ? kDots.size() : 1);
  }
  return labels;
}

/// With no arrow: the ellipsis, then the labels that appear once, in order.
std::string implicit_term(std::string_view operands) {
  std::string once;
  for (const char label : operands)
    if (label != ',' && label != '.' && std::ranges::count(operands, label) == 1) once += label;
  std::ranges::sort(once);
  return std::string(kDots) + once;
}

}  // namespace

std::optional<EinsumLabels> einsum_labels(const NodeView& node, std::string_view equation) {
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string operands = text.substr(0, arrow);

  EinsumLabels labels;
  int widest = 0;
  std::string_view rest = operands;
  for (int input = 0; input < node.input_count(); ++input) {
    const std::string_view term = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(term.size() + 1, rest.size()));
    const std::optional<int> rank = node.rank(input);
    if (!rank) return std::nullopt;
    const int ellipsis_rank = *rank - static_cast<int>(axis_labels(term, 0).size());
    widest = std::max(widest, ellipsis_rank);
    if (std::ssize(labels.inputs.emplace_back(axis_labels(term, ellipsis_rank))) != *rank) return std::nullopt;
  }
  labels.result = axis_labels(arrow == std::string::npos ? implicit_term(operands) : text.substr(arrow + 2), widest);
  return labels;
}

}  // namespace sw::rules

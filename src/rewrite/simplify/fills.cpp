#include <algorithm>
#include <functional>

#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

constexpr int kMostMovesOfFill = 8;
constexpr int64_t kMostComparedElements = 1 << 20;

bool only_moves_elements(const Workspace& w, NodeId node) {
  const Form form = w.match->form(node);
  return form == Form::Expand || form == Form::Tile || form == Form::Slice || form == Form::Transpose ||
         w.match->picked_axis(node) || is_view(w, node);
}

}  // namespace

std::optional<double> fill_of(const Workspace& w, ValueId value) {
  for (int moves = 0; moves <= kMostMovesOfFill; ++moves) {
    if (const Constant* constant = w.facts[value].constant) {
      const auto elements = constant->count() <= kMostComparedElements ? constant->reals() : std::nullopt;
      if (!elements || elements->empty()) return std::nullopt;
      const bool varies = std::ranges::adjacent_find(*elements, std::not_equal_to()) != elements->end();
      return varies ? std::nullopt : std::optional(elements->front());
    }
    const NodeId node = value ? w.model[value].producer : NodeId();
    if (!node || w.rewriter.is_input(value)) break;
    if (w.match->form(node) == Form::Fill) return w.match->fill_value(node);
    if (!only_moves_elements(w, node)) break;
    value = w.input(node);
  }
  return std::nullopt;
}

bool drop_zero_states(Workspace& w, PassState& /*state*/, NodeId node) {
  bool changed = false;
  for (const size_t index : w.match->zero_by_default(node)) {
    if (fill_of(w, w.input(node, index)) != 0) continue;
    w.build->omit_input(node, index);
    changed = true;
  }
  return changed;
}

}  // namespace sw

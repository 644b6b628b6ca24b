// Each sequence of known length is first made to list its items, and its readers then take them from that list.
#include <algorithm>

#include "rewrite/simplify/passes.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// Each insertion copies the list.
constexpr size_t kMaxItems = 256;

using Items = std::vector<ValueId>;

std::optional<Items> items_of(const Workspace& w, ValueId sequence) {
  const NodeId list = w.producer(sequence, Form::SequenceOf);
  if (!list || w.model[list].inputs.size() >= kMaxItems) return std::nullopt;
  return Items(w.model[list].inputs.begin(), w.model[list].inputs.end());
}

/// The position that an input names, if it is constant and lies in `0..last`. Negative ones count from `length`.
std::optional<int64_t> position(const Workspace& w, ValueId given, int64_t length, int64_t last) {
  const std::optional<Ints> numbers = given ? w.facts[given].constant_values() : Ints{last};
  if (!numbers || numbers->size() != 1) return std::nullopt;
  const int64_t index = numbers->front() + (numbers->front() < 0 ? length : 0);
  return 0 <= index && index <= last ? std::optional(index) : std::nullopt;
}

/// Whether every reader could do without the sequence.
bool is_only_taken_apart(const Workspace& w, ValueId sequence) {
  return !w.rewriter.is_output(sequence) && std::ranges::all_of(w.rewriter.uses(sequence), [&](Use use) {
    if (w.model[use.node].graph != w.model[sequence].graph) return false;
    const auto is_known = [&](ValueId value) { return !value || w.facts[value].constant_values(); };
    switch (w.match->form(use.node)) {
      case Form::SequenceAt:
      case Form::SequenceErase: return is_known(w.input(use.node, 1));
      case Form::SequenceInsert: return is_known(w.input(use.node, 2));
      case Form::SequenceConcat: return true;
      default: return is_known(w.output(use.node));
    }
  });
}

ValueId split_into_items(Workspace& w, NodeId node) {
  const std::optional<SequenceAxis> along = w.match->sequence_axis(node);
  const Contents* contents = w.facts[w.output(node)].contents.get();
  if (!along || !contents || !contents->items || contents->items->empty() || contents->items->size() >= kMaxItems ||
      !is_only_taken_apart(w, w.output(node)))
    return {};

  Ints sizes;
  for (const Tensor& item : *contents->items)
    if (const auto size = !along->in_items ? 1
                          : item.ranked()  ? item.size(static_cast<int>(along->axis)).constant()
                                           : std::nullopt)
      sizes.push_back(*size);
  const Tensor& given = w.facts[w.input(node, 1)];
  const bool is_constant = sizes.size() == contents->items->size();
  if (!is_constant && !(given.ranked() && given.rank() == 1)) return {};

  Items items = w.build->split(w.input(node), along->axis, is_constant ? w.build->integers(sizes) : w.input(node, 1),
                               contents->items->size());
  for (size_t i = 0; i < items.size(); ++i) {
    if (!along->in_items) items[i] = w.build->squeeze(items[i], {along->axis});
    if (!items[i]) return {};
    w.facts.learn(items[i], (*contents->items)[i]);
  }
  return w.build->sequence(items);
}

/// A runtime lets an empty item have other sizes than the rest, but refuses to load a Concat that shows it.
bool sizes_clash(const Workspace& w, const Items& items, const SequenceAxis& along) {
  HashMap<int, int64_t> sizes;
  for (const ValueId item : items) {
    const Tensor& tensor = w.facts[item];
    for (int axis = 0; tensor.ranked() && axis < tensor.rank(); ++axis) {
      const std::optional<int64_t> size = tensor.size(axis).constant();
      const bool is_joined = along.in_items && (along.axis == axis || along.axis == axis - tensor.rank());
      if (size && !is_joined && sizes.try_emplace(axis, *size).first->second != *size) return true;
    }
  }
  return false;
}

ValueId without_sequence(Workspace& w, NodeId node, Form form) {
  std::optional<Items> items = items_of(w, w.input(node));
  if (!items) return {};
  const int64_t length = std::ssize(*items);
  if (form == Form::SequenceConcat) {
    const std::optional<SequenceAxis> along = w.match->sequence_axis(node);
    if (!along || items->empty() || sizes_clash(w, *items, *along)) return {};
    if (!along->in_items)
      for (ValueId& item : *items) item = w.build->unsqueeze(item, {along->axis});
    return w.build->concat(*items, along->axis);
  }

  const bool inserts = form == Form::SequenceInsert;
  const std::optional<int64_t> at = position(w, w.input(node, inserts ? 2 : 1), length, inserts ? length : length - 1);
  if (!at) return {};
  if (form == Form::SequenceAt) return (*items)[*at];
  inserts ? items->insert(items->begin() + *at, w.input(node, 1)) : items->erase(items->begin() + *at);
  return w.build->sequence(*items);
}

}  // namespace

bool inline_sequence(Workspace& w, PassState& /*state*/, NodeId node) {
  switch (const Form form = w.match->form(node)) {
    case Form::SequenceSplit: return w.replace(w.output(node), split_into_items(w, node));
    case Form::SequenceAt:
    case Form::SequenceInsert:
    case Form::SequenceErase:
    case Form::SequenceConcat: return w.replace(w.output(node), without_sequence(w, node, form));
    default: return false;
  }
}

}  // namespace sw

#include "rewrite/loading/residual_sums.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "ops/load_time.h"
#include "ops/matcher.h"
#include "support/text.h"

namespace sw {
namespace {

bool declares_every_size(const Annotation* type) {
  const auto is_given = [](const DeclaredSize& size) { return size.value || !size.name.empty(); };
  return type && type->shape && std::ranges::all_of(*type->shape, is_given);
}

/// The values of the main graph with a size that inference has no name for: those that a computed size gave their
/// shape, and all that follow them, up to one that the file declares.
std::vector<bool> nameless_values(const Model& model, const Facts& facts) {
  std::vector<bool> is_nameless(model.values.size());
  const auto hides_sizes = [&](ValueId input) {
    if (!input) return false;
    const Tensor& fact = facts[input];
    return is_nameless[input.index()] || (!fact.values.empty() && !fact.constant_values());
  };
  for (const NodeId node : model[model.main].nodes) {
    if (std::ranges::none_of(model[node].inputs, hides_sizes)) continue;
    for (const ValueId output : model[node].outputs)
      if (output && !facts[output].static_shape() && !declares_every_size(model[output].declared))
        is_nameless[output.index()] = true;
  }
  return is_nameless;
}

/// Whether a node is a layer normalization of its input 0, or the mean that a spelled-out one starts with.
bool starts_normalization(const Matcher& match, NodeId node) {
  if (const std::optional<Normalization> norm = match.normalization(node))
    return norm->kind == Normalization::Kind::Layer;
  const std::optional<Summation> sum = match.summation(node);
  return sum && sum->averages && sum->axes == Ints{2};
}

void respell(const Annotation*& type, Storage& storage) {
  Annotation other = *type;
  const auto named = std::ranges::find_if(*other.shape, [](const DeclaredSize& size) { return !size.name.empty(); });
  if (named == other.shape->end()) return;
  named->name = storage.keep(format("({})", named->name));
  type = storage.keep(std::move(other));
}

}  // namespace

void keep_summands_apart(const Model& model, const Facts& facts, Annotations& annotations) {
  if (!load_time_inference(model)) return;
  const CurrentFacts current(facts);
  const std::unique_ptr<Matcher> match = make_matcher(model, current);
  const std::vector<bool> is_nameless = nameless_values(model, facts);
  const Graph& graph = model[model.main];
  for (const NodeId node : graph.nodes) {
    const NodeId sum = starts_normalization(*match, node) ? model[model[node].inputs[0]].producer : NodeId();
    if (!sum || match->form(sum) != Form::Add) continue;
    const Value& a = model[model[sum].inputs[0]];
    const Value& b = model[model[sum].inputs[1]];
    const bool were_apart =
        declares_every_size(a.declared) && declares_every_size(b.declared)
            ? a.declared->shape != b.declared->shape
            : std::ranges::any_of(model[sum].inputs, [&](ValueId v) { return is_nameless[v.index()]; });
    // The later operand is the layer's own result, and the earlier one may feed other sums.
    if (!were_apart || !a.producer || !b.producer) continue;
    const bool a_is_later = model[a.producer].position > model[b.producer].position;
    const ValueId later = model[sum].inputs[a_is_later ? 0 : 1];
    const Annotation*& type = annotations.of[later];
    const Annotation* other = annotations.of[model[sum].inputs[a_is_later ? 1 : 0]];
    const bool would_fuse = type && other && type->shape && type->shape->size() == 3 && type->shape == other->shape;
    if (would_fuse && std::ranges::count(graph.outputs, later) == 0) respell(type, annotations.storage);
  }
}

}  // namespace sw

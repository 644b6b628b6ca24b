#include "check/silent_mistakes.h"

#include <algorithm>
#include <optional>

#include "analysis/codes.h"
#include "check/wording.h"
#include "ops/rules/elements.h"

namespace sw {
namespace {

constexpr int kImageRank = 4;

class MistakeFinder {
 public:
  MistakeFinder(const Model& model, const OpTable& table, const Validity& validity)
      : model_(model), table_(table), facts_(validity.facts()), validity_(validity) {}

  /// The first of each kind, since one cause mostly shows in every output.
  std::vector<Finding> run() {
    std::vector<Finding> found;
    for (const auto look : {&MistakeFinder::emptied, &MistakeFinder::regrouped}) {
      for (const ValueId output : facts_.outputs) {
        std::optional<Finding> finding = has_exact_shape(output) ? (this->*look)(output) : std::nullopt;
        if (!finding) continue;
        found.push_back(std::move(*finding));
        break;
      }
    }
    return found;
  }

 private:
  bool has_exact_shape(ValueId value) const {
    return value && facts_[value].reached && facts_[value].ranked() && facts_[value].rank() > 0 &&
           facts_.is_exact(facts_[value]);
  }

  const DeclaredSize* declared_batch(ValueId value) const {
    const Annotation* type = model_[value].declared;
    return type && type->shape && !type->shape->empty() ? &type->shape->front() : nullptr;
  }

  bool share_declared_batch(ValueId a, ValueId b) const {
    return declared_batch(a) && declared_batch(b) && declared_batch(a)->value == declared_batch(b)->value;
  }

  /// A valid size at which `goal` holds.
  std::optional<Point> example_of(Cond goal) const {
    const std::optional<Point>& start = validity_.least_valid().found;
    const bool is_of_inputs = start && (goal.symbols().empty() || start->has(goal.symbols().back()));
    if (!is_of_inputs || !facts_.scope.possibly(goal)) return std::nullopt;
    Budget steps = validity_.budget();
    return holds_at(goal, *start) ? start : validity_.valid().search_from(*start, goal, steps).found;
  }

  std::string shape_at(ValueId value, const Point& point) const {
    Shape shape = facts_[value].sizes();
    for (Expr& size : shape)
      if (const std::optional<int64_t> number = value_at(size, point)) size = *number;
    return to_string(shape);
  }

  Finding finding(NodeId node, Cond mistake, Cond sound, const Point& point, std::string_view what) const {
    if (facts_.scope.provably(mistake))
      return {.code = Code::SilentMistake, .node = node, .message = format("the model runs, but {}", what)};
    return {.code = Code::SilentMistake,
            .node = node,
            .message = format("at {} the model runs, but {}; to avoid that it needs {}",
                              in_words(facts_, point, mistake.symbols()), what, facts_.scope.solve(sound))};
  }

  std::optional<Finding> emptied(ValueId output) const {
    const Annotation* declared = model_[output].declared;
    if (declared && declared->shape && std::ranges::count(*declared->shape, 0, &DeclaredSize::value) > 0)
      return std::nullopt;
    Cond mistake = rules::is_empty(facts_[output].sizes());
    for (const auto& [input, given] : facts_.given)
      if (facts_[input].ranked()) mistake = mistake && !rules::is_empty(facts_[input].sizes());
    mistake = facts_.scope.simplify(mistake);
    const std::optional<Point> point = example_of(mistake);
    if (!point) return std::nullopt;
    const auto is_empty_there = [&](ValueId value) {
      return has_exact_shape(value) && !model_[value].initializer &&
             holds_at(rules::is_empty(facts_[value].sizes()), *point);
    };
    ValueId first = output;
    while (model_[first].producer) {
      const SmallVector<ValueId>& inputs = model_[model_[first].producer].inputs;
      const auto earlier = std::ranges::find_if(inputs, is_empty_there);
      if (earlier == inputs.end()) break;
      first = *earlier;
    }
    Cond filled(true);
    for (const Expr size : facts_[first].sizes()) filled = filled && facts_.scope.simplify(ge(size, 1));
    return finding(model_[first].producer, mistake, filled, *point,
                   format("this node gives {}, and the output {} is empty: {}", shape_at(first, *point),
                          quote(model_[output].name), shape_at(output, *point)));
  }

  /// Where the file gives an output the first size of some inputs, that is a batch, and should go on agreeing.
  std::optional<Finding> regrouped(ValueId output) const {
    Cond mistake = !rules::is_empty(facts_[output].sizes());
    bool has_batch = false;
    for (const auto& [input, given] : facts_.given) {
      if (!has_exact_shape(input) || facts_[input].rank() < 2 || !share_declared_batch(input, output)) continue;
      mistake = mistake && ne(facts_[output].size(0), facts_[input].size(0));
      has_batch = true;
    }
    mistake = facts_.scope.simplify(mistake);
    const std::optional<Point> point = has_batch ? example_of(mistake) : std::nullopt;
    if (!point) return std::nullopt;
    const SmallVector<NodeId>& nodes = model_[model_.main].nodes;
    const auto cause = std::ranges::find_if(nodes, [&](NodeId node) { return regroups_batch(node, *point); });
    if (cause == nodes.end()) return std::nullopt;
    const Node& node = model_[*cause];
    return finding(*cause, mistake, eq(facts_[node.inputs[0]].size(0), facts_[node.outputs[0]].size(0)), *point,
                   format("this node mixes the batch with other axes, from {} to {}, and the output {} is {}",
                          shape_at(node.inputs[0], *point), shape_at(node.outputs[0], *point),
                          quote(model_[output].name), shape_at(output, *point)));
  }

  /// Whether a node that keeps axis 0 at the file's sizes cuts its elements into other items at this one.
  bool regroups_batch(NodeId id, const Point& point) const {
    const Node& node = model_[id];
    if (node.inputs.empty() || node.outputs.size() != 1) return false;
    const ValueId from = node.inputs[0];
    const ValueId to = node.outputs[0];
    if (!has_exact_shape(from) || !has_exact_shape(to) || !share_declared_batch(from, to)) return false;
    if (!holds_at(ne(facts_[from].size(0), facts_[to].size(0)), point) || !facts_[from].from_data) return false;
    // An author who left other axes free may well merge them with the batch, as for the tokens of a sequence.
    const std::vector<DeclaredSize>& declared = *model_[from].declared->shape;
    const auto is_free = [](const DeclaredSize& size) { return !size.value; };
    if (std::any_of(declared.begin() + 1, declared.end(), is_free) && facts_[from].rank() != kImageRank) return false;
    const OpDef* def = table_.find(model_, id);
    return def && def->is(Trait::View | Trait::Regroups);
  }

  const Model& model_;
  const OpTable& table_;
  const Facts& facts_;
  const Validity& validity_;
};

}  // namespace

std::vector<Finding> find_silent_mistakes(const Model& model, const OpTable& table, const Validity& validity) {
  if (!model.dialect->inputs_can_be_resized) return {};
  try {
    return MistakeFinder(model, table, validity).run();
  } catch (const Overflow&) {
    return {{.code = Code::SilentMistake, .message = "the outputs' sizes are too large to compare with the inputs'"}};
  }
}

}  // namespace sw

#include "rewrite/specialize/cache/positions.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/builder.h"

namespace sw::cache {
namespace {

class PositionEditor {
 public:
  PositionEditor(Model& model, const Facts& facts, const Proof& proof, int64_t rows, int64_t tokens)
      : model_(model),
        facts_(facts),
        proof_(proof),
        rewriter_(model),
        build_(make_builder(rewriter_, facts_)),
        rows_(rows),
        tokens_(tokens) {}

  bool run() {
    given_ = rewriter_.add_value(model_.main, rewriter_.unique_name("position_ids"));
    model_[given_].declared = model_.storage.keep(
        Annotation{.dtype = DType::Int64, .shape = std::vector<DeclaredSize>{{.value = rows_}, {.value = tokens_}}});
    rewriter_.add_input(model_.main, given_);
    facts_.learn(given_, Tensor(DType::Int64, Shape{rows_, tokens_}));
    build_->place(model_.main, model_[given_].name);
    for (const Use use : proof_.positional) {
      const ValueId value = recomputed(model_[use.node].inputs[use.index]);
      if (!value) return false;
      rewriter_.set_input(use.node, use.index, value);
    }
    rewriter_.erase_orphans();
    rewriter_.commit();
    return true;
  }

 private:
  ValueId recomputed(ValueId value) {
    const auto counted = proof_.counted.find(value);
    if (counted == proof_.counted.end() && !proof_.from_counted.contains(value)) return value;
    if (const auto found = done_.find(value); found != done_.end()) return found->second;
    const ValueId made = counted == proof_.counted.end() ? copy_of(value) : from_input(value, counted->second);
    done_.emplace(value, made);
    return made;
  }

  ValueId reshaped(ValueId x, const Ints& shape) {
    return build_->reshape(x, build_->integers(shape), build_->usual_zero());
  }

  ValueId from_input(ValueId value, const Counted& counted) {
    const ValueId offset = build_->integers(Ints{counted.offset});
    const ValueId positions = counted.offset == 0 ? given_ : build_->compute(SizeOp::Add, given_, offset);
    if (counted.sliced_axis)
      return build_->gather_along(model_[model_[value].producer].inputs[0], reshaped(positions, {tokens_}),
                                  *counted.sliced_axis);
    const Tensor& fact = facts_[value];
    std::optional<Ints> shape = fact.static_shape();
    if (!shape) return {};
    const int64_t own_rows = fact.count().offset() / tokens_;
    const ValueId whole = build_->integers(*shape);
    if (own_rows > 1 || rows_ > 1) shape->front() = rows_;
    ValueId result = reshaped(positions, *shape);
    if (own_rows > rows_) result = build_->expand(result, whole);
    return fact.dtype == DType::Int64 ? result : build_->cast(result, fact.dtype);
  }

  /// The original may also serve the causal mask, which must go on counting places in the cache.
  ValueId copy_of(ValueId value) {
    Node node = model_[model_[value].producer];
    for (ValueId& operand : node.inputs)
      if (operand && !(operand = recomputed(operand))) return {};
    const ValueId copy = rewriter_.add_value(model_.main, rewriter_.unique_name(model_[value].name));
    node.name = rewriter_.unique_name(model_.label(model_[value].producer));
    node.outputs = {copy};
    node.edited = true;
    rewriter_.add_node(model_.main, std::move(node));
    facts_.learn(copy, facts_[value].like());
    return copy;
  }

  Model& model_;
  CurrentFacts facts_;
  const Proof& proof_;
  Rewriter rewriter_;
  std::unique_ptr<Builder> build_;
  int64_t rows_;
  int64_t tokens_;
  ValueId given_;
  HashMap<ValueId, ValueId> done_;
};

}  // namespace

bool can_differ_by_row(const TwoRuns& runs, const Proof& proof, int64_t rows) {
  const Model& model = runs.model;
  const auto has_rows = [&](ValueId value, int64_t count) {
    const Tensor& fact = runs.facts[value];
    return fact.ranked() && fact.rank() > 1 && fact.size(0) == count;
  };
  HashSet<ValueId> widened;
  const auto takes_rows = [&](NodeId node, size_t input) {
    for (int port = 0; const ValueId result : model[node].outputs) {
      const AxisUse use = runs.use(node, static_cast<int>(input), 0, port++);
      if (!result) continue;
      if (!use.is_kept() || use.to != 0) return false;
      if (has_rows(result, rows) && use.broadcasts) continue;
      if (!has_rows(result, 1) || runs.match->form(node) == Form::Reshape) return false;
      widened.insert(result);
    }
    return true;
  };
  for (const auto [node, input] : proof.positional) {
    const ValueId value = runs.input(node, input);
    const auto counted = proof.counted.find(value);
    if (counted == proof.counted.end() || counted->second.sliced_axis) return false;
    const bool is_wide = has_rows(value, rows) && counted->second.has_rows;
    if (!is_wide && !(has_rows(value, 1) && takes_rows(node, input))) return false;
  }
  const auto is_widened = [&](ValueId value) { return widened.contains(value); };
  for (const NodeId node : model[model.main].nodes) {
    if (std::ranges::any_of(model.captures(node), is_widened)) return false;
    for (size_t input = 0; input < model[node].inputs.size(); ++input)
      if (is_widened(model[node].inputs[input]) && !takes_rows(node, input)) return false;
  }
  return std::ranges::none_of(runs.facts.outputs, is_widened);
}

std::shared_ptr<Model> with_given_positions(const TwoRuns& runs, const Proof& proof, int64_t rows, int64_t tokens) {
  const auto model = std::make_shared<Model>(runs.model);
  return PositionEditor(*model, runs.facts, proof, rows, tokens).run() ? model : nullptr;
}

}  // namespace sw::cache

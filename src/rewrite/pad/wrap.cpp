#include "rewrite/pad/wrap.h"

#include <algorithm>
#include <memory>

#include "rewrite/size_builder.h"
#include "support/error.h"

namespace sw {
namespace {

class Wrapper {
 public:
  Wrapper(Model& model, const Facts& facts, PadWith with)
      : model_(model),
        with_(with),
        rewriter_(model),
        facts_(facts),
        build_(make_builder(rewriter_, facts_)),
        sizes_(*build_, facts_, SizeBuilder::Reach::Any) {
    for (const NodeId node : nested_nodes(model, model.main))
      for (const GraphId subgraph : model[node].subgraphs()) subgraphs_.push_back(subgraph);
    for (const auto& [input, given] : facts.given) sizes_.offer(input, given);
  }

  /// Each gear that has room scores the number of gears from it on, and the highest score is an index into the columns.
  void look_up(const GearTable& table) {
    build_->place(model_.main, "gear_table");
    const size_t gears = table[0].sizes.size();
    // The analysis would follow shorter vectors element by element, and so arrive at the formula after all.
    const size_t length = std::max<size_t>(gears, kMaxTrackedElements + 1);
    Ints ranks(length, 0);
    for (size_t gear = 0; gear < gears; ++gear) ranks[gear] = static_cast<int64_t>(gears - gear);
    ValueId scores = build_->cast(build_->integers(ranks), DType::Float32);
    for (const GearColumn& column : table) {
      Ints room = column.sizes;
      room.resize(length);
      const ValueId size = sizes(Exprs{column.can_grow ? column.size - 1 : column.size});
      const ValueId fits =
          build_->compute(column.can_grow ? SizeOp::Less : SizeOp::Equal, size, build_->integers(room));
      scores = build_->compute(SizeOp::Mul, scores, build_->cast(fits, DType::Float32));
    }
    const ValueId best = build_->cast(build_->pool_whole(scores, Pooling::Max, {0}), DType::Int64);
    for (const GearColumn& column : table) {
      if (!column.can_grow) continue;
      Ints by_score = column.sizes;
      by_score.push_back(0);
      std::ranges::reverse(by_score);
      const ValueId chosen = build_->gather(build_->integers(by_score), best);
      if (!chosen) throw JobError("this model's opset cannot look up a gear; raise it with --opset");
      sizes_.offer(chosen, Tensor::vector(DType::Int64, std::span(&column.chosen, 1)));
    }
  }

  void pad(const Resized& input) {
    const std::string_view name = model_[input.value].name;
    build_->place(model_.main, model_.storage.keep(format("{}/padding", name)));
    ValueId padded =
        with_ == PadWith::Reflection && !can_reflect_once(input) ? reflect_repeatedly(input) : extend(input);
    if (!padded)
      throw JobError(format("this model's opset cannot pad the input {}, which is {}; raise it with --opset",
                            quote(name), facts_[input.value]));
    // This also stops an input that is too large, which the static nodes might not notice.
    if (input.only_shape) padded = build_->reshape(padded, build_->integers(*input.only_shape), Zero::CopiesSize);
    redirect(input.value, padded);
  }

  void crop(const Resized& output) {
    const std::string_view name = model_[output.value].name;
    build_->place(model_.main, model_.storage.keep(format("{}/cropping", name)));
    Ints axes;
    Exprs ends;
    for (const auto& [index, size] : output.axes) {
      axes.push_back(index);
      ends.push_back(size);
    }
    const ValueId starts = build_->integers(Ints(axes.size(), 0));
    const ValueId slice = build_->slice_between(output.value, starts, sizes(ends), axes, Ints(axes.size(), 1));
    if (!slice)
      throw JobError(format("this model's opset cannot crop the output {}; raise it with --opset", quote(name)));
    // The two values change producers, so `slice` is now the whole result.
    rewriter_.take_over(output.value, slice);
    model_[slice].name = rewriter_.unique_name(format("{}/padded", name));
    rewriter_.set_input(model_[output.value].producer, 0, slice);
    redirect(output.value, slice);
  }

  void commit() { rewriter_.commit(); }

 private:
  ValueId sizes(std::span<const Expr> elements, int rank = 1) {
    for (const Expr e : elements)
      if (!sizes_.tensor(DType::Int64, rank, std::span(&e, 1)))
        throw JobError(
            format("{} cannot be computed from the shapes of the inputs: give each symbol an axis of its "
                   "own with --input, or raise an opset below 11 with --opset",
                   e));
    return sizes_.tensor(DType::Int64, rank, elements);
  }

  ValueId extend(const Resized& input) {
    const Tensor& given = facts_[input.value];
    Exprs amounts(2 * given.sizes().size(), 0);
    for (const auto& [index, size] : input.axes) amounts[given.rank() + index] = size - given.size(index);
    const ValueId pads = sizes(amounts);
    if (const ValueId padded = build_->pad_by(input.value, pads, with_)) return padded;
    // A runtime pads few types, and a wider one holds the same values.
    if (!is_integer_or_bool(given.dtype) || bit_width(given.dtype) >= 32) return {};
    return build_->cast(build_->pad_by(build_->cast(input.value, DType::Int32), pads, with_), given.dtype);
  }

  /// A Pad reflects no more elements than the axis has besides its last.
  bool can_reflect_once(const Resized& input) const {
    return std::ranges::all_of(input.axes, [&](const Resized::Axis& axis) {
      return facts_.scope().provably(lt(axis.size, 2 * facts_[input.value].size(axis.index)));
    });
  }

  /// Reads the indices 0 1 2 1 0 1 2 1 ... of an axis of 3.
  ValueId reflect_repeatedly(const Resized& input) {
    ValueId result = input.value;
    for (const auto& [index, size] : input.axes) {
      const Expr last = facts_[input.value].size(index) - 1;
      const ValueId period = sizes(Exprs{max(2 * last, 1)});
      const ValueId forth = build_->compute(SizeOp::Modulo, build_->range(sizes(Exprs{size}, 0)), period);
      const ValueId indices = sizes_.extremum(SizeOp::Min, forth, build_->compute(SizeOp::Sub, period, forth));
      // No index exceeds `last`. Saying so lets `check` prove it.
      result = build_->gather_along(result, sizes_.extremum(SizeOp::Min, indices, sizes(Exprs{last})), index);
    }
    return result;
  }

  /// The model's own nodes read `to`. Those that pad and crop do not.
  void redirect(ValueId from, ValueId to) {
    const std::span<const Use> uses = rewriter_.uses(from);
    for (const Use use : std::vector(uses.begin(), uses.end()))
      if (use.node.index() < own_nodes_) rewriter_.set_input(use.node, use.index, to);
    for (const GraphId subgraph : subgraphs_) std::ranges::replace(model_[subgraph].outputs, from, to);
  }

  Model& model_;
  PadWith with_;
  size_t own_nodes_ = model_.nodes.size();
  std::vector<GraphId> subgraphs_;
  Rewriter rewriter_;
  CurrentFacts facts_;
  std::unique_ptr<Builder> build_;
  SizeBuilder sizes_;
};

}  // namespace

void wrap(Model& model, const Facts& facts, const GearTable& table, std::span<const Resized> inputs,
          std::span<const Resized> outputs, PadWith with) {
  const size_t own_nodes = model.nodes.size();
  {
    Wrapper wrapper(model, facts, with);
    if (!table.empty()) wrapper.look_up(table);
    for (const Resized& input : inputs) wrapper.pad(input);
    for (const Resized& output : outputs) wrapper.crop(output);
    wrapper.commit();
  }
  if (model.nodes.size() == own_nodes) return;
  // What was built on trial goes. A new rewriter counts the values that subgraphs now return.
  Rewriter rewriter(model);
  rewriter.erase_unused();
  rewriter.commit();
}

}  // namespace sw

#include "rewrite/split/piece.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "analysis/inputs/stored_conditions.h"
#include "rewrite/simplify/interface.h"
#include "rewrite/size_builder.h"

namespace sw {
namespace {

class PieceCutter {
 public:
  PieceCutter(const Analysis& analysis, const Stages& stages, int stage)
      : original_(*analysis.model),
        facts_(analysis.facts),
        stages_(stages),
        stage_(stage),
        model_(std::make_shared<Model>(original_)),
        listed_(original_[original_.main].inputs.begin(), original_[original_.main].inputs.end()) {}

  CutOut run(std::vector<ValueId> outputs, std::span<const ValueId> idle_inputs) {
    Model& model = *model_;
    taken_.insert(idle_inputs.begin(), idle_inputs.end());
    need(outputs);
    model[model.main].outputs = SmallVector<ValueId>(outputs);
    release_declared_inputs(model, facts_);
    rebuild_sizes();
    detach_inputs();
    Rewriter rewriter(model);
    rewriter.erase_unused();
    rewriter.commit();

    CutOut piece{model_, input_facts()};
    name_lone_sizes(piece.inputs);
    store_conditions_of_part(model, original_, facts_, piece.inputs);
    return piece;
  }

 private:
  /// Walks up from these values to those that the piece takes, or that it may read off the shapes of those.
  void need(std::vector<ValueId> pending) {
    while (!pending.empty()) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (!seen_.insert(value).second) continue;
      const NodeId producer = original_[value].producer;
      if (!producer) {
        if (listed_.contains(value)) taken_.insert(value);
      } else if (stages_.of[producer] != stage_ && holds_sizes(value)) {
        sizes_.push_back(value);
      } else if (stages_.of[producer] == stage_ || stages_.can_repeat[producer] != 0) {
        std::ranges::copy(operands_of(original_, producer), std::back_inserter(pending));
      } else {
        taken_.insert(value);
      }
    }
  }

  bool holds_sizes(ValueId value) const {
    return stages_.source[value] == Source::Sizes && !facts_[value].values.empty();
  }

  /// It leaves the nodes unsorted. A size may come from an input that was computed from that size, which is a cycle
  /// until the input is detached.
  void rebuild_sizes() {
    Rewriter rewriter(*model_);
    CurrentFacts facts(facts_);
    const std::unique_ptr<Builder> build = make_builder(rewriter, facts);
    SizeBuilder sizes(*build, facts);
    // Only shapes are offered, and the elements that the premises state: the piece would know no others.
    for (const ValueId input : taken_)
      sizes.offer(input, listed_.contains(input) ? facts_[input] : facts_[input].like());
    while (!sizes_.empty()) {
      const ValueId value = sizes_.back();
      sizes_.pop_back();
      const Tensor& fact = facts_[value];
      const NodeId producer = original_[value].producer;
      build->place(producer);
      const ValueId rebuilt = fact.rank() <= 1 ? sizes.tensor(fact.dtype, fact.rank(), fact.values) : ValueId();
      if (rebuilt)
        rewriter.take_over(value, build->identity(rebuilt));
      else if (stages_.can_repeat[producer] != 0)
        need(operands_of(original_, producer));
      else
        taken_.insert(value);
    }
  }

  void detach_inputs() {
    Model& model = *model_;
    SmallVector<ValueId>& inputs = model[model.main].inputs;
    inputs.erase_if([&](ValueId input) { return !taken_.contains(input); });
    for (const ValueId value : taken_) {
      if (listed_.contains(value)) continue;
      Value& input = model[value];
      model[input.producer].outputs[input.port] = {};
      input.producer = {};
      input.declared = type_as_input(facts_[value], input.declared, model.storage);
      inputs.push_back(value);
    }
  }

  /// An input of the original stays as the user described it.
  std::vector<std::pair<ValueId, Tensor>> input_facts() const {
    std::vector<std::pair<ValueId, Tensor>> inputs;
    for (const auto& given : facts_.given)
      if (taken_.contains(given.first)) inputs.push_back(given);
    for (const ValueId value : taken_) {
      if (listed_.contains(value)) continue;
      Tensor fact = facts_[value].like();
      fact.contents = facts_[value].contents;
      if (holds_sizes(value)) fact.values = facts_[value].values;
      if (fact.ranked())
        for (Expr& size : *fact.shape) size = facts_.scope.present(size);
      inputs.emplace_back(value, std::move(fact));
    }
    return inputs;
  }

  /// Where a piece sees `kept` only as `min(kept, 300)`, that size gets a symbol, which a gear can set and `pad` read.
  void name_lone_sizes(std::vector<std::pair<ValueId, Tensor>>& inputs) const {
    std::map<SymbolId, Exprs> forms;
    for (auto& [input, fact] : inputs)
      for_each_expr(fact, [&](const Expr& e) {
        for (const SymbolId symbol : e.symbols())
          if (std::ranges::count(forms[symbol], e) == 0) forms[symbol].push_back(e);
      });
    HashMap<Expr, Expr> names;
    for (auto& [input, fact] : inputs) {
      const NodeId producer = original_[input].producer;
      for_each_expr(fact, [&](Expr& e) {
        const bool is_lone = std::ranges::any_of(e.symbols(), [&](SymbolId symbol) {
          return facts_.scope.symbol(symbol).kind != SymbolKind::Input && forms[symbol].size() == 1;
        });
        if (!producer || e.symbol() || !is_lone) return;
        if (!names.contains(e))
          names[e] = facts_.scope.declare_numbered(
              {.name = "size",
               .kind = facts_.kind_of(e.symbols()) == SymbolKind::Data ? SymbolKind::Data : SymbolKind::Unknown,
               .declared = facts_.scope.bounds(e),
               .origin = static_cast<uint32_t>(producer.index())});
        e = names[e];
      });
    }
  }

  const Model& original_;
  const Facts& facts_;
  const Stages& stages_;
  int stage_;
  std::shared_ptr<Model> model_;
  HashSet<ValueId> listed_;  ///< The original's inputs.
  HashSet<ValueId> seen_;
  std::set<ValueId> taken_;
  std::vector<ValueId> sizes_;  ///< Needed values of earlier stages whose elements are known, and not yet rebuilt.
};

}  // namespace

CutOut cut_out(const Analysis& analysis, const Stages& stages, int stage, std::vector<ValueId> outputs,
               std::span<const ValueId> idle_inputs) {
  return PieceCutter(analysis, stages, stage).run(std::move(outputs), idle_inputs);
}

}  // namespace sw

#include "rewrite/split/stages.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>

#include "analysis/work.h"
#include "graph/rewriter.h"
#include "support/error.h"

namespace sw {
namespace {

using SymbolSet = std::set<SymbolId>;

void add_symbols(std::span<const SymbolId> symbols, SymbolSet& set) { set.insert(symbols.begin(), symbols.end()); }

void add_size_symbols(const Tensor& fact, SymbolSet& set) {
  if (!fact.reached) return;
  Tensor sizes = fact.like();
  sizes.contents = fact.contents;
  for_each_expr(sizes, [&](const Expr& size) { add_symbols(size.symbols(), set); });
}

void add_element_symbols(const Tensor& fact, SymbolSet& set) {
  for (const Expr value : fact.values) add_symbols(value.symbols(), set);
  for (const Real real : fact.reals) add_symbols(real.symbols(), set);
}

/// The node, and all in its subgraphs.
std::vector<NodeId> with_nested(const Model& model, NodeId node) {
  std::vector<NodeId> nodes{node};
  for (const GraphId subgraph : model[node].subgraphs())
    std::ranges::copy(nested_nodes(model, subgraph), std::back_inserter(nodes));
  return nodes;
}

class Stager {
 public:
  Stager(const Analysis& analysis, std::span<const ValueId> cuts)
      : analysis_(analysis),
        model_(*analysis.model),
        facts_(analysis.facts),
        nodes_(model_[model_.main].nodes),
        cuts_(cuts.begin(), cuts.end()) {
    stages_.of.resize(model_.nodes.size());
    stages_.can_repeat.resize(model_.nodes.size());
    stages_.source.resize(model_.values.size());
    for (const NodeId node : nodes_) {
      for (const ValueId output : model_[node].outputs)
        if (output) add_size_symbols(facts_[output], sizes_);
      if (!is_heavy(analysis_, node)) continue;
      heavy_.insert(node);
      for (const ValueId operand : operands_of(model_, node)) add_size_symbols(facts_[operand], heavy_sizes_);
    }
    for (const ValueId input : model_[model_.main].inputs) {
      stages_.source[input] = Source::Data;
      SymbolSet own;
      add_size_symbols(facts_[input], own);
      for (const SymbolId symbol : own) first_stage_[symbol] = 0;
    }
    // A requirement may have replaced a size that its node still has to find out.
    for (const SymbolId symbol : facts_.scope.symbols()) {
      const Expr size = facts_.scope.expr(symbol);
      if (is_made(symbol) && !facts_.scope.symbol(symbol).is_element && !facts_.scope.simplify(size).mentions(symbol))
        replaced_makers_.insert(facts_.origin(symbol));
    }
  }

  Stages run() {
    for (const NodeId node : nodes_) place(node);
    if (cuts_.empty()) defer_static_work();
    std::vector<bool> starts_piece(stages_.count, true);
    if (cuts_.empty()) join_light_stages(starts_piece);
    join_around_unknown_types(starts_piece);

    std::vector<int> piece(stages_.count);
    for (int stage = 1; stage < stages_.count; ++stage) piece[stage] = piece[stage - 1] + (starts_piece[stage] ? 1 : 0);
    for (const NodeId node : nodes_) stages_.of[node] = piece[stages_.of[node]];
    stages_.count = piece.back() + 1;
    return std::move(stages_);
  }

 private:
  bool is_made(SymbolId symbol) const { return facts_.kind_of(std::span(&symbol, 1)) != SymbolKind::Input; }
  bool is_opaque(ValueId value) const {
    return value && facts_[value].reached && !facts_[value].ranked() && !facts_[value].contents;
  }

  void place(NodeId node) {
    const std::vector<ValueId> operands = operands_of(model_, node);
    int stage = 0;
    SymbolSet in_sizes;
    SymbolSet in_elements;
    for (const ValueId operand : operands) {
      if (const NodeId producer = model_[operand].producer)
        stage = std::max(stage, stages_.of[producer] + (cuts_.contains(operand) ? 1 : 0));
      add_size_symbols(facts_[operand], in_sizes);
      add_element_symbols(facts_[operand], in_elements);
    }

    bool is_maker = std::ranges::any_of(operands, [&](ValueId value) { return is_opaque(value); });
    SymbolSet results;
    for (const NodeId each : with_nested(model_, node)) {
      is_maker |= replaced_makers_.contains(each);
      for (const ValueId output : model_[each].outputs)
        if (output) add_size_symbols(facts_[output], results);
    }
    is_maker |= std::ranges::any_of(model_[node].outputs, [&](ValueId value) { return is_opaque(value); });
    for (const SymbolId symbol : results) {
      if (!is_made(symbol) || in_sizes.contains(symbol)) continue;
      // An element that an earlier node has made a size of can be read off that size again.
      const auto first = first_stage_.find(symbol);
      if (first == first_stage_.end() || !in_elements.contains(symbol))
        is_maker = true;
      else if (cuts_.empty())
        stage = std::max(stage, first->second);
    }

    // A made size that no heavy node has would only be one more symbol for the gears of a heavy piece.
    const auto is_passing = [&](SymbolId symbol) { return is_made(symbol) && !heavy_sizes_.contains(symbol); };
    const bool heavy = heavy_.contains(node);
    const bool is_odd =
        is_maker || (!heavy && (std::ranges::any_of(in_sizes, is_passing) || std::ranges::any_of(results, is_passing)));
    if (cuts_.empty() && (is_odd || heavy) && stage % 2 != (is_odd ? 1 : 0)) ++stage;
    stages_.of[node] = stage;
    stages_.count = std::max(stages_.count, stage + 1);
    if (heavy && !is_maker) ++heavy_stages_[stage];
    for (const SymbolId symbol : results) first_stage_.try_emplace(symbol, stage);
    trace_sources(node, operands, !is_maker && !heavy);
  }

  void trace_sources(NodeId node, std::span<const ValueId> operands, bool is_light) {
    const OpDef* def = analysis_.table->find(model_, node);
    const auto& outputs = model_[node].outputs;
    const bool is_cut = std::ranges::any_of(outputs, [&](ValueId value) { return cuts_.contains(value); });
    const bool is_plain = is_light && !is_cut && def && !def->is(Trait::Impure) && model_[node].subgraphs().empty();
    Source source = is_plain ? Source::Constants : Source::Data;
    for (const ValueId operand : operands) source = std::max(source, stages_.source[operand]);
    // A runtime fuses a dequantization with its reader, and rounds differently without it.
    const bool dequantizes = is_plain && def->is(Trait::Quantization) && !is_integer_or_bool(facts_[outputs[0]].dtype);
    stages_.can_repeat[node] = source != Source::Data || dequantizes ? 1 : 0;
    for (const ValueId output : outputs)
      if (output)
        stages_.source[output] = source == Source::Data && !is_cut && holds_sizes(output) ? Source::Sizes : source;
  }

  /// Whether each element is an expression of sizes that some tensor has.
  bool holds_sizes(ValueId value) const {
    SymbolSet symbols;
    add_element_symbols(facts_[value], symbols);
    const auto is_size = [&](SymbolId symbol) { return !is_made(symbol) || sizes_.contains(symbol); };
    return !facts_[value].values.empty() && std::ranges::all_of(symbols, is_size);
  }

  /// Work on inputs of fixed size alone waits for the heavy stage that first needs it. A decoder then takes one style
  /// vector, and not its projection for each layer.
  void defer_static_work() {
    HashSet<ValueId> varying;
    HashSet<NodeId> movable;
    const auto varies = [&](ValueId value) {
      return value && (varying.contains(value) || !facts_[value].static_shape());
    };
    for (const NodeId node : nodes_) {
      const auto& outputs = model_[node].outputs;
      if (stages_.of[node] == 0 && std::ranges::none_of(operands_of(model_, node), varies) &&
          std::ranges::none_of(outputs, varies))
        movable.insert(node);
      else
        varying.insert(outputs.begin(), outputs.end());
    }
    HashMap<NodeId, int> first_needed;
    for (const NodeId node : std::views::reverse(nodes_)) {
      const auto needed = first_needed.find(node);
      if (movable.contains(node) && needed != first_needed.end() && heavy_stages_.contains(needed->second)) {
        stages_.of[node] = needed->second;
        if (heavy_.contains(node) && needed->second > 0 && --heavy_stages_[0] == 0) heavy_stages_.erase(0);
      }
      for (const ValueId operand : operands_of(model_, node)) {
        const NodeId producer = model_[operand].producer;
        if (producer && (!first_needed.contains(producer) || stages_.of[node] < first_needed[producer]))
          first_needed[producer] = stages_.of[node];
      }
    }
  }

  /// Only heavy work is worth a cut on either side.
  void join_light_stages(std::vector<bool>& starts_piece) const {
    for (int stage = 1; stage < stages_.count; ++stage)
      starts_piece[stage] = heavy_stages_.contains(stage) || heavy_stages_.contains(stage - 1);
  }

  /// An input must declare its type, so a value of no known type stays in one piece with its readers.
  void join_around_unknown_types(std::vector<bool>& starts_piece) const {
    Storage scratch;
    for (const NodeId node : nodes_) {
      for (const ValueId operand : operands_of(model_, node)) {
        const NodeId producer = model_[operand].producer;
        if (!producer || stages_.of[producer] == stages_.of[node] || stages_.can_repeat[producer] != 0) continue;
        if (type_as_input(facts_[operand], model_[operand].declared, scratch)) continue;
        if (!cuts_.empty())
          throw JobError(format("{} would pass from one piece to another, but its type is not known",
                                quote(model_[operand].name)));
        std::fill(starts_piece.begin() + stages_.of[producer] + 1, starts_piece.begin() + stages_.of[node] + 1, false);
      }
    }
  }

  const Analysis& analysis_;
  const Model& model_;
  const Facts& facts_;
  const SmallVector<NodeId>& nodes_;
  HashSet<ValueId> cuts_;
  SymbolSet sizes_;
  HashSet<NodeId> replaced_makers_;
  std::map<SymbolId, int> first_stage_;  ///< In which a tensor has the symbol in its shape.
  HashSet<NodeId> heavy_;
  SymbolSet heavy_sizes_;
  std::map<int, int> heavy_stages_;  ///< Those that have heavy nodes, and how many.
  Stages stages_;
};

}  // namespace

Stages find_stages(const Analysis& analysis, std::span<const ValueId> cuts) { return Stager(analysis, cuts).run(); }

bool is_heavy(const Analysis& analysis, NodeId node) {
  const Model& model = *analysis.model;
  return std::ranges::any_of(with_nested(model, node), [&](NodeId each) {
    const OpDef* def = analysis.table->find(model, each);
    try {
      return def && def->cost && work_of(def, {NodeView(model, each, analysis.facts), {}}).macs != 0;
    } catch (const Uncountable&) {
      return false;
    }
  });
}

std::vector<ValueId> operands_of(const Model& model, NodeId node) {
  std::vector<ValueId> operands = model.captures(node);
  std::ranges::copy_if(model[node].inputs, std::back_inserter(operands), [](ValueId value) { return !!value; });
  return operands;
}

const Annotation* type_as_input(const Tensor& fact, const Annotation* declared, Storage& storage) {
  if (fact.contents) {
    if (fact.contents->container != Container::Sequence || fact.contents->dtype == DType::Unknown) return nullptr;
    const Annotation* item = storage.keep(Annotation{.dtype = fact.contents->dtype});
    return storage.keep(Annotation{.container = Container::Sequence, .element = item});
  }
  const bool is_declared = declared && declared->container == Container::None;
  Annotation type{.dtype = fact.dtype == DType::Unknown && is_declared ? declared->dtype : fact.dtype};
  if (type.dtype == DType::Unknown) return nullptr;
  if (fact.ranked()) {
    type.shape.emplace();
    for (const Expr size : fact.sizes()) type.shape->push_back({.value = size.constant()});
  }
  return storage.keep(std::move(type));
}

}  // namespace sw

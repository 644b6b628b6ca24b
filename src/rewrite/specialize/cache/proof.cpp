#include "rewrite/specialize/cache/proof.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "graph/value_names.h"
#include "ops/meaning.h"
#include "rewrite/specialize/cache/elements.h"
#include "rewrite/specialize/cache/level_rules.h"
#include "rewrite/specialize/cache/windows.h"

namespace sw::cache {
namespace {

/// From positions to where they are read, models take a handful of nodes.
constexpr int kMaxPositionSteps = 32;

/// How a tensor of the long run stands to that of the short run.
struct Relation {
  bool agrees = true;
  Level used = Level::ordinary();    ///< Of the elements that both runs have.
  Level unused = Level::ordinary();  ///< Of the others. With no padded axis, it is `used`.
  /// Of a tensor that does not agree: the first node at which nothing more could be said.
  std::optional<Obstacle> obstacle;
  std::optional<Window> window;

  static Relation same(const Level& level) { return {true, level, level}; }
};

class Prover {
 public:
  Prover(TwoRuns& runs, std::span<const Cache> caches, int64_t tokens)
      : runs_(runs), model_(runs.model), facts_(runs.facts), caches_(caches), tokens_(tokens) {}
  Prover(const Prover&) = delete;
  Prover& operator=(const Prover&) = delete;

  Proof run() {
    relate_sources();
    for (const NodeId node : model_[model_.main].nodes)
      for (int port = 0; const ValueId result : model_[node].outputs) {
        if (result) relations_[result] = settled(result, relate(node, port));
        ++port;
      }
    for (const ValueId output : facts_.outputs)
      if (!proof_.obstacle) proof_.obstacle = obstacle_at(output);
    return std::move(proof_);
  }

 private:
  const Relation& operand(NodeId node, size_t index) const {
    static const Relation kOmitted;
    return runs_.input(node, index) ? relations_[runs_.input(node, index)] : kOmitted;
  }
  std::optional<int> padded(ValueId value) const { return value ? runs_.padded_axis(facts_[value]) : std::nullopt; }
  bool is_plain(ValueId value) const { return !value || (relations_[value].agrees && !padded(value)); }
  std::string name(ValueId value) const { return quote(model_[value].name); }
  static Relation stuck(NodeId node, std::string reason) { return {false, {}, {}, Obstacle{node, std::move(reason)}}; }

  /// A gear would have such elements as constants.
  bool holds_length(const Tensor& tensor) const {
    const auto& [low, high, attained] = tensor.range;
    return (low && low == high && !runs_.stays(*low)) ||
           !std::ranges::all_of(tensor.values, [&](Expr e) { return runs_.stays(e); });
  }

  void relate_sources() {
    relations_.resize(model_.values.size());
    for (const ValueId value : model_[model_.main].initializers)
      if (facts_[value].constant) relations_[value] = Relation::same(Level::of(*facts_[value].constant));
    for (const ValueId input : model_[model_.main].inputs) {
      if (holds_length(facts_[input]))
        relations_[input] = stuck({}, format("the stated values of {} depend on the cache's length", name(input)));
      if (!padded(input) || !relations_[input].agrees) continue;
      if (!runs_.is_comparable(facts_[input]))
        relations_[input] = stuck({}, format("the input {} does not grow by one with each position", name(input)));
      else if (std::ranges::count(caches_, input, &Cache::input) == 0)
        relations_[input] = {true, Level::truth(), Level::exactly(0)};
    }
  }

  std::optional<Obstacle> obstacle_at(ValueId output) const {
    const Relation& relation = relations_[output];
    const NodeId node = model_[output].producer;
    const bool is_cache = std::ranges::count(caches_, output, &Cache::output) > 0;
    if (relation.obstacle) return relation.obstacle;
    if (!relation.agrees) return Obstacle{node, format("the output {} depends on the cache's length", name(output))};
    if (!is_cache && padded(output))
      return Obstacle{node, format("the output {} grows with the cache, but feeds no input", name(output))};
    if (is_cache && !relation.unused.is_ordinary())
      return Obstacle{node, format("the unused start of {} may not stay finite", name(output))};
    return std::nullopt;
  }

  Relation settled(ValueId value, Relation relation) const {
    relation.used = stored_as(facts_[value].dtype, relation.used);
    relation.unused = padded(value) ? stored_as(facts_[value].dtype, relation.unused) : relation.used;
    return relation;
  }

  /// For a node that computes each index of a padded axis from that index of its operands.
  Relation with_levels(NodeId node, bool agrees, int port = 0) const {
    if (port > 0 && runs_.match->form(node) != Form::Split) return {agrees, Level::ordinary(), Level()};
    const auto used = [&](size_t index) { return operand(node, index).used; };
    const auto unused = [&](size_t index) { return operand(node, index).unused; };
    return {agrees, level_of(runs_, node, used).value_or(Level::ordinary()),
            level_of(runs_, node, unused).value_or(Level())};
  }

  Relation relate(NodeId node, int port) {
    const ValueId result = model_[node].outputs[port];
    const Tensor& fact = facts_[result];
    if (fact.constant) return Relation::same(Level::of(*fact.constant));
    const auto plain = [&](ValueId value) { return is_plain(value); };
    const std::vector<ValueId> captures = model_.captures(node);
    if (std::ranges::all_of(model_[node].inputs, plain) && std::ranges::all_of(captures, plain))
      return with_levels(node, true, port);

    if (const std::optional<Expr> element = elements_.from_facts(result))
      return with_element(result, *element, Relation::same(Level::ordinary()));
    if (runs_.is(node, Trait::ShapeQuery)) return stuck(node, "it reads the cache's length");
    if (!model_[node].subgraphs().empty()) return stuck(node, "its subgraphs read what depends on the cache's length");
    const size_t count = data_operands(node);
    if (runs_.is_comparable(fact)) {
      // A float that agrees has the element 1, which says nothing.
      const std::optional<Expr> element = port == 0 ? elements_.from_operands(node) : std::nullopt;
      if (element && (*element != 1 || is_integer_or_bool(fact.dtype)))
        return with_element(result, *element, with_levels(node, false));
      if (std::optional<Relation> relation = port == 0 ? looked_up(node) : std::nullopt) return *relation;
    }
    for (size_t i = 0; i < count; ++i)
      if (std::optional<Obstacle> obstacle = demand_agreement({node, static_cast<uint32_t>(i)}))
        return {false, {}, {}, std::move(obstacle)};
    if (std::ranges::none_of(model_[node].inputs, [&](ValueId v) { return padded(v).has_value(); }) &&
        !padded(result) && count == model_[node].inputs.size())
      return from_positions(node);
    if (!runs_.is_comparable(fact))
      return stuck(node, format("the shape of {} does not simply grow with the cache: {}", name(result), fact));
    return keeps_padding(node, port) ? with_levels(node, true, port) : across_padding(node, port);
  }

  /// The levels of given positions are those of any data.
  Relation from_positions(NodeId node) const {
    const auto level = [&](size_t i) { return operand(node, i).agrees ? operand(node, i).used : Level::ordinary(); };
    return Relation::same(level_of(runs_, node, level).value_or(Level::ordinary()));
  }

  /// How many of its first inputs have elements that count. The others only give the shape, which the facts have.
  size_t data_operands(NodeId node) const {
    const Form form = runs_.match->form(node);
    if (form == Form::Fill && model_[node].inputs.size() == 1) return 0;
    const bool has_one = runs_.is(node, Trait::View) || form == Form::Expand || form == Form::Cast;
    return has_one ? 1 : model_[node].inputs.size();
  }

  Relation with_element(ValueId value, Expr element, Relation relation) {
    for (int axis = 0; axis < facts_[value].rank(); ++axis)
      if (facts_[value].size(axis) == 1) element = substitute(element, *runs_.index(axis).symbol(), 0);
    elements_.record(value, element);
    const std::optional<int> axis = padded(value);
    relation.agrees = runs_.agrees(element, axis);
    if (const std::optional<int64_t> fixed = axis ? runs_.bounds_where_unused(element, *axis).constant() : std::nullopt;
        fixed == 0 ? relation.unused.is_finite() : fixed && is_integer_or_bool(facts_[value].dtype))
      relation.unused = Level::exactly(static_cast<double>(*fixed));
    if (!relation.agrees && !axis) note_if_counted(value, element);
    return relation;
  }

  // Positions

  void note_if_counted(ValueId value, Expr element) {
    const Tensor& tensor = facts_[value];
    if (!is_integer(tensor.dtype)) return;
    const Expr rows = tensor.rank() > 1 && !element.mentions(*runs_.index(0).symbol()) ? tensor.size(0) : Expr(1);
    if (tensor.count() != rows * tokens_) return;
    Expr first = element;
    for (int axis = 0; axis < tensor.rank() && tokens_ > 1; ++axis)
      if (tensor.size(axis) == tokens_ && (axis > 0 || rows == 1)) first -= runs_.index(axis);
    if (const std::optional<int64_t> offset = (first - runs_.past()).constant())
      proof_.counted.emplace(value, Counted{.offset = *offset, .has_rows = rows != 1});
  }

  bool follows_from_positions(ValueId value, int depth = 0) {
    if (is_plain(value) || proof_.counted.contains(value) || proof_.from_counted.contains(value)) return true;
    const NodeId node = model_[value].producer;
    const auto follows = [&](ValueId operand) { return follows_from_positions(operand, depth + 1); };
    if (!node || depth == kMaxPositionSteps || padded(value) || relations_[value].obstacle ||
        model_[node].outputs.size() != 1 || !model_[node].subgraphs().empty() ||
        !std::ranges::all_of(model_[node].inputs, follows))
      return false;
    proof_.from_counted.insert(value);
    return true;
  }

  std::optional<Obstacle> demand_agreement(Use use) {
    const ValueId value = runs_.input(use.node, use.index);
    if (!value || relations_[value].agrees) return std::nullopt;
    if (relations_[value].obstacle) return relations_[value].obstacle;
    if (!follows_from_positions(value))
      return Obstacle{use.node, format("it reads {}, which depends on the cache's length and is not the positions of "
                                       "the new tokens",
                                       name(value))};
    const auto is_same = [&](Use other) { return other.node == use.node && other.index == use.index; };
    if (std::ranges::none_of(proof_.positional, is_same)) proof_.positional.push_back(use);
    return std::nullopt;
  }

  // Nodes that agree although their indices or bounds do not

  std::optional<Relation> looked_up(NodeId node) {
    const Meaning meaning = runs_.match->meaning(node);
    if (runs_.match->form(node) == Form::Slice) return sliced(node);
    if (runs_.is(node, Trait::View)) return viewed_prefix(node);
    if (meaning == Meaning::Gather) return gathered(node);
    if (meaning == Meaning::GatherTuples) return gathered_by_tuples(node);
    if (meaning == Meaning::ScatterTuples && overwrites_all(node)) return operand(node, 2);
    return std::nullopt;
  }

  std::optional<Relation> sliced(NodeId node) {
    const ValueId data = runs_.input(node, 0);
    const ValueId result = model_[node].outputs[0];
    const std::optional<Exprs> starts = slice_starts(runs_, node);
    Relation relation = relations_[data];
    if (!starts || (!relation.agrees && !relation.window)) return std::nullopt;
    if (const std::optional<int> axis = padded(data); axis && relation.agrees) {
      // Either it keeps the unused part whole, or it starts after it.
      const Expr start = (*starts)[*axis];
      const auto stays = [&](Expr each) { return runs_.stays(each); };
      const bool keeps = start == 0 && padded(result) == axis;
      const bool skips =
          runs_.moves(start) && !padded(result) && std::ranges::count_if(*starts, stays) + 1 == std::ssize(*starts);
      return (keeps && std::ranges::all_of(*starts, stays)) || skips ? std::optional(relation) : std::nullopt;
    }
    relation.window = windows_.cut(data, relation.window, *starts, facts_[result]);
    if (!relation.window) return std::nullopt;
    relation.agrees = windows_.agrees(*relation.window);
    if (relation.agrees)
      relation.window.reset();
    else if (is_plain(data))
      note_if_table_of_positions(data, result, *starts);
    return relation;
  }

  std::optional<Relation> viewed_prefix(NodeId node) const {
    const ValueId result = model_[node].outputs[0];
    const std::optional<int> axis = padded(runs_.input(node, 0));
    Relation relation = operand(node, 0);
    if (!axis || !relation.window || !relation.window->is_prefix_on(*axis) || !keeps_padding(node, 0))
      return std::nullopt;
    relation.window = Window{result, Window::bit_of(*padded(result))};
    return relation;
  }

  void note_if_table_of_positions(ValueId table, ValueId rows, const Exprs& starts) {
    for (int axis = 0; axis < std::ssize(starts); ++axis) {
      Shape expected = facts_[table].sizes();
      expected[axis] = tokens_;
      const std::optional<int64_t> offset = (starts[axis] - runs_.past()).constant();
      if (offset && facts_[rows].sizes() == expected) proof_.counted.emplace(rows, Counted{*offset, axis});
    }
  }

  /// Whether these indices pick each position of a padded axis in turn.
  bool counts_along_padding(ValueId indices, std::optional<Expr> element) {
    const std::optional<int> axis = padded(indices);
    return axis && element == runs_.index(*axis);
  }

  std::optional<Relation> gathered(NodeId node) {
    const ValueId data = runs_.input(node, 0);
    const ValueId indices = runs_.input(node, 1);
    const std::optional<int> axis = padded(data);
    if (!axis || runs_.use(node, 0, *axis).how != Along::Moves) return std::nullopt;
    const Relation& source = relations_[data];
    if (source.window && source.window->is_prefix_on(*axis) && !padded(indices) && !demand_agreement({node, 1}))
      return Relation::same(source.used);

    const std::optional<Expr> element = elements_.of(indices);
    if (!element) return std::nullopt;
    if (!source.agrees) return gathered_from_rows(data, indices, *element);
    if (counts_along_padding(indices, element)) return source;
    const bool from_end = runs_.stays(*element) && facts_.scope.provably(lt(*element, 0));
    const bool after_unused = runs_.moves(*element) && facts_.scope.provably(ge(*element, 0));
    if (!padded(indices) && (from_end || after_unused)) return Relation::same(source.used);
    return rows_apart(data, indices, *element, facts_[data].size(*axis)) ? std::optional(source) : std::nullopt;
  }

  /// `mask[row, position]` is exported as `flatten(mask)[row*length + position]`.
  std::optional<Relation> gathered_from_rows(ValueId flat, ValueId indices, Expr element) {
    ValueId rows = flat;
    while (!relations_[rows].agrees && model_[rows].producer && runs_.is(model_[rows].producer, Trait::View))
      rows = runs_.input(model_[rows].producer, 0);
    const std::optional<int> axis = padded(rows);
    if (!relations_[rows].agrees || !axis || product(facts_[rows].sizes().span().subspan(*axis + 1)) != 1 ||
        !rows_apart(flat, indices, element, facts_[rows].size(*axis)))
      return std::nullopt;
    return relations_[rows];
  }

  bool rows_apart(ValueId flat, ValueId indices, Expr element, Expr length) {
    const std::optional<int> axis = padded(indices);
    if (!axis || facts_[flat].size(*padded(flat)) != facts_[flat].count()) return false;
    const std::optional<Expr> row = exact_quotient(element - runs_.index(*axis), length);
    return row && runs_.agrees(*row, axis) && facts_[indices].size(*axis) == length;
  }

  std::optional<Relation> gathered_by_tuples(NodeId node) {
    const ValueId tuples = runs_.input(node, 1);
    const std::optional<int> axis = padded(runs_.input(node, 0));
    const std::optional<int64_t> depth = axis ? facts_[tuples].size(-1).constant() : std::nullopt;
    if (!depth || *axis >= *depth || !operand(node, 0).agrees) return std::nullopt;
    for (int k = 0; k < *depth; ++k) {
      const std::optional<Expr> element = elements_.coordinate(tuples, k);
      if (!element || !(k == axis ? counts_along_padding(tuples, element) : runs_.agrees(*element, padded(tuples))))
        return std::nullopt;
    }
    return operand(node, 0);
  }

  /// `x[:, :length] = y` is exported as a scatter at the coordinates of every element.
  bool overwrites_all(NodeId node) {
    const ValueId tuples = runs_.input(node, 1);
    const Tensor& whole = facts_[model_[node].outputs[0]];
    if (facts_[runs_.input(node, 2)].shape != whole.shape || !facts_[tuples].ranked()) return false;
    const std::optional<int64_t> depth = facts_[tuples].size(-1).constant();
    if (depth != facts_[tuples].rank() - 1) return false;
    for (int k = 0; k < *depth; ++k)
      if (whole.size(k) != 1 && elements_.coordinate(tuples, k) != runs_.index(k)) return false;
    return true;
  }

  // Nodes whose operands all agree

  /// Whether each operand's padded axis is kept as the result's, and whatever else runs along that is broadcast.
  bool keeps_padding(NodeId node, int port) const {
    const std::optional<int> to = padded(model_[node].outputs[port]);
    const Form form = runs_.match->form(node);
    bool is_made = form == Form::Expand || form == Form::Fill;
    for (int input = 0; std::cmp_less(input, data_operands(node)); ++input) {
      const ValueId value = runs_.input(node, input);
      if (!value) continue;
      if (!facts_[value].ranked()) return false;
      for (int axis = 0; axis < facts_[value].rank(); ++axis) {
        const AxisUse use = runs_.use(node, input, axis, port);
        if (axis == padded(value)) {
          if (!use.is_kept() || use.to != to) return false;
          is_made = true;
        } else if (to && use.to == to && !(use.broadcasts && facts_[value].size(axis) == 1)) {
          return false;
        }
      }
    }
    return is_made || !to;
  }

  Relation across_padding(NodeId node, int port) const {
    const ValueId data = runs_.input(node, 0);
    const ValueId result = model_[node].outputs[port];
    const Relation& first = operand(node, 0);
    const bool only_first = padded(data) && std::ranges::count_if(model_[node].inputs, [&](ValueId v) {
                                              return padded(v).has_value();
                                            }) == 1;
    if (runs_.match->form(node) == Form::Concat && only_first && padded(result) == padded(data))
      return {true, with_levels(node, true).used, first.unused};

    switch (runs_.match->meaning(node)) {
      case Meaning::Softmax:
        if (!hides_unused(first)) return unmasked(node, data);
        return {true, Level::ordinary(), Level::exactly(0)};
      case Meaning::Greatest: return hides_unused(first) ? Relation() : unmasked(node, data);
      case Meaning::Sum:
      case Meaning::RunningSum:
        if (!first.unused.is_zero()) return unmasked(node, data);
        return {true, Level::ordinary(), Level::exactly(0)};
      case Meaning::MatrixProduct: return contracted(node);
      case Meaning::Attention: return attended(node, port);
      default: return stuck(node, "it is not known to treat the positions of the cache one by one, or to mask them");
    }
  }

  static bool hides_unused(const Relation& scores) {
    return scores.unused.is_negligible() && !scores.used.is_negligible();
  }

  Relation unmasked(NodeId node, ValueId value) const {
    return stuck(node,
                 format("it combines all positions of {}, and no mask is seen to hide the unused ones", name(value)));
  }

  Relation contracted(NodeId node) const {
    for (const int input : {0, 1}) {
      const std::optional<int> axis = padded(runs_.input(node, input));
      if (!axis || runs_.use(node, input, *axis).how != Along::Reduces) return unmasked(node, runs_.input(node, 0));
    }
    return (operand(node, 0).unused * operand(node, 1).unused).is_zero() ? Relation()
                                                                         : unmasked(node, runs_.input(node, 1));
  }

  Relation attended(NodeId node, int port) const {
    constexpr int kMask = 3;
    constexpr int kScores = 3;
    const size_t keys = runs_.input(node, kMask + 1) ? kMask + 1 : 1;
    const ValueId mask = runs_.input(node, kMask);
    for (size_t i = 0; i < model_[node].inputs.size(); ++i) {
      const ValueId value = runs_.input(node, i);
      if (!value) continue;
      const bool is_cached = i == keys || i == keys + 1;
      const std::optional<int> wanted = is_cached    ? facts_[value].rank() - 2
                                        : i == kMask ? std::optional(facts_[value].rank() - 1)
                                                     : std::nullopt;
      if (padded(value) != wanted || (is_cached && !relations_[value].unused.is_ordinary()))
        return unmasked(node, value);
    }
    const bool is_masked = mask && (facts_[mask].dtype == DType::Bool ? relations_[mask].unused.is_zero()
                                                                      : hides_unused(relations_[mask]));
    return is_masked && port != kScores ? Relation() : unmasked(node, runs_.input(node, keys));
  }

  TwoRuns& runs_;
  const Model& model_;
  const Facts& facts_;
  std::span<const Cache> caches_;
  int64_t tokens_;
  IdVector<ValueId, Relation> relations_;
  const std::function<bool(ValueId)> agrees_ = [this](ValueId value) { return relations_[value].agrees; };
  Elements elements_{runs_, agrees_};
  Windows windows_{runs_};
  Proof proof_;
};

}  // namespace

Proof prove(TwoRuns& runs, std::span<const Cache> caches, int64_t tokens) { return Prover(runs, caches, tokens).run(); }

}  // namespace sw::cache

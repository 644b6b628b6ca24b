// Two sets of facts meet here. The *outer* ones describe the inputs that the result is given, and know no requirement.
// The *inner* ones describe the original, with the user's ranges lifted, since a padded size may lie beyond them.
// Sizes are rounded in the inner symbols, and then translated.
#include "rewrite/pad/pad.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <numeric>

#include "analysis/codes.h"
#include "analysis/inputs/inputs.h"
#include "check/diagnose.h"
#include "check/validity.h"
#include "graph/value_names.h"
#include "ops/frontend.h"
#include "rewrite/loading/loadable.h"
#include "rewrite/pad/rounding_up.h"
#include "rewrite/pad/wrap.h"
#include "rewrite/simplify/interface.h"
#include "support/error.h"

namespace sw {
namespace {

Facts inputs_only(const Model& model, const Premises& premises) {
  Facts facts;
  bind_inputs(model, premises, facts);
  return facts;
}

/// The inputs and outputs of a model of gears, as they were in the model that the gears were made from.
SharedAnalysis interface_of_gears(const Problem& problem, const StoredGears& gears) {
  const Model& model = *problem.model;
  Facts facts = inputs_only(model, {.outputs = problem.premises.outputs, .facts_for = FactsFor::Rewrite});
  const auto symbol_named = [&](std::string_view name) {
    const std::optional<SymbolId> symbol = facts.scope.find(name);
    return symbol ? facts.scope.expr(*symbol) : facts.scope.declare({std::string(name), SymbolKind::Unknown});
  };
  for (const ValueId output : facts.outputs) {
    const auto stored = std::ranges::find(gears.outputs, model[output].name, &InputEntries::input);
    if (stored == gears.outputs.end() || !model[output].producer) continue;
    Shape shape;
    for (const InputEntry& entry : stored->entries)
      shape.push_back(entry.exact ? entry.exact->to_expr(symbol_named) : symbol_named("_open"));
    facts.tensors.set(output, Tensor(model[output].declared ? model[output].declared->dtype : DType::Unknown, shape));
  }
  return analysis_of(problem, std::move(facts));
}

/// The original at all sizes from 1 up. Empty tensors meet many a requirement by accident, which would hide its
/// pattern.
SharedAnalysis at_all_sizes(Problem problem, Analyses& analyses) {
  if (const std::optional<Problem> open = relaxed(problem)) problem.premises = open->premises;
  const Facts inputs = inputs_only(*problem.model, problem.premises);
  for (const InputSymbol& input : inputs.inputs)
    if (const Symbol& symbol = inputs.scope.symbol(input.symbol);
        !input.is_value && !input.namesake && !inputs[input.input].contents && symbol.declared.low() == 0)
      problem.premises.ranges.push_back({symbol.name, 1});
  return analyses.for_rewriting(std::move(problem));
}

/// The user's premises, after those that a rewritten model has stored. The stored ranges keep their upper ends only,
/// since padding is to fill in the rest.
Premises outer_premises(const Problem& problem, const std::optional<StoredConditions>& stored) {
  Premises premises = problem.premises;
  if (!stored) return premises;
  const Facts named = inputs_only(*problem.model, premises);
  std::vector<SymbolRange> ranges;
  for (const SymbolRange& range : stored->premises.ranges) {
    const auto input = std::ranges::find(named.inputs, named.scope.find(range.symbol),
                                         [](const InputSymbol& each) { return std::optional(each.symbol); });
    const bool is_geared = stored->gears && std::ranges::count(stored->gears->symbols, range.symbol) > 0;
    if (input == named.inputs.end() || (is_geared && !input->is_value)) continue;
    const bool stays = input->is_value || stored->gears || range.low == range.high;
    ranges.push_back(stays ? range : SymbolRange{range.symbol, std::min<int64_t>(range.low, 1), range.high});
  }
  premises.ranges.insert(premises.ranges.begin(), ranges.begin(), ranges.end());
  premises.shapes.insert(premises.shapes.begin(), stored->premises.shapes.begin(), stored->premises.shapes.end());
  premises.values.insert(premises.values.begin(), stored->premises.values.begin(), stored->premises.values.end());
  premises.namesakes = stored->premises.namesakes;
  return premises;
}

/// `ceil(size * ratio)`, if an axis is that ratio of one padded size wherever the original runs.
std::optional<Expr> cropped_size(Expr axis, const Roundings& roundings, Scope& scope) {
  const auto rounding =
      axis.symbols().size() == 1 ? roundings.symbols.find(axis.symbols()[0]) : roundings.symbols.end();
  if (rounding == roundings.symbols.end()) return std::nullopt;
  const Expr size = scope.expr(rounding->first);
  const SizeSet& reached = rounding->second.reached;
  const auto at = [&](int64_t number) { return evaluate(axis, [&](SymbolId) { return std::optional(number); }); };
  const int64_t least = reached.ceiling(1).value_or(1);
  const int64_t there = at(least).value_or(0);
  // Any one size is in some proportion to any other, so it takes two to tell.
  if (there <= 0 || (reached.hull().constant() && at(2 * least) != 2 * there)) return std::nullopt;

  const int64_t common = std::gcd(there, least);
  const Expr scaled = size * (there / common);
  const std::optional<SizeSet> exceptions = reached.where(ge(size, 1) && ne(axis * (least / common), scaled));
  const bool holds = exceptions ? exceptions->is_empty() : scope.provably_equal(axis * (least / common), scaled);
  return holds ? std::optional(ceil_div(scaled, least / common)) : std::nullopt;
}

class Padder {
 public:
  Padder(const Model& original, const Facts& inner, Facts& outer) : original_(original), inner_(inner), outer_(outer) {
    for (const auto& [input, tensor] : inner.given) {
      const Tensor& given = outer[input];
      if (tensor.ranked() && given.ranked()) pair_up(tensor.sizes(), given.sizes());
      pair_up(tensor.values, given.values);
    }
    for (const InputSymbol& input : inner.inputs)
      if (const std::optional<SymbolId> namesake = outer.scope.find(inner.scope.symbol(input.symbol).name))
        outer_sizes_.try_emplace(input.symbol, outer.scope.expr(*namesake));
  }

  void round(const StoredGears* gears) {
    if (gears) {
      roundings_ = round_to_gears(inner_, *gears);
      return;
    }
    const Validity given(outer_, Effort::Thorough);
    roundings_ = round_to_valid_sizes(original_, inner_, [&](Cond condition) {
      if (!can_translate(condition.symbols())) return false;
      Space space = given.allowed();
      space.narrow(translate(condition));
      Budget budget = given.budget();
      return space.search(given.allowed().lowest(), budget).found.has_value();
    });
  }

  std::vector<std::pair<std::string, std::string>> padded_sizes() const {
    std::vector<std::pair<std::string, std::string>> sizes;
    for (const auto& [symbol, rounding] : roundings_.symbols) {
      const std::optional<SymbolId> own = outer_size(inner_.scope.expr(symbol)).symbol();
      sizes.emplace_back(
          own ? outer_.scope.symbol(*own).name : inner_.scope.symbol(symbol).name,
          to_string(roundings_.table.empty() ? outer_size(rounding.padded) : translate(rounding.padded)));
    }
    return sizes;
  }

  /// From here on, a size that is looked up is a symbol to the nodes.
  GearTable use_table() {
    GearTable table = roundings_.table;
    for (GearColumn& column : table) {
      const Symbol chosen{.name = "gear_size", .kind = SymbolKind::Unknown, .declared = Bounds::at_least(0)};
      const Expr inner = inner_.scope.declare(chosen);
      column.chosen = outer_sizes_[inner.symbol().value()] = outer_.scope.declare(chosen);
      if (column.can_grow) roundings_.symbols.at(column.size.symbol().value()).padded = inner;
      column.size = translate(column.size);
    }
    return table;
  }

  std::vector<Resized> padded_inputs(bool has_one_gear) const {
    std::vector<Resized> inputs;
    for (const auto& [input, tensor] : inner_.given) {
      if (tensor.contents) check_unpadded(input, tensor);
      Resized resized{input};
      Exprs only_sizes;
      for (int axis = 0; tensor.ranked() && axis < tensor.rank(); ++axis) {
        const Expr size = tensor.size(axis);
        const Expr given = outer_[input].size(axis);
        const Expr growth = roundings_(size) - size;
        if (growth != 0 && outer_size(growth) != 0)
          resized.axes.push_back({axis, outer_.scope.simplify(given + translate(growth))});
        only_sizes.push_back(inner_.scope.bounds(size).constant().value_or(0));
      }
      if (has_one_gear) resized.only_shape = as_numbers(only_sizes);
      if (!resized.axes.empty()) inputs.push_back(std::move(resized));
    }
    return inputs;
  }

  /// Adds to `listed` each output that the padding reaches.
  std::vector<Resized> cropped_outputs(std::vector<PaddedOutput>& listed) {
    std::vector<Resized> outputs;
    HashSet<ValueId> seen;
    for (const ValueId output : inner_.outputs) {
      if (roundings_.symbols.empty() || !original_[output].producer || !seen.insert(output).second) continue;
      const Tensor& tensor = inner_[output];
      outer_.tensors.set(output, Tensor::unranked(tensor.dtype));
      PaddedOutput entry{.name = std::string(original_[output].name), .keeps_padding = !tensor.ranked()};
      Resized resized{output};
      for (int axis = 0; tensor.ranked() && axis < tensor.rank(); ++axis) {
        if (const std::optional<Expr> size = cropped_size(tensor.size(axis), roundings_, inner_.scope)) {
          resized.axes.push_back({axis, outer_size(*size)});
          entry.cropped.push_back(axis);
        } else {
          entry.keeps_padding |= may_grow(tensor.size(axis));
        }
      }
      if (!resized.axes.empty()) outputs.push_back(std::move(resized));
      if (entry.keeps_padding || !entry.cropped.empty()) listed.push_back(std::move(entry));
    }
    return outputs;
  }

  /// What the original has stored, it now asks of the padded sizes. Its nodes will speak for themselves.
  void inherit_conditions(bool has_gears) {
    require(roundings_.covered, "no gear has room for larger sizes");
    const auto inherit = [&](Cond condition, const std::string& reason) {
      // Padding ends at a gear, and each gear meets what is asked of its own sizes.
      const auto is_padded = [&](SymbolId symbol) { return roundings_.symbols.contains(symbol); };
      if (!has_gears || !std::ranges::all_of(condition.symbols(), is_padded)) require(roundings_(condition), reason);
    };
    const std::string assumed = "the model was rewritten under this assumption";
    for (const InputSymbol& input : inner_.inputs)
      if (const Bounds& range = inner_.scope.symbol(input.symbol).declared; range != Bounds::at_least(1))
        inherit(within(inner_.scope.expr(input.symbol), range), assumed);
    for (const Cond premise : inner_.premises) inherit(premise, assumed);
    for (const Requirement& requirement : inner_.requirements)
      if (!requirement.node) inherit(requirement.condition, requirement.reason);
    const auto is_stored = [](const Remark& remark) { return !remark.node; };
    std::ranges::copy_if(inner_.unchecked, std::back_inserter(outer_.unchecked), is_stored);
    std::ranges::copy_if(inner_.data_conditions, std::back_inserter(outer_.data_conditions), is_stored);
  }

 private:
  void pair_up(std::span<const Expr> inner, std::span<const Expr> outer) {
    for (size_t i = 0; i < inner.size() && inner.size() == outer.size(); ++i)
      if (const std::optional<SymbolId> symbol = inner[i].symbol()) outer_sizes_.try_emplace(*symbol, outer[i]);
  }

  bool can_translate(std::span<const SymbolId> symbols) const {
    return std::ranges::all_of(symbols, [&](SymbolId symbol) { return outer_sizes_.contains(symbol); });
  }

  template <class ExprOrCond>
  ExprOrCond translate(ExprOrCond inner) const {
    if (!can_translate(inner.symbols()))
      throw JobError(format("the inputs as they are given do not settle {}; name its symbols in --input", inner));
    return substitute(inner, [&](SymbolId symbol) { return std::optional(outer_sizes_.at(symbol)); });
  }

  Expr outer_size(Expr inner) const { return outer_.scope.simplify(translate(inner)); }

  bool may_grow(Expr size) const {
    return std::ranges::any_of(size.symbols(), [&](SymbolId symbol) {
      return roundings_.symbols.contains(symbol) || inner_.scope.symbol(symbol).kind != SymbolKind::Input;
    });
  }

  void check_unpadded(ValueId input, Tensor container) const {
    for_each_expr(container, [&](const Expr& size) {
      if (roundings_(size) != size)
        throw JobError(
            format("the input {} is a {}, whose items cannot be padded", quote(original_[input].name), inner_[input]));
    });
  }

  void require(Cond inner, const std::string& reason) {
    if (const Cond condition = translate(inner); !outer_.scope.provably(condition))
      outer_.requirements.push_back(
          {.condition = outer_.scope.solve(outer_.scope.simplify(condition)), .reason = reason});
  }

  const Model& original_;
  const Facts& inner_;
  Facts& outer_;
  std::map<SymbolId, Expr> outer_sizes_;
  Roundings roundings_;
};

void add_notes(Padded& result) {
  const auto add = [&](Severity severity, Code code, std::string message) {
    result.diagnostics.push_back({{severity, code, {}, std::move(message)}});
  };
  if (result.sizes.empty())
    return add(Severity::Note, Code::NothingToDo, "nothing is padded: no allowed size would be mended by it");
  add(Severity::Note, Code::PaddedResults,
      "the results are those of the padded input, so the padding may show in them");
  for (const PaddedOutput& output : result.outputs)
    if (output.keeps_padding)
      add(Severity::Warning, Code::NotCropped,
          format("the output {} could not be cropped on every axis, so it may hold results for the padding",
                 quote(output.name)));
}

}  // namespace

Padded pad(Problem problem, PadWith with, Analyses& analyses) {
  if (!frontend_of(*problem.model).can_change_inputs) throw JobError("only ONNX models can be padded");
  problem = for_rewriting(std::move(problem));
  const Model& original = *problem.model;
  const std::optional<StoredConditions> stored = read_stored_conditions(original);
  const StoredGears* gears = stored && stored->gears ? &*stored->gears : nullptr;
  const SharedAnalysis inner = gears ? interface_of_gears(problem, *gears) : at_all_sizes(problem, analyses);
  if (inner->facts.failed()) return {{inner, diagnose_briefly(inner)}};

  const auto model = std::make_shared<Model>(original);
  erase_stored_conditions(*model);
  Premises premises = outer_premises(problem, stored);
  premises.paired = inner->premises.paired;
  Facts outer = inputs_only(*model, premises);
  Padder padder(original, inner->facts, outer);
  padder.round(gears);

  Padded result{.sizes = padder.padded_sizes()};
  (*model)[model->main].outputs = SmallVector<ValueId>(outer.outputs);
  release_declared_inputs(*model, outer);
  if (!result.sizes.empty()) forget_declared_sizes(*model);
  if (stored) padder.inherit_conditions(gears != nullptr);
  const GearTable table = padder.use_table();
  const std::vector<Resized> inputs = padder.padded_inputs(gears && gears->sizes.size() == 1);
  wrap(*model, outer, table, inputs, padder.cropped_outputs(result.outputs), with);
  store_conditions(*model, *model, outer);

  // The result now stores all that the user said.
  problem.premises = {.trust_annotations = problem.premises.trust_annotations, .facts_for = FactsFor::Rewrite};
  static_cast<Outcome&>(result) = outcome_of(loadable(analyses.for_rewriting(problem.with_model(model))), analyses);
  if (!result.failed()) add_notes(result);
  return result;
}

}  // namespace sw

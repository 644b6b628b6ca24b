#include "rewrite/specialize/gear_switch.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/inputs/stored_conditions.h"
#include "graph/copier.h"
#include "ops/frontend.h"
#include "rewrite/simplify/interface.h"
#include "rewrite/size_builder.h"
#include "support/error.h"

namespace sw {
namespace {

/// A size or a stated element of the inputs, and what it is in each gear.
struct Selector {
  Expr size;
  Ints numbers;
  ValueId value;  ///< Holds it in the joined model.
};

/// A test of whether a size is below a threshold.
struct Fork {
  const Selector* selector = nullptr;
  int64_t threshold = 0;
  size_t fewer = 0;  ///< The gears on its smaller side.
};

Exprs entries_of(const Tensor& tensor) {
  Exprs entries = tensor.shape.value_or(Shape());
  entries.append(tensor.values);
  return entries;
}

std::vector<Selector> selectors(const Facts& facts, std::span<const Gear> gears) {
  std::vector<Selector> found;
  for (const auto& [input, given] : facts.given) {
    const Exprs entries = entries_of(given);
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].is_constant() || std::ranges::count(found, entries[i], &Selector::size) > 0) continue;
      Selector selector{entries[i], {}};
      for (const Gear& gear : gears)
        if (const Exprs own = entries_of((*gear.facts)[input]); i < own.size() && own[i].is_constant())
          selector.numbers.push_back(own[i].offset());
      if (selector.numbers.size() == gears.size()) found.push_back(std::move(selector));
    }
  }
  for (size_t a = 0; a < gears.size(); ++a)
    for (size_t b = 0; b < a; ++b)
      if (std::ranges::all_of(found, [&](const Selector& s) { return s.numbers[a] == s.numbers[b]; }))
        throw JobError(format("no input size that every gear fixes tells gear {} from gear {}", b, a));
  return found;
}

/// The original with nothing left in its main graph but the inputs that the gears have.
std::shared_ptr<Model> emptied(const Model& original, std::span<const Gear> gears) {
  auto model = std::make_shared<Model>(original);
  const Model& first = *gears[0].model;
  Graph& main = (*model)[model->main];
  Rewriter rewriter(*model);
  for (const NodeId node : std::exchange(main.nodes, {})) rewriter.erase(node);
  main.outputs.clear();
  main.inputs = first[first.main].inputs;
  const HashSet<ValueId> inputs(main.inputs.begin(), main.inputs.end());
  main.initializers.erase_if([&](ValueId value) {
    if (!inputs.contains(value)) (*model)[value] = {};
    return !inputs.contains(value);
  });
  model->opsets = first.opsets;
  if (std::ranges::all_of(gears, [](const Gear& gear) { return gear.model->functions.empty(); }))
    model->functions.clear();
  for (const Gear& gear : gears) model->storage.hold(gear.model);
  return model;
}

class GearJoiner {
 public:
  GearJoiner(Model& model, const Facts& facts, std::span<const Gear> gears)
      : model_(model), gears_(gears), rewriter_(model), facts_(facts), build_(make_builder(rewriter_, facts_)) {
    const Model& first = *gears[0].model;
    for (const ValueId output : first[first.main].outputs)
      if (!is_input(first, output) && std::ranges::count(computed_, first[output].name) == 0)
        computed_.push_back(first[output].name);
  }

  void run(std::vector<Selector> selectors) {
    if (gears_.size() > 1) check_outputs(gears_[0]);
    selectors_ = std::move(selectors);
    read_sizes();
    std::vector<size_t> all(gears_.size());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<ValueId> results = choose(model_.main, all);
    const Model& first = *gears_[0].model;
    for (const ValueId output : first[first.main].outputs) {
      const size_t index = std::ranges::find(computed_, first[output].name) - computed_.begin();
      const ValueId value = index < results.size() ? results[index] : output;
      model_[value].name = first[output].name;
      model_[value].declared = first[output].declared;
      rewriter_.add_output(model_.main, value);
    }
    rewriter_.erase_orphans();
    rewriter_.commit();
  }

 private:
  static bool is_input(const Model& model, ValueId value) {
    return std::ranges::count(model[model.main].inputs, value) > 0;
  }

  static ValueId need(ValueId value) {
    if (!value) throw JobError("this model's opset lacks the operators that choose a gear; raise it with --opset");
    return value;
  }

  void check_outputs(const Gear& gear) {
    for (const std::string_view name : computed_)
      if (const Tensor& output = (*gear.facts)[output_named(*gear.model, name)]; !build_->branch_can_give(output))
        throw JobError(format(
            "an If of this model's opset cannot give the output {}, which is {}; raise it with --opset, or leave out "
            "--single-file",
            quote(name), output));
  }

  ValueId number(int64_t n) { return build_->integers(std::span(&n, 1)); }

  void read_sizes() {
    build_->place(model_.main, "gears");
    SizeBuilder sizes(*build_, facts_);
    for (const auto& [input, given] : facts_.analysed().given) {
      sizes.offer(input, given);
      // Elements are read from vectors alone.
      if (!given.values.empty() && given.rank() > 1)
        sizes.offer(need(build_->reshape(input, build_->integers(Ints{-1}), Zero::CopiesSize)),
                    Tensor::vector(given.dtype, given.values));
    }
    for (Selector& selector : selectors_) selector.value = need(sizes.vector(std::span(&selector.size, 1)));
  }

  /// The most even way to part some gears by one size.
  Fork fork_of(std::span<size_t> gears) const {
    Fork best;
    for (const Selector& selector : selectors_) {
      std::ranges::stable_sort(gears, {}, [&](size_t gear) { return selector.numbers[gear]; });
      for (size_t below = 1; below < gears.size(); ++below) {
        const int64_t threshold = selector.numbers[gears[below]];
        const size_t fewer = std::min(below, gears.size() - below);
        if (threshold != selector.numbers[gears[below - 1]] && fewer > best.fewer) best = {&selector, threshold, fewer};
      }
    }
    return best;
  }

  ValueId is_below(const Fork& fork) {
    const ValueId size = fork.selector->value;
    if (const ValueId less = build_->compute(SizeOp::Less, size, number(fork.threshold))) return less;
    // The oldest opsets order floats only.
    const ValueId real = build_->cast(size, DType::Float64);
    return need(build_->compute(SizeOp::Less, real, build_->cast(number(fork.threshold), DType::Float64)));
  }

  /// How many of the sizes differ from a gear's.
  ValueId mismatches(size_t gear) {
    ValueId count = number(std::ssize(selectors_));
    for (const Selector& selector : selectors_) {
      const ValueId equal = build_->compute(SizeOp::Equal, selector.value, number(selector.numbers[gear]));
      count = build_->compute(SizeOp::Sub, count, build_->cast(equal, DType::Int64));
    }
    return need(count);
  }

  /// Gives `condition`, but reads past its end if it would lead straight to a gear whose sizes the inputs lack.
  ValueId guarded(ValueId condition, std::span<const size_t> if_true, std::span<const size_t> if_false) {
    if (if_true.size() > 1 && if_false.size() > 1) return condition;
    const auto faults = [&](std::span<const size_t> side) {
      return side.size() == 1 ? mismatches(side[0]) : number(0);
    };
    const ValueId on_true = faults(if_true);
    const ValueId on_false = faults(if_false);
    ValueId index = build_->where(condition, on_true, on_false);
    if (!index) {
      const ValueId taken = build_->cast(condition, DType::Int64);
      const ValueId change = build_->compute(SizeOp::Sub, on_true, on_false);
      index = build_->compute(SizeOp::Add, on_false, build_->compute(SizeOp::Mul, taken, change));
    }
    const ValueId read = need(build_->gather(condition, index));
    model_[model_[read].producer].name = rewriter_.unique_name("no_gear_has_these_sizes");
    return read;
  }

  /// Adds to `graph` what runs the matching one of these gears.
  std::vector<ValueId> choose(GraphId graph, std::span<size_t> gears) {
    if (gears.size() == 1) return copy_gear(graph, gears[0]);
    const Fork fork = fork_of(gears);
    const std::span<size_t> above = std::ranges::stable_partition(
        gears, [&](size_t gear) { return fork.selector->numbers[gear] < fork.threshold; });
    const std::span<size_t> below = gears.first(gears.size() - above.size());
    const GraphId if_true = subgraph(below);
    const GraphId if_false = subgraph(above);
    build_->place(graph, "gears");
    return build_->branch(guarded(is_below(fork), below, above), if_true, if_false);
  }

  GraphId subgraph(std::span<size_t> gears) {
    const GraphId graph =
        rewriter_.add_graph(rewriter_.unique_name(gears.size() == 1 ? format("gear_{}", gears[0]) : "gears"));
    const std::vector<ValueId> results = choose(graph, gears);
    const Model& any = *gears_[0].model;
    for (size_t i = 0; i < results.size(); ++i) {
      model_[results[i]].declared = any[output_named(any, computed_[i])].declared;
      rewriter_.add_output(graph, results[i]);
    }
    return graph;
  }

  static ValueId output_named(const Model& model, std::string_view name) {
    return *std::ranges::find(model[model.main].outputs, name, [&](ValueId value) { return model[value].name; });
  }

  std::vector<ValueId> copy_gear(GraphId graph, size_t index) {
    const Model& gear = *gears_[index].model;
    const std::string prefix = format("gear_{}", index);
    Copier copier(gear, rewriter_, prefix + "/");
    build_->place(graph, prefix);
    for (const ValueId input : gear[gear.main].inputs) {
      // A Reshape to its own shape tells a compiler that the input is static here.
      const std::optional<Ints> shape = (*gears_[index].facts)[input].static_shape();
      const bool is_known = !shape || shape->empty() || facts_[input].static_shape();
      copier.bind(input, is_known ? input : need(build_->reshape(input, build_->integers(*shape), Zero::CopiesSize)));
    }
    copier.copy_nodes(gear.main, graph);
    std::vector<ValueId> results;
    for (const std::string_view name : computed_) {
      const ValueId copy = copier[output_named(gear, name)];
      results.push_back(model_[copy].graph == graph && model_[copy].producer ? copy : build_->identity(copy));
    }
    return results;
  }

  Model& model_;
  std::span<const Gear> gears_;
  Rewriter rewriter_;
  CurrentFacts facts_;
  std::unique_ptr<Builder> build_;
  std::vector<std::string_view> computed_;  ///< The names of the outputs that are no inputs, each once.
  std::vector<Selector> selectors_;
};

}  // namespace

std::shared_ptr<Model> join_gears(const Model& original, const Facts& facts, std::span<const Gear> gears) {
  if (!frontend_of(original).can_switch_gears) throw InputError("--single-file writes ONNX models only");
  const std::shared_ptr<Model> model = emptied(original, gears);
  GearJoiner(*model, facts, gears).run(selectors(facts, gears));
  release_declared_inputs(*model, facts);
  store_conditions(*model, original, facts);
  return model;
}

void record_gears(Model& joined, const Analysis& original, std::span<const Gear> gears) {
  if (!frontend_of(joined).can_change_inputs) return;
  const Facts& facts = original.facts;
  StoredGears stored{.sizes = std::vector<Ints>(gears.size())};
  for (const InputSymbol& input : facts.inputs) {
    const std::string& name = facts.scope.symbol(input.namesake ? input.namesake : input.symbol).name;
    Ints sizes;
    for (const Gear& gear : gears)
      if (const std::optional<SymbolId> own = gear.facts->scope.find(name))
        if (const std::optional<int64_t> size = gear.facts->scope.symbol(*own).declared.constant())
          sizes.push_back(*size);
    if (sizes.size() != gears.size()) continue;
    stored.symbols.push_back(facts.scope.symbol(input.symbol).name);
    for (size_t gear = 0; gear < gears.size(); ++gear) stored.sizes[gear].push_back(sizes[gear]);
  }
  for (const ValueId output : facts.outputs) {
    if (!facts[output].ranked()) continue;
    std::vector<std::string> sizes;
    for (const Expr size : facts[output].sizes())
      sizes.push_back(facts.kind_of(size.symbols()) == SymbolKind::Input ? to_string(facts.scope.present(size)) : "?");
    stored.outputs.push_back(parse_sizes(std::string((*original.model)[output].name), sizes));
  }
  store_gears(joined, stored);
}

}  // namespace sw

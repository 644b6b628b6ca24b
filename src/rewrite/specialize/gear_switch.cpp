#include "rewrite/specialize/gear_switch.h"

#include <algorithm>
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
  std::erase_if(main.initializers, [&](ValueId value) {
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

  void run(const std::vector<Selector>& selectors) {
    if (gears_.size() > 1) check_outputs(gears_[0]);
    match_gears(selectors);
    const std::vector<ValueId> results = choose(model_.main, 0, gears_.size());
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

  /// For each gear, 1 if the inputs have its sizes, else 0.
  void match_gears(const std::vector<Selector>& selectors) {
    build_->place(model_.main, "gears");
    SizeBuilder sizes(*build_, facts_);
    for (const auto& [input, given] : facts_.analysed().given) sizes.offer(input, given);
    for (size_t gear = 0; gear < gears_.size(); ++gear) {
      ValueId match;
      for (const Selector& selector : selectors) {
        const ValueId size = need(sizes.vector(std::span(&selector.size, 1)));
        const ValueId equal =
            need(build_->cast(build_->compute(SizeOp::Equal, size, number(selector.numbers[gear])), DType::Int64));
        match = match ? build_->compute(SizeOp::Mul, match, equal) : equal;
      }
      matches_.push_back(match);
    }
  }

  ValueId any_matches(size_t first, size_t last) {
    ValueId total = matches_[first];
    for (size_t gear = first + 1; gear < last; ++gear) total = build_->compute(SizeOp::Add, total, matches_[gear]);
    return total;
  }

  /// Reads the one element of `value` if some gear matches, and past its end if none does.
  ValueId guarded(ValueId value) {
    const ValueId index = build_->compute(SizeOp::Sub, number(1), any_matches(0, gears_.size()));
    const ValueId read = build_->gather(value, index);
    model_[model_[read].producer].name = rewriter_.unique_name("no_gear_has_these_sizes");
    return read;
  }

  /// Adds to `graph` what runs the matching one of the gears from `first` up to `last`.
  std::vector<ValueId> choose(GraphId graph, size_t first, size_t last) {
    if (last - first == 1) return copy_gear(graph, first);
    const size_t middle = (first + last) / 2;
    const GraphId if_true = subgraph(first, middle);
    const GraphId if_false = subgraph(middle, last);
    build_->place(graph, format("gears_{}_to_{}", first, last - 1));
    const ValueId count = any_matches(first, middle);
    return build_->branch(build_->cast(graph == model_.main ? guarded(count) : count, DType::Bool), if_true, if_false);
  }

  GraphId subgraph(size_t first, size_t last) {
    const GraphId graph = rewriter_.add_graph(rewriter_.unique_name(
        last - first == 1 ? format("gear_{}", first) : format("gears_{}_to_{}", first, last - 1)));
    const std::vector<ValueId> results = choose(graph, first, last);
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
  std::vector<ValueId> matches_;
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

}  // namespace sw

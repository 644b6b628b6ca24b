#include "rewrite/specialize/cache/fixed_cache.h"

#include <algorithm>
#include <limits>

#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"
#include "graph/value_names.h"
#include "ops/builder.h"
#include "options/caches.h"
#include "options/gears.h"
#include "rewrite/simplify/command.h"
#include "rewrite/specialize/cache/positions.h"
#include "support/error.h"

namespace sw {
namespace {

class CacheFixer {
 public:
  CacheFixer(const Problem& problem, const NamedSizes& gear, const SimplifySettings& settings,
             CacheInterface& interface)
      : problem_(problem),
        gear_(gear),
        settings_(settings),
        interface_(interface),
        usual_(analyses_.for_report(problem)) {}

  Outcome run() {
    const SharedAnalysis at_gear = analyses_.for_rewriting(at_sizes(problem_, gear_));
    if (at_gear->facts.failed()) return outcome_of(at_gear, analyses_);
    caches_ = find_caches(*usual_);
    if (caches_.empty())
      throw JobError("--fixed-cache needs a cache, but no input comes back as an output that is longer on one axis");
    measure(at_gear->facts);

    Outcome general = simplify(at_any_length(), settings_, analyses_);
    if (general.failed()) return general;
    SharedAnalysis proved = general.analysis;
    if (const std::optional<cache::Obstacle> obstacle = prove(proved)) return refusal(proved, *obstacle);

    describe_interface(*proved);
    const std::shared_ptr<const Model> model = trimmed(*proved);
    return simplify(at_sizes(proved->with_model(model), gear_), settings_, analyses_);
  }

 private:
  const std::string& name_of(SymbolId symbol) const { return usual_->facts.scope.symbol(symbol).name; }

  /// Finds the capacity, and how many positions a run adds.
  void measure(const Facts& facts) {
    for (const Cache& cache : caches_) {
      const auto number = [&](ValueId value) {
        const std::optional<int64_t> size = facts.scope.bounds(facts[value].size(cache.axis)).constant();
        if (!size)
          throw JobError(format("{} must fix the length of {}, which is {}", describe_gear(gear_),
                                quote((*problem_.model)[value].name), facts[value].size(cache.axis)));
        return *size;
      };
      const int64_t capacity = number(cache.input);
      const int64_t tokens = number(cache.output) - capacity;
      if (capacity == 0)
        throw JobError(
            format("{}: with --fixed-cache, {} is the capacity of the cache, and cannot be 0. Give the "
                   "prefill gear the capacity of the decode gear, and mask all of its cache",
                   describe_gear(gear_), name_of(cache.length)));
      if (tokens == 0 || (capacity_ > 0 && (capacity != capacity_ || tokens != tokens_)))
        throw JobError(format("{}: the caches must have one capacity, and all grow alike", describe_gear(gear_)));
      capacity_ = capacity;
      tokens_ = tokens;
      rows_ = cache.axis > 0 ? facts.scope.bounds(facts[cache.input].size(0)).constant().value_or(1) : 1;
    }
  }

  /// By how much a symbol exceeds the cache's length: it is another cache's length, or a mask's of its own name.
  std::optional<int64_t> excess_of(const std::string& symbol, int64_t size) const {
    const Facts& facts = usual_->facts;
    const std::optional<SymbolId> id = facts.scope.find(symbol);
    if (std::ranges::any_of(caches_, [&](const Cache& cache) { return cache.length == id; })) return 0;
    if (!id || id->index() >= facts.inputs.size() || size != capacity_ + tokens_) return std::nullopt;
    const InputSymbol& input = *facts.input(*id);
    const Tensor& tensor = facts[input.input];
    const bool is_mask = !input.is_value && is_integer_or_bool(tensor.dtype) && input.axis == tensor.rank() - 1;
    return is_mask ? std::optional(tokens_) : std::nullopt;
  }

  /// The gear, but with a cache of any length up to its capacity.
  Problem at_any_length() const {
    Problem problem = at_sizes(problem_, gear_);
    Premises& premises = problem.premises;
    const std::string& past = name_of(caches_.front().length);
    HashSet<SymbolId> moving;
    const auto let_move = [&](const std::string& symbol, int64_t excess) {
      if (!moving.insert(*usual_->facts.scope.find(symbol)).second) return;
      premises.ranges.push_back({symbol, excess, capacity_ + excess});
      if (symbol != past) premises.conditions.push_back(Formula::parse(format("{} == {} + {}", symbol, past, excess)));
    };
    for (const Cache& cache : caches_) let_move(name_of(cache.length), 0);
    for (const auto& [symbol, size] : gear_.sizes)
      if (const std::optional<int64_t> excess = excess_of(symbol, size)) let_move(symbol, *excess);

    // The gear ties the axes that share these names, and so must this.
    for (const auto& [input, tensor] : usual_->facts.given) {
      if (!tensor.ranked()) continue;
      bool moves = false;
      std::vector<std::string> sizes;
      for (const Expr size : tensor.sizes()) {
        sizes.push_back(to_string(size));
        for (const SymbolId symbol : size.symbols()) moves = moves || moving.contains(symbol);
      }
      if (moves) premises.shapes.push_back(parse_sizes(std::string((*problem_.model)[input].name), sizes));
    }
    return problem;
  }

  /// The length, if the facts hold from the start of a text to the capacity.
  std::optional<Expr> free_length(const Facts& facts) const {
    const Expr past = facts.scope.simplify(facts[caches_.front().input].size(caches_.front().axis));
    if (past.symbols().size() != 1 || !(past - facts.scope.expr(past.symbols()[0])).is_constant()) return std::nullopt;
    const std::optional<SizeSet> lengths = facts.scope.values(past.symbols()[0]);
    const Bounds range = facts.scope.bounds(past);
    const bool is_whole = lengths && lengths->parts().size() == 1 && range.modulus() == 1;
    return is_whole && range.lower() <= 1 && range.upper() == capacity_ ? std::optional(past) : std::nullopt;
  }

  cache::Obstacle limit_on_length() const {
    const std::vector<Requirement>& requirements = usual_->facts.requirements;
    const auto found = std::ranges::find_if(
        requirements, [&](const Requirement& each) { return each.condition.mentions(caches_.front().length); });
    const std::string need = format("a cache that fills up takes every length from 1 to {}", capacity_);
    if (found == requirements.end()) return {{}, format("{}, which the options do not allow", need)};
    return {found->node, format("{}, but this needs {}", need, found->condition)};
  }

  /// If the model needs an input for its positions, `analysis` becomes that of the model which has one.
  std::optional<cache::Obstacle> prove(SharedAnalysis& analysis) {
    const std::optional<Expr> past = free_length(analysis->facts);
    if (!past) return limit_on_length();
    cache::TwoRuns runs(*analysis, *past);
    const cache::Proof proof = cache::prove(runs, caches_, tokens_);
    if (proof.obstacle || proof.positional.empty()) return proof.obstacle;

    cache::Obstacle counted{proof.positional.front().node,
                            "it counts positions from the cache's length, and no input can stand in for them"};
    if (!interface_.positions.empty()) return counted;
    const bool by_row = rows_ > 1 && cache::can_differ_by_row(runs, proof, rows_);
    const std::shared_ptr<Model> model = cache::with_given_positions(runs, proof, by_row ? rows_ : 1, tokens_);
    if (!model) return counted;
    renew_fingerprint(*model);
    SharedAnalysis edited = analyses_.for_rewriting(analysis->with_model(model));
    if (edited->facts.failed()) return counted;
    interface_.positions = (*model)[(*model)[model->main].inputs.back()].name;
    // What was computed from the positions is now data, so the proof must hold without knowing it.
    const SharedAnalysis kept_for_runs = std::exchange(analysis, std::move(edited));
    return prove(analysis);
  }

  static Outcome refusal(const SharedAnalysis& analysis, const cache::Obstacle& obstacle) {
    const Finding error{Severity::Error, Code::CacheNotFixed, obstacle.node,
                        format("a fixed cache could change the results: {}", obstacle.reason)};
    return {analysis, {{error, {"without --fixed-cache, each gear serves one length of the cache"}}}};
  }

  void describe_interface(const Analysis& analysis) {
    const Model& model = *analysis.model;
    for (const Cache& cache : caches_) interface_.feeds.emplace_back(model[cache.output].name, model[cache.input].name);
    const SymbolId length = free_length(analysis.facts)->symbols()[0];
    const auto is_padded = [&](Expr size) { return analysis.facts.scope.simplify(size).mentions(length); };
    for (const ValueId input : model[model.main].inputs)
      if (std::ranges::count(caches_, input, &Cache::input) == 0 &&
          std::ranges::any_of(analysis.facts[input].shape.value_or(Shape()), is_padded))
        interface_.masks.emplace_back(model[input].name);
  }

  /// Each cache output drops as many positions at its start as the run has added at its end.
  std::shared_ptr<const Model> trimmed(const Analysis& analysis) const {
    const auto model = std::make_shared<Model>(*analysis.model);
    Rewriter rewriter(*model);
    CurrentFacts facts(analysis.facts);
    const std::unique_ptr<Builder> build = make_builder(rewriter, facts);
    for (const Cache& cache : caches_) {
      build->place((*model)[cache.output].producer);
      const AxisSlice rest{cache.axis, tokens_, std::numeric_limits<int64_t>::max()};
      const ValueId whole = build->slice(cache.output, std::span(&rest, 1));
      if (!whole)
        throw JobError(format("cannot cut {} at this opset: try --opset", quote((*model)[cache.output].name)));
      // The two values trade producers, and all readers stay with the whole cache.
      const std::vector<Use> readers(rewriter.uses(cache.output).begin(), rewriter.uses(cache.output).end());
      rewriter.take_over(cache.output, whole);
      for (const Use use : readers) rewriter.set_input(use.node, use.index, whole);
      (*model)[cache.output].declared = (*model)[cache.input].declared;
    }
    rewriter.commit();
    renew_fingerprint(*model);
    return model;
  }

  const Problem& problem_;
  const NamedSizes& gear_;
  const SimplifySettings& settings_;
  CacheInterface& interface_;
  Analyses analyses_;
  SharedAnalysis usual_;  ///< Of the problem before any gear. It names the symbols.
  std::vector<Cache> caches_;
  int64_t capacity_ = 0;
  int64_t tokens_ = 0;
  int64_t rows_ = 1;
};

}  // namespace

Outcome with_fixed_cache(const Problem& problem, const NamedSizes& gear, const SimplifySettings& settings,
                         CacheInterface& interface) {
  return CacheFixer(problem, gear, settings, interface).run();
}

}  // namespace sw

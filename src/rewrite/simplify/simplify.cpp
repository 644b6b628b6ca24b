#include "rewrite/simplify/simplify.h"

#include <algorithm>
#include <array>

#include "analysis/analyse.h"
#include "analysis/codes.h"
#include "analysis/inputs/stored_conditions.h"
#include "graph/value_names.h"
#include "ops/frontend.h"
#include "rewrite/driver.h"
#include "rewrite/loading/veils.h"
#include "rewrite/simplify/interface.h"
#include "rewrite/simplify/passes.h"
#include "support/error.h"

namespace sw {
namespace {

constexpr std::string_view kInlineCalls = "inline-calls";
constexpr std::string_view kMergeDuplicates = "merge-duplicates";
constexpr std::string_view kRebuildSizes = "rebuild-sizes";

struct NamedPass {
  std::string_view name;
  NodePass run;
};

constexpr std::array kNodePasses{
    NamedPass{"fold-shapes", fold_known_values},
    NamedPass{"inline-branches", inline_branch},
    NamedPass{"inline-sequences", inline_sequence},
    NamedPass{"remove-no-ops", remove_no_op},
    NamedPass{"remove-view-pairs", remove_gated_view_pair},
    NamedPass{"fold-constants", fold_constants},
    NamedPass{"merge-chains", merge_chain},
    NamedPass{"constant-targets", make_target_constant},
    NamedPass{"drop-zero-states", drop_zero_states},
    NamedPass{"fuse", fuse},
    NamedPass{"fuse-activations", fuse_activation},
    NamedPass{"fuse-normalizations", fuse_normalization},
    NamedPass{"fuse-rotations", fuse_rotation},
    NamedPass{"fuse-shuffles", fuse_shuffle},
    NamedPass{kMergeDuplicates, merge_duplicate},
};

/// Real models take two or three. Stopping early loses nothing but nodes.
constexpr int kMaxRounds = 16;

std::vector<bool> read_inputs(const Model& model) {
  std::vector<bool> is_read(model.values.size());
  const auto note = [&](std::span<const ValueId> values) {
    for (const ValueId value : values)
      if (value) is_read[value.index()] = true;
  };
  note(model[model.main].outputs);
  for (const NodeId node : nested_nodes(model, model.main)) {
    note(model[node].inputs);
    for (const GraphId subgraph : model[node].subgraphs()) note(model[subgraph].outputs);
  }
  return is_read;
}

class Simplifier {
 public:
  Simplifier(const OpTable& table, const Premises& premises, const SimplifySettings& settings, FoldBudget& budget)
      : table_(table), premises_(premises), settings_(settings), budget_(budget) {
    for (const NamedPass& pass : kNodePasses)
      if (is_on(pass.name)) passes_.push_back(pass.run);
  }

  bool run_round(Model& model, const Facts& facts) {
    const size_t nodes = nested_nodes(model, model.main).size();
    const auto prune = frontend_of(model).prune;
    const bool pruned = prune && prune(model, facts, !premises_.outputs.empty());
    Workspace w(model, table_, facts);
    w.rewriter.erase_unused();
    // Function bodies have no facts, so the other passes wait for the next round.
    bool changed = is_on(kInlineCalls) && inline_calls(w);
    if (!changed) {
      changed = is_on(kMergeDuplicates) && share_constants(w);
      w.rewriter.erase_orphans();
      changed |= run_passes(w, passes_, {.budget = budget_, .takes_expanded = settings_.is_opset_chosen});
      w.rewriter.commit();
      changed |= is_on(kRebuildSizes) && rebuild_sizes(w);
    }
    w.rewriter.commit();
    return changed || pruned || nested_nodes(model, model.main).size() != nodes;
  }

 private:
  bool is_on(std::string_view pass) const { return std::ranges::count(settings_.skipped, pass) == 0; }

  const OpTable& table_;
  const Premises& premises_;
  const SimplifySettings& settings_;
  FoldBudget& budget_;
  std::vector<NodePass> passes_;
};

void warn_of_unread_inputs(const Model& original, Rewritten& result) {
  const Model& model = *result.model;
  const std::vector<bool> before = read_inputs(original);
  const std::vector<bool> after = read_inputs(model);
  std::vector<std::string> names;
  for (const ValueId input : model[model.main].inputs)
    if (before[input.index()] && !after[input.index()]) names.push_back(quote(model[input].name));
  if (names.empty()) return;
  result.findings.push_back({.code = Code::UnusedInput,
                             .message = names.size() == 1
                                            ? format("the input {} no longer affects the results", names[0])
                                            : format("the inputs {} no longer affect the results", some_of(names, 3))});
}

}  // namespace

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names{kInlineCalls};
  for (const NamedPass& pass : kNodePasses) names.push_back(pass.name);
  names.push_back(kRebuildSizes);
  return names;
}

void check_settings(const SimplifySettings& settings) {
  const std::vector<std::string_view> names = pass_names();
  for (const std::string& name : settings.skipped)
    if (std::ranges::count(names, name) == 0)
      throw InputError(format("--skip: there is no pass {}; the passes are {}", quote(name), join(names, ", ")));
  if (settings.fold_limit.value_or(0) < 0) throw InputError("--fold-limit cannot be negative");
}

Rewritten simplify(const Model& original, const OpTable& table, const Premises& premises, const Facts& facts,
                   const SimplifySettings& settings) {
  Rewritten result{.model = std::make_shared<Model>(original)};
  Model& model = *result.model;
  if (!premises.outputs.empty()) model[model.main].outputs = SmallVector<ValueId>(facts.outputs);
  release_declared_inputs(model, facts);
  store_conditions(model, original, facts);

  FoldBudget budget(original, settings.fold_limit);
  Simplifier simplifier(table, premises, settings, budget);
  simplifier.run_round(model, facts);
  for (int round = 1;; ++round) {
    result.facts = analyse(model, table, premises);
    if (result.facts.failed() || round == kMaxRounds || !simplifier.run_round(model, result.facts)) break;
  }
  // What the last round built on trial is gone again, but has taken ids.
  result.facts.tensors.grow(model.values.size(), Tensor::unreached());
  const auto adopt = [&](std::optional<Model> mended) {
    if (!mended) return false;
    model = std::move(*mended);
    result.facts = analyse(model, table, premises);
    return true;
  };
  const auto protect = [&] {
    adopt(shield_targets(model, result.facts, original));
    return adopt(veil_misleading_operands(model, table, result.facts));
  };
  // A veil can make a node needless, such as the Identity through which a branch returned an outer value.
  if (protect() && !result.facts.failed()) {
    simplifier.run_round(model, result.facts);
    result.facts = analyse(model, table, premises);
    protect();
  }

  // Again, now that it is known which nodes are gone and can no longer speak for themselves.
  store_conditions(model, original, facts);

  warn_of_unread_inputs(original, result);
  for (Finding& note : budget.notes()) result.findings.push_back(std::move(note));
  return result;
}

}  // namespace sw

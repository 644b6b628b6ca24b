#include "check/check.h"

#include <algorithm>

#include "analysis/codes.h"
#include "check/causes.h"
#include "check/diagnose.h"
#include "check/enumeration.h"
#include "check/frozen_axes.h"
#include "check/mends.h"
#include "check/shown_facts.h"
#include "check/size_origins.h"
#include "check/wording.h"
#include "graph/value_names.h"
#include "ops/load_time.h"

namespace sw {
namespace {

/// Each listed size that fails costs an analysis, and a few make the point.
constexpr int kMaxExplained = 4;

class Checker {
 public:
  Checker(const SharedAnalysis& analysis, Analyses& analyses)
      : verdict_{analysis, std::make_shared<const Validity>(analysis->facts, Effort::Thorough)},
        analysis_(analysis),
        model_(*analysis->model),
        facts_(analysis->facts),
        validity_(*verdict_.validity),
        analyses_(analyses) {}

  Verdict run() {
    verdict_.diagnostics = diagnose(analysis_, validity_, analyses_);
    verdict_.answer = solve(validity_);
    has_error(verdict_.diagnostics) ? fail_everywhere() : judge();
    verdict_.only_has_limits = only_has_limits();
    return std::move(verdict_);
  }

 private:
  void warn(Code code, NodeId node, std::string message, std::vector<std::string> notes = {}) {
    verdict_.diagnostics.push_back({{Severity::Warning, code, node, std::move(message)}, std::move(notes)});
  }

  const Relaxation& relaxation() {
    if (!relaxation_) relaxation_.emplace(analysis_, analyses_);
    return *relaxation_;
  }

  bool only_has_limits() const {
    const auto is_stated = [&](const InputSymbol& input) { return input.has_range && !input.is_value; };
    const bool has_ranges = std::ranges::any_of(facts_.inputs, is_stated) || !analysis_->premises.ranges.empty() ||
                            !analysis_->premises.conditions.empty() || !verdict_.tried.empty();
    const bool has_frozen_axis = std::ranges::count(verdict_.diagnostics, Code::FrozenAxis, &Diagnostic::code) > 0;
    return verdict_.broken && !verdict_.fails_everywhere && !has_ranges && !has_frozen_axis;
  }

  void fail_everywhere() {
    verdict_.judgement = Judgement::Invalid;
    verdict_.fails_everywhere = true;
    verdict_.counterexample = validity_.sample();
    if (verdict_.counterexample) verdict_.nearest = relaxation().way_out(*verdict_.counterexample).nearest;
    for (const auto* listed : {&analysis_->corners, &analysis_->gears})
      for (const NamedSizes& sizes : *listed) verdict_.tried.push_back({sizes, Judgement::Invalid});
  }

  void judge() {
    list_doubts();
    list_data();
    warn_of_frozen_axes();
    warn_of_fixed_inputs();
    refuses_inputs_ = verdict_.counterexample.has_value();
    for (const auto* listed : {&analysis_->corners, &analysis_->gears})
      for (const NamedSizes& sizes : *listed) try_sizes(sizes);
    if (verdict_.counterexample) return;

    const Refutation probe = probe_plain_sizes_first();
    if (probe.violation) return refute(*probe.violation, "");
    for (const Conjunct& open : probe.open)
      verdict_.doubts.push_back({open.source->node, format("{} was neither proved nor seen to fail", open.condition)});
    if (verdict_.doubts.size() > doubts_of_file_.size()) decide_by_cases();
    if (verdict_.doubts.empty() && !verdict_.counterexample) doubt_loading();
    if (!verdict_.doubts.empty() || verdict_.counterexample) return;
    verdict_.judgement = Judgement::Valid;
    for (TriedSizes& each : verdict_.tried) each.judgement = Judgement::Valid;
  }

  /// It may cost another sweep, so it is asked last.
  void doubt_loading() {
    const LoadTimeInference* inference = load_time_inference(model_);
    std::optional<Remark> why = inference ? inference->refused_node(model_, *analysis_->table, facts_) : std::nullopt;
    if (!why) return;
    verdict_.doubts.push_back(std::move(*why));
    for (TriedSizes& each : verdict_.tried) each.judgement = Judgement::Undecided;
    for (SymbolAnswer& entry : verdict_.answer.symbols) entry.is_exact = false;
  }

  /// A flag may be negative, but a failure at a value that someone would feed says more.
  Refutation probe_plain_sizes_first() const {
    SmallVector<Cond> plain;
    for (const SymbolId symbol : validity_.allowed().symbols())
      if (validity_.allowed().values(symbol).hull().lower() < 0) plain.push_back(ge(facts_.scope.expr(symbol), 1));
    const Refutation first = plain.empty() ? Refutation() : validity_.probe(all_of(plain));
    return first.violation ? first : validity_.probe();
  }

  void decide_by_cases() {
    const Enumeration cases = enumerate_sizes(*analysis_, validity_);
    if (cases.failing) {
      const SharedAnalysis witness = analyses_.of(at_point(analysis_->problem(), facts_.scope, *cases.failing));
      std::vector<Diagnostic> errors = errors_of(witness, facts_);
      for (const Requirement& limit : witness->facts.limits)
        errors.push_back({{Severity::Error, Code::InvalidSize, limit.node, limit.reason}});
      errors.push_back({{Severity::Error, Code::InvalidSize, {}, "no data meets the model's conditions"}});
      return fail_at(*cases.failing, std::move(errors.front()));
    }
    if (!cases.is_proved) return;
    verdict_.doubts = doubts_of_file_;
    verdict_.on_data.insert(verdict_.on_data.end(), cases.on_data.begin(), cases.on_data.end());
    for (SymbolAnswer& entry : verdict_.answer.symbols)
      entry.is_exact = verdict_.doubts.empty() && verdict_.answer.relations.empty();
  }

  void fail_at(const Point& point, Diagnostic error) {
    if (!facts_.inputs.empty())
      error.notes.insert(error.notes.begin(), "this is at " + in_words(facts_, point, Cond().symbols()));
    verdict_.diagnostics.push_back(std::move(error));
    verdict_.judgement = Judgement::Invalid;
    if (!verdict_.counterexample) verdict_.counterexample = point;
  }

  void list_doubts() {
    for (const Diagnostic& each : verdict_.diagnostics) {
      if (each.code == Code::ProfileConflict) doubts_of_file_.push_back({each.node, each.message});
      if (each.code == Code::SilentMistake)
        doubts_of_file_.push_back({each.node, "it runs, but not as it is meant to, at some allowed size"});
    }
    list_false_types();
    verdict_.doubts = validity_.doubts();
    verdict_.doubts.insert(verdict_.doubts.end(), doubts_of_file_.begin(), doubts_of_file_.end());
    std::ranges::stable_sort(verdict_.doubts, {}, &Remark::node);
  }

  /// A reference that checks schemas also refuses a file that declares another dtype than its own.
  void list_false_types() {
    if (!analysis_->table->make_schema_checker) return;
    for (const ValueId id : model_.values.ids()) {
      const Value& value = model_[id];
      const DType declared =
          value.declared && (value.producer || value.graph != model_.main) ? value.declared->dtype : DType::Unknown;
      const DType derived = facts_[id].dtype;
      if (declared != DType::Unknown && derived != DType::Unknown && declared != derived)
        doubts_of_file_.push_back({value.producer, format("the runtime refuses a file that declares {} as {}, not {}",
                                                          quote(value.name), declared, derived)});
    }
  }

  void list_data() {
    verdict_.on_data = validity_.data_conditions();
    for (const ValueId output : facts_.outputs)
      if (facts_[output].reached && !facts_[output].contents && certainty(facts_, facts_[output]) == SymbolKind::Data)
        verdict_.data_outputs.push_back(output);

    std::vector<SymbolId> telling = ShownFacts(model_, facts_).size_symbols();
    for (const Conjunct& demand : validity_.on_data())
      if (std::ranges::any_of(demand.condition.symbols(), [&](SymbolId s) { return s.index() < facts_.inputs.size(); }))
        telling.insert(telling.end(), demand.condition.symbols().begin(), demand.condition.symbols().end());
    verdict_.shape_inputs = shape_inputs(model_, facts_, telling);
  }

  void warn_of_frozen_axes() {
    const auto is_frozen = [&](SymbolId symbol) { return stays_frozen(symbol); };
    for (Diagnostic& warning : frozen_axis_warnings(model_, *analysis_->table, facts_, is_frozen))
      verdict_.diagnostics.push_back(std::move(warning));
  }

  std::optional<Point> profiled_size_where(Cond condition) const {
    if (analysis_->corners.empty()) return std::nullopt;
    Space space = validity_.allowed();
    space.narrow(condition);
    Budget steps = validity_.budget();
    return space.search(space.lowest(), steps).found;
  }

  /// The verdict is about the graph, though a runtime also holds each input to what the file declares. With trtexec's
  /// flags it is about the file, which is what trtexec will be given.
  void warn_of_fixed_inputs() {
    if (model_.dialect->inputs_can_be_resized) return;
    for (const auto& [input, tensor] : facts_.given) {
      const Annotation* declared = model_[input].declared;
      if (!declared || !declared->shape || !tensor.ranked() || std::ssize(*declared->shape) != tensor.rank()) continue;
      for (int axis = 0; axis < tensor.rank(); ++axis) {
        const std::optional<int64_t> fixed = (*declared->shape)[axis].value;
        if (!fixed || facts_.scope.bounds(tensor.size(axis)).constant() == fixed) continue;
        std::string message =
            format("the file fixes {} at {}; for a runtime to take other sizes, write it anew with `infer -o`",
                   in_words(model_, Place{input, axis}), *fixed);
        if (const std::optional<Point> point = profiled_size_where(ne(tensor.size(axis), *fixed)))
          fail_at(*point, {{Severity::Error, Code::FixedInput, {}, std::move(message)}});
        else
          warn(Code::FixedInput, {}, std::move(message));
        break;
      }
    }
  }

  /// Whether the model fixes a size, and not merely meets the user's range at one end.
  bool stays_frozen(SymbolId symbol) {
    const Facts& open = relaxation().facts();
    const std::optional<SymbolId> same = open.scope.find(facts_.scope.symbol(symbol).name);
    const std::vector<TracedSizes> traced = traced_sizes(open);
    return !same || (!traced.empty() && traced[0].contains(*same));
  }

  Cond region_of(const NamedSizes& listed) const {
    SmallVector<Cond> equations;
    for (const auto& [name, size] : listed.sizes)
      if (const std::optional<SymbolId> symbol = facts_.scope.find(name))
        equations.push_back(eq(facts_.scope.expr(*symbol), size));
    return all_of(equations);
  }

  void try_sizes(const NamedSizes& listed) {
    const Refutation probe = validity_.probe(region_of(listed));
    const bool is_proved = probe.open.empty() && verdict_.doubts.empty() && !refuses_inputs_;
    verdict_.tried.push_back({listed, probe.violation ? Judgement::Invalid
                                      : is_proved     ? Judgement::Valid
                                                      : Judgement::Undecided});
    if (probe.violation && ++explained_ <= kMaxExplained) refute(*probe.violation, listed.label);
  }

  /// The model without the nodes that follow `last`, where nodes run in their plain order.
  std::shared_ptr<const Model> up_to(NodeId last) const {
    while (last && model_[model_[last].graph].owner) last = model_[model_[last].graph].owner;
    if (!last || model_[last].graph != model_.main || model_.dialect->has_control_edges) return analysis_->model;
    Model head = model_;
    SmallVector<NodeId>& nodes = head[head.main].nodes;
    nodes.erase(std::ranges::find(nodes, last) + 1, nodes.end());
    return std::make_shared<const Model>(std::move(head));
  }

  /// Analysing the model at the one size gives the rule's own account of the failure, with every size a number.
  Diagnostic error_at(const Violation& violation) const {
    Problem pinned{up_to(violation.demand.source->node), analysis_->table, analysis_->premises};
    if (pinned.model != analysis_->model) pinned.premises.outputs.clear();
    std::vector<Diagnostic> errors =
        errors_of(analyses_.of(at_point(std::move(pinned), facts_.scope, violation.point)), facts_);
    const Requirement& source = *violation.demand.source;
    if (errors.empty()) return {{Severity::Error, Code::InvalidSize, source.node, source.reason}};
    // The size was picked to break one requirement, and the valid sizes speak for the others.
    return std::move(errors.front());
  }

  void refute(const Violation& violation, std::string_view label) {
    const std::string point = in_words(facts_, violation.point, violation.demand.condition.symbols());
    Suggestion way = relaxation().way_out(violation.point);
    Diagnostic error = error_at(violation);
    error.notes.insert(error.notes.begin(),
                       format("this is at {}, and it needs {}", label.empty() ? point : format("{} ({})", label, point),
                              violation.demand.condition));
    error.notes.insert(error.notes.end(), way.notes.begin(), way.notes.end());
    if (label.empty() && analysis_->corners.empty())
      error.notes.push_back(option_for(facts_, verdict_.answer, violation.demand.condition));
    if (std::optional<std::string> option = option_for_stale_name(*analysis_))
      error.notes.push_back(std::move(*option));
    if (label.empty() && !analysis_->corners.empty())
      warn(Code::ProfileGap, {}, "the profile's own shapes pass, but sizes between them fail");
    verdict_.diagnostics.push_back(std::move(error));

    verdict_.judgement = Judgement::Invalid;
    if (verdict_.counterexample) return;
    verdict_.counterexample = violation.point;
    verdict_.broken = violation.demand;
    verdict_.nearest = std::move(way.nearest);
  }

  Verdict verdict_;
  SharedAnalysis analysis_;
  const Model& model_;
  const Facts& facts_;
  const Validity& validity_;
  Analyses& analyses_;
  std::optional<Relaxation> relaxation_;
  std::vector<Remark> doubts_of_file_;  ///< Those that no choice of sizes can lift.
  bool refuses_inputs_ = false;
  int explained_ = 0;
};

}  // namespace

Verdict check(const SharedAnalysis& analysis, Analyses& analyses) { return Checker(analysis, analyses).run(); }

}  // namespace sw

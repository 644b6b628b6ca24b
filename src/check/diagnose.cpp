#include "check/diagnose.h"

#include <algorithm>

#include "analysis/codes.h"
#include "check/silent_mistakes.h"
#include "check/valid_sizes.h"
#include "check/warnings.h"
#include "check/wording.h"
#include "formats/provenance.h"
#include "graph/value_names.h"
#include "support/error.h"
#include "support/spelling.h"

namespace sw {
namespace {

/// A trace can cross the whole graph, so only this many errors get one.
constexpr size_t kMaxTraced = 20;

/// Expressions tell sizes apart that are equal as numbers, so the more general facts give the better trace.
std::string origin_in_words(const Analysis& analysis, const Facts& general, const Place& place) {
  const Model& model = *analysis.model;
  const SizeOrigins tracer(model, *analysis.table, size_in(general, place) ? general : analysis.facts, &analysis.facts);
  const Place origin = tracer.origin(place);
  const std::string name = quote(model[origin.value].name);
  if (tracer.is_input(origin.value)) return origin == place ? ", an input" : ", from the input " + name;
  if (tracer.is_constant(origin.value)) return origin == place ? ", a constant" : ", from the constant " + name;
  const NodeId maker = model[origin.value].producer;
  return maker ? ", made by " + describe(model, maker) : "";
}

std::vector<std::string> origins_of_sides(const Analysis& analysis, const Facts& general, const Finding& finding) {
  std::vector<std::string> notes;
  if (!finding.sides || !finding.node) return notes;
  // So many sizes are 0 or 1 that finding one proves nothing.
  const auto is_common = [](Expr size) { return size == 0 || size == 1; };
  if (is_common(finding.sides->first) && is_common(finding.sides->second)) return notes;
  const SizeOrigins tracer(*analysis.model, *analysis.table, analysis.facts);
  std::vector<std::vector<Place>> places;
  for (const Expr side : {finding.sides->first, finding.sides->second})
    places.push_back(tracer.find(finding.node, analysis.facts.scope.simplify(side)));

  // Sizes that a rule compares tend to lie in different inputs, on the same axis or on neighbouring ones.
  const auto distance = [](const Place& a, const Place& b) {
    return std::pair(a.value == b.value, std::abs(a.index - b.index));
  };
  for (size_t side = 0; side < 2; ++side) {
    std::vector<Place>& own = places[side];
    const std::vector<Place>& other = places[1 - side];
    const auto closest = [&](const Place& place) {
      std::pair best(true, int{kMaxTrackedElements});
      for (const Place& each : std::span(other).first(std::min<size_t>(other.size(), kMaxRank)))
        best = std::min(best, distance(place, each));
      return best;
    };
    if (own.empty()) continue;
    own = {*std::ranges::min_element(own, {}, closest)};
    if (side == 1 && own == other) break;
    notes.push_back(format("{} is {}{}", analysis.facts.scope.present(tracer.size_at(own[0])),
                           in_words(*analysis.model, own[0]), origin_in_words(analysis, general, own[0])));
  }
  return notes;
}

/// Where no one requirement is refuted, yet no size meets them all.
Diagnostic conflict_among(const Model& model, const Validity& validity) {
  constexpr size_t kMaxConflicts = 4;
  Space space = validity.allowed();
  Budget steps = validity.budget();
  const std::vector<Conjunct>& demands = validity.demands();
  auto last = demands.begin();
  for (; last + 1 < demands.end() && steps.steps > 0; ++last) {
    space.narrow(last->condition);
    steps.steps -= std::ssize(validity.facts().inputs);
    if (space.search(space.lowest(), steps).proves_empty()) break;
  }
  Diagnostic error{{Severity::Error, Code::NoValidSize, last->source->node, last->source->reason}};
  error.notes.push_back(
      format("it needs {}, which no allowed size meets along with the other requirements", last->condition));
  for (auto other = demands.begin(); other < last && error.notes.size() <= kMaxConflicts; ++other)
    if (std::ranges::any_of(other->condition.symbols(), [&](SymbolId s) { return last->condition.mentions(s); }))
      error.notes.push_back(
          format("{} is needed by {}", other->condition, in_words(model, other->source->node, other->source->reason)));
  return error;
}

}  // namespace

Relaxation::Relaxation(const SharedAnalysis& analysis, Analyses& analyses) : original_(analysis), relaxed_(analysis) {
  try {
    if (std::optional<Problem> problem = relaxed(*analysis)) relaxed_ = analyses.of(std::move(*problem));
  } catch (const InputError&) {
    // Other options lean on the sizes that were lifted, so the user's own ranges must do.
    relaxed_ = analysis;
  }
  if (relaxed_->facts.failed()) relaxed_ = analysis;
  if (!relaxed_->facts.failed()) validity_.emplace(relaxed_->facts, Effort::Thorough);
}

std::optional<Point> Relaxation::translate(const Point& point) const {
  if (relaxed_ == original_) return point;
  HashMap<ValueId, const Tensor*> given;
  for (const auto& [input, tensor] : original_->facts.given) given.emplace(input, &tensor);
  Point translated(relaxed_->facts.inputs.size());
  for (const InputSymbol& input : relaxed_->facts.inputs) {
    const Tensor& tensor = *given.at(input.input);
    const std::optional<SymbolId> same = original_->facts.scope.find(relaxed_->facts.scope.symbol(input.symbol).name);
    std::optional<int64_t> value = same && point.has(*same) ? std::optional(point[*same]) : std::nullopt;
    if (!input.is_named && !input.is_value && tensor.ranked()) value = value_at(tensor.size(input.axis), point);
    if (!value) return std::nullopt;
    translated[input.symbol] = *value;
  }
  return translated;
}

Suggestion Relaxation::way_out(const Point& point) const {
  const std::optional<Point> at = validity_ ? translate(point) : std::nullopt;
  if (!at || !validity_->broken_at(*at)) return {};
  const Facts& facts = relaxed_->facts;
  const Repair ways = repair(*validity_, *at);
  Suggestion way{in_words(facts, *at, ways)};
  const Cond broken = validity_->broken_at(*at)->condition;
  const Expr first = broken.symbols().size() == 1 ? facts.scope.expr(broken.symbols()[0]) : Expr();
  way.rule = first.symbol() ? format("the model accepts {}: {}", first,
                                     in_words(validity_->valid().values(*first.symbol()), first))
                            : format("the model needs {}", broken);
  if (ways.nearest)
    for (const SymbolId symbol : at->ids())
      way.nearest.emplace_back(facts.scope.symbol(symbol).name, (*ways.nearest)[symbol]);
  return way;
}

std::vector<Diagnostic> errors_of(const SharedAnalysis& analysis, const Facts& general) {
  std::vector<Diagnostic> errors;
  for (const Finding& finding : analysis->facts.findings) {
    if (finding.severity != Severity::Error) continue;
    errors.push_back({finding, {}, analysis});
    if (errors.size() <= kMaxTraced) errors.back().notes = origins_of_sides(*analysis, general, finding);
  }
  return errors;
}

namespace {

std::vector<Diagnostic> failures(const SharedAnalysis& analysis, const Validity& validity, Analyses& analyses) {
  const std::optional<Point> point = validity.sample();
  if (!analysis->facts.failed() && (!point || validity.demands().empty()))
    throw InputError("the options together allow no size at all");
  const Relaxation relaxation(analysis, analyses);
  std::vector<Diagnostic> errors = errors_of(analysis, relaxation.facts());
  if (errors.empty()) errors.push_back(conflict_among(*analysis->model, validity));
  if (const Suggestion way = point ? relaxation.way_out(*point) : Suggestion(); !way.rule.empty()) {
    std::vector<std::string>& notes = errors.front().notes;
    notes.push_back(way.rule);
    notes.insert(notes.end(), way.notes.begin(), way.notes.end());
  }
  return errors;
}

/// A model that came as bytes was never meant to find its data.
std::optional<Finding> missing_data(const Model& model) {
  const Provenance& provenance = provenance_of(model);
  if (provenance.path.empty() || provenance.missing_locations.empty()) return std::nullopt;
  constexpr size_t kMaxNamed = 3;
  std::vector<std::string> names;
  for (const std::string& location : provenance.missing_locations) names.push_back(quote(location));
  return Finding{.code = Code::MissingData,
                 .message = format("external data is missing: the model cannot run without {} in its folder",
                                   some_of(names, kMaxNamed))};
}

}  // namespace

std::vector<Diagnostic> diagnose(const SharedAnalysis& analysis, const Validity& validity, Analyses& analyses) {
  const bool fails = analysis->facts.failed() || validity.least_valid().proves_empty();
  std::vector<Diagnostic> found = fails ? failures(analysis, validity, analyses) : std::vector<Diagnostic>();
  for (const Finding& finding : analysis->facts.findings)
    if (finding.severity != Severity::Error) found.push_back({finding});
  if (std::optional<Finding> missing = missing_data(*analysis->model)) found.push_back({std::move(*missing)});
  if (fails) return found;
  for (Finding& mistake : find_silent_mistakes(*analysis->model, *analysis->table, validity))
    found.push_back({std::move(mistake)});
  for (Finding& hazard : find_hazards(*analysis->model, validity)) found.push_back({std::move(hazard)});
  return found;
}

std::vector<Diagnostic> diagnose_briefly(const SharedAnalysis& analysis) {
  const Validity validity(analysis->facts, Effort::Glance);
  Analyses analyses;
  std::vector<Diagnostic> found = diagnose(analysis, validity, analyses);
  if (has_error(found)) return found;
  for (const Requirement& limit : analysis->facts.limits)
    found.push_back({{Severity::Warning, Code::SomeSizesInvalid, limit.node,
                      limit.condition.is_false() ? format("these sizes are too great: {}", limit.reason)
                                                 : format("needs {}: {}", limit.condition, limit.reason)}});
  if (validity.demands().empty()) return found;
  if (const std::optional<Violation> violation = validity.probe().violation) {
    const auto& [condition, source] = violation->demand;
    found.push_back(
        {{Severity::Warning, Code::SomeSizesInvalid, source->node,
          format("needs {}, so some allowed sizes fail; `shapewright check` gives the valid ones", condition)}});
  }
  return found;
}

}  // namespace sw

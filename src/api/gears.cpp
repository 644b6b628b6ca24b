#include "api/gears.h"

#include <utility>

#include "analysis/codes.h"
#include "graph/value_names.h"
#include "options/gears.h"
#include "options/histogram.h"
#include "report/gear_choice.h"
#include "support/error.h"

namespace sw {
namespace {

constexpr size_t kNamedColumns = 6;

}  // namespace

WantedGears::WantedGears(const Problem& problem, const shapewright::SpecializeOptions& options, Analyses& analyses)
    : problem_(problem), analyses_(analyses), emit_(options.emit.empty() ? nullptr : gear_emitter_for(options.emit)) {
  if (options.histogram.empty() == options.buckets.has_value())
    throw InputError("--histogram and --buckets must be given together");
  if (options.histogram.empty())
    gears_ = gears_of(problem, options.gears);
  else
    choose(options);
}

void WantedGears::choose(const shapewright::SpecializeOptions& options) {
  if (!options.gears.empty() || !problem_.gears.empty())
    throw InputError("--histogram chooses the gears, so no others can be given");
  const int64_t buckets = options.buckets.value_or(0);
  if (buckets < 1 || buckets > kMostBuckets)
    throw InputError(format("--buckets takes a number from 1 to {}, not {}", kMostBuckets, buckets));

  const SharedAnalysis analysis = analyses_.of(for_counting(problem_));
  const Requests requests = read_histogram(options.histogram, analysis->facts);
  if (analysis->facts.failed()) throw JobError("the model fails at every allowed size; `check` says why");
  const Validity validity(analysis->facts, Effort::Thorough);
  const Cost cost = count_cost(analysis);
  GearChoice choice = choose_gears(requests, cost, validity, static_cast<size_t>(buckets));
  for (const ChosenGear& gear : choice.gears) gears_.push_back(gear.sizes);
  choice_ = gear_choice_section(std::move(choice));

  if (!cost.is_complete())
    findings_.push_back({.code = Code::NotCounted,
                         .message = format("the gears were chosen without the cost of {}; `cost` names them",
                                           counted(std::ssize(cost.uncounted), "node"))});
  std::vector<std::string> ignored;
  for (const std::string& column : requests.ignored_columns) ignored.push_back(quote(column));
  if (!ignored.empty())
    findings_.push_back({.code = Code::IgnoredColumn,
                         .message = format("these columns are neither a symbol nor 'count', and were not read: {}",
                                           some_of(ignored, kNamedColumns))});
}

/// The other tools want a number for every size.
std::string WantedGears::flags() const {
  const SharedAnalysis analysis = analyses_.of(problem_);
  const Validity validity(analysis->facts, Effort::Glance);
  std::vector<Point> points;
  for (const NamedSizes& gear : gears_) {
    const SharedAnalysis at_gear = analyses_.of(at_sizes(problem_, gear));
    for (const auto& [input, tensor] : at_gear->facts.given)
      for (const Expr size : tensor.shape.value_or(Shape()))
        if (!at_gear->facts.scope.bounds(size).constant())
          throw InputError(format("--emit needs a size for {0} in each gear: add --dim {0}=N",
                                  at_gear->facts.scope.expr(size.symbols().front())));
    std::optional<Point> point = validity.valid_near(gear.sizes);
    if (!point) throw JobError(format("no valid size was found for {}", describe_gear(gear)));
    points.push_back(std::move(*point));
  }
  return emit_(*analysis, points);
}

void WantedGears::add_to(Report& report) const {
  if (report.status == Status::Failed) return;
  for (const Finding& finding : findings_) report.add(finding);
  if (choice_) report.sections.push_back(choice_);
  if (!emit_) return;
  report.bare_text = flags();
  report.sections.push_back(gear_flags_section(*report.bare_text));
}

}  // namespace sw

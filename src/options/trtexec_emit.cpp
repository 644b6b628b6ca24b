// Writes trtexec's flags: one profile, or several where the greatest sizes exclude each other.
#include <algorithm>
#include <array>

#include "analysis/codes.h"
#include "analysis/inputs/flags.h"
#include "graph/value_names.h"
#include "options/trtexec.h"
#include "support/error.h"
#include "support/shell.h"

namespace sw {
namespace {

/// TensorRT builds an engine for each profile, so nobody wants many.
constexpr size_t kMaxProfiles = 8;

/// The inputs whose elements set sizes. A stated number hides that, so this asks of the problem without any.
std::vector<ValueId> shape_tensors(const Analysis& analysis) {
  const auto has_values = [](const auto& input) { return !input.second.values.empty(); };
  if (std::ranges::none_of(analysis.facts.given, has_values)) return {};
  Problem open{analysis.model, analysis.table};
  open.premises.facts_for = FactsFor::Annotation;
  open.premises.shapes = analysis.premises.shapes;
  const SharedAnalysis found = analyse(std::move(open));
  return inputs_that_set_sizes(*analysis.model, found->facts);
}

struct Profiled {
  ValueId input;
  std::span<const Expr> numbers;
};

/// TensorRT wants a shape tensor's elements, the shape of any other input that is dynamic, and nothing for the rest.
std::vector<Profiled> profiled_inputs(const Analysis& analysis) {
  const Model& model = *analysis.model;
  const std::vector<ValueId> holds_sizes = shape_tensors(analysis);
  std::vector<Profiled> inputs;
  for (const auto& [input, tensor] : analysis.facts.given) {
    const Shape& shape = shape_of(model, input, tensor);
    const Annotation* declared = model[input].declared;
    const auto is_number = [](const DeclaredSize& size) { return size.value.has_value(); };
    const bool is_static = declared && declared->shape && std::ranges::all_of(*declared->shape, is_number);
    if (!tensor.values.empty() && tensor.rank() <= 1 && is_integer(tensor.dtype) &&
        std::ranges::count(holds_sizes, input) > 0)
      inputs.push_back({input, tensor.values});
    else if (!is_static || !tensor.static_shape())
      inputs.push_back({input, shape.span()});
  }
  return inputs;
}

std::string profile_flags(const Model& model, const std::vector<Profiled>& inputs, const std::vector<Point>& corners) {
  constexpr std::array kFlags = {"--minShapes", "--optShapes", "--maxShapes"};
  std::vector<std::string> flags;
  for (size_t corner = 0; corner < kFlags.size() && !inputs.empty(); ++corner) {
    std::vector<std::string> specs;
    for (const auto& [input, numbers] : inputs) {
      const std::string name = name_in_flag(model, input, ",'");
      specs.push_back(format("{}:{}", name.find(':') == std::string::npos ? name : "'" + name + "'",
                             numbers.empty() ? "scalar" : join(numbers_at(numbers, corners.at(corner)), "x")));
    }
    flags.push_back(format("{}={}", kFlags.at(corner), shell_word(join(specs, ","))));
  }
  return join(flags, " ");
}

/// The greatest value that a symbol has at any member of `space`, found by bisection from one member.
int64_t greatest_of(const Validity& validity, const Space& space, const Point& member, SymbolId symbol) {
  const Expr size = validity.facts().scope.expr(symbol);
  int64_t reached = member[symbol];
  int64_t most = meet(space.values(symbol).hull(), validity.facts().scope.bounds(size)).high().value_or(reached);
  for (int64_t wanted = most; reached < most; wanted = most - (most - reached) / 2) {
    Budget steps = validity.budget();
    if (const std::optional<Point> found = space.search_from(member, ge(size, wanted), steps).found)
      reached = (*found)[symbol];
    else
      most = wanted - 1;
  }
  return reached;
}

}  // namespace

std::string emit_trtexec_gears(const Analysis& analysis, const std::vector<Point>& gears) {
  const std::vector<Profiled> inputs = profiled_inputs(analysis);
  std::vector<std::string> profiles;
  for (const Point& gear : gears) {
    const std::string number = gears.size() > 1 ? format("--profile={} ", profiles.size()) : "";
    profiles.push_back(number + profile_flags(*analysis.model, inputs, {gear, gear, gear}));
  }
  return join(profiles, " ");
}

EmittedFlags emit_trtexec_flags(const Analysis& analysis, const Validity& validity) {
  const Scope& scope = analysis.facts.scope;
  const std::vector<Profiled> inputs = profiled_inputs(analysis);
  std::vector<SymbolId> written;
  for (const Profiled& input : inputs)
    for (const Expr e : input.numbers) written.insert(written.end(), e.symbols().begin(), e.symbols().end());

  // Under `past + seq <= 2048` the first profile has the longest prompt, and a second one the longest cache.
  std::vector<std::vector<Point>> profiles{valid_corners(analysis, validity, validity.valid(), written)};
  for (const SymbolId symbol : validity.valid().symbols()) {
    if (std::ranges::count(written, symbol) == 0) continue;
    const int64_t most = greatest_of(validity, validity.valid(), profiles[0].back(), symbol);
    if (std::ranges::any_of(profiles, [&](const auto& corners) { return corners.back()[symbol] >= most; })) continue;
    if (profiles.size() == kMaxProfiles)
      throw JobError(format("it would take more than {} profiles to reach each greatest size", kMaxProfiles));
    profiles.push_back(valid_corners(analysis, validity, validity.valid(), written, ge(scope.expr(symbol), most)));
  }

  EmittedFlags flags;
  for (size_t i = 0; i < profiles.size(); ++i) {
    const std::vector<Point>& corners = profiles[i];
    if (profiles.size() > 1) flags.text += format("{}--profile={} ", i == 0 ? "" : " ", i);
    flags.text += profile_flags(*analysis.model, inputs, corners);
    SmallVector<Cond> box;
    for (const SymbolId symbol : written)
      box.push_back(within(scope.expr(symbol), Bounds::between(corners.front()[symbol], corners.back()[symbol])));
    if (const std::optional<Violation> gap = validity.probe(all_of(box)).violation; gap && !flags.warning)
      flags.warning =
          Finding{.code = Code::ProfileGap,
                  .message = format("the shapes in these flags are valid, but sizes between them must meet {}",
                                    gap->demand.condition)};
  }
  return flags;
}

}  // namespace sw

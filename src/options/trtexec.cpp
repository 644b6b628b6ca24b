#include "options/trtexec.h"

#include <algorithm>
#include <array>
#include <map>

#include "analysis/codes.h"
#include "graph/value_names.h"
#include "options/axis_names.h"
#include "options/own_flags.h"
#include "support/error.h"
#include "support/spelling.h"

namespace sw {
namespace {

using Numbers = std::vector<int64_t>;

/// One flag: a shape for each of some inputs.
struct Corner {
  std::string_view flag;
  std::map<ValueId, Numbers> shapes;
};

Numbers numbers_of(std::string_view flag, const InputTexts& spec) {
  Numbers numbers;
  if (spec.entries == std::vector<std::string>{"scalar"}) return numbers;
  for (const std::string& entry : spec.entries) {
    const std::optional<int64_t> number = to_integer(entry);
    if (!number || *number < 0)
      throw InputError(
          format("{}: {} is no size for {}; write sizes as in 1x3x224x224", flag, quote(entry), quote(spec.input)));
    numbers.push_back(*number);
  }
  return numbers;
}

/// The inputs that a name with one `*` stands for.
std::vector<ValueId> matching(const Model& model, std::string_view pattern) {
  const std::string_view head = pattern.substr(0, pattern.find('*'));
  const std::string_view tail = pattern.substr(head.size() + 1);
  std::vector<ValueId> inputs;
  for (const ValueId input : model[model.main].inputs) {
    const std::string_view name = model[input].name;
    if (!model[input].initializer && name.starts_with(head) && name.substr(head.size()).ends_with(tail))
      inputs.push_back(input);
  }
  return inputs;
}

Corner parse_corner(const Model& model, std::string_view flag, std::string_view text) {
  const ValueNames names(model, model[model.main].inputs, "input");
  Corner corner{flag};
  for (const std::string& piece : split_list(text, ',')) {
    const InputTexts spec = split_input(flag, piece, 'x');
    const Numbers numbers = numbers_of(flag, spec);
    const bool is_pattern = !names.find(spec.input) && spec.input.find('*') != std::string::npos;
    const std::vector<ValueId> inputs = is_pattern ? matching(model, spec.input) : std::vector<ValueId>();
    // An input's own entry wins over a pattern's.
    for (const ValueId input : inputs) corner.shapes.emplace(input, numbers);
    if (inputs.empty()) corner.shapes[names.at(spec.input)] = numbers;
  }
  return corner;
}

class Profile {
 public:
  /// The least corner comes first, and the greatest last.
  Profile(std::vector<Corner> corners, Problem& problem)
      : corners_(std::move(corners)), model_(*problem.model), problem_(problem), names_(model_) {}

  void add() {
    for (const Corner& corner : corners_) problem_.corners.push_back({std::string(corner.flag)});
    for (const ValueId input : model_[model_.main].inputs)
      if (std::ranges::any_of(corners_, [&](const Corner& corner) { return corner.shapes.contains(input); }))
        add(input);
  }

 private:
  void add(ValueId input) {
    const std::string name(model_[input].name);
    for (const Corner* end : {&corners_.front(), &corners_.back()})
      if (!end->shapes.contains(input)) throw InputError(format("{} gives no shape for {}", end->flag, quote(name)));
    const size_t rank = corners_.front().shapes.at(input).size();
    for (const Corner& corner : corners_)
      if (shape_at(corner, input).size() != rank)
        throw InputError(format("{} and {} give {} different ranks", corners_[0].flag, corner.flag, quote(name)));

    InputEntries spec{.input = name, .names_tie = false};
    for (size_t axis = 0; axis < rank; ++axis) spec.entries.push_back(InputEntry::exactly(size_on(input, axis)));
    if (is_shape_tensor(input, spec.entries)) return problem_.premises.values.push_back(std::move(spec));
    const Annotation* declared = model_[input].declared;
    if (declared && declared->shape && declared->shape->size() != rank)
      throw InputError(format("{} gives {} the rank {}, but its rank is {}", corners_[0].flag, quote(name), rank,
                              declared->shape->size()));
    problem_.premises.shapes.push_back(std::move(spec));
  }

  const Numbers& shape_at(const Corner& corner, ValueId input) const {
    return (corner.shapes.contains(input) ? corner : corners_.front()).shapes.at(input);
  }

  Formula size_on(ValueId input, size_t axis) {
    Numbers sizes;
    for (const Corner& corner : corners_) sizes.push_back(shape_at(corner, input)[axis]);
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] >= sizes.front() && sizes[i] <= sizes.back()) continue;
      const size_t end = sizes[i] < sizes.front() ? 0 : sizes.size() - 1;
      throw InputError(format("axis {} of {} is {} in {}, but {} in {}", axis, quote(model_[input].name), sizes[i],
                              corners_[i].flag, sizes[end], corners_[end].flag));
    }
    if (sizes.front() == sizes.back()) return Formula::of(sizes.front());

    const std::string symbol = names_.name(input, axis, sizes);
    if (stated_.insert(symbol).second) {
      problem_.premises.ranges.push_back({symbol, sizes.front(), sizes.back()});
      for (size_t i = 0; i < sizes.size(); ++i) problem_.corners[i].sizes.emplace_back(symbol, sizes[i]);
    }
    return Formula::named(symbol);
  }

  /// For a small integer input of fixed shape, trtexec's numbers are its elements, unless they only repeat its shape.
  bool is_shape_tensor(ValueId input, const std::vector<InputEntry>& entries) const {
    const Annotation* declared = model_[input].declared;
    if (!declared || !declared->shape || declared->shape->size() > 1 || !is_integer(declared->dtype)) return false;
    if (declared->shape->empty()) return entries.size() == 1;
    const bool repeats_shape = entries.size() == 1 && entries[0].number() == 1;
    return declared->shape->front().value == entries.size() && !repeats_shape;
  }

  std::vector<Corner> corners_;
  const Model& model_;
  Problem& problem_;
  AxisNames names_;
  std::set<std::string> stated_;
};

/// TensorRT wants a shape tensor's elements, the shape of any other input that is dynamic, and nothing for the rest.
std::optional<std::span<const Expr>> profiled(const Model& model, ValueId input, const Tensor& tensor) {
  const Shape& shape = shape_of(model, input, tensor);
  if (!tensor.values.empty() && tensor.rank() <= 1 && is_integer(tensor.dtype)) return tensor.values;
  const Annotation* declared = model[input].declared;
  const auto is_number = [](const DeclaredSize& size) { return size.value.has_value(); };
  const bool is_static = declared && declared->shape && std::ranges::all_of(*declared->shape, is_number);
  return is_static && tensor.static_shape() ? std::nullopt : std::optional(shape.span());
}

std::string trtexec_flags(const Model& model, const Facts& facts, const std::vector<Point>& corners) {
  constexpr std::array kFlags = {"--minShapes", "--optShapes", "--maxShapes"};
  std::vector<std::string> flags;
  for (size_t corner = 0; corner < kFlags.size(); ++corner) {
    std::vector<std::string> specs;
    for (const auto& [input, tensor] : facts.given) {
      const std::optional<std::span<const Expr>> sizes = profiled(model, input, tensor);
      if (!sizes) continue;
      const std::string name = name_in_flag(model, input, ",'");
      specs.push_back(format("{}:{}", name.find(':') == std::string::npos ? name : "'" + name + "'",
                             sizes->empty() ? "scalar" : join(numbers_at(*sizes, corners.at(corner)), "x")));
    }
    if (!specs.empty()) flags.push_back(format("{}={}", kFlags.at(corner), shell_word(join(specs, ","))));
  }
  return join(flags, " ");
}

}  // namespace

bool add_trtexec_flags(const shapewright::TrtexecFlags& flags, Problem& problem) {
  if (flags.min_shapes.empty() != flags.max_shapes.empty())
    throw InputError("--minShapes and --maxShapes must be given together");
  std::vector<Corner> corners;
  for (const auto& [flag, text] : {std::pair("--minShapes", &flags.min_shapes),
                                   {"--optShapes", &flags.opt_shapes},
                                   {"--shapes", &flags.shapes},
                                   {"--maxShapes", &flags.max_shapes}})
    if (!text->empty()) corners.push_back(parse_corner(*problem.model, flag, *text));
  if (corners.empty()) return false;
  if (flags.min_shapes.empty() && corners.size() == 2 && corners[0].shapes != corners[1].shapes)
    throw InputError("--optShapes and --shapes differ, which needs --minShapes and --maxShapes");
  Profile(std::move(corners), problem).add();
  return true;
}

EmittedFlags emit_trtexec_flags(const Analysis& analysis, const Validity& validity) {
  const std::vector<Point> corners = valid_corners(analysis, validity, validity.valid());
  SmallVector<Cond> box;
  for (const SymbolId symbol : corners[0].ids())
    box.push_back(
        within(analysis.facts.scope.expr(symbol), Bounds::between(corners.front()[symbol], corners.back()[symbol])));
  EmittedFlags flags{trtexec_flags(*analysis.model, analysis.facts, corners)};
  if (const std::optional<Violation> gap = validity.probe(all_of(box)).violation)
    flags.warning =
        Finding{.code = Code::ProfileGap,
                .message = format("the shapes in these flags are valid, but sizes between them must meet {}",
                                  gap->demand.condition)};
  return flags;
}

}  // namespace sw

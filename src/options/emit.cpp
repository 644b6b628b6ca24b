#include "options/emit.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

#include "analysis/codes.h"
#include "support/error.h"

namespace sw {
namespace {

using Numbers = std::vector<int64_t>;

/// One word of a POSIX shell.
std::string shell_word(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_-.,:/=").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_safe)) return text;
  if (text.find_first_of("\"$`\\!") == std::string::npos) return '"' + text + '"';
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string name_in_flag(const Model& model, ValueId input, std::string_view separators) {
  const std::string_view name = model[input].name;
  const bool has_control = std::ranges::any_of(name, [](unsigned char c) { return std::iscntrl(c) != 0; });
  if (has_control || name.find_first_of(separators) != std::string_view::npos)
    throw JobError(format("the input {} has a name that these flags cannot spell", quote(name)));
  return std::string(name);
}

Numbers numbers_at(std::span<const Expr> expressions, const Point& point) {
  Numbers numbers;
  for (const Expr e : expressions) {
    const std::optional<int64_t> number = value_at(e, point);
    if (!number) throw JobError(format("{} does not fit in 64 bits at the greatest sizes", e));
    numbers.push_back(*number);
  }
  return numbers;
}

const Shape& shape_of(const Model& model, ValueId input, const Tensor& tensor) {
  if (!tensor.ranked())
    throw InputError(format("--emit needs the shape of {}: give it with --input", quote(model[input].name)));
  return tensor.sizes();
}

/// TensorRT wants a shape tensor's elements, the shape of any other input that is dynamic, and nothing for the rest.
std::optional<std::span<const Expr>> profiled(const Model& model, ValueId input, const Tensor& tensor) {
  const Shape& shape = shape_of(model, input, tensor);
  if (!tensor.values.empty() && tensor.rank() <= 1 && is_integer(tensor.dtype)) return tensor.values;
  const Annotation* declared = model[input].declared;
  const auto is_number = [](const DeclaredSize& size) { return size.value.has_value(); };
  const bool is_static = declared && declared->shape && std::ranges::all_of(*declared->shape, is_number);
  return is_static && tensor.static_shape() ? std::nullopt : std::optional(shape.span());
}

Point found_near(const Space& space, const Point& hint, Budget steps) {
  const Search search = space.search(hint, steps);
  if (!search.found) throw JobError("no valid size was found, so there are no flags to give");
  return *search.found;
}

/// An axis that differs between gears.
struct OpenAxis {
  size_t input;
  size_t axis;
  Numbers sizes;
};

/// The simplest of ATC's three gear flags that can list these axes' sizes.
std::string gear_flag(const std::vector<OpenAxis>& open, const std::vector<Numbers>& shapes) {
  const auto gears = [&](size_t width, std::string_view separator) {
    std::vector<std::string> texts;
    for (size_t gear = 0; gear < open[0].sizes.size(); ++gear)
      texts.push_back(join(std::span(open).first(width), ",",
                           [&](const OpenAxis& each) { return std::to_string(each.sizes[gear]); }));
    return shell_word(join(texts, separator));
  };
  if (std::ranges::all_of(open, [&](const OpenAxis& each) { return each.axis == 0 && each.sizes == open[0].sizes; }))
    return "--dynamic_batch_size=" + gears(1, ",");
  const bool is_image = open.size() == 2 && open[0].input == open[1].input && shapes[open[0].input].size() == 4 &&
                        open[0].axis >= 1 && open[1].axis == open[0].axis + 1;
  if (is_image)
    return format("--input_format={} --dynamic_image_size={}", open[0].axis == 2 ? "NCHW" : "NHWC", gears(2, ";"));
  return "--input_format=ND --dynamic_dims=" + gears(open.size(), ";");
}

/// The least, a usual and the greatest size in `space`, a part of the valid ones, with each symbol in that order. The
/// usual one is near `usual`, or else near the middle.
std::vector<Point> valid_corners(const Validity& validity, Space space, const std::optional<Point>& usual) {
  const Facts& facts = validity.facts();
  const Point least = found_near(space, space.lowest(), validity.budget());
  Point greatest = least;
  for (const SymbolId symbol : space.symbols()) {
    const Expr size = facts.scope.expr(symbol);
    const std::optional<int64_t> high = meet(space.values(symbol).hull(), facts.scope.bounds(size)).high();
    if (!high)
      throw InputError(format("--emit needs a greatest size for {0}: add --dim {0}={1}..N", size, least[symbol]));
    greatest[symbol] = *high;
    space.narrow(ge(size, least[symbol]));
  }
  greatest = found_near(space, greatest, validity.budget());

  Point middle = least;
  for (const SymbolId symbol : space.symbols()) {
    middle[symbol] = std::midpoint(greatest[symbol], least[symbol]);
    space.narrow(le(facts.scope.expr(symbol), greatest[symbol]));
  }
  return {least, found_near(space, usual.value_or(middle), validity.budget()), greatest};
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

/// ATC's ranges cannot tie axes or skip sizes, so these are gears.
std::string atc_flags(const Model& model, const Facts& facts, const std::vector<Point>& gears) {
  // Gears that differ in an element only are one gear to ATC.
  std::vector<std::vector<Numbers>> shapes;
  for (const Point& gear : gears) {
    std::vector<Numbers> own;
    own.reserve(facts.given.size());
    for (const auto& [input, tensor] : facts.given) own.push_back(numbers_at(shape_of(model, input, tensor), gear));
    if (std::ranges::find(shapes, own) == shapes.end()) shapes.push_back(std::move(own));
  }

  std::vector<OpenAxis> open;
  std::vector<std::string> specs;
  for (size_t input = 0; input < facts.given.size(); ++input) {
    Numbers shape = shapes[0][input];
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      Numbers sizes;
      for (const std::vector<Numbers>& gear : shapes) sizes.push_back(gear[input][axis]);
      if (std::ranges::count(sizes, sizes[0]) == std::ssize(sizes)) continue;
      open.push_back({input, axis, std::move(sizes)});
      shape[axis] = -1;
    }
    specs.push_back(format("{}:{}", name_in_flag(model, facts.given[input].first, ";"), join(shape, ",")));
  }
  const std::string flag = "--input_shape=" + shell_word(join(specs, ";"));
  return open.empty() ? flag : format("{} {}", flag, gear_flag(open, shapes[0]));
}

std::optional<Point> usual_size(const Analysis& analysis, const Validity& validity) {
  const auto usual = std::ranges::find(analysis.corners, "--optShapes", &NamedSizes::label);
  return usual == analysis.corners.end() ? std::nullopt : validity.valid_near(usual->sizes);
}

EmittedFlags for_trtexec(const Analysis& analysis, const Validity& validity) {
  const Facts& facts = analysis.facts;
  const std::vector<Point> corners = valid_corners(validity, validity.valid(), usual_size(analysis, validity));
  SmallVector<Cond> box;
  for (const SymbolId symbol : corners[0].ids())
    box.push_back(within(facts.scope.expr(symbol), Bounds::between(corners.front()[symbol], corners.back()[symbol])));
  EmittedFlags flags{trtexec_flags(*analysis.model, facts, corners)};
  if (const std::optional<Violation> gap = validity.probe(all_of(box)).violation)
    flags.warning =
        Finding{.code = Code::ProfileGap,
                .message = format("the shapes in these flags are valid, but sizes between them must meet {}",
                                  gap->demand.condition)};
  return flags;
}

EmittedFlags for_atc(const Analysis& analysis, const Validity& validity) {
  const Facts& facts = analysis.facts;
  std::vector<Point> gears;
  for (const NamedSizes& gear : analysis.gears)
    if (std::optional<Point> point = validity.valid_near(gear.sizes)) gears.push_back(std::move(*point));
  if (!gears.empty()) return {atc_flags(*analysis.model, facts, gears)};

  // ATC refuses a gear with a size of 0.
  Space positive = validity.valid();
  for (const auto& [input, tensor] : facts.given)
    for (const Expr size : tensor.shape.value_or(Shape()))
      if (!size.is_constant() && facts.scope.possibly(ge(size, 1))) positive.narrow(ge(size, 1));
  return {
      atc_flags(*analysis.model, facts, valid_corners(validity, std::move(positive), usual_size(analysis, validity)))};
}

}  // namespace

Tool parse_tool(std::string_view name) {
  if (name != "trtexec" && name != "atc") throw InputError(format("--emit takes trtexec or atc, not {}", quote(name)));
  return name == "atc" ? Tool::Atc : Tool::Trtexec;
}

EmittedFlags emit_flags(Tool tool, const Analysis& analysis, const Validity& validity) {
  return tool == Tool::Atc ? for_atc(analysis, validity) : for_trtexec(analysis, validity);
}

}  // namespace sw

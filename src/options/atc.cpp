#include "options/atc.h"

#include <algorithm>
#include <numeric>

#include "graph/value_names.h"
#include "options/axis_names.h"
#include "options/own_flags.h"
#include "support/error.h"
#include "support/shell.h"
#include "support/spelling.h"

namespace sw {
namespace {

using SizeRow = std::vector<int64_t>;
using shapewright::AtcFlags;

constexpr size_t kMaxGears = 100;
/// Stands for a size that each gear gives.
constexpr std::string_view kFromGear = "-1";

/// One of the three flags that list gears.
struct GearFlag {
  std::string_view name;
  std::string_view text;
  /// Names for the sizes of a gear, which every dynamic input shares. With none, each -1 has a size of its own.
  std::vector<std::string_view> shared;
};

std::vector<InputEntries> named_shapes(std::string_view flag, std::string_view text) {
  std::vector<InputEntries> shapes;
  for (const std::string& piece : split_list(text, ';')) shapes.push_back(parse_input(flag, piece));
  return shapes;
}

std::vector<InputEntries> shape_ranges(const Model& model, std::string_view text) {
  constexpr std::string_view kFlag = "--input_shape_range";
  if (!trim(text).starts_with('[')) return named_shapes(kFlag, text);
  std::vector<ValueId> inputs = model[model.main].inputs.to_vector();
  std::erase_if(inputs, [&](ValueId input) { return model[input].initializer != nullptr; });
  const std::vector<std::string> pieces = split_list(text, ',');
  if (pieces.size() != inputs.size())
    throw InputError(
        format("{} gives {} shapes by position, but the model has {} inputs", kFlag, pieces.size(), inputs.size()));
  std::vector<InputEntries> shapes;
  for (size_t i = 0; i < inputs.size(); ++i)
    shapes.push_back(parse_sizes(std::string(model[inputs[i]].name), split_input(kFlag, ':' + pieces[i]).entries));
  return shapes;
}

std::optional<GearFlag> gear_flag(const AtcFlags& flags) {
  std::vector<GearFlag> given = {{"--dynamic_batch_size", flags.dynamic_batch_size, {"batch"}},
                                 {"--dynamic_image_size", flags.dynamic_image_size, {"height", "width"}},
                                 {"--dynamic_dims", flags.dynamic_dims, {}}};
  std::erase_if(given, [](const GearFlag& flag) { return flag.text.empty(); });
  if (given.empty()) return std::nullopt;
  if (given.size() > 1) throw InputError(format("{} and {} exclude each other", given[0].name, given[1].name));
  if (flags.input_shape.empty()) throw InputError(format("{} needs --input_shape", given[0].name));
  return given[0];
}

std::vector<SizeRow> parse_gears(const GearFlag& flag, size_t width) {
  const std::vector<std::string> pieces = split_list(flag.text, flag.shared.size() == 1 ? ',' : ';');
  if (pieces.size() < 2 || pieces.size() > kMaxGears)
    throw InputError(format("{} takes 2 to {} gears, and has {}", flag.name, kMaxGears, pieces.size()));
  std::vector<SizeRow> gears;
  for (const std::string& piece : pieces) {
    SizeRow gear;
    for (const std::string& entry : split_list(piece, ',')) {
      gear.push_back(to_integer(entry).value_or(0));
      if (gear.back() < 1) throw InputError(format("{}: {} is not a positive size", flag.name, quote(entry)));
    }
    if (gear.size() != width)
      throw InputError(
          format("{}: the gear {} has {} sizes, but needs {}", flag.name, quote(piece), gear.size(), width));
    if (std::ranges::find(gears, gear) != gears.end())
      throw InputError(format("{} lists the gear {} twice", flag.name, quote(piece)));
    gears.push_back(std::move(gear));
  }
  return gears;
}

/// How many sizes a gear has.
size_t gear_width(const GearFlag& flag, const std::vector<InputEntries>& shapes) {
  size_t total = 0;
  for (const InputEntries& shape : shapes) {
    const size_t open = std::ranges::count(shape.entries, kFromGear, &InputEntry::text);
    if (!flag.shared.empty() && open != 0 && open != flag.shared.size())
      throw InputError(format("{} fills in {} of an input's sizes, but {} has {} at -1", flag.name, flag.shared.size(),
                              quote(shape.input), open));
    total += open;
  }
  if (total == 0) throw InputError(format("{} needs a size of -1 in --input_shape", flag.name));
  return flag.shared.empty() ? total : flag.shared.size();
}

void add_gear_symbol(const std::string& symbol, const std::vector<int64_t>& sizes, Problem& problem) {
  const auto& known = problem.gears[0].sizes;
  if (std::ranges::any_of(known, [&](const auto& size) { return size.first == symbol; })) return;
  const auto [low, high] = std::ranges::minmax(sizes);
  int64_t step = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    step = std::gcd(step, sizes[i] - low);
    problem.gears[i].sizes.emplace_back(symbol, sizes[i]);
  }
  problem.premises.ranges.push_back({symbol, low, high, std::max<int64_t>(step, 1)});
}

/// Gives each -1 a symbol, and allows the symbols the gears' sizes only.
void add_gears(const GearFlag& flag, std::vector<InputEntries>& shapes, Problem& problem) {
  const Model& model = *problem.model;
  const size_t width = gear_width(flag, shapes);
  const std::vector<SizeRow> gears = parse_gears(flag, width);
  for (size_t i = 0; i < gears.size(); ++i) problem.gears.push_back({format("gear {}", i)});

  const ValueNames inputs(model, model[model.main].inputs, "input");
  AxisNames names(model);
  std::vector<std::string> symbols;
  size_t seen = 0;
  for (InputEntries& shape : shapes) {
    for (size_t axis = 0; axis < shape.entries.size(); ++axis) {
      if (shape.entries[axis].text != kFromGear) continue;
      const size_t column = seen++ % width;
      if (column == symbols.size()) {
        std::vector<int64_t> sizes;
        for (const SizeRow& gear : gears) sizes.push_back(gear[column]);
        symbols.push_back(
            names.name(inputs.at(shape.input), axis, sizes, flag.shared.empty() ? "" : flag.shared[column]));
        add_gear_symbol(symbols.back(), sizes, problem);
      }
      shape.entries[axis] = InputEntry::exactly(Formula::named(symbols[column]));
    }
  }

  problem = at_any_of(problem, problem.gears);
}

/// An axis that differs between gears.
struct OpenAxis {
  size_t input;
  size_t axis;
  SizeRow sizes;
};

/// The simplest of ATC's three gear flags that can list these axes' sizes.
std::string spell_gears(const std::vector<OpenAxis>& open, const std::vector<SizeRow>& shapes) {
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

std::string atc_flags(const Model& model, const Facts& facts, const std::vector<Point>& gears) {
  // Gears that differ in an element only are one gear to ATC.
  std::vector<std::vector<SizeRow>> shapes;
  for (const Point& gear : gears) {
    std::vector<SizeRow> own;
    own.reserve(facts.given.size());
    for (const auto& [input, tensor] : facts.given) own.push_back(numbers_at(shape_of(model, input, tensor), gear));
    if (std::ranges::find(shapes, own) == shapes.end()) shapes.push_back(std::move(own));
  }

  std::vector<OpenAxis> open;
  std::vector<std::string> specs;
  for (size_t input = 0; input < facts.given.size(); ++input) {
    SizeRow shape = shapes[0][input];
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      SizeRow sizes;
      for (const std::vector<SizeRow>& gear : shapes) sizes.push_back(gear[input][axis]);
      if (std::ranges::count(sizes, sizes[0]) == std::ssize(sizes)) continue;
      open.push_back({input, axis, std::move(sizes)});
      shape[axis] = -1;
    }
    specs.push_back(format("{}:{}", name_in_flag(model, facts.given[input].first, ";"), join(shape, ",")));
  }
  const std::string flag = "--input_shape=" + shell_word(join(specs, ";"));
  return open.empty() ? flag : format("{} {}", flag, spell_gears(open, shapes[0]));
}

}  // namespace

bool add_atc_flags(const AtcFlags& flags, Problem& problem) {
  std::vector<InputEntries> shapes = named_shapes("--input_shape", flags.input_shape);
  if (const std::optional<GearFlag> flag = gear_flag(flags)) add_gears(*flag, shapes, problem);
  for (InputEntries& shape : shape_ranges(*problem.model, flags.input_shape_range)) shapes.push_back(std::move(shape));
  problem.premises.shapes.insert(problem.premises.shapes.end(), shapes.begin(), shapes.end());
  return !shapes.empty();
}

std::string emit_atc_gears(const Analysis& analysis, const std::vector<Point>& gears) {
  return atc_flags(*analysis.model, analysis.facts, gears);
}

EmittedFlags emit_atc_flags(const Analysis& analysis, const Validity& validity) {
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
  return {atc_flags(*analysis.model, facts, valid_corners(analysis, validity, std::move(positive)))};
}

}  // namespace sw

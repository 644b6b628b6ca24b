#include "options/trtexec.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/codes.h"
#include "graph/value_names.h"
#include "options/axis_names.h"
#include "options/own_flags.h"
#include "support/error.h"
#include "support/shell.h"
#include "support/spelling.h"
#include "symbolic/parse.h"

namespace sw {
namespace {

using Numbers = std::vector<int64_t>;

/// One flag: a shape for each of some inputs.
struct Corner {
  std::string flag;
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
  Corner corner{std::string(flag)};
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

/// One profile: the least corner comes first, and the greatest last.
using Corners = std::vector<Corner>;

bool is_in(const Corners& corners, ValueId input) {
  return std::ranges::any_of(corners, [&](const Corner& corner) { return corner.shapes.contains(input); });
}

class Profiles {
 public:
  Profiles(std::vector<Corners> profiles, const Premises& own, Problem& problem)
      : profiles_(std::move(profiles)),
        own_(own),
        model_(*problem.model),
        problem_(problem),
        names_(model_),
        boxes_(profiles_.size()) {}

  void add() {
    for (const Corners& corners : profiles_)
      for (const Corner& corner : corners) problem_.corners.push_back({corner.flag});
    for (const ValueId input : model_[model_.main].inputs) {
      if (std::ranges::any_of(profiles_, [&](const Corners& corners) { return is_in(corners, input); }))
        add(input);
      else
        add_left_out(input);
    }
    if (!left_out_.empty())
      problem_.findings.push_back({.code = Code::ProfileDefault,
                                   .message = format("the flags leave out {}, so as in trtexec each dynamic size is 1",
                                                     some_of(left_out_, 3))});
    if (boxes_.size() == 1 || boxes_[0].empty()) return;
    std::vector<Formula> cases;
    for (const std::vector<Formula>& box : boxes_) cases.push_back(Formula::all(box));
    problem_.premises.conditions.push_back(Formula::any(cases));
  }

 private:
  void add(ValueId input) {
    const std::string name(model_[input].name);
    const Corner& first = profiles_[0][0];
    for (const Corners& corners : profiles_) {
      for (const Corner* end : {&corners.front(), &corners.back()})
        if (!end->shapes.contains(input)) throw InputError(format("{} gives no shape for {}", end->flag, quote(name)));
      for (const Corner& corner : corners)
        if (shape_at(corners, corner, input).size() != first.shapes.at(input).size())
          throw InputError(format("{} and {} give {} different ranks", first.flag, corner.flag, quote(name)));
    }
    const size_t rank = first.shapes.at(input).size();
    InputEntries spec{.input = name, .names_tie = false};
    for (size_t axis = 0; axis < rank; ++axis) spec.entries.push_back(InputEntry::exactly(size_on(input, axis)));
    if (is_shape_tensor(input, spec.entries)) return problem_.premises.values.push_back(std::move(spec));
    const Annotation* declared = model_[input].declared;
    if (declared && declared->shape && declared->shape->size() != rank)
      throw InputError(format("{} gives {} the rank {}, but its rank is {}", first.flag, quote(name), rank,
                              declared->shape->size()));
    compare_namesakes(input, spec.entries);
    problem_.premises.shapes.push_back(std::move(spec));
  }

  /// Our own options may speak of an input that trtexec's leave out.
  void add_left_out(ValueId input) {
    const Value& value = model_[input];
    if (value.initializer || !value.declared || !value.declared->shape) return;
    const std::vector<DeclaredSize>& sizes = *value.declared->shape;
    const auto is_fixed = [](const DeclaredSize& size) { return size.value.has_value(); };
    const auto has_range = [&](const DeclaredSize& size) {
      return std::ranges::count(own_.ranges, size.name, &SymbolRange::symbol) > 0;
    };
    if (std::ranges::all_of(sizes, is_fixed) || std::ranges::any_of(sizes, has_range) ||
        std::ranges::count(own_.shapes, value.name, &InputEntries::input) > 0)
      return;
    InputEntries spec{.input = std::string(value.name), .names_tie = false};
    for (const DeclaredSize& size : sizes)
      spec.entries.push_back(InputEntry::exactly(Formula::of(size.value.value_or(1))));
    left_out_.push_back(quote(value.name));
    compare_namesakes(input, spec.entries);
    problem_.premises.shapes.push_back(std::move(spec));
  }

  /// TensorRT takes axes of one name to be equal. They have one entry just if their sizes agree at every corner.
  void compare_namesakes(ValueId input, const std::vector<InputEntry>& entries) {
    const Annotation* declared = model_[input].declared;
    for (size_t axis = 0; declared && declared->shape && axis < entries.size(); ++axis) {
      const DeclaredSize& size = (*declared->shape)[axis];
      if (size.value || is_placeholder(size.name)) continue;
      const std::string place = format("axis {} of {}", axis, quote(model_[input].name));
      Namesake& first = namesakes_.try_emplace(size.name, Namesake{place, entries[axis].text}).first->second;
      if (first.entry == entries[axis].text || std::exchange(first.is_reported, true)) continue;
      problem_.findings.push_back(
          {.code = Code::ProfileConflict,
           .message = format("the file names both {} and {} {}, so TensorRT needs them equal, but their sizes differ",
                             first.place, place, quote(size.name))});
    }
  }

  /// A corner between the ends may leave an input out. trtexec then takes the usual shape.
  static const Numbers& shape_at(const Corners& corners, const Corner& corner, ValueId input) {
    if (corner.shapes.contains(input)) return corner.shapes.at(input);
    return (corners[1].shapes.contains(input) ? corners[1] : corners.front()).shapes.at(input);
  }

  Numbers sizes_on(const Corners& corners, ValueId input, size_t axis) const {
    Numbers sizes;
    for (const Corner& corner : corners) sizes.push_back(shape_at(corners, corner, input)[axis]);
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] >= sizes.front() && sizes[i] <= sizes.back()) continue;
      const size_t end = sizes[i] < sizes.front() ? 0 : sizes.size() - 1;
      throw InputError(format("axis {} of {} is {} in {}, but {} in {}", axis, quote(model_[input].name), sizes[i],
                              corners[i].flag, sizes[end], corners[end].flag));
    }
    return sizes;
  }

  Formula size_on(ValueId input, size_t axis) {
    std::vector<Numbers> by_profile;
    Numbers sizes;
    for (const Corners& corners : profiles_) {
      by_profile.push_back(sizes_on(corners, input, axis));
      sizes.insert(sizes.end(), by_profile.back().begin(), by_profile.back().end());
    }
    const auto [least, greatest] = std::ranges::minmax(sizes);
    if (least == greatest) return Formula::of(least);

    const std::string symbol = names_.name(input, axis, sizes);
    if (stated_.insert(symbol).second) {
      problem_.premises.ranges.push_back({symbol, least, greatest});
      for (size_t i = 0; i < sizes.size(); ++i) problem_.corners[i].sizes.emplace_back(symbol, sizes[i]);
      for (size_t i = 0; i < boxes_.size(); ++i)
        boxes_[i].push_back(Formula::parse(
            format("{} <= {} <= {}", by_profile[i].front(), to_symbol_name(symbol), by_profile[i].back())));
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

  struct Namesake {
    std::string place;
    std::string entry;
    bool is_reported = false;
  };

  std::vector<Corners> profiles_;
  const Premises& own_;
  const Model& model_;
  Problem& problem_;
  AxisNames names_;
  std::set<std::string> stated_;
  std::vector<std::vector<Formula>> boxes_;  ///< The ranges of each profile.
  std::map<std::string_view, Namesake> namesakes_;
  std::vector<std::string> left_out_;
};

/// The text of each profile. A `;` separates two only after a size, since a name may have one too.
std::vector<std::string_view> profiles_in(std::string_view text) {
  std::vector<std::string_view> profiles;
  size_t start = 0;
  for (size_t at = text.find(';'); at != std::string_view::npos; at = text.find(';', at + 1)) {
    const std::string_view piece = trim(text.substr(start, at - start));
    const size_t colon = piece.find_last_not_of("0123456789x");
    if (!piece.ends_with(":scalar") && (colon == std::string_view::npos || piece[colon] != ':')) continue;
    profiles.push_back(piece);
    start = at + 1;
  }
  if (!trim(text.substr(start)).empty()) profiles.push_back(text.substr(start));
  return profiles;
}

/// As in trtexec, a missing end takes the usual shapes, or else the other end's. So the corners that are given will do.
std::vector<Corners> parse_profiles(const shapewright::TrtexecFlags& flags, const Model& model) {
  std::vector<Corners> profiles;
  for (const auto& [flag, text] : {std::pair("--minShapes", &flags.min_shapes),
                                   {"--optShapes", &flags.opt_shapes},
                                   {"--maxShapes", &flags.max_shapes}}) {
    const std::vector<std::string_view> texts = profiles_in(*text);
    if (profiles.empty()) profiles.resize(texts.size());
    if (!texts.empty() && texts.size() != profiles.size())
      throw InputError(format("the flags differ in their number of profiles: {} has {}, and another {}", flag,
                              texts.size(), profiles.size()));
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::string label = texts.size() == 1 ? flag : format("{} of profile {}", flag, i);
      profiles[i].push_back(parse_corner(model, label, texts[i]));
    }
  }
  if (flags.shapes.empty() || profiles.size() > 1) return profiles;

  // The shapes of the one run lie within the profile, and stand for it where it does not name an input.
  const Corner run = parse_corner(model, "--shapes", flags.shapes);
  if (profiles.empty()) return {{run}};
  Corners& corners = profiles[0];
  for (const auto& [input, shape] : run.shapes) {
    if (is_in(corners, input)) continue;
    for (Corner& corner : corners) corner.shapes.emplace(input, shape);
  }
  if (corners.size() == 1) corners.push_back(corners[0]);
  corners.insert(corners.end() - 1, run);
  return profiles;
}

}  // namespace

bool add_trtexec_flags(const shapewright::TrtexecFlags& flags, const Premises& own, Problem& problem) {
  std::vector<Corners> profiles = parse_profiles(flags, *problem.model);
  if (profiles.empty()) return false;
  Profiles(std::move(profiles), own, problem).add();
  return true;
}

}  // namespace sw

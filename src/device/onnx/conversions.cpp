#include "device/onnx/conversions.h"

#include <algorithm>

#include "device/layout/conversion_steps.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

constexpr int64_t kOldestOpset = 7;
constexpr int64_t kSliceTakesInputs = 10;
constexpr int64_t kPadTakesInputs = 11;
constexpr int64_t kPadTakesBool = 13;
constexpr int64_t kReshapeAllowsZero = 14;

bool is_written_as_number(Expr size) { return size.constant().value_or(0) > 0; }

/// A view's index map over symbols of its own, one for each origin size that is read at run time.
struct GenericMap {
  Scope scope;
  IndexMap map;

  GenericMap(const DeviceView& view, const Placement& placement) {
    Shape origin = view.map.origin;
    for (Expr& size : origin)
      if (!is_written_as_number(size)) size = scope.declare_numbered({.name = "size", .declared = Bounds::at_least(0)});
    map = index_map(placement, origin, view.blocks).value();
  }

  int axis_of(SymbolId symbol) const {
    return static_cast<int>(std::ranges::find(map.origin, scope.expr(symbol)) - map.origin.begin());
  }
};

/// The first opset in which ONNX Runtime pads this dtype.
std::optional<int64_t> padding_opset(DType dtype) {
  switch (dtype) {
    case DType::Float16:
    case DType::Float32:
    case DType::Float64: return kOldestOpset;
    case DType::Int8:
    case DType::UInt8:
    case DType::Int32:
    case DType::UInt32:
    case DType::Int64:
    case DType::UInt64: return kPadTakesInputs;
    case DType::Bool: return kPadTakesBool;
    default: return std::nullopt;
  }
}

/// Without `allowzero`, a 0 in a target means "as it was". That does no harm where the size was 0 already. Each size
/// here is a product of blocks, and so is 0 exactly when one of its symbols is.
bool reshape_survives_zero(const ConversionStep& step, FunctionRef<bool(SymbolId)> may_be_zero) {
  for (size_t axis = 0; axis < step.to.size(); ++axis)
    for (const SymbolId symbol : step.to[axis].symbols())
      if (may_be_zero(symbol) && !(axis < step.from.size() && step.from[axis].mentions(symbol))) return false;
  return true;
}

Shape growth(const ConversionStep& step) {
  Shape added;
  for (size_t axis = 0; axis < step.to.size(); ++axis) added.push_back(step.to[axis] - step.from[axis]);
  return added;
}

std::vector<int64_t> as_list(const Ints& numbers) { return {numbers.begin(), numbers.end()}; }

/// Writes steps into a function, computing each size once from the origin's.
class StepWriter {
 public:
  /// `sizes` is the shape of the origin or, if `is_device_shape`, of the device tensor.
  StepWriter(FunctionBody& body, const GenericMap& generic, int64_t opset, ValueId sizes, bool is_device_shape)
      : body_(body), generic_(generic), opset_(opset), sizes_(sizes), is_device_shape_(is_device_shape) {}

  ValueId write(const ConversionSteps& steps, ValueId data) {
    if (steps.empty()) return body_.add("Identity", {data});
    for (const ConversionStep& step : steps) data = write(step, data);
    return data;
  }

 private:
  ValueId write(const ConversionStep& step, ValueId data) {
    switch (step.kind) {
      case StepKind::Reshape: return reshape(data, step.to);
      case StepKind::Pad: return pad(data, growth(step));
      case StepKind::Crop: return crop(data, step);
      case StepKind::Transpose: return body_.add("Transpose", {data}, {{"perm", as_list(step.order)}});
      case StepKind::Spread: return spread(data, step);
      case StepKind::Collect: return collect(data, step);
    }
    return data;
  }

  ValueId reshape(ValueId data, const Shape& shape) {
    std::vector<Attribute> attributes;
    if (opset_ >= kReshapeAllowsZero) attributes.push_back({"allowzero", int64_t{1}});
    return body_.add("Reshape", {data, vector(shape)}, std::move(attributes));
  }

  ValueId pad(ValueId data, const Shape& added) {
    Shape pads(added.size(), 0);
    pads.append(added);
    if (opset_ >= kPadTakesInputs) return body_.add("Pad", {data, vector(pads)});
    return body_.add("Pad", {data}, {{"pads", as_list(as_numbers(pads).value())}});
  }

  ValueId crop(ValueId data, const ConversionStep& step) {
    Shape ends;
    for (size_t axis = 0; axis < step.to.size(); ++axis)
      ends.push_back(step.to[axis] == step.from[axis] ? INT64_MAX : step.to[axis]);
    const Ints starts(ends.size(), 0);
    if (opset_ >= kSliceTakesInputs) return body_.add("Slice", {data, body_.literal(starts), vector(ends)});
    return body_.add("Slice", {data}, {{"starts", as_list(starts)}, {"ends", as_list(as_numbers(ends).value())}});
  }

  /// Every place off the diagonal takes an appended zero.
  ValueId spread(ValueId data, const ConversionStep& step) {
    const int64_t side = step.from[step.axis].constant().value();
    Shape one_more(step.from.size(), 0);
    one_more[step.axis] = 1;
    Ints picks(side * side, side);
    for (int64_t i = 0; i < side; ++i) picks[i * (side + 1)] = i;
    return gather(pad(data, one_more), picks, step.axis);
  }

  ValueId collect(ValueId data, const ConversionStep& step) {
    const int64_t side = step.to[step.axis].constant().value();
    Ints picks;
    for (int64_t i = 0; i < side; ++i) picks.push_back(i * (side + 1));
    return gather(data, picks, step.axis);
  }

  ValueId gather(ValueId data, const Ints& picks, int64_t axis) {
    return body_.add("Gather", {data, body_.literal(picks)}, {{"axis", axis}});
  }

  ValueId vector(const Shape& elements) {
    if (const std::optional<Ints> known = as_numbers(elements)) return body_.literal(*known);
    SmallVector<ValueId> parts;
    for (const Expr element : elements) parts.push_back(value_of(element));
    return body_.add("Concat", parts, {{"axis", int64_t{0}}});
  }

  /// As a vector of one element.
  ValueId value_of(Expr e) {
    if (const auto found = values_.find(e); found != values_.end()) return found->second;
    const ValueId value = compute(e);
    values_.emplace(e, value);
    return value;
  }

  ValueId compute(Expr e) {
    if (e.is_constant()) return body_.literal({e.offset()});
    if (const Atom* atom = atom_of(e)) return compute(*atom);
    const Term& term = terms_of(e).front();
    const Expr rest = e - to_expr(term);
    return rest == 0 ? binary("Mul", to_expr(term.atom), term.coefficient) : binary("Add", to_expr(term), rest);
  }

  ValueId compute(const Atom& atom) {
    // No size is negative, so Div floors.
    if (atom.kind == AtomKind::FloorDiv) return binary("Div", atom.operands[0], atom.operands[1]);
    if (atom.kind == AtomKind::Product) {
      Expr others = 1;
      for (const Atom* factor : atom.factors.subspan(1)) others *= to_expr(factor);
      return binary("Mul", to_expr(atom.factors.front()), others);
    }
    const int axis = generic_.axis_of(atom.symbol);
    return gather(sizes_, {is_device_shape_ ? generic_.map.device_axis(axis).value() : axis}, 0);
  }

  ValueId binary(std::string_view op, Expr a, Expr b) { return body_.add(op, {value_of(a), value_of(b)}); }

  FunctionBody& body_;
  const GenericMap& generic_;
  int64_t opset_;
  ValueId sizes_;
  bool is_device_shape_;
  HashMap<Expr, ValueId> values_;
};

/// None if no size is read at run time.
ValueId shape_of(FunctionBody& body, ValueId data, const DeviceView& view) {
  return std::ranges::all_of(view.map.origin, is_written_as_number) ? ValueId() : body.add("Shape", {data});
}

}  // namespace

std::optional<std::string> onnx_obstacle(const DeviceGraph& work, ValueId value, const Placement& placement) {
  const DeviceView& view = *work.view(value, placement);
  const DType dtype = work.facts()[value].dtype;
  const int64_t opset = work.model().opset();
  if (opset < kOldestOpset) return format("a conversion needs opset {}", kOldestOpset);
  const std::optional<int64_t> pads_since = padding_opset(dtype);
  if (!pads_since) return format("ONNX Runtime cannot convert {}", dtype);
  if (opset >= kReshapeAllowsZero) return std::nullopt;

  const GenericMap generic(view, placement);
  const auto may_be_zero = [&](SymbolId symbol) {
    return work.scope().possibly(eq(view.map.origin[generic.axis_of(symbol)], 0));
  };
  for (const ConversionSteps& steps : {packing_steps(generic.map), unpacking_steps(generic.map)})
    for (const ConversionStep& step : steps) {
      if ((step.kind == StepKind::Pad || step.kind == StepKind::Spread) && opset < *pads_since)
        return format("padding {} needs opset {}", dtype, *pads_since);
      if (step.kind == StepKind::Pad && opset < kPadTakesInputs &&
          !std::ranges::all_of(growth(step), &Expr::is_constant))
        return format("padding a size that varies needs opset {}", kPadTakesInputs);
      if (step.kind == StepKind::Reshape && !reshape_survives_zero(step, may_be_zero))
        return format("reshaping a tensor that can be empty needs opset {}", kReshapeAllowsZero);
    }
  return std::nullopt;
}

bool travels_with_sizes(const DeviceView& view) {
  for (int axis = 0; axis < view.map.origin.size(); ++axis)
    if (!is_written_as_number(view.map.origin[axis]) && !view.map.keeps_whole(axis)) return true;
  return false;
}

Converter& Converters::entry(const DeviceView& view, const Placement& placement) {
  const std::string sizes = join(view.map.origin, ",", [](Expr e) { return std::to_string(e.constant().value_or(0)); });
  return known_[format("{} {} {} {} {} {}", to_string(placement.layout), to_string(placement.origin), placement.groups,
                       view.blocks.c0, view.blocks.n0, sizes)];
}

std::string_view Converters::packer(const DeviceView& view, const Placement& placement) {
  std::string_view& name = entry(view, placement).pack;
  if (!name.empty()) return name;
  const GenericMap generic(view, placement);
  FunctionBody body(model_);
  const ValueId origin = body.parameter();
  const ValueId sizes = shape_of(body, origin, view);
  SmallVector<ValueId> results{
      StepWriter(body, generic, model_.opset(), sizes, false).write(packing_steps(generic.map), origin)};
  if (travels_with_sizes(view)) results.push_back(sizes);
  return name = body.finish(format("Pack_{}", to_string(placement.layout)), results);
}

std::string_view Converters::unpacker(const DeviceView& view, const Placement& placement) {
  std::string_view& name = entry(view, placement).unpack;
  if (!name.empty()) return name;
  const GenericMap generic(view, placement);
  FunctionBody body(model_);
  const ValueId device = body.parameter();
  const bool is_told = travels_with_sizes(view);
  const ValueId sizes = is_told ? body.parameter() : shape_of(body, device, view);
  const ValueId origin =
      StepWriter(body, generic, model_.opset(), sizes, !is_told).write(unpacking_steps(generic.map), device);
  return name = body.finish(format("Unpack_{}", to_string(placement.layout)), std::span(&origin, 1));
}

}  // namespace sw

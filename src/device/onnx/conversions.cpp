#include "device/onnx/conversions.h"

#include <algorithm>

#include "device/layout/conversion_steps.h"

namespace sw {
namespace {

constexpr int64_t kOldestOpset = 7;
constexpr int64_t kPadTakesBool = 13;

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

/// Writes steps into a function, computing each size once from the origin's.
class StepWriter {
 public:
  /// `sizes` is the shape of the origin or, if `is_device_shape`, of the device tensor.
  StepWriter(FunctionBody& body, const GenericMap& generic, ValueId sizes, bool is_device_shape)
      : body_(body), generic_(generic), sizes_(sizes), is_device_shape_(is_device_shape) {}

  ValueId write(const ConversionSteps& steps, ValueId data) {
    if (steps.empty()) return body_.identity(data);
    for (const ConversionStep& step : steps) data = write(step, data);
    return data;
  }

 private:
  ValueId write(const ConversionStep& step, ValueId data) {
    switch (step.kind) {
      case StepKind::Reshape: return body_.reshape(data, vector(step.to));
      case StepKind::Pad: return pad(data, growth(step));
      case StepKind::Crop: return crop(data, step);
      case StepKind::Transpose: return body_.transpose(data, step.order);
      case StepKind::Spread: return spread(data, step);
      case StepKind::Collect: return collect(data, step);
    }
    return data;
  }

  ValueId pad(ValueId data, const Shape& added) {
    return body_.pad(data, added, [&](const Shape& sizes) { return vector(sizes); });
  }

  ValueId crop(ValueId data, const ConversionStep& step) {
    Shape ends;
    for (size_t axis = 0; axis < step.to.size(); ++axis)
      ends.push_back(step.to[axis] == step.from[axis] ? INT64_MAX : step.to[axis]);
    return body_.crop(data, ends, [&](const Shape& sizes) { return vector(sizes); });
  }

  /// Every place off the diagonal takes an appended zero.
  ValueId spread(ValueId data, const ConversionStep& step) {
    const int64_t side = step.from[step.axis].constant().value();
    Shape one_more(step.from.size(), 0);
    one_more[step.axis] = 1;
    Ints picks(side * side, side);
    for (int64_t i = 0; i < side; ++i) picks[i * (side + 1)] = i;
    return body_.gather(pad(data, one_more), picks, step.axis);
  }

  ValueId collect(ValueId data, const ConversionStep& step) {
    const int64_t side = step.to[step.axis].constant().value();
    Ints picks;
    for (int64_t i = 0; i < side; ++i) picks.push_back(i * (side + 1));
    return body_.gather(data, picks, step.axis);
  }

  ValueId vector(const Shape& elements) {
    if (const std::optional<Ints> known = as_numbers(elements)) return body_.literal(*known);
    SmallVector<ValueId> parts;
    for (const Expr element : elements) parts.push_back(value_of(element));
    return body_.concat(parts);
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
    // An index map's sizes are never negative, so a quotient floors.
    if (const std::optional<SizeStep> step = last_step(e)) {
      ValueId result = value_of(step->operands.front());
      for (const Expr operand : step->operands.span().subspan(1))
        result = body_.compute(step->op, result, value_of(operand));
      return result;
    }
    const int axis = generic_.axis_of(e.symbols().front());
    return body_.gather(sizes_, {is_device_shape_ ? generic_.map.device_axis(axis).value() : axis}, 0);
  }

  FunctionBody& body_;
  const GenericMap& generic_;
  ValueId sizes_;
  bool is_device_shape_;
  HashMap<Expr, ValueId> values_;
};

/// None if no size is read at run time.
ValueId shape_of(FunctionBody& body, ValueId data, const DeviceView& view) {
  return std::ranges::all_of(view.map.origin, is_written_as_number) ? ValueId() : body.shape(data);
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
  SmallVector<ValueId> results{StepWriter(body, generic, sizes, false).write(packing_steps(generic.map), origin)};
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
  const ValueId origin = StepWriter(body, generic, sizes, !is_told).write(unpacking_steps(generic.map), device);
  return name = body.finish(format("Unpack_{}", to_string(placement.layout)), std::span(&origin, 1));
}

}  // namespace sw

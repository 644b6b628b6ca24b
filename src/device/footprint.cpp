#include "device/footprint.h"

#include <algorithm>

#include "analysis/names.h"
#include "support/error.h"

namespace sw {
namespace {

/// The sizes that a value's bytes depend on.
Exprs sizes_of(const Tensor& tensor) {
  if (!tensor.contents) return tensor.shape.value_or(Shape());
  Exprs sizes{tensor.contents->length};
  for (const Tensor& item : tensor.contents->items.value_or(Tensors())) sizes.append(sizes_of(item));
  for (const ItemAxis& axis : tensor.contents->axes.value_or(std::vector<ItemAxis>()))
    sizes.push_back(axis.common.value_or(axis.total.value_or(0)));
  return sizes;
}

/// The oldest symbol without an upper bound that `sizes` depend on. Bounding the oldest often bounds the others.
std::optional<SymbolId> first_unbounded(Exprs sizes, Scope& scope) {
  std::optional<SymbolId> oldest;
  HashSet<SymbolId> seen;
  while (!sizes.empty()) {
    const Expr size = sizes.back();
    sizes.pop_back();
    for (const SymbolId id : size.symbols()) {
      if (!seen.insert(id).second || scope.bounds(scope.expr(id)).high()) continue;
      oldest = std::min(id, oldest.value_or(id));
      const Symbol& symbol = scope.symbol(id);
      sizes.push_back(symbol.definition.value_or(symbol.at_most.value_or(0)));
    }
  }
  return oldest;
}

std::string way_to_bound(const Workload& work, SymbolId id) {
  const Symbol& symbol = work.scope().symbol(id);
  if (symbol.kind == SymbolKind::Input) {
    const int64_t low = work.scope().bounds(work.scope().expr(id)).low().value_or(0);
    return format("{} has no upper bound: add --dim {}={}..HIGH", symbol.name, symbol.name, low);
  }
  const NodeId origin = work.facts().origin(id);
  const std::string source = origin ? " from " + describe(work.model(), origin) : "";
  return format("the size {}{} has no upper bound: add --limit {}=HIGH, or --value for the input that sets it",
                symbol.name, source, symbol.name);
}

}  // namespace

int64_t Footprints::most_bytes(ValueId value, const Placement& placement) {
  const Tensor& tensor = work_.facts()[value];
  if (!tensor.reached) return 0;
  has_skipped_contents_ |= tensor.dtype == DType::String;
  std::optional<int64_t> bytes;
  if (tensor.contents)
    bytes = of_contents(*tensor.contents);
  else if (placement.is_plain())
    bytes = bytes_of(inherit_bound(value), work_.device_dtype(value));
  else
    bytes = work_.view(value, placement)->most_bytes;
  if (!bytes) refuse(value);
  return *bytes;
}

std::optional<int64_t> Footprints::of_tensor(const Tensor& tensor) {
  if (tensor.contents) return of_contents(*tensor.contents);
  if (!tensor.ranked()) return std::nullopt;
  return bytes_of(most_elements(tensor.sizes(), work_.scope()), work_.target().device_dtype(tensor.dtype));
}

/// A container holds copies of its items, end to end.
std::optional<int64_t> Footprints::of_contents(const Contents& contents) {
  Scope& scope = work_.scope();
  if (contents.container == Container::Map) {
    has_skipped_contents_ = true;
    return 0;
  }
  if (scope.provably(eq(contents.length, 0))) return 0;
  if (contents.items) {
    int64_t bytes = 0;
    for (const Tensor& item : *contents.items) {
      const std::optional<int64_t> more = of_tensor(item);
      if (!more) return std::nullopt;
      bytes = checked_add(bytes, *more);
    }
    return bytes;
  }
  if (!contents.axes) return std::nullopt;

  // The items of a sequence add up to at most the total of one axis, by the largest size of each other.
  const std::vector<ItemAxis>& axes = *contents.axes;
  const auto summed = std::ranges::find_if(axes, [](const ItemAxis& axis) { return axis.total && !axis.common; });
  Bounds count = scope.bounds(summed == axes.end() ? contents.length : *summed->total);
  for (auto axis = axes.begin(); axis != axes.end(); ++axis)
    if (axis != summed) count = count * (axis->common ? scope.bounds(*axis->common) : axis->bounds);
  return bytes_of(max(count, Bounds::exactly(0)).high(), work_.target().device_dtype(contents.dtype));
}

std::optional<int64_t> Footprints::elements(ValueId value) {
  const Tensor& tensor = work_.facts()[value];
  if (!tensor.reached) return 0;
  if (const auto found = inherited_.find(value); found != inherited_.end()) return found->second;
  const DeviceView* view = work_.view(value, {});
  return view ? view->most_elements : std::nullopt;
}

/// Values of which one has as many elements as this one: a branch's result, or the operand of an operator that keeps
/// the count.
SmallVector<ValueId> Footprints::same_count(ValueId value) const {
  const Model& model = work_.model();
  const NodeId id = model[value].producer;
  if (!id || model[id].inputs.empty() || !model[id].inputs.front()) return {};
  const Node& node = model[id];
  SmallVector<ValueId> sources;
  if (node.op == "If") {
    for (const GraphId branch : node.subgraphs())
      if (model[value].port < model[branch].outputs.size()) sources.push_back(model[branch].outputs[model[value].port]);
  } else if (model[value].port == 0 && (work_.has(id, Trait::View) || node.op == "Transpose")) {
    sources.push_back(node.inputs.front());
  } else if (model[value].port == 0 && work_.has(id, Trait::Elementwise)) {
    for (const ValueId input : node.inputs)
      if (input && work_.facts()[input].static_count() != 1) sources.push_back(input);
    if (sources.size() > 1) sources.clear();
  }
  return sources;
}

/// The count can have a bound where the shape has none, or a lower one: after branches that differ in rank, or a
/// Reshape to sizes from the data.
std::optional<int64_t> Footprints::inherit_bound(ValueId value) {
  const std::optional<int64_t> own = elements(value);
  std::optional<int64_t> most;
  for (const ValueId source : same_count(value)) {
    const std::optional<int64_t> count = elements(source);
    if (!count) return own;
    most = std::max(*count, most.value_or(0));
  }
  if (!most || (own && *own <= *most)) return own;
  return inherited_[value] = *most;
}

void Footprints::refuse(ValueId value) const {
  const Model& model = work_.model();
  const Tensor& tensor = work_.facts()[value];
  const std::string what = format("cannot plan {}, which is {}", quote(model[value].name), tensor);
  if (const std::optional<SymbolId> symbol = first_unbounded(sizes_of(tensor), work_.scope()))
    throw JobError(format("{}: {}", what, way_to_bound(work_, *symbol)));
  if (tensor.ranked() && tensor.dtype != DType::Unknown && !tensor.contents) throw Overflow();
  for (const ValueId input : model[model.main].inputs)
    if (const Tensor& given = work_.facts()[input]; given.reached && !given.ranked() && !given.contents)
      throw JobError(format("{}: add --input {}:SIZES", what, printable(model[input].name)));
  const NodeId cause = tensor.cause ? tensor.cause : model[value].producer;
  if (!cause) throw JobError(format("{}: nothing bounds this input", what));
  throw JobError(
      format("{}: nothing bounds the result of {}; state its inputs with --input and --value, give it a rule "
             "with --rules, or add --trust-annotations",
             what, describe(model, cause)));
}

}  // namespace sw

#include "device/onnx/device_model.h"

#include <algorithm>
#include <map>

#include "analysis/inputs/stored_conditions.h"
#include "device/layout/packing.h"
#include "device/onnx/conversions.h"
#include "graph/names.h"
#include "rewrite/loading/veils.h"
#include "support/error.h"

namespace sw {
namespace {

/// The IR version from which there are local functions.
constexpr int64_t kLocalFunctions = 8;

/// A tensor of the original under one placement. None stands for an omitted port.
struct Held {
  ValueId value;
  Placement placement;
};

using HeldList = SmallVector<Held>;

/// Its values in the written model: the data, and then the origin shape if that travels with it.
using Carriers = SmallVector<ValueId, 2>;

class DeviceWriter {
 public:
  DeviceWriter(const DeviceGraph& work, const Assignment& assignment)
      : work_(work), original_(work.model()), assignment_(assignment), model_(original_) {}

  Model write(Annotations origin_types) {
    declare(std::move(origin_types));
    for (const auto& [value, placement] : assignment_.boundary)
      if (work_.is_graph_input(value) && !placement.is_plain() && travels_with_sizes(view({value, placement})))
        throw JobError(format("--io-layout: the padding of {} would hide a size of {} that varies; fix it with --input",
                              to_string(placement.layout), quote(original_[value].name)));
    for (const GraphId graph : work_.graphs()) write_graph(graph);
    if (model_.functions.size() > original_.functions.size()) admit_functions();
    return std::move(model_);
  }

 private:
  const DeviceView& view(const Held& held) const { return *work_.view(held.value, held.placement); }

  void declare(Annotations types) {
    for (const ValueId value : types.of.ids())
      if (types.of[value]) model_[value].declared = types.of[value];
    model_.storage.hold(std::make_shared<const Storage>(std::move(types.storage)));
  }

  const Annotation* type_of(const Held& held) {
    std::vector<DeclaredSize> shape;
    for (const Expr size : view(held).shape) {
      const Expr shown = work_.scope().present(size);
      shape.push_back({shown.constant(), shown.is_constant() ? "" : model_.storage.keep(to_string(shown))});
    }
    return model_.storage.keep(Annotation{.dtype = work_.facts()[held.value].dtype, .shape = std::move(shape)});
  }

  ValueId add_value(ValueId beside, std::string_view suffix) {
    const Value& value = original_[beside];
    return model_.values.add({.name = names_.unique(format("{}@{}", value.name, suffix)), .graph = value.graph});
  }

  /// The copy that has the tensor's name also keeps its id.
  Carriers carriers(const Held& held) {
    if (!held.value) return {ValueId()};
    const bool is_named = held.placement == assignment_.named(held.value);
    if (is_named && held.placement.is_plain()) return {held.value};
    auto& known = copies_[held.value];
    for (const auto& [placement, values] : known)
      if (placement == held.placement) return values;

    Carriers values{is_named ? held.value : add_value(held.value, assignment_.layout_name(held.value, held.placement))};
    model_[values.front()].declared = type_of(held);
    if (travels_with_sizes(view(held))) values.push_back(add_value(held.value, "sizes"));
    known.emplace_back(held.placement, values);
    return values;
  }

  void write_graph(GraphId id) {
    const Graph& graph = original_[id];
    model_[id].nodes.clear();
    model_[id].initializers.clear();
    for (const ValueId input : graph.inputs)
      if (!original_[input].initializer) convert_all(input);
    for (const ValueId initializer : graph.initializers) write_initializer(initializer);
    for (const NodeId node : graph.nodes) write_node(node);
    for (ValueId& output : model_[id].outputs) output = carriers({output, assignment_.returned(id, output)}).front();
    // Nobody can override a weight once it is packed.
    model_[id].inputs.erase_if(
        [&](ValueId v) { return work_.is_constant(v) && !assignment_.conversions_of(v).empty(); });
  }

  void store(ValueId value, const Constant* constant) {
    model_[value].initializer = constant;
    model_[value].producer = NodeId();
    model_[model_[value].graph].initializers.push_back(value);
  }

  void write_initializer(ValueId value) {
    if (!is_replaced_by_packed(value)) {
      const ValueId held = carriers({value, assignment_.written(value)}).front();
      model_[value].initializer = nullptr;
      store(held, original_[value].initializer);
    }
    convert_all(value);
  }

  /// The elements of a weight that the file spells out. Others are converted by a function, which runtimes fold.
  std::optional<std::string_view> elements_of(ValueId value) const {
    const Tensor& tensor = work_.facts()[value];
    const NodeId producer = original_[value].producer;
    const bool is_spelt_out =
        work_.is_constant(value) && tensor.constant && (!producer || original_[producer].inputs.empty());
    return is_spelt_out && tensor.constant->count() > 0 ? tensor.constant->bytes() : std::nullopt;
  }

  bool is_replaced_by_packed(ValueId value) const {
    return value && !assignment_.named(value).is_plain() && elements_of(value);
  }

  void store_packed(const Held& held, std::string_view elements) {
    const DType dtype = work_.facts()[held.value].dtype;
    const Tensor device(dtype, view(held).shape);
    const int width = bit_width(dtype) / 8;
    if (device.static_count().value_or(INT64_MAX) > kMaxPackedElements)
      throw JobError(format("{} would have more than 2^40 elements when packed", quote(original_[held.value].name)));
    std::string bytes(*device.static_count() * width, '\0');
    pack(view(held).map, width, std::as_bytes(std::span(elements)), std::as_writable_bytes(std::span(bytes)));
    store(carriers(held).front(),
          model_.storage.keep(Constant::of_bytes(dtype, *device.static_shape(), std::move(bytes))));
  }

  void convert_all(ValueId value) {
    const Held from{value, assignment_.written(value)};
    for (const Conversion& conversion : assignment_.conversions_of(value)) {
      const Held to{value, conversion.to};
      if (const std::optional<std::string_view> elements = elements_of(value)) {
        store_packed(to, *elements);
        continue;
      }
      Node call{.op = converter(from, to), .domain = kDeviceDomain};
      call.name =
          names_.unique(format("{}@to_{}", original_[value].name, assignment_.layout_name(value, to.placement)));
      connect(call, {from}, {to});
      append_node(model_, original_[value].graph, model_.nodes.add(std::move(call)));
    }
  }

  std::string_view converter(const Held& from, const Held& to) {
    if (from.placement.is_plain()) return converters_.packer(view(to), to.placement);
    if (to.placement.is_plain()) return converters_.unpacker(view(from), from.placement);
    FunctionBody body(model_);
    return body.finish("Convert", packed(body, unpacked_parameter(body, from), to));
  }

  void connect(Node& node, const HeldList& inputs, const HeldList& outputs) {
    node.inputs.clear();
    node.outputs.clear();
    for (const Held& input : inputs) node.inputs.append(carriers(input));
    for (const Held& output : outputs) node.outputs.append(carriers(output));
  }

  void write_node(NodeId id) {
    const Node& old = original_[id];
    HeldList inputs;
    HeldList outputs;
    for (size_t port = 0; port < old.inputs.size(); ++port)
      inputs.push_back({old.inputs[port], assignment_.read(id, port)});
    for (const ValueId value : old.outputs)
      outputs.push_back({value, value ? assignment_.written(value) : Placement()});

    Node node = old;
    if (assignment_.is_on_device(old, id)) {
      node = {.op = wrap(old, inputs, outputs), .domain = kDeviceDomain, .name = old.name, .source = old.source};
      for (HeldList* list : {&inputs, &outputs})
        list->erase(std::remove_if(list->begin(), list->end(), [](const Held& held) { return !held.value; }),
                    list->end());
    }
    connect(node, inputs, outputs);
    node.edited = old.edited || node.op != old.op || node.inputs != old.inputs || node.outputs != old.outputs;
    const bool is_replaced = old.outputs.size() == 1 && is_replaced_by_packed(old.outputs.front());
    node.graph = GraphId();
    model_[id] = std::move(node);
    if (!is_replaced) append_node(model_, old.graph, id);
    for (const ValueId output : old.outputs)
      if (output) convert_all(output);
  }

  /// The function that stands for a node on device tensors. It has no parameter for an omitted port.
  std::string_view wrap(const Node& node, const HeldList& inputs, const HeldList& outputs) {
    FunctionBody body(model_);
    Node inner{.op = node.op, .domain = node.domain, .overload = node.overload, .attributes = node.attributes};
    for (const Held& input : inputs) inner.inputs.push_back(input.value ? unpacked_parameter(body, input) : ValueId());
    for (const Held& output : outputs) inner.outputs.push_back(output.value ? body.local() : ValueId());
    body.add(inner);
    SmallVector<ValueId> results;
    for (size_t port = 0; port < outputs.size(); ++port)
      if (outputs[port].value) results.append(packed(body, inner.outputs[port], outputs[port]));
    return body.finish(node.op, results);
  }

  ValueId unpacked_parameter(FunctionBody& body, const Held& held) {
    SmallVector<ValueId> given{body.parameter()};
    if (held.placement.is_plain()) return given.front();
    if (travels_with_sizes(view(held))) given.push_back(body.parameter());
    const ValueId origin = body.local();
    const std::string_view function = converters_.unpacker(view(held), held.placement);
    body.add({.op = function, .domain = kDeviceDomain, .inputs = given, .outputs = {origin}});
    return origin;
  }

  Carriers packed(FunctionBody& body, ValueId origin, const Held& held) {
    if (held.placement.is_plain()) return {origin};
    Carriers results{body.local()};
    if (travels_with_sizes(view(held))) results.push_back(body.local());
    const std::string_view function = converters_.packer(view(held), held.placement);
    body.add({.op = function, .domain = kDeviceDomain, .inputs = {origin}, .outputs = results});
    return results;
  }

  /// In an old model every initializer is also an input, which in a newer one would make it overridable.
  void admit_functions() {
    if (model_.opset(kDeviceDomain) == 0) model_.opsets.push_back({kDeviceDomain, 1});
    if (model_.ir_version < model_.dialect->free_initializers_since)
      for (const GraphId graph : work_.graphs())
        model_[graph].inputs.erase_if([&](ValueId input) { return work_.is_constant(input); });
    model_.ir_version = std::max(model_.ir_version, kLocalFunctions);
  }

  const DeviceGraph& work_;
  const Model& original_;
  const Assignment& assignment_;
  Model model_;
  NameSupply names_{model_};
  Converters converters_{model_};
  std::map<ValueId, std::vector<std::pair<Placement, Carriers>>> copies_;
};

/// The inputs in the shapes in which the written model takes them.
std::vector<std::pair<ValueId, Tensor>> device_inputs(const LaidOutGraph& laid_out) {
  std::vector<std::pair<ValueId, Tensor>> inputs = laid_out.work.facts().given;
  for (auto& [input, tensor] : inputs) {
    const auto fixed = laid_out.assignment.boundary.find(input);
    if (fixed != laid_out.assignment.boundary.end() && !fixed->second.is_plain())
      tensor = Tensor(tensor.dtype, laid_out.work.view(input, fixed->second)->shape);
  }
  return inputs;
}

}  // namespace

Model device_model(const LaidOutGraph& laid_out) {
  const DeviceGraph& work = laid_out.work;
  Model model = DeviceWriter(work, laid_out.assignment).write(annotate_unveiled(work.model(), work.facts()));
  store_conditions(model, work.model(), work.facts(), device_inputs(laid_out));
  return model;
}

}  // namespace sw

#include "ops/onnx/function_body.h"

#include <algorithm>

#include "ops/onnx/builder.h"
#include "support/text.h"

namespace sw {
namespace {

/// Before this opset a Constant holds floats only, and inside a function ONNX Runtime insists on that.
constexpr int64_t kIntegerConstants = 9;

std::vector<int64_t> as_attribute(const Ints& numbers) { return {numbers.begin(), numbers.end()}; }

}  // namespace

void append_node(Model& model, GraphId graph, NodeId id) {
  Node& node = model[id];
  node.graph = graph;
  node.position = static_cast<uint32_t>(model[graph].nodes.size());
  model[graph].nodes.push_back(id);
  for (uint32_t port = 0; port < node.outputs.size(); ++port) {
    if (!node.outputs[port]) continue;
    model[node.outputs[port]].producer = id;
    model[node.outputs[port]].port = port;
  }
}

FunctionBody::FunctionBody(Model& model) : model_(model), graph_(model.graphs.add({})) {}

ValueId FunctionBody::local() {
  return model_.values.add({.name = model_.storage.keep(format("v{}", locals_++)), .graph = graph_});
}

ValueId FunctionBody::parameter() { return model_[graph_].inputs.emplace_back(local()); }

void FunctionBody::add(Node node) { append_node(model_, graph_, model_.nodes.add(std::move(node))); }

ValueId FunctionBody::add(std::string_view op, SmallVector<ValueId> inputs, std::vector<Attribute> attributes) {
  const ValueId result = local();
  add({.op = op, .inputs = std::move(inputs), .outputs = {result}, .attributes = std::move(attributes)});
  return result;
}

ValueId FunctionBody::literal(const Ints& elements) {
  const Ints shape{static_cast<int64_t>(elements.size())};
  const auto constant = [&](Constant value) {
    return add("Constant", {}, {{"value", model_.storage.keep(std::move(value))}});
  };
  if (model_.opset() >= kIntegerConstants) return constant(Constant::of_integers(DType::Int64, shape, elements));
  const std::vector<double> reals(elements.begin(), elements.end());
  return add("Cast", {constant(Constant::of_reals(DType::Float64, shape, reals))},
             {{"to", static_cast<int64_t>(DType::Int64)}});
}

ValueId FunctionBody::identity(ValueId x) { return add("Identity", {x}); }

ValueId FunctionBody::shape(ValueId x) { return add("Shape", {x}); }

ValueId FunctionBody::reshape(ValueId x, ValueId target) {
  if (model_.opset() < kReshapeAllowsZero) return add("Reshape", {x, target});
  return add("Reshape", {x, target}, {{"allowzero", int64_t{1}}});
}

ValueId FunctionBody::transpose(ValueId x, const Ints& order) {
  return add("Transpose", {x}, {{"perm", as_attribute(order)}});
}

ValueId FunctionBody::gather(ValueId x, const Ints& indices, int64_t axis) {
  return add("Gather", {x, literal(indices)}, {{"axis", axis}});
}

ValueId FunctionBody::concat(const SmallVector<ValueId>& parts) { return add("Concat", parts, {{"axis", int64_t{0}}}); }

ValueId FunctionBody::compute(SizeOp op, ValueId a, ValueId b) { return add(onnx_operator(op), {a, b}); }

ValueId FunctionBody::pad(ValueId x, const Shape& added, Vector vector) {
  Shape pads(added.size(), 0);
  pads.append(added);
  if (model_.opset() >= kPadTakesInputs) return add("Pad", {x, vector(pads)});
  return add("Pad", {x}, {{"pads", as_attribute(as_numbers(pads).value())}});
}

ValueId FunctionBody::crop(ValueId x, const Shape& ends, Vector vector) {
  const Ints starts(ends.size(), 0);
  if (model_.opset() >= kSliceTakesInputs) return add("Slice", {x, literal(starts), vector(ends)});
  return add("Slice", {x}, {{"starts", as_attribute(starts)}, {"ends", as_attribute(as_numbers(ends).value())}});
}

std::string_view FunctionBody::finish(std::string_view stem, std::span<const ValueId> results) {
  model_[graph_].outputs.assign(results.begin(), results.end());
  Function function{.name = model_.storage.keep(format("{}_{}", stem, model_.functions.size())),
                    .domain = kDeviceDomain,
                    .body = graph_};
  for (const NodeId id : model_[graph_].nodes) {
    const std::string_view domain = model_[id].domain;
    if (std::ranges::find(function.opsets, domain, &Opset::domain) == function.opsets.end())
      function.opsets.push_back({domain, std::max<int64_t>(model_.opset(domain), 1)});
  }
  return model_.functions.emplace_back(std::move(function)).name;
}

}  // namespace sw

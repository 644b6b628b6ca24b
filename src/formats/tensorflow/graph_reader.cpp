#include "formats/tensorflow/graph_reader.h"

#include <algorithm>

#include "formats/reading.h"
#include "formats/tensorflow/attributes.h"
#include "formats/tensorflow/schema.h"
#include "graph/attributes.h"
#include "support/numbers.h"

namespace sw::tensorflow {
namespace {

/// A few bytes can claim any number of outputs. A file may have this many tensors, and one for each of its bytes.
constexpr int64_t kSpareTensors = int64_t{1} << 16U;
/// A tensor with a longer name counts as several.
constexpr int64_t kNameBytesPerTensor = 256;

std::optional<int64_t> parse_index(std::string_view text) { return to_number<uint32_t>(text); }

}  // namespace

GraphReader::GraphReader(Model& model, GraphId graph, Library& library)
    : model_(model), graph_(graph), library_(library), names_(model.nodes, 0) {}

ValueId GraphReader::add_argument(std::string_view name) {
  SmallVector<ValueId>& inputs = model_[graph_].inputs;
  if (!arguments_.emplace(name, inputs.size()).second)
    refuse("function {} has two arguments named {}", quote(model_[graph_].name), quote(name));
  return inputs.emplace_back(model_.values.add({.name = name, .graph = graph_}));
}

std::vector<ValueId> GraphReader::read(std::span<const std::string_view> nodes,
                                       std::span<const std::string_view> wanted) {
  ports_.reserve(nodes.size());
  for (const std::string_view node : nodes) read_node(node);
  std::vector<Endpoint> endpoints;
  for (const NodeId node : model_[graph_].nodes) link(node, endpoints);
  for (const std::string_view reference : wanted) endpoints.push_back(resolve(reference, {}));
  add_values();

  auto next = endpoints.begin();
  for (const NodeId node : model_[graph_].nodes)
    for (ValueId& input : model_[node].inputs) input = value_of(*next++);
  std::vector<ValueId> values;
  while (next != endpoints.end()) values.push_back(value_of(*next++));
  return values;
}

void GraphReader::read_node(std::string_view message) {
  Node node{.graph = graph_, .position = static_cast<uint32_t>(ports_.size()), .source = message};
  std::vector<Attribute> attributes;
  for (const Field& field : Fields(message)) {
    if (field.key == node_def::kName) node.name = field.data;
    if (field.key == node_def::kOp) node.op = field.data;
    if (field.key == node_def::kAttribute)
      attributes.push_back(read_attribute(field.data, node.name, model_.storage, library_.budget));
    check_entries(attributes.size(), "attributes");
  }
  node.attributes = std::move(attributes);
  if (node.name.empty() || node.op.empty())
    refuse("node {} lacks a name or an operator: is this a TensorFlow GraphDef?", node.position);

  const auto function = library_.outputs.find(node.op);
  std::optional<OutputGroups> groups = output_groups(node);
  // A function may have the name of an operator, whose rule counts on an output.
  if (!groups && function != library_.outputs.end() && !function->second.empty()) groups = function->second;
  Ports& ports = ports_.emplace_back();
  if (groups) {
    ports = {*groups, true, 0};
    for (const OutputGroup& group : *groups) ports.count += group.count;
  }
  const NodeId id = model_.nodes.add(std::move(node));
  if (!names_.add(id)) refuse("two nodes are named {}", quote(model_[id].name));
  model_[graph_].nodes.push_back(id);
}

void GraphReader::link(NodeId id, std::vector<Endpoint>& endpoints) {
  Node& node = model_[id];
  for (const Field& field : Fields(node.source)) {
    if (field.key != node_def::kInput) continue;
    if (!field.data.starts_with('^')) {
      endpoints.push_back(resolve(field.data, id));
      node.inputs.emplace_back();
    } else if (const NodeId earlier = names_.find(field.data.substr(1))) {
      node.after.edit().push_back(earlier);
    } else if (!arguments_.contains(field.data.substr(1))) {  // An argument is there before any node runs.
      refuse_reference(field.data, id);
    }
  }
}

/// `node` or `node:port`; in a function `argument` or `node:output:index`.
GraphReader::Endpoint GraphReader::resolve(std::string_view reference, NodeId reader) {
  if (const auto argument = arguments_.find(reference); argument != arguments_.end()) return {{}, argument->second};
  const size_t colon = reference.find(':');
  const NodeId node = names_.find(reference.substr(0, colon));
  if (!node) refuse_reference(reference, reader);
  Ports& ports = ports_of(node);
  const std::optional<int64_t> port =
      colon == std::string_view::npos ? 0 : find_port(ports, reference.substr(colon + 1));
  if (!port || (ports.known && *port >= ports.count)) refuse_reference(reference, reader);
  ports.count = std::max(ports.count, *port + 1);
  return {node, static_cast<uint32_t>(*port)};
}

std::optional<int64_t> GraphReader::find_port(Ports& ports, std::string_view spelt) const {
  if (const std::optional<int64_t> port = parse_index(spelt)) return port;
  const size_t colon = spelt.find(':');
  const std::string_view name = spelt.substr(0, colon);
  const std::optional<int64_t> index = colon == std::string_view::npos ? 0 : parse_index(spelt.substr(colon + 1));
  if (!index) return std::nullopt;

  // The outputs of an unknown operator are numbered as they are met, which is right for a single one.
  const auto matches = [&](const OutputGroup& group) { return group.name.empty() || group.name == name; };
  const auto group = std::ranges::find_if(ports.groups, matches);
  if (group == ports.groups.end() && ports.known) return std::nullopt;
  int64_t first = 0;
  for (auto earlier = ports.groups.begin(); earlier != group; ++earlier) first += earlier->count;
  if (group == ports.groups.end()) ports.groups.push_back({name, *index + 1});
  return first + *index;
}

void GraphReader::refuse_reference(std::string_view reference, NodeId reader) const {
  if (!reader) refuse("nothing produces {}, which a signature or a function returns", quote(reference));
  refuse("{} {} reads {}, which nothing produces", printable(model_[reader].op), quote(model_[reader].name),
         quote(reference));
}

void GraphReader::add_values() {
  int64_t room = kSpareTensors + std::ssize(model_.source) - static_cast<int64_t>(model_.values.size());
  std::string names;
  std::vector<size_t> ends;
  for (const NodeId id : model_[graph_].nodes) {
    const int64_t count = ports_of(id).count;
    room -= std::min(count, room + 1) * (1 + std::ssize(model_[id].name) / kNameBytesPerTensor);
    if (room < 0)
      refuse("node {} has {} outputs, which is past the limit for a file of this size", quote(model_[id].name), count);
    for (int64_t port = 0; port < count; ++port) {
      names.append(model_[id].name).append(":").append(std::to_string(port));
      ends.push_back(names.size());
    }
  }
  const std::string_view kept = model_.storage.keep(std::move(names));
  size_t start = 0;
  auto end = ends.begin();
  for (const NodeId id : model_[graph_].nodes) {
    const auto* shapes = find_attribute<std::vector<const Annotation*>>(model_[id], "_output_shapes");
    for (uint32_t port = 0; port < ports_of(id).count; ++port, start = *end++) {
      const Annotation* declared = shapes != nullptr && port < shapes->size() ? (*shapes)[port] : nullptr;
      model_[id].outputs.push_back(model_.values.add({.name = kept.substr(start, *end - start),
                                                      .graph = graph_,
                                                      .producer = id,
                                                      .port = port,
                                                      .declared = declared}));
    }
  }
}

ValueId GraphReader::value_of(Endpoint endpoint) const {
  return endpoint.node ? model_[endpoint.node].outputs[endpoint.index] : model_[graph_].inputs[endpoint.index];
}

}  // namespace sw::tensorflow

#include <algorithm>

#include "formats/reading.h"
#include "formats/tensorflow/attributes.h"
#include "formats/tensorflow/graph_reader.h"
#include "formats/tensorflow/schema.h"
#include "formats/tensorflow/tensorflow.h"
#include "graph/attributes.h"
#include "graph/frames.h"

namespace sw::tensorflow {
namespace {

/// Up to this version a placeholder's shape without sizes meant any shape, and not a scalar.
constexpr int64_t kLastAmbiguousScalars = 21;

std::vector<std::string_view> all(std::string_view message, Key key) {
  std::vector<std::string_view> found;
  for (const Field& field : Fields(message))
    if (field.key == key) found.push_back(field.data);
  return found;
}

/// The entries of a map with strings for keys, sorted: files list them in any order.
std::vector<std::pair<std::string_view, std::string_view>> entries(std::string_view message, Key key) {
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (const std::string_view entry : all(message, key))
    found.emplace_back(wire::find(entry, wire::kEntryKey).data, wire::find(entry, wire::kEntryValue).data);
  std::ranges::sort(found);
  return found;
}

std::string_view name_in(std::string_view message) { return wire::find(message, function_def::kName).data; }
std::string_view signature_of(std::string_view function) { return wire::find(function, function_def::kSignature).data; }

/// In stored files the entries may also be attributes of the function itself.
void read_metadata(Model& model, std::string_view function) {
  const auto add = [&](std::string_view key, std::string_view value) {
    model.metadata.push_back({std::string(key), std::string(wire::find(value, attr_value::kString).data)});
  };
  for (const auto& [key, value] : entries(function, function_def::kAttribute)) add(key, value);
  for (const auto& [key, value] : entries(wire::find(function, function_def::kNode).data, node_def::kAttribute))
    if (key.starts_with('_')) add(key.substr(1), value);
}

void read_function(Model& model, std::string_view message, Library& library) {
  const std::string_view signature = signature_of(message);
  const std::string_view name = name_in(signature);
  if (name == kMetadataFunction) return read_metadata(model, message);
  const GraphId body = model.graphs.add({.name = name, .source = message});
  GraphReader reader(model, body, library);
  for (const std::string_view argument : all(signature, function_def::kInput)) reader.add_argument(name_in(argument));

  const auto returns = entries(message, function_def::kReturn);
  std::vector<std::string_view> returned;
  for (const std::string_view output : all(signature, function_def::kOutput)) {
    const auto found =
        std::ranges::lower_bound(returns, name_in(output), {}, [](const auto& entry) { return entry.first; });
    if (found == returns.end() || found->first != name_in(output))
      refuse("function {} does not return its output {}", quote(name), quote(name_in(output)));
    returned.push_back(found->second);
  }
  model[body].outputs = SmallVector<ValueId>(reader.read(all(message, function_def::kNode), returned));
  model.functions.push_back({.name = name, .body = body, .source = message});
}

/// Reads the library and the main graph, and gives the values that `wanted` names.
std::vector<ValueId> read_graphs(Model& model, std::span<const std::string_view> wanted) {
  model.ir_version = wire::find(wire::find(model.source, graph_def::kVersions).data, graph_def::kProducer).integer;
  std::vector<std::string_view> functions;
  Library library;
  for (const std::string_view listed : all(model.source, graph_def::kLibrary)) {
    for (const std::string_view function : all(listed, graph_def::kFunction)) {
      OutputGroups groups;
      for (const std::string_view output : all(signature_of(function), function_def::kOutput))
        groups.push_back({name_in(output)});
      if (library.outputs.emplace(name_in(signature_of(function)), std::move(groups)).second)
        functions.push_back(function);
    }
  }
  const std::vector<std::string_view> nodes = all(model.source, graph_def::kNode);
  if (nodes.empty()) refuse("it holds no TensorFlow nodes: it is a file of another kind (see --format)");
  model.nodes.reserve(nodes.size());
  model.main = model.graphs.add({.source = model.source});
  std::vector<ValueId> values = GraphReader(model, model.main, library).read(nodes, wanted);
  for (const std::string_view function : functions) read_function(model, function, library);

  std::vector<GraphId> graphs;
  for (const GraphId graph : model.graphs.ids()) graphs.push_back(graph);
  sort_or_refuse(model, graphs);
  return values;
}

Annotation placeholder_type(const Model& model, const Node& node) {
  Annotation type{.dtype = static_cast<DType>(std::clamp<int64_t>(attribute_or(node, "dtype", int64_t{0}), 0,
                                                                  static_cast<int64_t>(DType::Variant)))};
  if (const auto* shape = find_attribute<const Annotation*>(node, "shape")) type.shape = (*shape)->shape;
  const bool ambiguous = node.op == "Placeholder" && model.ir_version <= kLastAmbiguousScalars;
  if (ambiguous && type.shape && type.shape->empty()) type.shape.reset();
  return type;
}

void add_input(Model& model, ValueId value, Annotation type) {
  model[value].declared = model.storage.keep(std::move(type));
  model[model.main].inputs.push_back(value);
}

/// A constant default is an initializer: the input has that value unless the user names it.
void add_if_placeholder(Model& model, const Node& node) {
  if (node.op == "PlaceholderWithDefault" && node.inputs.size() == 1) {
    const Node& source = model[model[node.inputs[0]].producer];
    if (source.op == "Const")
      model[node.outputs[0]].initializer = attribute_or<const Constant*>(source, "value", nullptr);
  }
  const bool is_plain = node.op == "Placeholder" || node.op == "PlaceholderV2";
  if (is_plain || (!node.outputs.empty() && model[node.outputs[0]].initializer != nullptr))
    add_input(model, node.outputs[0], placeholder_type(model, node));
}

/// A signature may feed any tensor, and what would compute it is then no part of the graph.
void make_placeholder(Model& model, Node& node) {
  const Annotation* type = model[node.outputs[0]].declared;
  node.op = "Placeholder";
  node.inputs.clear();
  node.after = {};
  node.attributes = {type_attribute("dtype", type->dtype, model.storage), {"shape", type}};
  node.edited = true;
}

/// The meta graph that is tagged for serving, or else the first.
std::string_view served_graph(std::string_view message) {
  const std::vector<std::string_view> graphs = all(message, saved_model::kMetaGraph);
  if (graphs.empty()) refuse("it holds no graph: it is not a SavedModel");
  const auto found = std::ranges::find_if(graphs, [](std::string_view graph) {
    return all(wire::find(graph, saved_model::kMetaInfo).data, saved_model::kTag) ==
           std::vector<std::string_view>{"serve"};
  });
  return found == graphs.end() ? graphs.front() : *found;
}

/// `serving_default`, or else the first by name that is not TensorFlow's own.
std::optional<std::string_view> served_signature(std::string_view meta_graph) {
  std::optional<std::string_view> served;
  for (const auto& [name, signature] : entries(meta_graph, saved_model::kSignature))
    if (name == "serving_default" || (!served && !name.starts_with("__saved_model"))) served = signature;
  return served;
}

}  // namespace

void read_graph_def(Model& model) {
  read_graphs(model, {});
  for (const NodeId id : model[model.main].nodes) add_if_placeholder(model, model[id]);
  std::ranges::sort(model[model.main].inputs);  // The file's order.
  for (const NodeId sink : sinks(model, model.main))
    for (const ValueId output : model[sink].outputs) model[model.main].outputs.push_back(output);
}

void read_saved_model(Model& model, SavedModelParts& parts) {
  parts.message = model.source;
  const std::string_view meta_graph = parts.meta_graph = served_graph(model.source);
  model.source = wire::find(meta_graph, saved_model::kGraph).data;
  const std::optional<std::string_view> signature = served_signature(meta_graph);
  if (!signature) refuse("it has no signature, so nothing says what its inputs are: save it with 'signatures='");
  parts.signature = *signature;

  const auto inputs = entries(*signature, saved_model::kInput);
  std::vector<std::string_view> wanted;
  for (const auto& tensors : {inputs, entries(*signature, saved_model::kOutput)}) {
    for (const auto& [key, info] : tensors) {
      wanted.push_back(wire::find(info, saved_model::kTensorName).data);
      if (wanted.back().empty())
        refuse("its signature's tensor {} is sparse or ragged, which is not supported", quote(key));
    }
  }
  const std::vector<ValueId> values = read_graphs(model, wanted);
  HashSet<ValueId> fed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Field shape = wire::find(inputs[i].second, saved_model::kTensorShape);
    Annotation type = shape.key != 0 ? read_shape(shape.data) : Annotation();
    type.dtype = dtype_from_code(wire::find(inputs[i].second, saved_model::kTensorDType).integer);
    if (fed.insert(values[i]).second) add_input(model, values[i], std::move(type));
  }
  // The rest of the graph saves, restores and serves other signatures.
  Graph& graph = model[model.main];
  graph.outputs.assign(values.begin() + std::ssize(inputs), values.end());
  std::vector<NodeId> roots;
  for (const ValueId value : values) roots.push_back(model[value].producer);
  const HashSet<NodeId> needed = needed_by(model, roots, graph.inputs);
  for (const ValueId input : graph.inputs) {
    Node& fed = model[model[input].producer];
    if (fed.op == "Placeholder") continue;
    parts.other_nodes.push_back(fed.name);
    if (fed.outputs.size() == 1) make_placeholder(model, fed);
  }
  for (const NodeId node : graph.nodes) {
    if (needed.contains(node)) continue;
    parts.other_nodes.push_back(model[node].name);
    model[node].graph = {};
  }
  graph.nodes.erase_if([&](NodeId node) { return !needed.contains(node); });
}

}  // namespace sw::tensorflow

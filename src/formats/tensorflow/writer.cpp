#include <algorithm>

#include "formats/tensorflow/attributes.h"
#include "formats/tensorflow/schema.h"
#include "formats/tensorflow/tensorflow.h"
#include "graph/attributes.h"
#include "support/hash_map.h"

namespace sw::tensorflow {
namespace {

constexpr std::string_view kOutputShapes = "_output_shapes";

class GraphDefWriter {
 public:
  GraphDefWriter(const Model& model, const Annotations& annotations, const Surroundings& surroundings, Encoder& out)
      : model_(model), annotations_(annotations), surroundings_(surroundings), out_(out) {
    const Graph& graph = model[model.main];
    inputs_.insert(graph.inputs.begin(), graph.inputs.end());
    for (const NodeId id : graph.nodes) names_.insert(model[id].name);
  }

  void write_graph() {
    HashSet<const char*> written;
    for (const NodeId id : model_[model_.main].nodes) {
      if (const auto shared = surroundings_.shared.find(id); shared != surroundings_.shared.end()) {
        out_.borrow(graph_def::kNode, shared->second);
        written.insert(shared->second.data());
      } else if (model_[id].graph) {
        write_node(id);
      }
    }
    for (const std::string_view node : surroundings_.kept)
      if (!written.contains(node.data())) out_.borrow(graph_def::kNode, node);
    const bool has_library = wire::find(model_.source, graph_def::kLibrary).key != 0;
    if (has_library || !model_.metadata.empty()) out_.message(graph_def::kLibrary, [&] { write_library(); });
    out_.copy_except(model_.source, {graph_def::kNode, graph_def::kLibrary});
  }

 private:
  /// Rewrites leave function bodies alone.
  void write_library() {
    if (surroundings_.needs_every_function)
      write_old_functions();
    else
      for (const Function& function : model_.functions) out_.borrow(graph_def::kFunction, function.source);
    if (!model_.metadata.empty()) out_.message(graph_def::kFunction, [&] { write_metadata(); });
    for (const Field& field : Fields(model_.source))
      if (field.key == graph_def::kLibrary) out_.copy_except(field.data, {graph_def::kFunction});
  }

  void write_old_functions() {
    for (const Field& library : Fields(model_.source)) {
      if (library.key != graph_def::kLibrary) continue;
      for (const Field& function : Fields(library.data)) {
        if (function.key != graph_def::kFunction) continue;
        const std::string_view signature = wire::find(function.data, function_def::kSignature).data;
        if (wire::find(signature, function_def::kName).data != kMetadataFunction) out_.copy(function.whole);
      }
    }
  }

  void write_metadata() {
    out_.message(function_def::kSignature, [&] { out_.text(function_def::kName, kMetadataFunction); });
    out_.message(function_def::kNode, [&] {
      out_.text(node_def::kName, "metadata");
      out_.text(node_def::kOp, "NoOp");
      for (const auto& [key, value] : model_.metadata)
        write_attribute(out_, node_def::kAttribute, {"_" + key, std::string_view(value)});
    });
  }

  void write_node(NodeId id) {
    using namespace node_def;
    const Node& node = model_[id];
    const std::vector<Attribute> updates = updated_attributes(node);
    const bool is_as_read = !node.edited && !node.source.empty() && surroundings_.renamed.empty();
    if (is_as_read && updates.empty()) return out_.borrow(graph_def::kNode, node.source);

    out_.message(graph_def::kNode, [&] {
      out_.text(kName, name_of(id));
      out_.text(kOp, node.op);
      for (const ValueId input : node.inputs) out_.text(kInput, reference(model_[input]));
      for (const NodeId earlier : *node.after) out_.text(kInput, "^" + std::string(name_of(earlier)));
      for (const Attribute& attribute : node.attributes)
        if (std::ranges::find(updates, attribute.name, &Attribute::name) == updates.end())
          write_attribute(out_, kAttribute, attribute);
      for (const Attribute& attribute : updates)
        if (!std::holds_alternative<std::monostate>(attribute.value)) write_attribute(out_, kAttribute, attribute);
      out_.copy_except(node.source, {kName, kOp, kInput, kAttribute});
    });
  }

  std::string_view name_of(NodeId id) const { return surroundings_.name_of(model_, id); }

  bool is_fed(const Node& node) const { return node.outputs.size() == 1 && inputs_.contains(node.outputs[0]); }

  std::string reference(const Value& value) const {
    std::string name(name_of(value.producer));
    return value.port == 0 ? name : name + ":" + std::to_string(value.port);
  }

  const Annotation* annotation_of(ValueId value) const {
    return annotations_.of.has(value) ? annotations_.of[value] : nullptr;
  }
  const Annotation* type_of(ValueId value) const {
    return annotation_of(value) != nullptr ? annotation_of(value) : model_[value].declared;
  }

  /// The attributes to write in place of the node's own. One without a value is dropped.
  std::vector<Attribute> updated_attributes(const Node& node) const {
    std::vector<Attribute> updates;
    if (const auto* places = find_attribute<std::vector<std::string_view>>(node, kColocation)) {
      std::vector<std::string_view> left = *places;
      std::erase_if(left, [&](std::string_view place) {
        return place.starts_with(kColocatedWith) && !names_.contains(place.substr(kColocatedWith.size()));
      });
      if (left.size() < places->size()) updates.push_back({kColocation, left.empty() ? AttributeValue() : left});
    }
    const bool annotated = std::ranges::any_of(node.outputs, [&](ValueId value) { return annotation_of(value); });
    if (annotated || (node.edited && node.find(kOutputShapes) != nullptr)) {
      std::vector<const Annotation*> shapes;
      for (const ValueId value : node.outputs) shapes.push_back(type_of(value));
      updates.push_back({kOutputShapes, std::move(shapes)});
    }
    if (is_fed(node) && is_reshaped(node)) updates.push_back({"shape", type_of(node.outputs[0])});
    return updates;
  }

  /// Whether a placeholder's type says other than its attribute.
  bool is_reshaped(const Node& node) const {
    const Annotation* type = type_of(node.outputs[0]);
    if (type == nullptr || !type->shape) return false;
    const auto* old = find_attribute<const Annotation*>(node, "shape");
    return old == nullptr || !(*old)->shape ||
           !std::ranges::equal(*type->shape, *(*old)->shape, {}, &DeclaredSize::value, &DeclaredSize::value);
  }

  const Model& model_;
  const Annotations& annotations_;
  const Surroundings& surroundings_;
  Encoder& out_;
  HashSet<ValueId> inputs_;
  HashSet<std::string_view> names_;
};

}  // namespace

Encoder encode(const Model& model, const Annotations& annotations) {
  Encoder out;
  write_graph(out, model, annotations, {});
  return out;
}

void write_graph(Encoder& out, const Model& model, const Annotations& annotations, const Surroundings& surroundings) {
  GraphDefWriter(model, annotations, surroundings, out).write_graph();
}

}  // namespace sw::tensorflow

#include "formats/tensorflow/meta_graph.h"

#include <algorithm>
#include <protozero/exception.hpp>

#include "formats/tensorflow/attributes.h"
#include "formats/tensorflow/schema.h"
#include "formats/tensorflow/tensorflow.h"
#include "support/hash_map.h"
#include "support/text.h"

namespace sw::tensorflow {
namespace {

/// `node` of `node`, `node:port` and `^node`.
std::string_view node_named_by(std::string_view reference) {
  if (reference.starts_with('^')) reference.remove_prefix(1);
  return reference.substr(0, reference.find(':'));
}

bool is_served_entry(const Field& field, const SavedModelParts& parts) {
  return field.key == saved_model::kSignature &&
         wire::find(field.data, wire::kEntryValue).data.data() == parts.signature.data();
}

/// The nodes of the old graph that anything but the served signature may need.
class KeptNodes {
 public:
  KeptNodes(std::string_view graph, const SavedModelParts& parts) {
    for (const Field& field : Fields(graph))
      if (field.key == graph_def::kNode) old_.emplace(wire::find(field.data, node_def::kName).data, field.data);
    for (const std::string_view name : parts.other_nodes) keep(name);
    for (const Field& field : Fields(parts.meta_graph)) {
      const bool names_no_node = field.key == saved_model::kGraph || field.key == saved_model::kMetaInfo ||
                                 field.key == saved_model::kObjectGraph;
      if (!names_no_node && !is_served_entry(field, parts)) keep_mentioned(field.data, 0);
    }
    while (!unvisited_.empty()) {
      const std::string_view node = unvisited_.back();
      unvisited_.pop_back();
      keep_needs(node);
    }
  }

  /// Empty unless a node of that name is kept.
  std::string_view message_of(std::string_view name) const { return kept_.contains(name) ? old_.at(name) : ""; }

 private:
  void keep(std::string_view name) {
    const auto found = old_.find(name);
    if (found != old_.end() && kept_.insert(found->first).second) unvisited_.push_back(found->second);
  }

  /// Collections hold messages of any type, as bytes. So each field is tried both as a name and as a message: a node
  /// that is kept by chance does no harm.
  void keep_mentioned(std::string_view bytes, int depth) {
    keep(node_named_by(bytes));
    if (depth == kMaxNesting) return;
    try {
      for (const Field& field : Fields(bytes))
        if (field.is_delimited()) keep_mentioned(field.data, depth + 1);
    } catch (const protozero::exception&) {
      return;  // It was no message.
    }
  }

  void keep_needs(std::string_view node) {
    for (const Field& field : Fields(node)) {
      if (field.key == node_def::kInput) keep(node_named_by(field.data));
      if (field.key != node_def::kAttribute || wire::find(field.data, wire::kEntryKey).data != kColocation) continue;
      for (const Field& place :
           Fields(wire::find(wire::find(field.data, wire::kEntryValue).data, attr_value::kList).data))
        if (place.data.starts_with(kColocatedWith)) keep(place.data.substr(kColocatedWith.size()));
    }
  }

  HashMap<std::string_view, std::string_view> old_;
  HashSet<std::string_view> kept_;
  std::vector<std::string_view> unvisited_;
};

/// The nodes that may compute something else than in the file: those that were edited, and all that follow them.
/// A fed tensor is what it was, whichever node stands for it.
HashSet<NodeId> changed_nodes(const Model& model) {
  const Graph& graph = model[model.main];
  HashSet<NodeId> fed;
  for (const ValueId input : graph.inputs) fed.insert(model[input].producer);
  HashMap<NodeId, std::vector<NodeId>> followers;
  std::vector<NodeId> unvisited;
  for (const NodeId id : graph.nodes) {
    const Node& node = model[id];
    if (fed.contains(id) || !node.graph) continue;
    for (const ValueId input : node.inputs) followers[model[input].producer].push_back(id);
    for (const NodeId earlier : *node.after) followers[earlier].push_back(id);
    if (node.edited || node.source.empty()) unvisited.push_back(id);
  }
  HashSet<NodeId> changed;
  while (!unvisited.empty()) {
    const NodeId id = unvisited.back();
    unvisited.pop_back();
    if (changed.insert(id).second) unvisited.insert(unvisited.end(), followers[id].begin(), followers[id].end());
  }
  return changed;
}

Surroundings surroundings_of(const Model& model, const SavedModelParts& parts) {
  const KeptNodes kept(model.source, parts);
  Surroundings surroundings{.needs_every_function = true};
  HashSet<std::string> names;
  for (const Field& field : Fields(model.source)) {
    if (field.key != graph_def::kNode) continue;
    const std::string_view name = wire::find(field.data, node_def::kName).data;
    names.emplace(name);
    if (!kept.message_of(name).empty()) surroundings.kept.push_back(field.data);
  }
  for (const NodeId id : model[model.main].nodes) names.emplace(model[id].name);

  const HashSet<NodeId> changed = changed_nodes(model);
  for (const NodeId id : model[model.main].nodes) {
    const std::string_view old = kept.message_of(model[id].name);
    if (old.empty() || !model[id].graph) continue;
    if (!changed.contains(id)) {
      surroundings.shared.emplace(id, old);
      continue;
    }
    std::string name;
    for (int suffix = 1; name.empty() || !names.insert(name).second; ++suffix)
      name = format("{}_{}", model[id].name, suffix);
    surroundings.renamed.emplace(id, std::move(name));
  }
  return surroundings;
}

class MetaGraphWriter {
 public:
  MetaGraphWriter(const Model& model, const Annotations& annotations, Encoder& out)
      : model_(model),
        annotations_(annotations),
        parts_(*provenance_of(model).saved_model),
        surroundings_(surroundings_of(model, parts_)),
        out_(out) {}

  void write() {
    for (const Field& field : Fields(parts_.meta_graph)) {
      if (field.key == saved_model::kGraph)
        out_.message(field.key, [&] { write_graph(out_, model_, annotations_, surroundings_); });
      else if (is_served_entry(field, parts_))
        write_entry(field.key, wire::find(field.data, wire::kEntryKey).data, [&] { write_signature(); });
      else
        out_.copy(field.whole);
    }
  }

 private:
  void write_entry(Key key, std::string_view name, FunctionRef<void()> write_value) {
    out_.message(key, [&] {
      out_.text(wire::kEntryKey, name);
      out_.message(wire::kEntryValue, write_value);
    });
  }

  void write_signature() {
    write_tensors(saved_model::kInput, model_[model_.main].inputs);
    write_tensors(saved_model::kOutput, model_[model_.main].outputs);
    out_.copy_except(parts_.signature, {saved_model::kInput, saved_model::kOutput});
  }

  /// A tensor keeps its key. One that `--output` added has its own name for a key.
  void write_tensors(Key key, std::span<const ValueId> values) {
    HashMap<std::string_view, ValueId> by_name;
    for (const ValueId value : values) {
      by_name.emplace(model_[value].name, value);
      if (model_[value].port == 0) by_name.emplace(node_named_by(model_[value].name), value);
    }
    HashSet<ValueId> listed;
    for (const Field& entry : Fields(parts_.signature)) {
      if (entry.key != key) continue;
      const std::string_view info = wire::find(entry.data, wire::kEntryValue).data;
      const auto found = by_name.find(wire::find(info, saved_model::kTensorName).data);
      if (found == by_name.end()) continue;
      listed.insert(found->second);
      write_entry(key, wire::find(entry.data, wire::kEntryKey).data, [&] { write_tensor(found->second, info); });
    }
    for (const ValueId value : values)
      if (listed.insert(value).second) write_entry(key, model_[value].name, [&] { write_tensor(value, {}); });
  }

  void write_tensor(ValueId id, std::string_view old) {
    using namespace saved_model;
    const Value& value = model_[id];
    out_.text(kTensorName, format("{}:{}", surroundings_.name_of(model_, value.producer), value.port));
    const bool is_annotated = annotations_.of.has(id) && annotations_.of[id] != nullptr;
    const Annotation* type = is_annotated ? annotations_.of[id] : value.declared;
    if (old.empty() && type != nullptr) out_.integer(kTensorDType, code_of(type->dtype));
    if (!old.empty() && (type == nullptr || !type->shape)) return out_.copy_except(old, {kTensorName});
    out_.message(kTensorShape, [&] { write_shape(out_, type); });
    out_.copy_except(old, {kTensorName, kTensorShape});
  }

  const Model& model_;
  const Annotations& annotations_;
  const SavedModelParts& parts_;
  const Surroundings surroundings_;
  Encoder& out_;
};

}  // namespace

Encoder encode_saved_model(const Model& model, const Annotations& annotations) {
  const SavedModelParts& parts = *provenance_of(model).saved_model;
  Encoder out;
  for (const Field& field : Fields(parts.message)) {
    if (field.data.data() == parts.meta_graph.data())
      out.message(field.key, [&] { MetaGraphWriter(model, annotations, out).write(); });
    else
      out.copy(field.whole);
  }
  return out;
}

}  // namespace sw::tensorflow

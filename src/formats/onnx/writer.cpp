// Each message is written from the model where the model represents it, and from its source where
// not. Nodes and weights that did not change are runs of the old file's bytes.
#include <algorithm>

#include "formats/onnx/attribute_writer.h"
#include "formats/onnx/onnx.h"
#include "formats/onnx/opsets.h"
#include "formats/onnx/schema.h"
#include "formats/onnx/tensor_reader.h"
#include "formats/onnx/type_writer.h"
#include "formats/reading.h"
#include "support/paths.h"
#include "support/staged_files.h"

namespace sw::onnx {
namespace {

/// The ValueInfoProtos of one of a graph's lists, by name.
class OldInfos {
 public:
  void add(std::string_view info) { infos_.emplace(wire::find(info, value_info_proto::kName).data, info); }
  std::string_view operator[](std::string_view name) const {
    const auto found = infos_.empty() ? infos_.end() : infos_.find(name);
    return found == infos_.end() ? std::string_view() : found->second;
  }

 private:
  HashMap<std::string_view, std::string_view> infos_;
};

/// What a writer needs from the message that a graph was read from.
struct OldGraph {
  OldInfos inputs, outputs, value_infos;
  std::vector<std::string_view> other_fields;

  explicit OldGraph(std::string_view message) {
    for (const Field& field : Fields(message)) {
      switch (field.key) {
        case graph_proto::kNode:
        case graph_proto::kName:
        case graph_proto::kInitializer:
        case graph_proto::kSparseInitializer: break;
        case graph_proto::kInput: inputs.add(field.data); break;
        case graph_proto::kOutput: outputs.add(field.data); break;
        case graph_proto::kValueInfo: value_infos.add(field.data); break;
        default: other_fields.push_back(field.whole);
      }
    }
  }
};

class OnnxWriter {
 public:
  OnnxWriter(const Model& model, const Annotations& annotations, TensorWriter& tensors, Encoder& out)
      : model_(model), annotations_(annotations), tensors_(tensors), out_(out), infos_(out) {}

  void write_model() {
    using namespace model_proto;
    out_.reserve(model_.values.size() * 160);
    out_.integer(kIrVersion, model_.ir_version);
    out_.copy_except(model_.source, {kIrVersion, kGraph, kOpsetImport, kMetadata, kTraining, kFunction});
    out_.message(kGraph, [&] { write_graph(model_.main); });
    write_opsets(out_, kOpsetImport, model_.opsets, model_.source);
    for (const auto& [key, value] : model_.metadata) out_.entry(kMetadata, key, value);
    for (const std::string_view training : provenance_of(model_).training) out_.borrow(kTraining, training);
    for (const Function& function : model_.functions) out_.message(kFunction, [&] { write_function(function); });
  }

 private:
  void write_graph(GraphId id) {
    using namespace graph_proto;
    const Graph& graph = model_[id];
    const bool is_main = id == model_.main;
    const OldGraph old(graph.source);
    const HashSet<ValueId> inputs(graph.inputs.begin(), graph.inputs.end());
    // In an old model each initializer is an input, but a subgraph's inputs are fixed by its owner.
    std::vector<ValueId> stored, as_inputs;
    for (const ValueId value : graph.initializers) {
      const bool unlisted = model_.ir_version < model_.dialect->free_initializers_since && !inputs.contains(value);
      if (unlisted && is_main) as_inputs.push_back(value);
      if (unlisted && !is_main)
        write_constant_node(kNode, value);
      else
        stored.push_back(value);
    }

    write_nodes(kNode, graph);
    out_.optional_text(kName, graph.name.empty() && graph.source.empty() ? "graph" : graph.name);
    for (const ValueId value : stored) write_initializer(model_[value]);
    // ONNX's checker wants a shape on each input and output of a model.
    const OldShape old_shape = is_main ? OldShape::Keep : OldShape::Drop;
    for (const ValueId value : graph.inputs) write_port(kInput, value, old.inputs, old_shape);
    for (const ValueId value : as_inputs) write_port(kInput, value, old.inputs, old_shape);
    for (const ValueId value : graph.outputs) write_port(kOutput, value, old.outputs, old_shape);
    for (const ValueId value : graph.initializers)
      if (!old.value_infos[model_[value].name].empty()) write_value_info(kValueInfo, value, old.value_infos);
    write_inner_infos(kValueInfo, graph, old.value_infos, HashSet<ValueId>(graph.outputs.begin(), graph.outputs.end()));
    for (const std::string_view field : old.other_fields) out_.copy(field);
  }

  void write_function(const Function& function) {
    using namespace function_proto;
    const Graph& body = model_[function.body];
    out_.text(kName, function.name);
    for (const ValueId value : body.inputs) out_.text(kInput, model_[value].name);
    for (const ValueId value : body.outputs) out_.text(kOutput, model_[value].name);
    for (const Attribute& attribute : function.attributes) {
      if (std::holds_alternative<std::monostate>(attribute.value) && attribute.source.empty())
        out_.text(kAttribute, attribute.name);
      else
        write_attribute(out_, kDefault, attribute, tensors_);
    }
    for (const ValueId value : body.initializers) write_constant_node(kNode, value);
    write_nodes(kNode, body);
    write_opsets(out_, kOpsetImport, function.opsets, function.source);
    write_domain(kDomain, function.domain, function.source);
    out_.optional_text(kOverload, function.overload);

    OldInfos old;
    for (const Field& field : Fields(function.source))
      if (field.key == kValueInfo) old.add(field.data);
    for (const ValueId value : body.inputs) write_value_info(kValueInfo, value, old);
    write_inner_infos(kValueInfo, body, old, {});
    out_.copy_except(function.source, {kName, kInput, kOutput, kAttribute, kDefault, kNode, kOpsetImport, kDomain,
                                       kOverload, kValueInfo});
  }

  void write_initializer(const Value& value) {
    const Constant& constant = *value.initializer;
    if (!constant.payload && wire::find(constant.source, tensor_proto::kName).data == value.name &&
        tensors_.is_unchanged(constant))
      return out_.borrow(graph_proto::kInitializer, constant.source);
    const Key key = sparse_parts(constant) != nullptr ? graph_proto::kSparseInitializer : graph_proto::kInitializer;
    out_.message(key, [&] { tensors_.write(out_, constant, value.name); });
  }

  void write_constant_node(Key key, ValueId id) {
    const Constant* constant = model_[id].initializer;
    const std::string_view attribute = sparse_parts(*constant) != nullptr ? "sparse_value" : "value";
    write_node(key, {.op = "Constant", .outputs = {id}, .attributes = {{attribute, constant}}});
  }

  void write_nodes(Key key, const Graph& graph) {
    for (const NodeId id : graph.nodes)
      if (model_[id].graph) write_node(key, model_[id]);
  }

  void write_node(Key key, const Node& node) {
    using namespace node_proto;
    const auto unchanged = [&](const Attribute& attribute) { return is_unchanged(attribute, tensors_); };
    if (!node.edited && !node.source.empty() && std::ranges::all_of(node.attributes, unchanged))
      return out_.borrow(key, node.source);

    out_.message(key, [&] {
      for (const ValueId input : node.inputs) out_.text(kInput, input ? model_[input].name : "");
      for (const ValueId output : node.outputs) out_.text(kOutput, output ? model_[output].name : "");
      out_.optional_text(kName, node.name);
      out_.text(kOp, node.op);
      write_attributes(node.attributes);
      write_domain(kDomain, node.domain, node.source);
      out_.optional_text(kOverload, *node.overload);
      out_.copy_except(node.source, {kInput, kOutput, kName, kOp, kAttribute, kDomain, kOverload});
    });
  }

  /// Keeps the file's spelling of the default domain.
  void write_domain(Key key, std::string_view domain, std::string_view source) {
    const Field old = wire::find(source, key);
    if (canonical_domain(old.data) == domain)
      out_.copy(old.whole);
    else
      out_.optional_text(key, domain);
  }

  void write_attributes(std::span<const Attribute> attributes) {
    while (!attributes.empty()) {
      size_t count = 1;
      if (attributes[0].is_graph()) {
        while (count < attributes.size() && attributes[count].is_graph() &&
               attributes[count].name == attributes[0].name)
          ++count;
        out_.message(node_proto::kAttribute, [&] { write_subgraphs(attributes.first(count)); });
      } else {
        write_attribute(out_, node_proto::kAttribute, attributes[0], tensors_);
      }
      attributes = attributes.subspan(count);
    }
  }

  /// The attributes share a name: they are one graph, or a list.
  void write_subgraphs(std::span<const Attribute> graphs) {
    using namespace attribute_proto;
    const bool is_list = graphs.size() > 1 || wire::find(graphs[0].source, kGraphs).key != 0;
    out_.text(kName, graphs[0].name);
    for (const Attribute& graph : graphs)
      out_.message(is_list ? kGraphs : kGraph, [&] { write_graph(std::get<GraphId>(graph.value)); });
    out_.integer(kType, static_cast<int64_t>(is_list ? AttributeType::Graphs : AttributeType::Graph));
    out_.copy_except(graphs[0].source, {kName, kGraph, kGraphs, kType});
  }

  const Annotation* type_of(ValueId id) const {
    return annotations_.of.has(id) && annotations_.of[id] != nullptr ? annotations_.of[id] : model_[id].declared;
  }

  /// An input or an output.
  void write_port(Key key, ValueId id, const OldInfos& old, OldShape old_shape) {
    const Value& value = model_[id];
    const Annotation* type = type_of(id);
    if (type == nullptr && value.initializer != nullptr) type = type_of(*value.initializer);
    infos_.write(key, value.name, type, old[value.name], old_shape);
  }

  const Annotation* type_of(const Constant& constant) {
    std::vector<DeclaredSize> shape;
    for (const int64_t size : constant.shape) shape.push_back({size});
    return storage_.keep(Annotation{.dtype = constant.dtype, .shape = std::move(shape)});
  }

  void write_value_info(Key key, ValueId id, const OldInfos& old) {
    const std::string_view name = model_[id].name;
    if (const std::string_view info = old[name]; !info.empty())
      infos_.write(key, name, type_of(id), info, OldShape::Drop);
    else
      infos_.write_if_complete(key, name, type_of(id));
  }

  void write_inner_infos(Key key, const Graph& graph, const OldInfos& old, const HashSet<ValueId>& skipped) {
    for (const NodeId node : graph.nodes)
      for (const ValueId value : model_[node].outputs)
        if (value && model_[node].graph && !skipped.contains(value)) write_value_info(key, value, old);
  }

  const Model& model_;
  const Annotations& annotations_;
  TensorWriter& tensors_;
  Encoder& out_;
  ValueInfoWriter infos_;
  Storage storage_;
};

Encoder encode_with(const Model& model, const Annotations& annotations, TensorWriter& tensors) {
  Encoder out;
  OnnxWriter(model, annotations, tensors, out).write_model();
  return out;
}

Encoder encode_for_stream(const Model& model, const std::string& path, const Annotations& annotations, size_t limit) {
  TensorWriter tensors(TensorWriter::Embed::All);
  Encoder out = encode_with(model, annotations, tensors);
  if (out.size() > limit)
    refuse("cannot write {}: the model is over 2 GB, so it needs a folder for its weights", quote(path));
  tensors.check_unchanged_files();
  return out;
}

/// `out` is the model as `tensors` now writes it.
Encoder within_limit(Encoder out, const Sibling& target, TensorWriter& tensors, DataPlacement& placement,
                     size_t limit) {
  if (out.size() > limit) {
    tensors.spill(placement, target.model->file.get());
    out = encode_with(*target.model, *target.annotations, tensors);
  }
  if (out.size() > limit)
    refuse("cannot write {}: even without its weights the model is over 2 GB", quote(target.path));
  return out;
}

Encoder encode_for_folder(const Model& model, const std::string& path, const Annotations& annotations,
                          StagedFiles& files, size_t limit) {
  DataPlacement placement(path, provenance_of(model), files);
  TensorWriter tensors(TensorWriter::Embed::Small);
  Encoder out = encode_with(model, annotations, tensors);
  if (tensors.place_external(placement)) out = encode_with(model, annotations, tensors);
  return within_limit(std::move(out), {&model, path, &annotations}, tensors, placement, limit);
}

}  // namespace

void write(const Model& model, const std::string& path, const Annotations& annotations, StagedFiles& files,
           size_t limit) {
  AtomicFile& file = files.add(path, provenance_of(model).privacy);
  Encoder out = is_stream(path) ? encode_for_stream(model, path, annotations, limit)
                                : encode_for_folder(model, path, annotations, files, limit);
  write_pieces(file, out.pieces(), model.file.get());
}

void write_sharing(std::span<const Sibling> siblings, StagedFiles& files) {
  const Model& first = *siblings.front().model;
  std::vector<TensorWriter> writers(siblings.size(), TensorWriter(TensorWriter::Embed::Small));
  for (size_t i = 0; i < siblings.size(); ++i) encode_with(*siblings[i].model, *siblings[i].annotations, writers[i]);
  DataPlacement common(std::filesystem::path(siblings.front().path).replace_filename("weights"), provenance_of(first),
                       files);
  TensorWriter::place_together(writers, common, first.file.get());

  for (size_t i = 0; i < siblings.size(); ++i) {
    const auto& [model, path, annotations] = siblings[i];
    DataPlacement own(path, provenance_of(*model), files);
    Encoder out =
        within_limit(encode_with(*model, *annotations, writers[i]), siblings[i], writers[i], own, kMaxMessageBytes);
    write_pieces(files.add(path, provenance_of(*model).privacy), out.pieces(), model->file.get());
  }
}

std::string encode(const Model& model, const Annotations& annotations) {
  for (const TensorWriter::Embed embed : {TensorWriter::Embed::All, TensorWriter::Embed::Small}) {
    TensorWriter tensors(embed);
    Encoder out = encode_with(model, annotations, tensors);
    tensors.check_unchanged_files();
    if (out.size() <= kMaxMessageBytes) return out.str();
  }
  throw JobError("the model is over 2 GB: write it to a file, with external data");
}

}  // namespace sw::onnx

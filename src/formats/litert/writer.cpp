// The file is built anew from the model and from the tables that it was read from. Weights stay views.
#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "formats/litert/appended_zip.h"
#include "formats/litert/litert.h"
#include "formats/litert/options.h"
#include "formats/litert/tensor_list.h"
#include "formats/litert/tensors.h"
#include "graph/rewriter.h"
#include "support/error.h"

namespace sw::litert {
namespace {

constexpr int32_t kVaries = -1;
constexpr int32_t kLeftToRuntime = -1;

size_t padding_after(size_t used) { return (kDataAlignment - used % kDataAlignment) % kDataAlignment; }

int32_t to_int32(int64_t number, std::string_view tensor) {
  if (number > std::numeric_limits<int32_t>::max())
    throw JobError(format("{} needs the number {}, and a LiteRT file has only 32 bits for it", quote(tensor), number));
  return static_cast<int32_t>(number);
}

/// The subgraphs of the written file.
///
/// The model has a copy of a subgraph for each caller. Those that the main graph runs have shapes of their own, and are
/// written apart. The others are one subgraph again, which matters for CALL_ONCE: it runs once for each index.
class SubgraphList {
 public:
  explicit SubgraphList(const Model& model) : model_(model) {
    add(model.main, true);
    for (const Function& function : model.functions) add(function.body, false);
    // In the file's order, so that an unedited model keeps every index.
    for (auto& [key, subgraph] : subgraphs_) {
      subgraph.index = static_cast<int32_t>(graphs_.size());
      graphs_.push_back(subgraph.graph);
    }
  }

  std::span<const GraphId> graphs() const { return graphs_; }
  int32_t index_of(GraphId graph) const { return subgraphs_.at(keys_.at(graph)).index; }
  /// Of the entry point that was read from `source`.
  int32_t index_of(const FlatTable& source) const { return subgraphs_.at({source.entry().data(), {}}).index; }

 private:
  /// The subgraph in the file, and the copy if it is written apart.
  using Key = std::pair<const char*, GraphId>;
  struct Subgraph {
    GraphId graph;
    int32_t index = 0;
  };

  void add(GraphId graph, bool is_analysed) {
    const bool is_apart = is_analysed && graph != model_.main;
    const Key key = keys_[graph] = {model_[graph].source.data(), is_apart ? graph : GraphId()};
    if (!subgraphs_.try_emplace(key, Subgraph{graph}).second) return;
    for (const NodeId node : model_[graph].nodes)
      for (const GraphId inner : model_[node].subgraphs()) add(inner, is_analysed && model_[node].op != "CALL_ONCE");
  }

  const Model& model_;
  std::map<Key, Subgraph> subgraphs_;
  HashMap<GraphId, Key> keys_;
  std::vector<GraphId> graphs_;
};

class ModelWriter {
 public:
  /// With `far_start`, the weights follow the FlatBuffer from that place in the file on.
  ModelWriter(const Model& model, const Annotations& annotations, std::optional<size_t> far_start)
      : model_(model), annotations_(annotations), file_(model.source), subgraphs_(model), far_end_(far_start) {}

  /// The FlatBuffer alone.
  std::vector<std::string_view> run(Storage& storage) {
    using enum Holds;
    FlatFields fields =
        out_.copy(root_, {Int32, Apart, Apart, Text, Apart, Apart, Apart, Apart, Apart, Apart}, "the model");
    refuse_what_cannot_move();
    copy_codes();
    buffers_.push_back(out_.table({}));
    for (const GraphId graph : subgraphs_.graphs()) lists_.emplace_back(model_, graph, file_);
    std::vector<FlatRef> subgraphs;
    for (size_t i = 0; i < lists_.size(); ++i) subgraphs.push_back(write_graph(subgraphs_.graphs()[i], lists_[i]));
    fields.set(ModelField::Subgraphs, out_.tables(subgraphs));
    fields.set(ModelField::Signatures, write_signatures());
    fields.set(ModelField::Metadata, write_metadata(storage));
    if (root_.has(ModelField::MetadataBuffers)) {
      std::vector<uint32_t> listed = root_.numbers<uint32_t>(ModelField::MetadataBuffers);
      for (uint32_t& index : listed) index = buffer_for(old_buffer(index));
      fields.set(ModelField::MetadataBuffers, out_.numbers<uint32_t>(listed));
    }
    fields.set(ModelField::Codes, out_.tables(codes_));
    fields.set(ModelField::Buffers, out_.tables(buffers_));
    return out_.finish(out_.table(fields), storage);
  }

  /// What follows it, each piece at the next aligned place.
  std::span<const std::string_view> far_pieces() const { return far_; }

 private:
  void refuse_what_cannot_move() const {
    if (!root_.tables(ModelField::ExternalBuffers).empty() || !root_.tables(ModelField::ExternalGroups).empty())
      throw JobError("nothing was written: the model keeps weights in other files, which a copy would not find");
    for (const FlatTable& buffer : root_.tables(ModelField::Buffers))
      if (buffer.has_any_from(BufferField::End)) refuse_to_lose("a field of a buffer");
    for (const FlatTable& entry : root_.tables(ModelField::Metadata))
      if (entry.has_any_from(MetadataField::End)) refuse_to_lose("a field of the metadata");
    if (has_offline_plan(model_) && std::ranges::count(model_.nodes, "ethos-u", &Node::op) > 0)
      throw JobError("nothing was written: the model is compiled for an NPU, which relies on its memory plan");
  }

  std::string_view old_buffer(uint32_t index) const {
    return index < old_buffers_.size() ? old_buffers_[index] : std::string_view();
  }

  void set_bytes(FlatFields& fields, Slot vector, Slot offset, std::string_view bytes) {
    if (!far_end_) return fields.set(vector, out_.borrow(bytes));
    *far_end_ += padding_after(*far_end_);
    fields.set(offset, uint64_t{*far_end_});
    fields.set(offset + 1, uint64_t{bytes.size()});
    *far_end_ += bytes.size();
    far_.push_back(bytes);
  }

  uint32_t buffer_for(std::string_view bytes) {
    if (bytes.empty()) return 0;
    const auto [known, is_new] = buffer_indices_.try_emplace({bytes.data(), bytes.size()}, buffers_.size());
    if (is_new) {
      FlatFields fields;
      set_bytes(fields, BufferField::Data, BufferField::Offset, bytes);
      buffers_.push_back(out_.table(fields));
    }
    return known->second;
  }

  /// A runtime must have a kernel for each code that is listed, so only those in use are.
  void copy_codes() {
    const std::vector<FlatTable> old = root_.tables(ModelField::Codes);
    for (const GraphId graph : subgraphs_.graphs())
      for (const NodeId node : model_[graph].nodes)
        if (const FlatTable source = file_.at(model_[node].source))
          old_codes_.emplace(source.scalar<uint32_t>(OperatorField::Code), 0);
    for (auto& [index, written] : old_codes_) {
      written = static_cast<uint32_t>(codes_.size());
      codes_.push_back(out_.table(
          out_.copy(old[index], {Holds::Int8, Holds::Text, Holds::Int32, Holds::Int32}, "an operator code")));
    }
  }

  uint32_t code_for(const Node& node, const FlatTable& source) {
    if (source) return old_codes_.at(source.scalar<uint32_t>(OperatorField::Code));
    const auto [known, is_new] = new_codes_.try_emplace(node.op, codes_.size());
    if (is_new) {
      const auto code =
          static_cast<int32_t>(std::ranges::find(builtins(), node.op, &Builtin::name) - builtins().begin());
      FlatFields fields;
      fields.set(CodeField::ShortCode, static_cast<int8_t>(std::min(code, kLargestShortCode)));
      fields.set(CodeField::Code, code);
      // Version 1 of this one had another code, and no runtime takes it.
      if (node.op == "BROADCAST_TO") fields.set(CodeField::Version, int32_t{2});
      codes_.push_back(out_.table(fields));
    }
    return known->second;
  }

  FlatRef write_graph(GraphId id, const TensorList& list) {
    using enum Holds;
    const auto& graph = model_[id];
    FlatFields fields = out_.copy(file_.at(graph.source), {Apart, Apart, Apart, Apart, Text, Int32}, "a subgraph");
    // `NAME#INDEX` would come to mean another tensor, so the interface takes its keys as names.
    HashSet<ValueId> keyed;
    if (id == model_.main && !list.is_unchanged()) {
      keyed.insert(graph.inputs.begin(), graph.inputs.end());
      keyed.insert(graph.outputs.begin(), graph.outputs.end());
    }
    std::vector<FlatRef> tensors;
    for (const TensorList::Entry& entry : list.entries())
      tensors.push_back(write_tensor(entry, list, !entry.source || keyed.contains(entry.value)));
    std::vector<FlatRef> operators;
    for (const NodeId node : graph.nodes) operators.push_back(write_operator(model_[node], list));
    fields.set(GraphField::Tensors, out_.tables(tensors));
    fields.set(GraphField::Operators, out_.tables(operators));
    fields.set(GraphField::Inputs, out_.numbers<int32_t>(list.indices_of(graph.inputs)));
    fields.set(GraphField::Outputs, out_.numbers<int32_t>(list.indices_of(graph.outputs)));
    return out_.table(fields);
  }

  FlatRef write_tensor(const TensorList::Entry& entry, const TensorList& list, bool takes_key) {
    const auto& [id, source] = entry;
    FlatFields fields = copy_tensor(out_, source, [&](int32_t old) { return list.renumber(old); });
    const std::string_view name = takes_key ? model_[id].name : source.bytes(TensorField::Name);
    if (takes_key || source.has(TensorField::Name)) fields.set(TensorField::Name, out_.text(name));

    std::string_view data = old_buffer(source.scalar<uint32_t>(TensorField::Buffer));
    Annotation type = id ? type_of(id) : Annotation();
    if (const Constant* constant = id ? model_[id].initializer : nullptr) {
      data = constant->source.empty() ? constant->bytes().value_or("") : constant->source;
      type = {.dtype = constant->dtype, .shape = std::vector<DeclaredSize>()};
      for (const int64_t size : constant->shape) type.shape->push_back({size});
    }
    if (!data.empty()) fields.set(TensorField::Buffer, buffer_for(data));
    if (!source) fields.set(TensorField::Type, code_of(type.dtype).value());
    if (!source && model_[id].quantization)
      fields.set(TensorField::Quantization, write_quantization(out_, *model_[id].quantization));
    write_shapes(fields, source, type, name);
    return out_.table(fields);
  }

  Annotation type_of(ValueId value) const {
    const Annotation* type = annotations_.of.has(value) ? annotations_.of[value] : nullptr;
    if (!type) type = model_[value].declared;
    return type ? *type : Annotation();
  }

  /// Where a size varies, `shape` keeps the file's number: a runtime that is not told to resize goes on using that.
  void write_shapes(FlatFields& fields, const FlatTable& source, const Annotation& type, std::string_view name) {
    std::vector<int32_t> shape = source.numbers<int32_t>(TensorField::Shape);
    std::vector<int32_t> signature = source.numbers<int32_t>(TensorField::Signature);
    if (type.shape) {
      if (shape.size() != type.shape->size()) shape.assign(type.shape->size(), 1);
      signature.clear();
      for (const DeclaredSize& size : *type.shape) {
        if (size.value) shape[signature.size()] = to_int32(*size.value, name);
        signature.push_back(size.value ? shape[signature.size()] : kVaries);
      }
      if (shape.empty() || !source) fields.set(TensorField::HasRank, uint8_t{1});
    }
    fields.set(TensorField::Shape, out_.numbers<int32_t>(shape));
    if (std::ranges::count(signature, kVaries) > 0)
      fields.set(TensorField::Signature, out_.numbers<int32_t>(signature));
  }

  FlatRef write_operator(const Node& node, const TensorList& list) {
    using enum Holds;
    const FlatTable source = file_.at(node.source);
    FlatFields fields = out_.copy(
        source, {Apart, Apart, Apart, Apart, Apart, Apart, Int8, Bytes, Apart, Apart, Apart, Apart, Apart, Int32},
        "an operator");
    fields.set(OperatorField::Code, code_for(node, source));
    fields.set(OperatorField::Inputs, out_.numbers<int32_t>(list.indices_of(written_inputs(model_, node, source))));
    fields.set(OperatorField::Outputs, out_.numbers<int32_t>(list.indices_of(node.outputs)));
    std::vector<int32_t> intermediates = source.numbers<int32_t>(OperatorField::Intermediates);
    for (int32_t& index : intermediates) index = list.renumber(index);
    if (!intermediates.empty()) fields.set(OperatorField::Intermediates, out_.numbers<int32_t>(intermediates));
    const std::string_view custom =
        near_or_far_bytes(file_, source, OperatorField::CustomOptions, OperatorField::FarOptionsOffset);
    if (!custom.empty()) set_bytes(fields, OperatorField::CustomOptions, OperatorField::FarOptionsOffset, custom);
    set_options(fields, node, source);
    return out_.table(fields);
  }

  void set_options(FlatFields& fields, Node node, const FlatTable& source) {
    const OptionsTable* schema = node.domain.empty() ? options_of(node.op) : nullptr;
    if (has_unknown_options(source, schema)) refuse_to_lose(format("an option of {}", printable(node.op)));
    for (const Slot slot : {OperatorField::OptionsType, OperatorField::Options2Type}) {
      if (source.scalar<uint8_t>(slot) == 0 || !source.has(slot + 1)) continue;
      fields.set(slot, source.scalar<uint8_t>(slot));
      fields.set(slot + 1, out_.table({}));
    }
    if (!schema) return;
    if (node.op == "RESHAPE") restate_target(node, source);
    // To a kernel, no table means zeros, and an empty one means the defaults.
    if (source && node.attributes.empty()) return;
    fields.set(schema->type_slot(), schema->type);
    fields.set(schema->table_slot(),
               write_options(out_, node, *schema, [&](GraphId graph) { return subgraphs_.index_of(graph); }));
  }

  /// Some delegates read the option even where there is an input.
  void restate_target(Node& node, const FlatTable& source) const {
    const Constant* target = node.inputs.size() == 2 ? model_[node.inputs[1]].initializer : nullptr;
    const bool has_option =
        source.table(OperatorField::Options).has(0) || written_inputs(model_, node, source).size() == 1;
    if (const std::optional<Ints> sizes = target && has_option ? target->integers() : std::nullopt)
      node.attributes.add({"new_shape", std::vector<int64_t>(sizes->begin(), sizes->end())});
  }

  FlatRef write_signatures() {
    using enum Holds;
    const std::vector<FlatTable> old_subgraphs = root_.tables(ModelField::Subgraphs);
    std::vector<FlatRef> signatures;
    for (const FlatTable& source : root_.tables(ModelField::Signatures)) {
      FlatFields fields = out_.copy(source, {Apart, Apart, Text, Text, Apart}, "a signature");
      const int32_t index = subgraphs_.index_of(old_subgraphs[source.scalar<uint32_t>(SignatureField::Subgraph)]);
      fields.set(SignatureField::Subgraph, index);
      for (const Slot slot : {SignatureField::Inputs, SignatureField::Outputs}) {
        std::vector<FlatRef> aliases;
        for (const FlatTable& alias : source.tables(slot)) aliases.push_back(write_alias(alias, lists_[index]));
        fields.set(slot, out_.tables(aliases));
      }
      signatures.push_back(out_.table(fields));
    }
    return out_.tables(signatures);
  }

  FlatRef write_alias(const FlatTable& source, const TensorList& list) {
    FlatFields fields = out_.copy(source, {Holds::Text, Holds::Apart}, "a signature");
    const int32_t tensor = list.renumber(source.scalar<int32_t>(AliasField::Tensor));
    if (tensor < 0)
      throw JobError(format("nothing was written: a signature has {}, which the result lacks",
                            quote(source.bytes(AliasField::Name))));
    fields.set(AliasField::Tensor, tensor);
    return out_.table(fields);
  }

  /// Runtimes read metadata from within the FlatBuffer.
  FlatRef write_metadata(Storage& storage) {
    std::vector<FlatRef> entries;
    const auto add = [&](std::string_view name, std::string_view value) {
      FlatFields buffer;
      buffer.set(BufferField::Data, out_.borrow(value));
      FlatFields entry;
      entry.set(MetadataField::Name, out_.text(name));
      entry.set(MetadataField::Buffer, static_cast<uint32_t>(buffers_.size()));
      buffers_.push_back(out_.table(buffer));
      entries.push_back(out_.table(entry));
    };
    // An old plan speaks of other sizes and another order, and nothing checks it.
    for (const auto& [name, value] : model_.metadata)
      if (name != kPlanMetadata) add(name, value);
    if (annotations_.offsets.size() > 0) add(kPlanMetadata, storage.keep(offline_plan()));
    return out_.tables(entries);
  }

  /// A version, the numbers of subgraphs and of tensors, and each tensor's offset.
  std::string offline_plan() const {
    std::vector<int32_t> words{0, static_cast<int32_t>(lists_.size()), 0};
    for (const TensorList& list : lists_) {
      for (const auto& [value, source] : list.entries()) {
        const std::optional<int64_t> offset =
            annotations_.offsets.has(value) ? annotations_.offsets[value] : std::nullopt;
        words.push_back(offset ? to_int32(*offset, model_[value].name) : kLeftToRuntime);
        ++words[2];
      }
    }
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int32_t)};
  }

  const Model& model_;
  const Annotations& annotations_;
  FlatFile file_;
  const FlatTable root_ = file_.root();
  const std::vector<std::string_view> old_buffers_ = read_buffers(file_, root_);
  const SubgraphList subgraphs_;
  std::vector<TensorList> lists_;
  FlatWriter out_;
  std::vector<FlatRef> codes_;
  std::map<uint32_t, uint32_t> old_codes_;
  std::map<std::string_view, uint32_t> new_codes_;
  std::vector<FlatRef> buffers_;
  std::map<std::pair<const char*, size_t>, uint32_t> buffer_indices_;
  std::optional<size_t> far_end_;
  std::vector<std::string_view> far_;
};

size_t total_size(std::span<const std::string_view> pieces) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  return size;
}

}  // namespace

Encoded encode(const Model& model, const Annotations& annotations, size_t max_flatbuffer_bytes) {
  Encoded file;
  // TensorFlow Lite Micro reads no weights beyond the FlatBuffer, so they go there only if they must.
  file.pieces = ModelWriter(model, annotations, std::nullopt).run(file.storage);
  if (total_size(file.pieces) > max_flatbuffer_bytes) {
    // The FlatBuffer's size does not depend on the offsets in it.
    size_t used = total_size(ModelWriter(model, annotations, 0).run(file.storage));
    ModelWriter writer(model, annotations, used);
    file.pieces = writer.run(file.storage);
    for (const std::string_view piece : writer.far_pieces()) {
      file.pieces.insert(file.pieces.end(), {file.storage.keep(std::string(padding_after(used), '\0')), piece});
      used += padding_after(used) + piece.size();
    }
  }
  for (const std::string_view piece : moved_zip(model.source, total_size(file.pieces), file.storage))
    file.pieces.push_back(piece);
  return file;
}

}  // namespace sw::litert

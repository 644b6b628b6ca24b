#include <algorithm>
#include <deque>
#include <memory>

#include "formats/litert/litert.h"
#include "formats/litert/options.h"
#include "formats/litert/tensors.h"
#include "formats/reading.h"
#include "graph/attributes.h"
#include "support/hash_map.h"

namespace sw::litert {
namespace {

struct OperatorCode {
  std::string_view op;
  std::string_view domain;
  std::string_view novelty;
  const OptionsTable* options = nullptr;
};

/// A subgraph while it is read.
struct OpenGraph {
  GraphId id;
  std::vector<FlatTable> tensors;
  std::vector<std::string_view> keys;
  std::vector<ValueId> values;  ///< Of each tensor that has been given one.
};

class ModelReader {
 public:
  explicit ModelReader(Model& model) : model_(model), file_(model.source) { model.storage.hold(quantizations_); }

  void run() {
    const FlatTable root = file_.root();
    model_.ir_version = root.scalar<uint32_t>(ModelField::Version);
    if (model_.ir_version != kSchemaVersion)
      refuse("its schema has version {}, and LiteRT reads only version {}", model_.ir_version, kSchemaVersion);
    buffers_ = read_buffers(file_, root);
    for (const FlatTable& code : root.tables(ModelField::Codes)) codes_.push_back(read_code(code));
    subgraphs_ = root.tables(ModelField::Subgraphs);
    if (subgraphs_.empty()) refuse("it has no subgraph");
    is_read_.resize(subgraphs_.size());
    model_.main = read_graph(0, 0);
    read_other_entry_points(root);
    read_metadata(root);
  }

 private:
  OperatorCode read_code(const FlatTable& table) {
    const int32_t code =
        std::max<int32_t>(table.scalar<int8_t>(CodeField::ShortCode), table.scalar<int32_t>(CodeField::Code));
    if (code == kCustomCode) return {table.bytes(CodeField::CustomName), kCustomDomain};
    if (code < 0 || code >= std::ssize(builtins())) return {model_.storage.keep(format("BUILTIN_{}", code))};
    const Builtin& builtin = builtins()[code];
    OperatorCode found{.op = builtin.name, .options = options_of(builtin.name)};
    if (const auto version = table.scalar<int32_t>(CodeField::Version, 1);
        version < 1 || version > builtin.newest_version)
      found.novelty = model_.storage.keep(format("LiteRT 2.4 has no kernel for version {} of it", version));
    return found;
  }

  std::string_view buffer(uint32_t index) const {
    if (index >= buffers_.size()) refuse("it refers to buffer {}, and has only {}", index, buffers_.size());
    return buffers_[index];
  }

  /// Other signatures, and then whatever nothing calls.
  void read_other_entry_points(const FlatTable& root) {
    HashSet<int64_t> entries{0};
    const auto add = [&](int64_t index, std::string_view key) {
      if (entries.insert(index).second) model_.functions.push_back({key, "signature", {}, read_graph(index, 0)});
    };
    for (const FlatTable& signature : root.tables(ModelField::Signatures))
      add(signature.scalar<uint32_t>(SignatureField::Subgraph), signature.bytes(SignatureField::Key));
    for (int64_t index = 0; index < std::ssize(subgraphs_); ++index)
      if (!is_read_[index]) add(index, subgraphs_[index].bytes(GraphField::Name));
  }

  void read_metadata(const FlatTable& root) {
    for (const FlatTable& entry : root.tables(ModelField::Metadata)) {
      const std::string_view value = buffer(entry.scalar<uint32_t>(MetadataField::Buffer));
      file_.spend(value.size());
      model_.metadata.push_back({std::string(entry.bytes(MetadataField::Name)), std::string(value)});
    }
  }

  GraphId read_graph(int64_t index, int depth) {
    if (index < 0 || index >= std::ssize(subgraphs_))
      refuse("it refers to subgraph {}, and has only {}", index, subgraphs_.size());
    if (std::ranges::count(callers_, index) > 0) refuse("subgraph {} calls itself", index);
    check_nesting(depth, "subgraphs");
    is_read_[index] = true;
    callers_.push_back(index);
    const FlatTable source = subgraphs_[index];
    file_.spend(sizeof(Graph));
    OpenGraph graph{model_.graphs.add({.name = source.bytes(GraphField::Name), .source = source.entry()}),
                    source.tables(GraphField::Tensors)};
    graph.keys = tensor_keys(graph.tensors, model_.storage);
    graph.values.resize(graph.tensors.size());

    for (const int32_t input : source.numbers<int32_t>(GraphField::Inputs)) {
      const ValueId value = define(graph, input, index == 0);
      model_[graph.id].inputs.push_back(value);
    }
    for (const FlatTable& op : source.tables(GraphField::Operators)) read_operator(graph, op, depth);
    for (const int32_t output : source.numbers<int32_t>(GraphField::Outputs)) {
      const ValueId value = use(graph, output);
      model_[graph.id].outputs.push_back(value);
    }
    callers_.pop_back();
    return graph.id;
  }

  static const FlatTable& tensor_at(const OpenGraph& graph, int32_t index) {
    if (index < 0 || index >= std::ssize(graph.tensors))
      refuse("a subgraph refers to tensor {}, and has only {}", index, graph.tensors.size());
    return graph.tensors[index];
  }

  ValueId define(OpenGraph& graph, int32_t index, bool is_fed) {
    const FlatTable& tensor = tensor_at(graph, index);
    if (graph.values[index]) refuse("tensor {} is written twice, or after it is read", quote(graph.keys[index]));
    const std::optional<Quantization> quantization = quantization_of(tensor);
    return graph.values[index] = model_.values.add(
               {.name = graph.keys[index],
                .graph = graph.id,
                .entry = file_.place_of(tensor),
                .declared = model_.storage.keep(declared_type(tensor, is_fed)),
                .quantization = quantization ? &quantizations_->emplace_back(*quantization) : nullptr});
  }

  /// A tensor that nothing has written is a constant, or state.
  ValueId use(OpenGraph& graph, int32_t index) {
    const FlatTable& tensor = tensor_at(graph, index);
    if (graph.values[index]) return graph.values[index];
    const ValueId value = define(graph, index, true);
    const std::string_view data = buffer(tensor.scalar<uint32_t>(TensorField::Buffer));
    hold(value, constant_of(tensor, data, graph.keys[index]));
    const bool has_elements = !data.empty() || tensor.scalar<uint8_t>(TensorField::IsVariable) != 0 ||
                              tensor.scalar<uint32_t>(TensorField::ExternalBuffer) != 0 ||
                              tensor.has(TensorField::Sparsity) || model_[value].initializer->count() == 0;
    if (!has_elements) unwritten_.insert(value);
    return value;
  }

  void hold(ValueId value, Constant constant) {
    model_[value].initializer = model_.storage.keep(std::move(constant));
    model_[model_[value].graph].initializers.push_back(value);
  }

  void read_operator(OpenGraph& graph, const FlatTable& source, int depth) {
    const auto code_index = source.scalar<uint32_t>(OperatorField::Code);
    if (code_index >= codes_.size())
      refuse("it refers to operator code {}, and has only {}", code_index, codes_.size());
    const OperatorCode& code = codes_[code_index];
    file_.spend(sizeof(Node));
    Node node{.op = code.op,
              .domain = code.domain,
              .attributes = attributes_of(source, code, depth),
              .graph = graph.id,
              .position = static_cast<uint32_t>(model_[graph.id].nodes.size()),
              .source = source.entry()};
    for (const int32_t input : source.numbers<int32_t>(OperatorField::Inputs))
      node.inputs.push_back(input == -1 ? ValueId() : use(graph, input));
    for (const int32_t output : source.numbers<int32_t>(OperatorField::Outputs))
      node.outputs.push_back(output == -1 ? ValueId() : define(graph, output, false));
    if (node.domain.empty()) complete_builtin(node);
    node.has_effects = has_effects(node);

    const NodeId id = model_.nodes.add(std::move(node));
    model_[graph.id].nodes.push_back(id);
    for (const GraphId subgraph : model_[id].subgraphs()) model_[subgraph].owner = id;
    for (uint32_t port = 0; port < model_[id].outputs.size(); ++port) {
      if (const ValueId output = model_[id].outputs[port]) {
        model_[output].producer = id;
        model_[output].port = port;
      }
    }
  }

  std::vector<Attribute> attributes_of(const FlatTable& source, const OperatorCode& code, int depth) {
    if (code.domain == kCustomDomain) {
      const std::string_view bytes =
          near_or_far_bytes(file_, source, OperatorField::CustomOptions, OperatorField::FarOptionsOffset);
      file_.spend(bytes.size());
      return read_custom_options(bytes, model_.storage);
    }
    std::vector<Attribute> attributes;
    if (code.options)
      attributes = read_options(source, *code.options, [&](int32_t index) { return read_graph(index, depth + 1); });
    if (!code.novelty.empty())
      attributes.push_back({kNovelty, code.novelty});
    else if (has_unknown_options(source, code.options) || source.has_any_from(OperatorField::End))
      attributes.push_back({kNovelty, std::string_view("it has options that LiteRT 2.4 does not define for it")});
    return attributes;
  }

  /// Brings onto the node what its kernel takes from elsewhere.
  void complete_builtin(Node& node) {
    if (node.op == "RESHAPE") give_target(node);
    if (node.op == "READ_VARIABLE" && !node.outputs.empty() && node.outputs[0])
      node.attributes.add({kVariableType, model_[node.outputs[0]].declared});
    if (node.op == "ASSIGN_VARIABLE" && node.inputs.size() == 2 && node.inputs[1])
      node.attributes.add({kVariableType, model_[node.inputs[1]].declared});
    // A custom kernel may well take scratch space in this way.
    for (const ValueId input : node.inputs)
      if (unwritten_.contains(input))
        refuse("{} reads tensor {}, which has no data and which nothing writes", node.op, quote(model_[input].name));
  }

  /// The kernel takes input 1 if that is an int32 vector, and else its option. In the model it is always input 1.
  void give_target(Node& node) {
    Ints target = integers_attribute(node, "new_shape").value_or(Ints());
    node.attributes.erase_if([](const Attribute& attribute) { return attribute.name == "new_shape"; });
    if (node.inputs.empty() || node.inputs.size() > 2 || node.outputs.empty() || !node.outputs[0]) return;
    if (const ValueId given = node.inputs.size() == 2 ? node.inputs[1] : ValueId()) {
      const Annotation& type = *model_[given].declared;
      const bool is_vector = !type.shape || type.shape->size() == 1;
      if (type.dtype == DType::Int32 && is_vector && !unwritten_.contains(given)) return;
    }
    if (target == Ints{0}) target.clear();
    const std::string_view name = model_.storage.keep(format("{}#new_shape", model_[node.outputs[0]].name));
    node.inputs = {node.inputs[0], model_.values.add({.name = name, .graph = node.graph})};
    hold(node.inputs[1], Constant::of_integers(DType::Int32, {std::ssize(target)}, target));
  }

  /// Only the order of the list ties a write of state to its reads, so no edge keeps such a node alive.
  bool has_effects(const Node& node) const {
    const auto has_any = [&](GraphId graph) {
      return std::ranges::any_of(model_[graph].nodes, [&](NodeId id) { return model_[id].has_effects; });
    };
    return node.outputs.empty() || node.domain == kCustomDomain || std::ranges::any_of(node.subgraphs(), has_any);
  }

  Model& model_;
  FlatFile file_;
  std::shared_ptr<std::deque<Quantization>> quantizations_ = std::make_shared<std::deque<Quantization>>();
  std::vector<std::string_view> buffers_;
  std::vector<OperatorCode> codes_;
  std::vector<FlatTable> subgraphs_;
  std::vector<bool> is_read_;
  std::vector<int64_t> callers_;
  HashSet<ValueId> unwritten_;
};

}  // namespace

void read(Model& model, Provenance& /*provenance*/) {
  if (!model.source.substr(std::min(model.source.size(), sizeof(uint32_t))).starts_with(kFileIdentifier))
    refuse("it is damaged, or not a LiteRT model: it lacks the identifier {}", kFileIdentifier);
  ModelReader(model).run();
}

std::optional<Ints> stored_shape(const Model& model, ValueId value) {
  if (model[value].entry == 0) return std::nullopt;
  return shape_of(FlatFile(model.source).at(model[value].entry));
}

bool has_offline_plan(const Model& model) {
  return std::ranges::count(model.metadata, kPlanMetadata, &MetadataEntry::key) > 0;
}

}  // namespace sw::litert

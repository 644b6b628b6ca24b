// A graph is read in one pass over its nodes. Names that are not yet defined wait until its end, and
// so do its subgraphs, which may then capture any of its values wherever the file put the producer.
#include <tuple>
#include <utility>

#include "formats/name_table.h"
#include "formats/onnx/attribute_reader.h"
#include "formats/onnx/onnx.h"
#include "formats/onnx/opsets.h"
#include "formats/onnx/schema.h"
#include "formats/onnx/tensor_reader.h"
#include "formats/reading.h"
#include "graph/per_operator.h"

namespace sw::onnx {
namespace {

/// The messages of a graph or function body, by their part in it.
struct Parts {
  std::vector<std::string_view> nodes, inputs, outputs, value_infos;
  std::vector<FarField> initializers;
};

/// A graph being read, and the names that it defines.
struct NameScope {
  struct OpenInput {
    NodeId node;
    uint32_t index;
    std::string_view name;
  };

  GraphId graph;
  NameScope* outer;
  int depth;
  NameTable<ValueId, Value> names;
  std::vector<OpenInput> open_inputs;
  std::vector<NodeId> owners;  ///< Nodes with subgraphs.
  NodeId reader;               ///< The node whose names are being resolved, if any.
  bool sorted = true;
};

class Reader {
 public:
  Reader(Model& model, Provenance& provenance)
      : model_(model),
        provenance_(provenance),
        files_(provenance),
        types_(model.storage),
        attributes_(model.storage, types_, files_, budget_) {}

  void read() {
    std::vector<std::string_view> graphs, functions;
    for (const Field& field : Fields(model_.source)) {
      switch (field.key) {
        case model_proto::kIrVersion: model_.ir_version = field.integer; break;
        case model_proto::kGraph: graphs.push_back(field.data); break;
        case model_proto::kFunction: functions.push_back(field.data); break;
        case model_proto::kTraining: provenance_.training.push_back(field.data); break;
        case model_proto::kMetadata:
          model_.metadata.push_back({std::string(wire::find(field.data, wire::kEntryKey).data),
                                     std::string(wire::find(field.data, wire::kEntryValue).data)});
          break;
        default: break;
      }
    }
    if (graphs.empty()) refuse("it holds no ONNX graph: it is truncated, or a file of another kind");
    if (graphs.size() > 1) refuse("it holds {} ONNX graphs, where a model has one", graphs.size());
    model_.opsets = read_opsets(model_.source, model_proto::kOpsetImport);
    model_.main = read_graph(graphs.front(), nullptr);
    for (const std::string_view function : functions) model_.functions.push_back(read_function(function));
    sort_or_refuse(model_, unsorted_);
  }

 private:
  GraphId read_graph(std::string_view message, NameScope* outer) {
    Graph graph{.owner = outer != nullptr ? outer->reader : NodeId(), .source = message};
    Parts parts;
    for_each_far_field(message, model_, [&](const Field& field, std::string_view start) {
      switch (field.key) {
        case graph_proto::kNode:
          parts.nodes.push_back(field.data);
          // The writer looks here for all but nodes, so it need not walk over those that come first.
          if (field.whole.data() == graph.source.data() && field.whole.size() < graph.source.size())
            graph.source.remove_prefix(field.whole.size());
          break;
        case graph_proto::kName: graph.name = field.data; break;
        case graph_proto::kInitializer:
        case graph_proto::kSparseInitializer: parts.initializers.push_back({field, start}); break;
        case graph_proto::kInput: parts.inputs.push_back(field.data); break;
        case graph_proto::kOutput: parts.outputs.push_back(field.data); break;
        case graph_proto::kValueInfo: parts.value_infos.push_back(field.data); break;
        default: break;
      }
    });
    NameScope scope = open_scope(std::move(graph), parts, outer);
    for (const std::string_view input : parts.inputs) declare(add_input(scope, name_of(input)), input);
    for (const FarField& initializer : parts.initializers) read_initializer(scope, initializer);
    read_nodes(scope, parts.nodes);
    for (const std::string_view output : parts.outputs) {
      const ValueId value = add_output(scope, name_of(output));
      if (model_[value].graph == scope.graph) declare(value, output);
    }
    return close_scope(scope, parts);
  }

  Function read_function(std::string_view message) {
    Function function{.opsets = read_opsets(message, function_proto::kOpsetImport), .source = message};
    Parts parts;
    for (const Field& field : Fields(message)) {
      switch (field.key) {
        case function_proto::kName: function.name = field.data; break;
        case function_proto::kDomain: function.domain = canonical_domain(field.data); break;
        case function_proto::kOverload: function.overload = field.data; break;
        case function_proto::kInput: parts.inputs.push_back(field.data); break;
        case function_proto::kOutput: parts.outputs.push_back(field.data); break;
        case function_proto::kNode: parts.nodes.push_back(field.data); break;
        case function_proto::kValueInfo: parts.value_infos.push_back(field.data); break;
        case function_proto::kAttribute: function.attributes.push_back({.name = field.data}); break;
        case function_proto::kDefault: function.attributes.push_back(read_default(field.data, function.name)); break;
        default: break;
      }
    }
    check_entries(function.attributes.size(), "attributes");
    NameScope scope = open_scope({.name = function.name, .source = message}, parts, nullptr);
    for (const std::string_view input : parts.inputs) add_input(scope, input);
    read_nodes(scope, parts.nodes);
    for (const std::string_view output : parts.outputs) add_output(scope, output);
    function.body = close_scope(scope, parts);
    return function;
  }

  /// A graph that is a default belongs to no node, and is only carried along.
  Attribute read_default(std::string_view message, std::string_view function) {
    Attribute attribute = attributes_.read(message, function);
    if (attribute.is_graph()) attribute.value = {};
    return attribute;
  }

  NameScope open_scope(Graph graph, const Parts& parts, NameScope* outer) {
    const int depth = outer != nullptr ? outer->depth + 1 : 0;
    check_nesting(depth, "subgraphs");
    const size_t names = parts.nodes.size() + parts.inputs.size() + parts.initializers.size();
    if (model_.graphs.size() == 0) reserve_arenas(parts.nodes, names);
    graph.nodes.reserve(parts.nodes.size());
    return {model_.graphs.add(std::move(graph)), outer, depth, {model_.values, names}};
  }

  /// Moving an arena takes time, and in huge pages so does room that stays unused. Long nodes may hold subgraphs.
  void reserve_arenas(const std::vector<std::string_view>& nodes, size_t names) {
    constexpr size_t kLongNodeBytes = 512;
    constexpr size_t kInnerNodeBytes = 48;
    constexpr size_t kNodesPerExtraOutput = 16;
    size_t inner = 0;
    for (const std::string_view node : nodes) inner += node.size() > kLongNodeBytes ? node.size() / kInnerNodeBytes : 0;
    inner = std::min(inner, nodes.size() / 2);
    model_.nodes.reserve(nodes.size() + inner);
    model_.values.reserve(names + inner + nodes.size() / kNodesPerExtraOutput);
  }

  GraphId close_scope(NameScope& scope, const Parts& parts) {
    for (const std::string_view info : parts.value_infos)
      if (const ValueId value = scope.names.find(name_of(info))) declare(value, info);
    if (!scope.sorted) unsorted_.push_back(scope.graph);
    return scope.graph;
  }

  static std::string_view name_of(std::string_view info) { return wire::find(info, value_info_proto::kName).data; }

  /// The first declaration counts: an input's, then an output's, then one from `value_info`.
  void declare(ValueId value, std::string_view info) {
    const Annotation* type = types_.read(wire::find(info, value_info_proto::kType).data);
    if (model_[value].declared == nullptr) model_[value].declared = type;
  }

  ValueId define(NameScope& scope, std::string_view name) {
    const ValueId id(model_.values.size());
    Value& value = model_.values.add();
    value.name = name;
    value.graph = scope.graph;
    if (!scope.names.add(id)) refuse("tensor {} is defined twice", quote(name));
    return id;
  }

  ValueId add_input(NameScope& scope, std::string_view name) {
    const ValueId value = define(scope, name);
    model_[scope.graph].inputs.push_back(value);
    return value;
  }

  ValueId add_output(NameScope& scope, std::string_view name) {
    const ValueId value = resolve(scope, name);
    if (!value) refuse("nothing produces the output {} of graph {}", quote(name), quote(model_[scope.graph].name));
    model_[scope.graph].outputs.push_back(value);
    return value;
  }

  /// Of two initializers with one name the later counts, as in ONNX Runtime.
  void read_initializer(NameScope& scope, const FarField& field) {
    NamedConstant tensor = field.key == graph_proto::kInitializer ? read_tensor(field, files_)
                                                                  : read_sparse_tensor(field.data, files_, budget_);
    ValueId value = scope.names.find(tensor.name);
    if (!value) value = define(scope, tensor.name);
    if (model_[value].initializer == nullptr) model_[scope.graph].initializers.push_back(value);
    model_[value].initializer = model_.storage.keep(std::move(tensor.constant));
  }

  /// Empties `messages`, whose memory the subgraphs can then use.
  void read_nodes(NameScope& scope, std::vector<std::string_view>& messages) {
    SmallVector<NodeId>& order = model_[scope.graph].nodes;
    for (const std::string_view message : std::exchange(messages, {}))
      order.push_back(read_node(scope, message, order.size()));
    for (const auto& [node, index, name] : scope.open_inputs) {
      scope.reader = node;
      const ValueId value = resolve(scope, name);
      if (!value)
        refuse("{} {} reads {}, which nothing produces", printable(model_[node].op), quote(model_.label(node)),
               quote(name));
      model_[node].inputs[index] = value;
    }
    for (const NodeId owner : scope.owners) read_subgraphs(scope, owner);
    scope.reader = {};
  }

  NodeId read_node(NameScope& scope, std::string_view message, uint32_t position) {
    const NodeId id(model_.nodes.size());
    Node& node = model_.nodes.add();
    node.graph = scope.graph;
    node.position = position;
    node.source = message;
    std::string_view attributes;  // From the first to the last.
    for (const Field& field : Fields(message)) {
      switch (field.key) {
        case node_proto::kInput: node.inputs.push_back(read_input(scope, id, field.data)); break;
        case node_proto::kOutput: node.outputs.push_back(read_output(scope, id, field.data)); break;
        case node_proto::kName: node.name = field.data; break;
        case node_proto::kOp: node.op = field.data; break;
        case node_proto::kDomain: node.domain = canonical_domain(field.data); break;
        case node_proto::kOverload: node.overload = field.data; break;
        case node_proto::kAttribute:
          attributes = {&(attributes.empty() ? field.whole : attributes).front(), &field.whole.back() + 1};
          break;
        default: break;
      }
    }
    if (node.op.empty()) refuse("node {} of graph {} names no operator", position, quote(model_[scope.graph].name));
    std::tie(node.op, node.domain) = spellings_.of(node, [&] { return std::pair(node.op, node.domain); });
    if (!attributes.empty()) node.attributes = attributes_.read_list(attributes, model_.label(id));
    if (node.attributes.may_hold_graphs()) scope.owners.push_back(id);
    return id;
  }

  ValueId read_input(NameScope& scope, NodeId node, std::string_view name) {
    if (name.empty()) return {};
    // Every other input is the value that was defined last, which is quicker to compare than to look up.
    const ValueId last(model_.values.size() - 1);
    const bool is_last = last && model_[last].name == name && model_[last].graph == scope.graph;
    const ValueId value = is_last ? last : scope.names.find(name);
    if (value && model_[value].producer != node) return value;
    scope.open_inputs.push_back({node, static_cast<uint32_t>(model_[node].inputs.size()), name});
    return {};
  }

  ValueId read_output(NameScope& scope, NodeId node, std::string_view name) {
    if (name.empty()) return {};
    const ValueId value = define(scope, name);
    model_[value].producer = node;
    model_[value].port = model_[node].outputs.size();
    return value;
  }

  /// The innermost value of this name. Notes a producer that comes too late for its reader.
  ValueId resolve(NameScope& innermost, std::string_view name) {
    for (NameScope* scope = &innermost; scope != nullptr; scope = scope->outer) {
      const ValueId value = scope->names.find(name);
      if (!value) continue;
      const NodeId producer = model_[value].producer;
      if (producer && scope->reader && producer >= scope->reader) scope->sorted = false;
      return value;
    }
    return {};
  }

  /// A list of graphs becomes one attribute per graph, all with the same name and source.
  void read_subgraphs(NameScope& scope, NodeId owner) {
    scope.reader = owner;
    std::vector<Attribute> attributes;
    for (const Attribute& attribute : std::exchange(model_[owner].attributes, {})) {
      if (!attribute.is_graph()) {
        attributes.push_back(attribute);
        continue;
      }
      for (const Field& field : Fields(attribute.source))
        if (field.key == attribute_proto::kGraph || field.key == attribute_proto::kGraphs)
          attributes.push_back({attribute.name, read_graph(field.data, &scope), attribute.source});
    }
    model_[owner].attributes = std::move(attributes);
  }

  Model& model_;
  Provenance& provenance_;
  DataFiles files_;
  ExpansionBudget budget_;
  TypeReader types_;
  AttributeReader attributes_;
  /// Nodes share the letters of their operator, so that no later pass need return to the file for them.
  PerOperator<std::pair<std::string_view, std::string_view>> spellings_;
  std::vector<GraphId> unsorted_;
};

}  // namespace

void read(Model& model, Provenance& provenance) { Reader(model, provenance).read(); }

}  // namespace sw::onnx

// A model in its own dialect: graphs of nodes and values, in arenas that the whole model shares.
//
// Ids are unique across the main graph, subgraphs and function bodies, so a subgraph simply names
// the outer values that it reads. Names and encoded messages are views into the mapped file, or into
// the model's own storage. A `source` is the message that an entity was read from: a writer copies
// from it whatever the model does not represent.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/annotation.h"
#include "graph/attribute_list.h"
#include "graph/constant.h"
#include "graph/dialect.h"
#include "support/id.h"
#include "support/rare.h"
#include "support/small_vector.h"

namespace sw {

class MappedFile;
struct Provenance;
struct Quantization;

using NodeId = Id<struct NodeTag>;
using ValueId = Id<struct ValueTag>;

struct Node {
  std::string_view op;
  std::string_view domain;  ///< Empty for the dialect's default domain, however the file spells it.
  Rare<std::string_view> overload;
  std::string_view name;
  SmallVector<ValueId> inputs;      ///< None stands for an omitted optional input.
  SmallVector<ValueId, 2> outputs;  ///< Likewise.
  Rare<std::vector<NodeId>> after;  ///< Control edges: nodes that must have run before this one.
  Attributes attributes;
  GraphId graph;                 ///< None once the node is removed.
  uint32_t position : 30 = 0;    ///< Its index among its graph's nodes in the file.
  bool edited : 1 = false;       ///< Whether it differs from `source`, if only in a value's name.
  bool has_effects : 1 = false;  ///< It stays even if nothing reads its outputs, where no control edge can say so.
  std::string_view source;

  const Attribute* find(std::string_view attribute) const;
  /// The graphs among its attributes.
  SmallVector<GraphId, 2> subgraphs() const {
    return attributes.may_hold_graphs() ? find_subgraphs() : SmallVector<GraphId, 2>();
  }

 private:
  SmallVector<GraphId, 2> find_subgraphs() const;
};

struct Value {
  std::string_view name;
  GraphId graph;
  NodeId producer;  ///< None for an input or an initializer.
  uint32_t port = 0;
  uint32_t entry = 0;  ///< Where the model's source lists it, in formats that describe each tensor; else 0.
  const Constant* initializer = nullptr;
  const Annotation* declared = nullptr;
  const Quantization* quantization = nullptr;  ///< Part of its type, in formats that have it on tensors.
};

struct Graph {
  std::string_view name;
  /// In an order that they can run in: each after all that it, or any subgraph of it, reads. Only a
  /// dataflow loop's back edges point forward.
  SmallVector<NodeId> nodes;
  /// Initializers that the file also lists as inputs are in both lists. A TensorFlow placeholder's
  /// value is an input that has a producer.
  SmallVector<ValueId> inputs;
  SmallVector<ValueId> initializers;
  SmallVector<ValueId> outputs;  ///< A subgraph may return an outer value.
  NodeId owner;                  ///< None for the main graph and function bodies.
  std::string_view source;
};

struct Opset {
  std::string_view domain;
  int64_t version = 0;
};

struct Function {
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  GraphId body;
  std::vector<Attribute> attributes;  ///< With their defaults, or `monostate`.
  std::vector<Opset> opsets;
  std::string_view source;
};

struct MetadataEntry {
  std::string key;
  std::string value;
};

/// Keeps alive what a model's views and pointers refer to. Copies share what is there so far and
/// add to a store of their own, so each copy of a model can be edited on its own thread.
class Storage {
 public:
  Storage();
  Storage(const Storage& other);
  Storage(Storage&&) noexcept = default;
  Storage& operator=(Storage other) noexcept;
  ~Storage() = default;

  std::string_view keep(std::string text);
  const Constant* keep(Constant constant);
  const Annotation* keep(Annotation annotation);
  /// A mapped file, or anything else that views point into.
  void hold(std::shared_ptr<const void> owner);

 private:
  struct Store;
  std::shared_ptr<Store> own_;
  std::vector<std::shared_ptr<const void>> held_;
};

struct Model {
  const Dialect* dialect = &kPlainDialect;
  int64_t ir_version = 0;  ///< For TensorFlow, the producer's version.
  std::vector<Opset> opsets;
  std::vector<Function> functions;
  std::vector<MetadataEntry> metadata;
  GraphId main;

  IdVector<GraphId, Graph, std::deque<Graph>> graphs;  ///< Adding one moves no other's lists.
  IdVector<NodeId, Node> nodes;
  IdVector<ValueId, Value> values;

  std::string path;  ///< Where it was read from, if from a file.
  std::string_view source;
  std::shared_ptr<const MappedFile> file;        ///< What `source` lies in, if it was read from a file.
  std::shared_ptr<const Provenance> provenance;  ///< What else its readers saw. Null if it was built in memory.
  Storage storage;

  Graph& operator[](GraphId id) { return graphs[id]; }
  Node& operator[](NodeId id) { return nodes[id]; }
  Value& operator[](ValueId id) { return values[id]; }
  const Graph& operator[](GraphId id) const { return graphs[id]; }
  const Node& operator[](NodeId id) const { return nodes[id]; }
  const Value& operator[](ValueId id) const { return values[id]; }

  /// The imported version of a domain, or 0.
  int64_t opset(std::string_view domain = {}) const;
  /// What to call a node in a message: its name, or else its first output's.
  std::string_view label(NodeId id) const;
  /// The values of enclosing graphs that the subgraphs of a node read or return, each once.
  std::vector<ValueId> captures(NodeId id) const;
};

/// Stated limits, far above what real models bring. Input beyond them is refused.
inline constexpr int kMaxRank = 64;
inline constexpr int kMaxNesting = 100;
/// Of a node's attributes, and of a model's opsets: both are searched by name.
inline constexpr size_t kMaxNamedEntries = 1024;

}  // namespace sw

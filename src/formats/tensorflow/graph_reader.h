// NodeDefs to the nodes, values and edges of one graph: the main one, or a function's body.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "formats/name_table.h"
#include "formats/reading.h"
#include "formats/tensorflow/outputs.h"
#include "graph/model.h"
#include "support/hash_map.h"

namespace sw::tensorflow {

/// What the readers of one model's graphs share.
struct Library {
  /// Of each function, since a node may have a function for its operator.
  HashMap<std::string_view, OutputGroups> outputs;
  ExpansionBudget budget;
};

class GraphReader {
 public:
  GraphReader(Model& model, GraphId graph, Library& library);

  /// Of a function. Add them before reading.
  ValueId add_argument(std::string_view name);
  /// Leaves the nodes unsorted. `wanted` refers to further tensors, whose values it returns.
  std::vector<ValueId> read(std::span<const std::string_view> nodes, std::span<const std::string_view> wanted);

 private:
  /// A node's output, or else an argument.
  struct Endpoint {
    NodeId node;
    uint32_t index = 0;
  };
  /// What is known of a node's outputs before they have values.
  struct Ports {
    OutputGroups groups;
    bool known = false;  ///< Otherwise there are as many as other nodes read.
    int64_t count = 1;
  };

  void read_node(std::string_view message);
  void link(NodeId node, std::vector<Endpoint>& endpoints);
  Endpoint resolve(std::string_view reference, NodeId reader);
  std::optional<int64_t> find_port(Ports& ports, std::string_view spelt) const;
  [[noreturn]] void refuse_reference(std::string_view reference, NodeId reader) const;
  void add_values();
  ValueId value_of(Endpoint endpoint) const;
  Ports& ports_of(NodeId node) { return ports_[model_[node].position]; }

  Model& model_;
  GraphId graph_;
  Library& library_;
  NameTable<NodeId, Node> names_;
  HashMap<std::string_view, uint32_t> arguments_;
  std::vector<Ports> ports_;
};

}  // namespace sw::tensorflow

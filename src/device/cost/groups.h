// The nodes of a cost, gathered by operator and by module.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/cost/cost.h"

namespace sw {

struct CostGroup {
  std::string name;
  std::vector<const NodeCost*> nodes;
};

/// In the order of their first nodes. An operator outside the default domain is `domain::Name`.
std::vector<CostGroup> by_operator(const Cost& cost);

/// The path in a node's name, without its last part: `encoder/layer.0` for `/encoder/layer.0/Add`. A node of a subgraph
/// that has none is in its owner's module.
std::string_view module_of(const Model& model, NodeId node);

enum class Numbers : bool { Apart, Merged };

/// Each module with the nodes of all those inside it, which follow it. Merged, `layer.0` and `layer.1` are `layer.*`.
std::vector<CostGroup> by_module(const Cost& cost, Numbers numbers);

}  // namespace sw

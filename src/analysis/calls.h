// A model's functions, found by name, and the limits on how far calls to them may expand.
#pragma once

#include <map>
#include <string_view>
#include <tuple>

#include "graph/model.h"

namespace sw {

/// The most nodes that a model may come to with every call expanded.
inline constexpr int64_t kMaxExpandedNodes = 20'000'000;

class FunctionIndex {
 public:
  /// Throws an InputError if calls are recursive, nest too deep or expand past the limit.
  explicit FunctionIndex(const Model& model);

  const Function* find(std::string_view domain, std::string_view name, std::string_view overload) const;

 private:
  struct Expansion {
    int64_t nodes = 0;
    int depth = 0;
  };
  Expansion expand(GraphId graph, int depth);
  SmallVector<const Function*> callees(const Node& node) const;

  const Model& model_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*> functions_;
  std::map<GraphId, std::optional<Expansion>> expansions_;  ///< Absent while a graph is being expanded.
};

}  // namespace sw

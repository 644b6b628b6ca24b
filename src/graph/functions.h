// A model's functions, found by name, and the limits on how far calls to them may expand.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

#include "graph/model.h"

namespace sw {

/// Points into the model's list of functions. Of two with one name the later counts.
class FunctionIndex {
 public:
  explicit FunctionIndex(const Model& model);

  const Function* find(std::string_view domain, std::string_view name, std::string_view overload = {}) const;
  /// The function that is the node's operator, or null.
  const Function* callee(const Node& node) const {
    return functions_.empty() ? nullptr : find(node.domain, node.op, *node.overload);
  }

 private:
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*> functions_;
};

/// Where attributes name functions: whether this one may name those that its node runs. Others name those of the
/// gradient.
bool may_name_callees(const Attribute& attribute);

/// The most nodes that expanding every call may add to a model.
inline constexpr int64_t kMaxExpandedNodes = 1'000'000;

/// Throws an InputError if calls are recursive, nest too deep or expand past the limit.
void check_calls(const Model& model);

}  // namespace sw

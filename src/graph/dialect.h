// What a framework's graphs are like, as named properties. Code that is not a front end asks for one of these, and
// never which framework it has. Each format defines its record (`formats/`), and `ops/frontend.h` holds the rest of a
// framework.
#pragma once

#include <cstdint>
#include <string_view>

namespace sw {

struct Node;
enum class Role : uint8_t;

/// The defaults describe a plain graph, whose nodes run in the order listed.
struct Dialect {
  std::string_view name;
  /// The operator that holds a constant in its attribute `value`, if there is one.
  std::string_view constant_op;
  /// The operator that gives its one input unchanged, if there is one.
  std::string_view identity_op;

  /// A node refers to its inputs by name, so names must be unique, and a subgraph's can hide an outer graph's.
  bool names_are_scoped = true;
  /// A node refers to its inputs by their places in a list, so its bytes hold no name.
  bool values_are_numbered = false;
  /// A caller may give an input any size. Kernels then work out the others afresh, and many a wrong size runs.
  bool inputs_can_be_resized = false;
  /// A value is named `node:port`, so an output keeps its name only if its producer does.
  bool names_follow_nodes = false;
  /// A node may wait for others (`Node::after`), and so may have no outputs. The listed order means nothing.
  bool has_control_edges = false;
  /// An input of the graph is the output of a placeholder node.
  bool inputs_have_producers = false;
  /// A constant may be a value of the graph that no node produces.
  bool has_initializers = true;
  /// The first `Model::ir_version` at which an initializer need not be an input, and one that is can be fed.
  int64_t free_initializers_since = 0;
  /// A node may run the functions that its attributes name, as well as one that is its operator.
  bool attributes_name_functions = false;
  /// A call's operands are its function's inputs and outputs, one for one, so the body can take its place.
  bool calls_can_be_inlined = false;

  /// Images are NHWC unless a node says otherwise. If not, they are NCHW.
  bool channels_last = false;

  /// Null unless loops and branches are made of plain nodes (`graph/frames.h`).
  Role (*role_of)(const Node&) = nullptr;

  bool has_frames() const { return role_of != nullptr; }
};

/// Of a model that belongs to no framework yet.
inline constexpr Dialect kPlainDialect{.name = "plain"};

}  // namespace sw

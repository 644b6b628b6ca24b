// Follows a size back to the node that made it, and on to the inputs and constants that it was made from.
//
// A node passes a size on if one of its inputs has the same expression, as an axis or as an element. Two equal
// numbers may have different origins, so for a number the trace is a best account. The operator's entry rules some out.
#pragma once

#include <optional>
#include <vector>

#include "analysis/facts.h"
#include "analysis/op_table.h"
#include "support/hash_map.h"

namespace sw {

/// An axis or an element of a value.
struct Place {
  ValueId value;
  int index = 0;
  bool is_element = false;

  bool operator==(const Place&) const = default;
  size_t hash() const { return (value.hash() * kMaxTrackedElements + index) * 2 + (is_element ? 1 : 0); }
};

/// Absent if these facts do not go into such detail.
std::optional<Expr> size_in(const Facts& facts, const Place& place);

struct TraceStep {
  Place place;  ///< Where the size first appears.
  Expr size;
  std::vector<size_t> sources;     ///< The steps that it is made from.
  std::vector<ValueId> constants;  ///< Small constants that its node reads.
};

class SizeOrigins {
 public:
  /// With an `instance`, which holds the facts at particular sizes, a size passes on only if it does so there too.
  SizeOrigins(const Model& model, const OpTable& table, const Facts& facts, const Facts* instance = nullptr)
      : model_(model), table_(table), facts_(facts), instance_(instance) {}

  Expr size_at(const Place& place) const;
  /// An initializer, or the result of a node without inputs whose elements are fixed.
  bool is_constant(ValueId value) const;
  bool is_input(ValueId value) const;

  /// The places among a node's inputs that have this size, the likeliest first.
  std::vector<Place> find(NodeId node, Expr size, std::optional<Place> like = std::nullopt) const;
  /// Where the size at `place` first appears.
  Place origin(Place place) const;
  /// The origin of `place` first, and then its sources. It stops after `most` steps.
  std::vector<TraceStep> trace(const Place& place, size_t most) const;
  /// The constant behind a node's inputs that most likely holds an axis at `size`. None if there is none.
  ValueId constant_behind(NodeId node, int64_t size) const;

 private:
  /// The node that gives a value, which for a subgraph's input is the subgraph's owner.
  NodeId maker(ValueId value) const;
  std::vector<Place> places_read_by(NodeId node, bool with_results) const;
  bool is_equal_by_chance(NodeId node, const Place& other, const Place& result) const;
  std::optional<Place> earlier(const Place& place) const;
  std::vector<Place> sources(const Place& place) const;

  const Model& model_;
  const OpTable& table_;
  const Facts& facts_;
  const Facts* instance_;
  mutable HashMap<Place, Place> origins_;
};

}  // namespace sw

// Which placement each node reads and writes, and the conversions that this needs.
//
// A tensor is written once, and converted once to each other placement that something reads. So equal conversions
// are one, and a conversion is never followed by its inverse.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/device_graph.h"
#include "device/layout/origin_layouts.h"

namespace sw {

struct Conversion {
  ValueId value;
  Placement to;
};

/// Why a tensor was denied a placement that the target wants.
struct Refusal {
  ValueId value;
  std::string reason;
};

class Assignment {
 public:
  /// Every tensor in its origin layout.
  explicit Assignment(const DeviceGraph& work);

  /// As its producer writes it, or as the file or the caller supplies it.
  Placement& written(ValueId value) { return written_[value]; }
  const Placement& written(ValueId value) const { return written_[value]; }
  Placement& read(NodeId node, size_t port) { return read_[first_port_[node] + port]; }
  const Placement& read(NodeId node, size_t port) const { return read_[first_port_[node] + port]; }
  /// As a graph hands it back.
  Placement returned(GraphId graph, ValueId value) const;
  /// The copy that goes by the tensor's name: a graph's result as returned, a weight as packed, and else as written.
  Placement named(ValueId value) const;
  std::span<const Conversion> conversions_of(ValueId value) const;
  /// Whether the node reads or writes any tensor outside its origin layout.
  bool is_on_device(const Node& node, NodeId id) const;
  AxisLetters origin_of(ValueId value, const Placement& placement) const;
  std::string_view layout_name(ValueId value, const Placement& placement) const;

  /// Derives the conversions and the named copies from the placements.
  void derive_conversions(const DeviceGraph& work);

  OriginLayouts origins;
  std::map<ValueId, Placement> boundary;  ///< What the user fixed for the main graph's inputs and outputs.
  std::vector<Conversion> conversions;    ///< Sorted by tensor.
  std::vector<NodeId> rezeroed;           ///< Neutral nodes that must clear their result's padding.
  std::vector<Refusal> refusals;

 private:
  GraphId main_;
  IdVector<ValueId, Placement> written_;
  IdVector<NodeId, uint32_t> first_port_;
  std::vector<Placement> read_;
  HashMap<ValueId, Placement> renamed_;
};

/// The values that a graph hands back. For the main graph they include those that the user wants.
std::vector<ValueId> results_of(const DeviceGraph& work, GraphId graph);

/// Says why a tensor must not take a placement, if there is a reason.
using Obstacle = FunctionRef<std::optional<std::string>(ValueId, const Placement&)>;

/// Operators get the layouts that the target states, and neutral ones those that convert the fewest bytes.
/// Each of `io_layouts` is `NAME:LAYOUT`; one that does not fit is an InputError.
void assign_layouts(const DeviceGraph& work, std::span<const std::string> io_layouts, Obstacle obstacle,
                    Assignment& result);

}  // namespace sw

// The placements that the user and the target fix. `neutral_choice.h` then settles the rest.
#include <algorithm>

#include "device/layout/assignment.h"
#include "device/layout/neutral.h"
#include "device/layout/neutral_choice.h"
#include "graph/value_names.h"
#include "support/error.h"

namespace sw {
namespace {

struct IoLayout {
  ValueId value;
  Layout layout;
};

IoLayout parse_io_layout(const DeviceGraph& work, std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) throw InputError(format("--io-layout {} is not NAME:LAYOUT", quote(text)));
  const Model& model = work.model();
  std::vector<ValueId> ends = model[model.main].inputs.to_vector();
  std::erase_if(ends, [&](ValueId input) { return work.is_constant(input); });
  ends.insert(ends.end(), work.facts().outputs.begin(), work.facts().outputs.end());

  return {ValueNames(model, std::move(ends), "input or output").at(text.substr(0, colon)),
          parse_layout(text.substr(colon + 1))};
}

/// What the axes of an input or output are taken to be, where no operator says.
AxisLetters customary_names(const DeviceGraph& work, ValueId value) {
  const Tensor& tensor = work.facts()[value];
  if (!tensor.ranked() || tensor.rank() > AxisLetters::kMaxAxes) return {};
  const bool is_first = !work.model().dialect->channels_last;
  if (tensor.rank() == AxisLetters::kMaxAxes) return AxisLetters(is_first ? "NCDHW" : "NDHWC");
  return AxisLetters(is_first ? "NCHW" : "NHWC").present_at(tensor.rank());
}

class Assigner {
 public:
  Assigner(const DeviceGraph& work, Obstacle obstacle, Assignment& result)
      : work_(work), obstacle_(obstacle), result_(result) {}

  void run(std::span<const std::string> io_layouts) {
    std::vector<IoLayout> fixed;
    for (const std::string& text : io_layouts) fixed.push_back(parse_io_layout(work_, text));
    name_axes(fixed);
    for (const IoLayout& io : fixed) fix_boundary(io);

    std::vector<NodeId> neutral;
    for (const NodeId id : work_.nodes()) {
      const TargetOperator* op = work_.target().find(work_.model()[id]);
      if (op && op->states_layouts())
        fix_ports(id, *op);
      else if (may_be_neutral(work_, id))
        neutral.push_back(id);
    }
    if (uses_device_layouts_) choose(neutral);
    result_.derive_conversions(work_);
  }

 private:
  void name_axes(const std::vector<IoLayout>& fixed) {
    result_.origins = origin_layouts(work_, OriginLayouts(work_.model().values.size()));
    bool has_more = false;
    for (const auto& [value, layout] : fixed) {
      if (!result_.origins[value].empty() || layout.is_matrix() || layout.kind == LayoutKind::Origin) continue;
      result_.origins[value] = customary_names(work_, value);
      has_more = true;
    }
    if (has_more) result_.origins = origin_layouts(work_, std::move(result_.origins));
  }

  void fix_boundary(const IoLayout& io) {
    const Tensor& tensor = work_.facts()[io.value];
    const std::string name = quote(work_.model()[io.value].name);
    const Placement placement = Placement::of(io.layout, result_.origins[io.value]);
    if (!placement.is_plain()) {
      if (!work_.view(io.value, placement)) {
        // The model's own error says more than that its output has no shape.
        if (work_.facts().failed()) return;
        throw InputError(format("--io-layout: {} is {} in {}, which cannot be held as {} on the target {}", name,
                                tensor, to_string(result_.origins[io.value]), to_string(io.layout),
                                quote(work_.target().name)));
      }
      if (const auto reason = obstacle_(io.value, placement))
        throw JobError(format("--io-layout: {} cannot be written as {}: {}", name, to_string(io.layout), *reason));
      uses_device_layouts_ = true;
    }
    result_.boundary[io.value] = placement;
    if (work_.is_graph_input(io.value)) result_.written(io.value) = placement;
  }

  void fix_ports(NodeId id, const TargetOperator& op) {
    const Node& node = work_.model()[id];
    if (!work_.computes(id) && !work_.facts().failed()) return;
    if (!node.subgraphs().empty()) return;
    for (int port = 0; port < std::min(node.inputs.size(), op.inputs.size()); ++port)
      if (const ValueId value = node.inputs[port])
        result_.read(id, port) = first_fit(value, op.inputs[port], fixed_origin(work_, id, Side::Input, port),
                                           filter_groups(work_, id, port));
    for (int port = 0; port < std::min(node.outputs.size(), op.outputs.size()); ++port)
      if (const ValueId value = node.outputs[port])
        result_.written(value) = first_fit(value, op.outputs[port], fixed_origin(work_, id, Side::Output, port), 1);
  }

  Placement first_fit(ValueId value, const LayoutChoices& choices, AxisLetters names, int32_t groups) {
    for (const Layout& layout : choices) {
      const Placement placement = Placement::of(layout, names.empty() ? result_.origins[value] : names, groups);
      if (placement.is_plain()) break;
      if (!work_.view(value, placement) || !permits(value, placement)) continue;
      uses_device_layouts_ = true;
      return placement;
    }
    return {};
  }

  bool permits(ValueId value, const Placement& placement) {
    if (placement.is_plain()) return true;
    std::optional<std::string> reason = obstacle_(value, placement);
    if (reason && refused_.insert(value).second) result_.refusals.push_back({value, *reason});
    return !reason;
  }

  void choose(const std::vector<NodeId>& neutral) {
    choose_for_neutral_nodes(work_, neutral, result_,
                             [&](ValueId value, const Placement& placement) { return permits(value, placement); });
    for (const NodeId id : neutral) {
      const ValueId output = work_.model()[id].outputs.front();
      const Placement& placement = result_.written(output);
      if (!placement.is_plain() && work_.view(output, placement)->may_have_padding &&
          !work_.passes(id, &Properties::keeps_zeros))
        result_.rezeroed.push_back(id);
    }
  }

  const DeviceGraph& work_;
  Obstacle obstacle_;
  Assignment& result_;
  HashSet<ValueId> refused_;
  bool uses_device_layouts_ = false;
};

}  // namespace

void assign_layouts(const DeviceGraph& work, std::span<const std::string> io_layouts, Obstacle obstacle,
                    Assignment& result) {
  Assigner(work, obstacle, result).run(io_layouts);
}

}  // namespace sw

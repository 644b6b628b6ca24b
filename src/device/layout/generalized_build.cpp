#include "device/layout/generalized_build.h"

#include "analysis/inputs/stored_conditions.h"
#include "symbolic/parse.h"

namespace sw {
namespace {

class ShapeEraser {
 public:
  explicit ShapeEraser(const DeviceGraph& work) : work_(work), model_(work.model()) {}

  Model run() {
    for (const ValueId value : model_.values.ids())
      if (work_.lifespan(value) == Lifespan::Run) model_[value].declared = unranked(model_[value].declared);
    for (const ValueId input : model_[model_.main].inputs) name_sizes(input);
    for (const ValueId output : model_[model_.main].outputs)
      if (!work_.is_graph_input(output)) name_sizes(output);
    erase_stored_conditions(model_);
    return std::move(model_);
  }

 private:
  const Annotation* unranked(const Annotation* type) {
    if (!type) return nullptr;
    return model_.storage.keep(Annotation{type->container, type->dtype, std::nullopt, unranked(type->element)});
  }

  void name_sizes(ValueId value) {
    const Tensor& tensor = work_.facts()[value];
    if (work_.lifespan(value) != Lifespan::Run || tensor.contents) return;
    const Annotation* old = work_.model()[value].declared;
    if (!tensor.ranked() && !(old && old->shape)) return;
    std::vector<DeclaredSize> shape(tensor.ranked() ? tensor.rank() : old->shape->size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      std::string name = to_symbol_name(format("{}_{}", model_[value].name, axis));
      while (!taken_.insert(name).second) name += '_';
      shape[axis].name = model_.storage.keep(std::move(name));
    }
    const DType dtype = tensor.dtype == DType::Unknown && old ? old->dtype : tensor.dtype;
    model_[value].declared = model_.storage.keep(Annotation{.dtype = dtype, .shape = std::move(shape)});
  }

  const DeviceGraph& work_;
  Model model_;
  HashSet<std::string> taken_;
};

}  // namespace

KernelSurvey survey_kernels(const DeviceGraph& work) {
  const Model& model = work.model();
  KernelSurvey survey;
  IdVector<NodeId, bool> is_idle(model.nodes.size(), false);
  for (const NodeId id : work.nodes()) is_idle[id] = !work.computes(id);
  for (const NodeId id : model.nodes.ids()) {
    const TargetOperator* op = model[id].graph && !is_idle[id] ? work.target().find(model[id]) : nullptr;
    if (!op) continue;
    ++survey.accelerated;
    if (!op->has_dynamic_kernel) survey.blocking.push_back(id);
  }
  return survey;
}

Model without_shapes(const DeviceGraph& work) { return ShapeEraser(work).run(); }

}  // namespace sw

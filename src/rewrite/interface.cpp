#include "rewrite/interface.h"

namespace sw {

void release_declared_inputs(Model& model, const Facts& facts) {
  for (const auto& [input, given] : facts.given) {
    const Annotation*& declared = model[input].declared;
    if (!declared || !declared->shape || !given.ranked()) continue;
    std::vector<DeclaredSize> sizes = *declared->shape;
    if (sizes.size() != given.sizes().size()) sizes.assign(given.sizes().size(), {});
    for (int axis = 0; axis < given.rank(); ++axis)
      if (const std::optional<int64_t> number = given.size(axis).constant(); number || sizes[axis].value)
        sizes[axis] = {.value = number};
    if (sizes != *declared->shape) declared = model.storage.keep(Annotation{.dtype = declared->dtype, .shape = sizes});
  }
}

}  // namespace sw

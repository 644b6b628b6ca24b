#include "rewrite/simplify/interface.h"

#include <algorithm>

namespace sw {
namespace {

bool may_have_shape(const Tensor& tensor, const Ints& shape) {
  const auto may_equal = [](Expr size, int64_t number) { return !size.is_constant() || size == number; };
  return !tensor.ranked() || std::ranges::equal(tensor.sizes(), shape, may_equal);
}

}  // namespace

void release_declared_inputs(Model& model, const Facts& facts) {
  for (const auto& [input, given] : facts.given) {
    if (const Constant* fallback = model[input].initializer;
        fallback && !may_have_shape(facts[input], fallback->shape)) {
      model[input].initializer = nullptr;
      std::erase(model[model.main].initializers, input);
    }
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

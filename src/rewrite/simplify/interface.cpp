#include "rewrite/simplify/interface.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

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
      model[model.main].initializers.erase_if([&](ValueId value) { return value == input; });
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

void forget_declared_sizes(Model& model) {
  std::vector<bool> is_input(model.values.size());
  for (const ValueId input : model[model.main].inputs) is_input[input.index()] = true;
  std::map<std::pair<DType, std::optional<size_t>>, const Annotation*> by_type_and_rank;
  for (const ValueId id : model.values.ids()) {
    const Annotation*& declared = model[id].declared;
    if (!declared || !declared->shape || is_input[id.index()] || model[id].initializer) continue;
    const std::optional<size_t> rank = model[id].producer ? std::nullopt : std::optional(declared->shape->size());
    const Annotation*& shared = by_type_and_rank[{declared->dtype, rank}];
    if (!shared) {
      Annotation vague{.dtype = declared->dtype};
      if (rank) vague.shape.emplace(*rank);
      shared = model.storage.keep(std::move(vague));
    }
    declared = shared;
  }
}

}  // namespace sw

#include "rewrite/simplify/targets.h"

#include <algorithm>

namespace sw {

std::optional<Exprs> plainest_target(Scope& scope, const std::optional<Shape>& from, const Shape& to, Zero zero) {
  Exprs target = to;
  SmallVector<size_t> varying;
  SmallVector<size_t> possibly_empty;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis].constant() > 0) continue;
    if (!scope.provably(gt(to[axis], 0))) possibly_empty.push_back(axis);
    if (zero == Zero::CopiesSize && from && axis < from->size() && scope.provably_equal((*from)[axis], to[axis]))
      target[axis] = 0;
    else
      varying.push_back(axis);
  }

  // -1 divides by the other sizes, so none of them may be 0.
  std::optional<size_t> inferred;
  for (const size_t axis : varying) {
    const bool others_are_positive =
        possibly_empty.empty() || (possibly_empty.size() == 1 && possibly_empty[0] == axis);
    if (others_are_positive && (!inferred || to[axis].weight() > to[*inferred].weight())) inferred = axis;
  }
  if (inferred) target[*inferred] = -1;
  if (zero == Zero::CopiesSize)
    for (const size_t axis : possibly_empty)
      if (axis != inferred && std::find(varying.begin(), varying.end(), axis) != varying.end()) return std::nullopt;
  return target;
}

}  // namespace sw

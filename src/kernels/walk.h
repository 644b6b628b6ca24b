// Row-major traversal of a shape, with strides that may skip, repeat or reverse the elements of a tensor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/constant.h"
#include "kernels/evaluation.h"

namespace sw {

/// The number of elements on the axes from `first` up to `last`, of a tensor that is not empty.
inline int64_t count_between(const Ints& shape, size_t first, size_t last) {
  int64_t count = 1;
  for (size_t axis = first; axis < last; ++axis) count *= shape[axis];
  return count;
}

inline int64_t count_from(const Ints& shape, size_t first) { return count_between(shape, first, shape.size()); }

inline Ints dense_strides(const Ints& shape) {
  Ints strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) strides.push_back(count_from(shape, axis + 1));
  return strides;
}

class Walk {
 public:
  Walk(Ints shape, Ints strides, int64_t start = 0)
      : shape_(std::move(shape)), strides_(std::move(strides)), index_(shape_.size(), 0), offset_(start) {}

  /// Over `to`, in a tensor of the shape `from` that broadcasts to it.
  static Walk broadcasting(const Ints& from, const Ints& to) {
    decline_unless(from.size() <= to.size());
    const size_t added = to.size() - from.size();
    Ints strides(to.size(), 0);
    for (size_t axis = 0; axis < from.size(); ++axis) {
      decline_unless(from[axis] == 1 || from[axis] == to[added + axis]);
      if (from[axis] != 1) strides[added + axis] = count_from(from, axis + 1);
    }
    return {to, strides};
  }

  /// The index that `next` will give the offset of.
  const Ints& index() const { return index_; }

  size_t next() {
    const int64_t current = offset_;
    for (size_t axis = shape_.size(); axis-- > 0;) {
      offset_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) break;
      offset_ -= strides_[axis] * shape_[axis];
      index_[axis] = 0;
    }
    return static_cast<size_t>(current);
  }

 private:
  Ints shape_;
  Ints strides_;
  Ints index_;
  int64_t offset_;
};

}  // namespace sw

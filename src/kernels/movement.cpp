#include "kernels/movement.h"

#include <algorithm>
#include <cstring>

#include "kernels/walk.h"

namespace sw::kernels {
namespace {

/// Fills an output from front to back.
class Mover {
 public:
  explicit Mover(Evaluation& e, size_t port = 0)
      : e_(e), port_(port), width_(static_cast<size_t>(bit_width(e.output(port).dtype) / 8)) {
    decline_unless(width_ > 0);
    bytes_.resize(static_cast<size_t>(e.output(port).byte_count()));
  }

  bool is_full() const { return filled_ == bytes_.size(); }

  std::string_view bytes_of(const Constant& source) const {
    const std::optional<std::string_view> bytes = source.bytes();
    decline_unless(bytes && source.dtype == e_.output(port_).dtype);
    return *bytes;
  }

  /// Appends `count` elements of `source`, from the one at `offset`.
  void take(std::string_view source, size_t offset, size_t count = 1) {
    overwrite(filled_ / width_, source, offset, count);
    filled_ += count * width_;
  }

  void take_zero() { filled_ += width_; }

  void overwrite(size_t at, std::string_view source, size_t offset, size_t count) {
    const size_t size = count * width_;
    decline_unless(offset <= source.size() && offset * width_ + size <= source.size() &&
                   at * width_ + size <= bytes_.size());
    if (size > 0) std::memcpy(&bytes_[at * width_], &source[offset * width_], size);
  }

  void finish() { e_.set_bytes(std::move(bytes_), port_); }

 private:
  Evaluation& e_;
  size_t port_;
  size_t width_;
  std::string bytes_;
  size_t filled_ = 0;
};

void copy_along(Evaluation& e, const Constant& source, Walk walk, size_t port = 0) {
  Mover out(e, port);
  const std::string_view data = out.bytes_of(source);
  while (!out.is_full()) out.take(data, walk.next());
  out.finish();
}

int64_t checked_index(int64_t index, int64_t size) {
  decline_unless(-size <= index && index < size);
  return index < 0 ? index + size : index;
}

/// For each tuple on the last axis of the indices, the offset that it selects on the data's axes from `first`.
std::vector<int64_t> tuple_offsets(const Evaluation& e, size_t first) {
  const Ints& shape = e.input(0).shape;
  const std::vector<int64_t> indices = e.elements<int64_t>(1);
  decline_unless(!e.input(1).shape.empty());
  const auto length = static_cast<size_t>(e.input(1).shape.back());
  decline_unless(length > 0 && first + length <= shape.size());
  const Ints strides = dense_strides(shape);
  std::vector<int64_t> offsets(indices.size() / length);
  for (size_t i = 0; i < indices.size(); ++i) {
    const size_t axis = first + i % length;
    offsets[i / length] += checked_index(indices[i], shape[axis]) * strides[axis];
  }
  return offsets;
}

}  // namespace

void view(Evaluation& e) { e.share(e.input(0)); }

void transpose(Evaluation& e, const Ints& permutation) {
  const Ints dense = dense_strides(e.input(0).shape);
  Ints strides;
  for (const int64_t axis : permutation) strides.push_back(dense[e.axis(axis)]);
  decline_unless(strides.size() == e.output().shape.size());
  copy_along(e, e.input(0), Walk(e.output().shape, strides));
}

void slice(Evaluation& e, const Ints& starts, const Ints& steps) {
  const Ints& shape = e.output().shape;
  Ints strides = dense_strides(e.input(0).shape);
  decline_unless(strides.size() == shape.size());
  int64_t start = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    start += starts[axis] * strides[axis];
    strides[axis] *= shape[axis] > 1 ? steps[axis] : 0;  // A step that is never taken may be huge.
  }
  copy_along(e, e.input(0), Walk(shape, strides, start));
}

void expand(Evaluation& e, const Constant& source) {
  copy_along(e, source, Walk::broadcasting(source.shape, e.output().shape));
}

void tile(Evaluation& e) {
  const Ints& from = e.input(0).shape;
  decline_unless(from.size() == e.output().shape.size() && e.input(0).count() > 0);
  Ints shape;
  Ints strides;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    shape.insert(shape.end(), {e.output().shape[axis] / from[axis], from[axis]});
    strides.insert(strides.end(), {0, count_from(from, axis + 1)});
  }
  copy_along(e, e.input(0), Walk(shape, strides));
}

void concat(Evaluation& e, size_t axis, size_t count) {
  Mover out(e);
  for (int64_t row = 0; row < count_between(e.output().shape, 0, axis) && !out.is_full(); ++row) {
    for (size_t i = 0; i < count; ++i) {
      if (e.input(i).count() == 0) continue;
      const int64_t run = count_from(e.input(i).shape, axis);
      out.take(out.bytes_of(e.input(i)), row * run, run);
    }
  }
  out.finish();
}

void split(Evaluation& e, size_t axis) {
  const Ints strides = dense_strides(e.input(0).shape);
  int64_t start = 0;
  for (size_t port = 0; port < e.output_count(); ++port) {
    const Ints shape = e.output(port).shape;
    decline_unless(shape.size() == strides.size());
    copy_along(e, e.input(0), Walk(shape, strides, start * strides[axis]), port);
    start += shape[axis];
  }
}

void pad(Evaluation& e, const Ints& before, const Constant* value) {
  const Ints& from = e.input(0).shape;
  const Ints strides = dense_strides(from);
  decline_unless(from.size() == e.output().shape.size());
  Mover out(e);
  const std::string_view data = out.bytes_of(e.input(0));
  for (Walk walk(e.output().shape, strides); !out.is_full(); walk.next()) {
    bool is_inside = true;
    int64_t offset = 0;
    for (size_t axis = 0; axis < from.size() && is_inside; ++axis) {
      const Wide index = Wide{walk.index()[axis]} - before[axis];
      is_inside = 0 <= index && index < from[axis];
      offset += is_inside ? static_cast<int64_t>(index) * strides[axis] : 0;
    }
    if (is_inside)
      out.take(data, offset);
    else
      value ? out.take(out.bytes_of(*value), 0) : out.take_zero();
  }
  out.finish();
}

void where(Evaluation& e) {
  const std::vector<int64_t> conditions = e.elements<int64_t>(0);
  const auto walk = [&](size_t index) { return Walk::broadcasting(e.input(index).shape, e.output().shape); };
  Mover out(e);
  const std::string_view if_true = out.bytes_of(e.input(1));
  const std::string_view if_false = out.bytes_of(e.input(2));
  for (Walk c = walk(0), t = walk(1), f = walk(2); !out.is_full();) {
    const size_t true_offset = t.next();
    const size_t false_offset = f.next();
    conditions[c.next()] != 0 ? out.take(if_true, true_offset) : out.take(if_false, false_offset);
  }
  out.finish();
}

void triangle(Evaluation& e, bool keeps_upper, int64_t diagonal) {
  const Ints& shape = e.output().shape;
  decline_unless(shape.size() >= 2);
  Mover out(e);
  const std::string_view data = out.bytes_of(e.input(0));
  for (int64_t i = 0; !out.is_full(); ++i) {
    const int64_t above = i % shape.back() - i / shape.back() % shape[shape.size() - 2];
    (keeps_upper ? above >= diagonal : above <= diagonal) ? out.take(data, i) : out.take_zero();
  }
  out.finish();
}

void gather(Evaluation& e, size_t axis) {
  const Ints& from = e.input(0).shape;
  const std::vector<int64_t> indices = e.elements<int64_t>(1);
  const int64_t run = count_from(from, axis + 1);
  Mover out(e);
  const std::string_view data = out.bytes_of(e.input(0));
  for (int64_t row = 0; row < count_between(from, 0, axis) && !out.is_full(); ++row)
    for (const int64_t index : indices)
      out.take(data, (row * from[axis] + checked_index(index, from[axis])) * run, run);
  out.finish();
}

void gather_elements(Evaluation& e, size_t axis) {
  const Ints& from = e.input(0).shape;
  const Ints& shape = e.input(1).shape;
  decline_unless(from.size() == shape.size());
  for (size_t i = 0; i < from.size(); ++i) decline_unless(i == axis || shape[i] <= from[i]);
  Ints strides = dense_strides(from);
  const int64_t stride = std::exchange(strides[axis], 0);
  Mover out(e);
  const std::string_view data = out.bytes_of(e.input(0));
  Walk walk(shape, strides);
  for (const int64_t index : e.elements<int64_t>(1))
    out.take(data, walk.next() + checked_index(index, from[axis]) * stride);
  out.finish();
}

void gather_nd(Evaluation& e, size_t batch_axes) {
  const Ints& from = e.input(0).shape;
  const std::vector<int64_t> offsets = tuple_offsets(e, batch_axes);
  const int64_t run = count_from(from, batch_axes + e.input(1).shape.back());
  const int64_t batches = count_between(from, 0, batch_axes);
  decline_unless(batches > 0 && std::ssize(offsets) % batches == 0);
  Mover out(e);
  const std::string_view data = out.bytes_of(e.input(0));
  for (int64_t i = 0; i < std::ssize(offsets); ++i)
    out.take(data, i / (std::ssize(offsets) / batches) * count_from(from, batch_axes) + offsets[i], run);
  out.finish();
}

void scatter_nd(Evaluation& e) {
  const std::vector<int64_t> offsets = tuple_offsets(e, 0);
  const int64_t run = count_from(e.input(0).shape, e.input(1).shape.back());
  Mover out(e);
  out.take(out.bytes_of(e.input(0)), 0, e.input(0).count());
  const std::string_view updates = out.bytes_of(e.input(2));
  for (size_t i = 0; i < offsets.size(); ++i) out.overwrite(offsets[i], updates, i * run, run);
  out.finish();
}

void nonzero(Evaluation& e) {
  const Constant& x = e.input(0);
  decline_unless(!x.shape.empty());
  std::vector<int64_t> places;
  const auto find = [&](const auto& elements) {
    for (int64_t i = 0; i < std::ssize(elements); ++i)
      if (elements[i] != 0) places.push_back(i);
  };
  is_float(x.dtype) ? find(e.elements<double>(0)) : find(e.elements<int64_t>(0));
  decline_unless(std::ssize(places) == e.output().shape.back());

  std::vector<int64_t> coordinates;
  for (size_t axis = 0; axis < x.shape.size(); ++axis) {
    const int64_t stride = count_from(x.shape, axis + 1);
    for (const int64_t place : places) coordinates.push_back(place / stride % x.shape[axis]);
  }
  e.set(coordinates);
}

}  // namespace sw::kernels

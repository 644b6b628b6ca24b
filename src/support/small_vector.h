// A vector that keeps its first few elements inline.
#pragma once

// A move copies the unused inline bytes too, which GCC takes for a mistake.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <absl/container/inlined_vector.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <vector>

namespace sw {

template <class T, size_t N = 4>
class SmallVector : public absl::InlinedVector<T, N> {
  using Base = absl::InlinedVector<T, N>;

 public:
  using Base::Base;
  explicit SmallVector(std::span<const T> items) : Base(items.begin(), items.end()) {}

  std::span<const T> span() const { return {this->data(), this->size()}; }
  std::vector<T> to_vector() const { return {this->begin(), this->end()}; }

  // Abseil's own `at` is the one part that is not in its headers.
  T& at(size_t index) { return (*this)[checked(index)]; }
  const T& at(size_t index) const { return (*this)[checked(index)]; }

  void append(std::span<const T> items) {
    for (const T& item : items) this->push_back(item);
  }
  template <class Test>
  void erase_if(const Test& goes) {
    this->erase(std::remove_if(this->begin(), this->end(), goes), this->end());
  }

 private:
  size_t checked(size_t index) const {
    if (index >= this->size()) throw std::out_of_range("an index is past the end of a list");
    return index;
  }
};

}  // namespace sw

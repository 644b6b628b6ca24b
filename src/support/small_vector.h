// A vector that keeps its first few elements inline and converts to a span.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <span>

namespace sw {

template <class T, size_t N = 4>
class SmallVector : public boost::container::small_vector<T, N> {
  using Base = boost::container::small_vector<T, N>;

 public:
  using Base::Base;
  explicit SmallVector(std::span<const T> items) : Base(items.begin(), items.end()) {}

  // Boost's iterators do not model std::contiguous_iterator, so std::span needs this help.
  operator std::span<const T>() const { return span(); }
  std::span<const T> span() const { return {this->data(), this->size()}; }

  void append(std::span<const T> items) {
    for (const T& item : items) this->push_back(item);
  }
};

}  // namespace sw

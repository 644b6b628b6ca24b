// Strong indices into arenas. Ids of different things do not convert, and "none" is a state of its own.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace sw {

template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(size_t index) : index_(static_cast<uint32_t>(index)) {}

  constexpr uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
  constexpr size_t hash() const { return index_; }

 private:
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();
  uint32_t index_ = kNone;
};

/// The ids `0..count`, for range-based loops.
template <class Key>
struct IdRange {
  struct Iterator {
    size_t index;
    Key operator*() const { return Key(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {0}; }
  Iterator end() const { return {count}; }

  size_t count;
};

/// A vector that only its own kind of id can index.
template <class Key, class T, class Items = std::vector<T>>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(size_t count) : items_(count) {}
  IdVector(size_t count, const T& fill) : items_(count, fill) {}

  decltype(auto) operator[](Key id) { return items_[id.index()]; }
  decltype(auto) operator[](Key id) const { return items_[id.index()]; }
  Key add(T item) {
    items_.push_back(std::move(item));
    return Key(items_.size() - 1);
  }
  T& add() { return items_.emplace_back(); }

  bool has(Key id) const { return id.index() < items_.size(); }
  size_t size() const { return items_.size(); }
  IdRange<Key> ids() const { return {items_.size()}; }
  void resize(size_t count) { items_.resize(count); }
  void resize(size_t count, const T& fill) { items_.resize(count, fill); }
  void reserve(size_t count) { items_.reserve(count); }

  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  Items items_;
};

}  // namespace sw

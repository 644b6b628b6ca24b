// Union-find over the ids `0..count`. A set's representative is its least member.
#pragma once

#include <algorithm>

#include "support/id.h"

namespace sw {

template <class Key>
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parent_(count) {
    for (const Key key : parent_.ids()) parent_[key] = key;
  }

  Key find(Key key) {
    while (parent_[key] != key) key = parent_[key] = parent_[parent_[key]];
    return key;
  }
  /// Whether the two were apart.
  bool unite(Key a, Key b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  IdVector<Key, Key> parent_;
};

}  // namespace sw

// Names to ids, for readers. Resolving names is most of the work of reading a graph, so the table
// holds only ids and hashes, in eight bytes a slot, and finds the names in the arena itself.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "support/hash_map.h"
#include "support/id.h"

namespace sw {

template <class Key, class Named>
class NameTable {
 public:
  NameTable(const IdVector<Key, Named>& arena, size_t expected)
      : arena_(arena), slots_(std::bit_ceil(expected + expected / 2 + 2)) {}

  /// None if there is no such name.
  Key find(std::string_view name) const { return slots_[probe(name, hash(name))].id; }

  /// False, and nothing changes, if the name is taken.
  bool add(Key id) {
    if (++count_ > slots_.size() / 4 * 3) grow();
    const uint32_t code = hash(arena_[id].name);
    Slot& slot = slots_[probe(arena_[id].name, code)];
    if (slot.id) return false;
    slot = {code, id};
    return true;
  }

 private:
  struct Slot {
    uint32_t code = 0;
    Key id;
  };

  static uint32_t hash(std::string_view name) { return static_cast<uint32_t>(Hash{}(name)); }

  /// The slot that holds the name, or else the free one where it belongs.
  size_t probe(std::string_view name, uint32_t code) const {
    const size_t mask = slots_.size() - 1;
    size_t at = code & mask;
    while (slots_[at].id && (slots_[at].code != code || arena_[slots_[at].id].name != name)) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    for (const Slot& slot : old)
      if (slot.id) slots_[probe(arena_[slot.id].name, slot.code)] = slot;
  }

  const IdVector<Key, Named>& arena_;
  std::vector<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace sw

// Networks repeat their layers, so most nodes do what an earlier one did, to inputs that look the same. Whatever
// depends on nothing else is worked out for the first such node, and looked up for the rest.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <utility>

#include "analysis/fact_table.h"
#include "graph/model.h"
#include "support/hash_map.h"

namespace sw {

struct OpDef;

/// An operator, its attributes, and whatever else the user of a `Precedents` depends on.
class Situation {
 public:
  Situation(const OpDef& def, const Node& node)
      : def_(&def),
        attributes_(node.attributes.data()),
        code_(std::hash<const void*>()(def_) * kMultiplier + std::hash<const void*>()(attributes_)) {}

  /// With the facts of the inputs, and which outputs the node has.
  [[gnu::always_inline]] Situation(const OpDef& def, const Node& node, const FactTable& facts) : Situation(def, node) {
    add_outputs(node);
    for (const ValueId input : node.inputs) add((input ? facts.id_of(input) : FactId()).index());
  }

  void add_outputs(const Node& node) {
    uint64_t named = 1;
    for (const ValueId output : node.outputs) named = std::min(named, kTooGreat) * 2 + (output ? 1 : 0);
    add(named);
  }
  void add(uint64_t number) {
    if (count_ < kRoom) numbers_[count_] = static_cast<uint32_t>(number);
    count_ += number < kTooGreat ? 1 : kRoom + 1;
    code_ = code_ * kMultiplier + number;
  }

  /// If not, as for a node with dozens of inputs, it is like no other.
  bool fits() const { return count_ <= kRoom; }
  bool is_like(const Situation& other) const {
    if (!fits() || count_ != other.count_ || def_ != other.def_ || attributes_ != other.attributes_) return false;
    for (size_t i = 0; i < count_; ++i)
      if (numbers_[i] != other.numbers_[i]) return false;
    return true;
  }
  size_t hash() const { return code_; }

 private:
  static constexpr size_t kRoom = 16;
  static constexpr uint64_t kTooGreat = uint64_t{1} << 32U;
  static constexpr size_t kMultiplier = 0x100000001B3;

  const OpDef* def_;
  const Attribute* attributes_;  ///< The reader gives nodes with equal attributes one list.
  size_t code_;
  size_t count_ = 0;
  std::array<uint32_t, kRoom> numbers_{};
};

template <class Outcome>
class Precedents {
 public:
  /// Valid until the next `record`.
  [[gnu::always_inline]] Outcome* find(const Situation& situation) {
    const auto found = by_hash_.find(situation.hash());
    return found != by_hash_.end() && found->second->situation.is_like(situation) ? &found->second->outcome : nullptr;
  }

  void record(const Situation& situation, Outcome outcome) {
    if (!situation.fits()) return;
    if (cases_.size() == kMaxCases) {
      by_hash_.clear();
      cases_.clear();
    }
    by_hash_[situation.hash()] = &cases_.emplace_back(Case{situation, std::move(outcome)});
  }

 private:
  struct Case {
    Situation situation;
    Outcome outcome;
  };

  /// Far more than a layer has, and little memory for a graph that never repeats itself.
  static constexpr size_t kMaxCases = 1 << 14;

  std::deque<Case> cases_;
  HashMap<size_t, Case*> by_hash_;
};

}  // namespace sw

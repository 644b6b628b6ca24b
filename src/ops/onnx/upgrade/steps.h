// What a node must change when its operator gets a new version.
//
// Most versions only add types, or attributes whose defaults keep the old meaning, and need no step. Those up to
// `kNewestReviewed` that do more are all listed. A step edits its node into the form of its own version, and the nodes
// that it adds have the form of the final opset.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ops/builder.h"
#include "ops/upgrade.h"

namespace sw::onnx {

inline constexpr int64_t kNewestReviewed = 29;

/// Thrown by a step that cannot keep the node's results.
struct StepRefusal {
  std::string reason;
};

/// One node on its way up. Adding a node invalidates what `node()` gave.
struct Climb {
  Rewriter& rewriter;
  Builder& build;
  const CurrentFacts& facts;
  Lasting lasting;
  NodeId id;
  int64_t target;

  Node& node() const { return rewriter.model()[id]; }
  ValueId input(size_t index) const { return index < node().inputs.size() ? node().inputs[index] : ValueId(); }
  const Tensor& operand(size_t index) const { return facts[input(index)]; }
  bool provably(Cond condition) const { return lasting == Lasting::Sizes && facts.scope().provably(condition); }

  template <class T>
  std::optional<T> find(std::string_view name) const {
    const Attribute* attribute = node().find(name);
    if (!attribute) return std::nullopt;
    if (const T* value = std::get_if<T>(&attribute->value)) return *value;
    throw StepRefusal{format("its attribute {} has no fixed value of the expected kind", quote(name))};
  }
  /// The same, and removes it.
  template <class T>
  std::optional<T> take(std::string_view name) const {
    std::optional<T> value = find<T>(name);
    rewriter.remove_attribute(id, name);
    return value;
  }
  void set(std::string_view name, AttributeValue value) const { rewriter.set_attribute(id, name, std::move(value)); }
  void set_input(size_t index, ValueId value) const { rewriter.set_input(id, index, value); }
};

struct VersionStep {
  int64_t version = 0;  ///< That it leads to.
  std::string_view op;  ///< Empty for every operator.
  void (*take)(const Climb&) = nullptr;
};

/// By rising version.
std::span<const VersionStep> version_steps();

}  // namespace sw::onnx

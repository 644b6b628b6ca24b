#include "graph/fingerprint.h"

#include <bit>
#include <ranges>
#include <string_view>
#include <type_traits>
#include <variant>

namespace sw {
namespace {

/// 64-bit FNV-1a. The hash of our tables is free to change, and this one is not.
class Digest {
 public:
  uint64_t value() const { return state_; }

  Digest& number(uint64_t number) {
    for (unsigned shift = 0; shift < 64; shift += 8) byte(static_cast<uint8_t>(number >> shift));
    return *this;
  }
  Digest& text(std::string_view text) {
    for (const char c : text) byte(static_cast<uint8_t>(c));
    return number(text.size());
  }

 private:
  static constexpr uint64_t kOffsetBasis = 0xCBF29CE484222325;
  static constexpr uint64_t kPrime = 0x100000001B3;

  void byte(uint8_t byte) { state_ = (state_ ^ byte) * kPrime; }

  uint64_t state_ = kOffsetBasis;
};

/// Short vectors may be shapes, scales or pads, and tables of indices limit the axis that they index.
bool may_steer_sizes(const Constant& constant) {
  constexpr int64_t kMaxVectorElements = 64;
  constexpr int64_t kMaxIndexElements = 1 << 16;
  const bool is_index = constant.dtype == DType::Int64 || constant.dtype == DType::Int32;
  return constant.count() <= (is_index ? kMaxIndexElements : kMaxVectorElements);
}

uint64_t digest_of(const Constant& constant) {
  Digest digest;
  digest.text(to_string(constant.dtype));
  for (const int64_t size : constant.shape) digest.number(size);
  if (constant.dtype != DType::String && may_steer_sizes(constant)) digest.text(constant.bytes().value_or(""));
  return digest.value();
}

/// Each value's digest is that of the computation which makes it, and a graph's is the sum of its nodes'.
class Fingerprinter {
 public:
  explicit Fingerprinter(const Model& model) : model_(model), digests_(model.values.size()) {}

  uint64_t run() {
    for (const ValueId input : model_[model_.main].inputs) digests_[input] = Digest().text(model_[input].name).value();
    uint64_t total = nodes_of(model_.main, 0);
    for (const Function& function : model_.functions)
      total += Digest().text(function.domain).text(function.name).number(body(function.body, 1)).value();
    return total;
  }

 private:
  /// A loop's back edge reads a value that has no digest yet, and counts as 0.
  uint64_t operand(ValueId value) const { return value ? digests_[value] : 0; }

  uint64_t body(GraphId graph, int depth) {
    for (int index = 0; const ValueId input : model_[graph].inputs)
      if (!model_[input].initializer) digests_[input] = Digest().number(depth).number(index++).value();
    Digest digest;
    digest.number(nodes_of(graph, depth));
    for (const ValueId output : model_[graph].outputs) digest.number(operand(output));
    return digest.value();
  }

  uint64_t nodes_of(GraphId graph, int depth) {
    for (const ValueId value : model_[graph].initializers)
      if (model_[value].initializer) digests_[value] = digest_of(*model_[value].initializer);
    uint64_t total = 0;
    for (const NodeId id : model_[graph].nodes) {
      const Node& node = model_[id];
      if (!node.graph) continue;
      if (const Constant* literal = literal_of(node)) {
        digests_[node.outputs[0]] = digest_of(*literal);
        continue;
      }
      const uint64_t own = computation(node, depth);
      total += own;
      // A placeholder's output has the digest of its name already.
      for (int port = 0; const ValueId output : node.outputs)
        if (output) digests_[output] += Digest().number(own).number(port++).value();
    }
    return total;
  }

  /// The constant that a node only holds. A writer may turn an initializer into such a node.
  static const Constant* literal_of(const Node& node) {
    if (!node.inputs.empty() || node.outputs.size() != 1 || !node.outputs[0]) return nullptr;
    for (const Attribute& attribute : node.attributes)
      if (const auto* constant = std::get_if<const Constant*>(&attribute.value)) return *constant;
    return nullptr;
  }

  uint64_t computation(const Node& node, int depth) {
    Digest digest;
    digest.text(node.domain).text(node.op).number(model_.opset(node.domain));
    for (const ValueId input : node.inputs) digest.number(operand(input));
    uint64_t attributes = 0;
    for (const Attribute& attribute : node.attributes) {
      if (is_annotation(attribute)) continue;
      Digest one;
      one.text(attribute.name);
      std::visit([&](const auto& value) { add(one, value, depth); }, attribute.value);
      attributes += one.value();
    }
    return digest.number(attributes).value();
  }

  /// Declared shapes, and the notes that frameworks keep under names such as `_class`.
  static bool is_annotation(const Attribute& attribute) {
    return attribute.name.starts_with('_') || std::holds_alternative<const Annotation*>(attribute.value);
  }

  template <class T>
  void add(Digest& digest, const T& value, int depth) {
    if constexpr (std::is_same_v<T, int64_t>)
      digest.number(value);
    else if constexpr (std::is_same_v<T, float>)
      digest.number(std::bit_cast<uint32_t>(value));
    else if constexpr (std::is_same_v<T, std::string_view>)
      digest.text(value);
    else if constexpr (std::is_same_v<T, AttributeRef>)
      digest.text(value.name);
    else if constexpr (std::is_same_v<T, const Constant*>)
      digest.number(digest_of(*value));
    else if constexpr (std::is_same_v<T, GraphId>)
      digest.number(body(value, depth + 1));
    else if constexpr (std::ranges::range<T>)
      for (const auto& item : value) add(digest, item, depth);
  }

  const Model& model_;
  IdVector<ValueId, uint64_t> digests_;
};

}  // namespace

uint64_t fingerprint(const Model& model) { return Fingerprinter(model).run(); }

}  // namespace sw

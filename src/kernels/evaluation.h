// One node being computed from constants. The operator's rule has given each output's type and shape,
// so a kernel only fills in elements.
//
// A kernel declines whatever a runtime could answer differently or reject, such as a division by zero
// or an index out of range. The node then stays in the graph.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/op_table.h"
#include "graph/model.h"

namespace sw {

/// Thrown out of a kernel that will not compute its node.
struct Declined {};

inline void decline_unless(bool condition) {
  if (!condition) throw Declined();
}

/// How the floats that a kernel gave stand to the true results.
enum class Accuracy : uint8_t {
  Exact,
  Nearest,      ///< Rounded as IEEE 754 prescribes, so every runtime that computes in their type agrees.
  Approximate,  ///< Rounded, and a runtime's library or order of summation may give other last bits.
};

class Evaluation {
 public:
  /// Omitted inputs are null. The `outputs` have a type and a shape, and get their elements.
  Evaluation(const Node& node, int64_t version, std::span<const Constant* const> inputs, std::span<Constant> outputs)
      : node_(node), version_(version), inputs_(inputs), outputs_(outputs) {}

  /// False if the kernel declined.
  bool run(Kernel kernel);
  Accuracy accuracy() const { return accuracy_; }
  /// Says, before `set`, that runtimes round this operation correctly.
  void rounds_to_nearest() { if_rounded_ = Accuracy::Nearest; }

  const Node& node() const { return node_; }
  int64_t version() const { return version_; }
  int64_t integer(std::string_view attribute, int64_t fallback) const;

  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index]; }
  const Constant& input(size_t index) const;
  /// The elements of an input: int64_t for integers and bool, double for floats.
  template <class T>
  std::vector<T> elements(size_t index) const;
  /// An axis of input 0, counted from the front.
  size_t axis(int64_t axis) const;

  size_t output_count() const { return outputs_.size(); }
  const Constant& output(size_t port = 0) const { return outputs_[port]; }
  /// Integers wrap to the output's type, and floats round to it.
  void set(std::span<const int64_t> elements);
  void set(std::span<const double> elements);
  void set_bytes(std::string bytes, size_t port = 0);
  /// The output has the bytes of `source`, which are not copied.
  void share(const Constant& source);

 private:
  const Node& node_;
  int64_t version_;
  std::span<const Constant* const> inputs_;
  std::span<Constant> outputs_;
  Accuracy if_rounded_ = Accuracy::Approximate;
  Accuracy accuracy_ = Accuracy::Exact;
};

template <>
std::vector<int64_t> Evaluation::elements(size_t index) const;
template <>
std::vector<double> Evaluation::elements(size_t index) const;

/// The nearest constant of a float type of 16 bits or more.
Constant rounded_constant(DType dtype, Ints shape, std::span<const double> elements);

}  // namespace sw

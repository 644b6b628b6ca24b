// What the front ends of TensorFlow's operators share: registering, and decoding types and lists.
#pragma once

#include <string_view>

#include "analysis/node_view.h"
#include "analysis/op_table.h"

namespace sw::tensorflow {

/// Adds one rule under several names, which are separated by spaces.
class Operators {
 public:
  explicit Operators(OpTable& table) : domain_(table.domain({})) {}
  void add(std::string_view names, Tensor (*rule)(Op&), const Properties& properties = {});
  void add(std::string_view names, Tensors (*rule)(Op&), const Properties& properties = {});
  template <class AnyRule>
  void add(std::string_view names, AnyRule rule, Trait traits) {
    add(names, rule, Properties{.traits = traits});
  }

 private:
  OpTable::Domain domain_;
};

void add_array_ops(Operators& ops);
void add_control_ops(Operators& ops);
void add_image_ops(Operators& ops);
void add_indexing_ops(Operators& ops);
void add_list_ops(Operators& ops);
void add_math_ops(Operators& ops);
void add_nn_ops(Operators& ops);
void add_slicing_ops(Operators& ops);
void add_variable_ops(Operators& ops);
void add_window_ops(Operators& ops);
/// Once the rules are there.
void add_kernels(OpTable& table);
void add_costs(OpTable& table);
void list_harmless(OpTable& table);

DType to_dtype(int64_t attribute);
/// Old graphs omit attributes that have their default.
DType type_attribute(const Op& op, std::string_view name, DType fallback = DType::Unknown);

/// The elements of an input that must be a vector. Absent if their number is unknown.
std::optional<Exprs> vector_input(Op& op, int index, std::string_view what);
/// The same, for a list of sizes, none of which may be negative. Kernels take a scalar for a list of one.
std::optional<Exprs> sizes_input(Op& op, int index, std::string_view what);
/// Exactly `count` elements.
Exprs vector_input(Op& op, int index, int count, std::string_view what);
/// The elements of an input, if each is a known number. Otherwise the node is unchecked.
std::optional<Ints> constant_input(Op& op, int index, std::string_view what);
/// Likewise for an input of one element.
std::optional<int64_t> axis_input(Op& op, int index);

/// A tensor of unknown sizes, with the rank of `x` plus `more` if that is known.
Tensor resized(Op& op, const Tensor& x, int more = 0);
/// Requires the inputs to have one shape, and gives it if some rank is known.
std::optional<Shape> same_shape(Op& op, std::span<const Tensor* const> inputs);
/// False, and the node unchecked, if the rank is unknown.
bool has_rank_at_least(Op& op, const Tensor& x, int rank);
/// The rule of an operator that needs so many axes, and gives the type and shape of input 0.
template <int kLeastRank>
Tensor keeps_shape(Op& op) {
  has_rank_at_least(op, op.input(0), kLeastRank);
  return op.input(0).like();
}
/// The sizes on the axes from `first` up to `last`, or to the end.
Shape part(const Shape& shape, int first, std::optional<int> last = std::nullopt);
Shape joined(Shape first, const Shape& second);

/// Whether `data_format` puts the channels before the spatial axes.
bool channels_first(const Op& op);
/// The layout rule by which input 0 and the result are images, in the order of `data_format`.
PortLayout image_layout(const NodeView& node, Port port);

}  // namespace sw::tensorflow

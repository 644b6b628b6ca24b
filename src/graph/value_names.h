// Finds the values that users name, and says which names there are when they miss.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "support/hash_map.h"
#include "support/text.h"

namespace sw {

/// The inputs, initializers and node outputs of a graph, in that order and each once.
std::vector<ValueId> values_of(const Model& model, GraphId graph);

/// `Concat 'decoder/skip3'`, or nothing for no node.
std::string describe(const Model& model, NodeId node);

/// Some values by name. For TensorFlow, `node` also stands for `node:0`.
class ValueNames {
 public:
  /// `noun` says what they are: `input`.
  ValueNames(const Model& model, std::span<const ValueId> values, std::string_view noun);

  /// None if there is no such value.
  ValueId find(std::string_view name) const;
  /// Throws an InputError that lists the real names.
  ValueId at(std::string_view name) const;

 private:
  const Model& model_;
  std::vector<ValueId> values_;
  std::string_view noun_;
  HashMap<std::string_view, ValueId> by_name_;
};

/// `there is no input 'imge'; the inputs are 'image', 'mask'`. Of many names it lists the most alike.
std::string no_such(std::string_view noun, std::string_view name, std::vector<std::string_view> real);

/// `a, b, c and 4 more`
template <class Range, class Show = std::identity>
std::string some_of(const Range& items, size_t most, const Show& show = {}) {
  const std::span all(items);
  if (all.size() <= most) return join(all, ", ", show);
  return format("{} and {} more", join(all.first(most), ", ", show), all.size() - most);
}

/// An input's name as the start of a symbol's, and what to call an axis that has no name: `image_dim2`.
std::string symbol_stem(const Model& model, ValueId input);
std::string axis_symbol(const Model& model, ValueId input, size_t axis);

/// Whether a file's name for a size only says that it varies, and ties it to no other.
bool is_placeholder(std::string_view name);

}  // namespace sw

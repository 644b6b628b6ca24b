// Reads the attributes of a node outside any function body. One of another kind counts as absent.
#pragma once

#include <optional>
#include <string_view>

#include "graph/model.h"

namespace sw {

template <class T>
const T* find_attribute(const Node& node, std::string_view name) {
  const Attribute* attribute = node.find(name);
  return attribute ? std::get_if<T>(&attribute->value) : nullptr;
}

template <class T>
T attribute_or(const Node& node, std::string_view name, T fallback) {
  const T* value = find_attribute<T>(node, name);
  return value ? *value : fallback;
}

inline std::optional<Ints> integers_attribute(const Node& node, std::string_view name) {
  const auto* list = find_attribute<std::vector<int64_t>>(node, name);
  return list ? std::optional(Ints(list->begin(), list->end())) : std::nullopt;
}

}  // namespace sw

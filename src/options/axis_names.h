// Symbols for the axes that other tools' flags give only as numbers.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/model.h"

namespace sw {

class AxisNames {
 public:
  explicit AxisNames(const Model& model) : model_(model) {}

  /// The symbol for an axis that takes these `sizes`. Axes share one if the file names them alike and their sizes
  /// agree. Where the file has no name, it is `fallback`, or else one like `image_dim2`.
  std::string name(ValueId input, size_t axis, const std::vector<int64_t>& sizes, std::string_view fallback = {});

 private:
  const Model& model_;
  std::map<std::pair<std::string_view, std::vector<int64_t>>, std::string> shared_;
  std::set<std::string> taken_;
};

}  // namespace sw

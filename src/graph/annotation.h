// A type as a file states it: plain names and numbers, which may be stale.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/dtype.h"

namespace sw {

/// No file declares a `Record`: it is what an analysis knows of a handle (`analysis/records.h`).
enum class Container : uint8_t { None, Sequence, Optional, Map, Record };

/// A number, a name, or neither. A negative number in a file is neither.
struct DeclaredSize {
  std::optional<int64_t> value;
  std::string_view name;

  bool operator==(const DeclaredSize&) const = default;
};

struct Annotation {
  Container container = Container::None;
  DType dtype = DType::Unknown;  ///< Of a tensor's elements, or of a map's keys.
  std::optional<std::vector<DeclaredSize>> shape;
  const Annotation* element = nullptr;  ///< What a container holds.
};

}  // namespace sw

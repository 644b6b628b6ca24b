// The names of the fields of GraphDef and the messages in it, which protobuf's text format needs.
// A SavedModel is described only as far as it is read.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/wire.h"

namespace sw::tensorflow {

enum class Scalar : uint8_t { None, Int, UInt, Bool, Float, Double, Fixed64, Bytes };

struct TypeSchema;

struct FieldSchema {
  std::string_view name;
  uint32_t number = 0;
  Scalar scalar = Scalar::None;      ///< None for a message.
  const TypeSchema* type = nullptr;  ///< Of a message or an enum.

  /// For a single value.
  wire::Key key() const;
};

/// A message and its fields, or an enum and its values.
struct TypeSchema {
  std::string_view name;
  std::vector<FieldSchema> fields;
  bool is_enum = false;
  bool is_partial = false;  ///< Fields that are not listed are skipped, and no error.

  const FieldSchema* find(std::string_view field) const;
  const FieldSchema* find(uint32_t number) const;
};

const TypeSchema& type_schema(std::string_view name);

/// An enum value that ends in this is a reference type.
inline constexpr std::string_view kReferenceSuffix = "_REF";

}  // namespace sw::tensorflow

// The schemas of ONNX's and ONNX Runtime's operators, and the types at which the runtime runs each on a CPU.
//
// tools/schema_tables.py writes the rows. They hold no pointers, so they cost nothing until they are read.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace sw::onnx {

enum class TypeForm : uint8_t { Tensor, Sequence, OptionalTensor, OptionalSequence, Map, SequenceOfMaps };
inline constexpr size_t kTypeForms = 6;

/// For each form, a bit for each DType that its innermost elements may have.
struct TypeSet {
  std::array<uint32_t, kTypeForms> elements{};

  bool operator==(const TypeSet&) const = default;
};
using TypeSetIndex = uint16_t;

/// Adjacent rows of another table.
struct Rows {
  uint16_t first;
  uint16_t count;
};

using SchemaName = char[36];

/// The last parameter may be a list: of one type if `Variadic`, and of any that its variable allows if `Mixed`.
enum class Presence : uint8_t { Required, Optional, Variadic, Mixed };

struct Parameter {
  SchemaName name;
  uint8_t variable;  ///< Parameters that share a type variable have one type.
  Presence presence;
};

enum class AttributeKind : uint8_t { Int, Float, String, Ints, Floats, Strings, Tensor, Graph, Type };

struct AttributeSchema {
  SchemaName name;
  AttributeKind kind;
  bool is_required;
};

/// An operator from the opset `since` up to that of its next row.
struct OperatorSchema {
  SchemaName name;
  uint8_t since;
  bool is_removed;
  bool takes_any_attribute;
  uint8_t variable_count;
  Rows input_rows;
  Rows output_rows;
  Rows attribute_rows;
  Rows signature_rows;
  uint32_t input_counts;   ///< Bit n is set if it takes n inputs. A list may also run on past the last parameter.
  uint32_t output_counts;  ///< Likewise.

  std::span<const Parameter> inputs() const;
  std::span<const Parameter> outputs() const;
  std::span<const AttributeSchema> attributes() const;

  /// The types that the schema allows for a variable.
  const TypeSet& allowed(size_t variable) const;
  /// A kernel here is any way in which the runtime runs the operator: one of its own, a float32 kernel between the
  /// casts that it inserts for float16, or a function body. Each takes every combination of its variables' types.
  size_t kernel_count() const { return signature_rows.count / variable_count - 1; }
  const TypeSet& served(size_t kernel, size_t variable) const;
};

struct DomainSchema {
  SchemaName name;
  uint8_t newest;         ///< The last opset that the tables know,
  uint8_t newest_loaded;  ///< and the last that the runtime loads, or 0.
  Rows operator_rows;

  /// The rows of one operator, oldest first.
  std::span<const OperatorSchema> versions(std::string_view op) const;
};

/// Null if the tables do not have it.
const DomainSchema* find_domain_schema(std::string_view name);

/// Of ONNX Runtime, as `1.32`.
std::string_view runtime_version();
/// The last version of the file format that it loads.
int64_t newest_ir_version();

}  // namespace sw::onnx

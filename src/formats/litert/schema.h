// The slots, codes and options of LiteRT's schema, version 3.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/litert/flat_table.h"
#include "graph/dtype.h"

namespace sw::litert {

inline constexpr std::string_view kFileIdentifier = "TFL3";
inline constexpr uint32_t kSchemaVersion = 3;
/// Of a buffer's data, and of each tensor in TensorFlow Lite Micro's arena.
inline constexpr size_t kDataAlignment = 16;
inline constexpr std::string_view kPlanMetadata = "OfflineMemoryAllocation";

// Each table's fields in the order of their slots. `End` is the first slot that this schema does not have.
// clang-format off
// NOLINTBEGIN(performance-enum-size): they are slots.
struct ModelField { enum : Slot { Version, Codes, Subgraphs, Description, Buffers, MetadataBuffers, Metadata,
                                  Signatures, ExternalGroups, ExternalBuffers, End }; };
struct GraphField { enum : Slot { Tensors, Inputs, Outputs, Operators, Name, DebugIndex, End }; };
struct TensorField { enum : Slot { Shape, Type, Buffer, Name, Quantization, IsVariable, Sparsity, Signature, HasRank,
                                   Variants, ExternalBuffer, End }; };
struct OperatorField { enum : Slot { Code, Inputs, Outputs, OptionsType, Options, CustomOptions, CustomFormat,
                                     MutatingInputs, Intermediates, FarOptionsOffset, FarOptionsSize, Options2Type,
                                     Options2, DebugIndex, End }; };
struct CodeField { enum : Slot { ShortCode, CustomName, Version, Code, End }; };
struct BufferField { enum : Slot { Data, Offset, Size, End }; };
struct MetadataField { enum : Slot { Name, Buffer, End }; };
struct SignatureField { enum : Slot { Inputs, Outputs, Key, Retired, Subgraph, End }; };
struct AliasField { enum : Slot { Name, Tensor, End }; };
struct QuantizationField { enum : Slot { Min, Max, Scales, ZeroPoints, DetailsType, Details, Axis, End }; };
struct BlockwiseField { enum : Slot { Scales, ZeroPoints, BlockSize, Axes, End }; };
struct SparsityField { enum : Slot { Order, BlockMap, Axes, End }; };
struct SparseAxisField { enum : Slot { Format, DenseSize, SegmentsType, Segments, IndicesType, Indices, End }; };
// NOLINTEND(performance-enum-size)
// clang-format on

/// Unknown for a code that the schema does not have.
DType dtype_of(int64_t code);
std::optional<int8_t> code_of(DType dtype);

struct Builtin {
  std::string_view name;
  int newest_version = 0;  ///< That LiteRT 2.4 runs on a CPU. 0 if it has no kernel.
};

inline constexpr int32_t kCustomCode = 32;
/// The most that the old field of one byte holds.
inline constexpr int32_t kLargestShortCode = 127;

/// By their codes.
std::span<const Builtin> builtins();

/// What a field holds. `Graph` is the index of a subgraph, and `Apart` is left to the code that knows the table.
enum class Holds : uint8_t {
  Int8,
  Int32,
  Int64,
  Float,
  Text,
  Bytes,
  Ints16,
  Ints32,
  Ints64,
  Floats,
  Graph,
  Graphs,
  Apart
};

struct OptionField {
  std::string_view name;  ///< Of its attribute. Empty for a retired slot.
  Holds holds;
  int64_t fallback = 0;
};

/// An operator has two unions for its options, since the first ran out of codes.
enum class OptionsUnion : uint8_t { First, Second };

struct OptionsTable {
  OptionsUnion in;
  uint8_t type;
  std::string_view operators;  ///< Separated by spaces.
  std::vector<OptionField> fields;

  Slot type_slot() const {
    return in == OptionsUnion::First ? OperatorField::OptionsType : OperatorField::Options2Type;
  }
  Slot table_slot() const { return type_slot() + 1; }
};

/// Null for an operator whose options have no fields.
const OptionsTable* options_of(std::string_view op);

}  // namespace sw::litert

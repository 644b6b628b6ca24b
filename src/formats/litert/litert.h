// LiteRT's `.tflite` files, to a Model and back.
//
// The main graph is subgraph 0. Each operator owns a copy of the subgraphs that it calls, and the other entry points
// are functions that nothing calls. A value is named by its tensor's name, or `NAME#INDEX` if that is empty or
// repeated. Options are attributes, which are absent at their defaults. A `source` is a table's `FlatTable::entry`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file_format.h"

namespace sw::litert {

extern const Dialect kDialect;
extern const Codec kCodec;

inline constexpr std::string_view kCustomDomain = "custom";
/// The attribute of a node that a newer LiteRT wrote. It says in words what is new.
inline constexpr std::string_view kNovelty = "novelty";
/// The attribute of a node that reads or assigns a variable: the type that the file declares for its contents.
inline constexpr std::string_view kVariableType = "variable";

void read(Model& model, Provenance& provenance);

/// A file, as new bytes and views of the model's.
struct Encoded {
  std::vector<std::string_view> pieces;
  Storage storage;
};

/// Offsets within a FlatBuffer have 31 bits. In a larger file the weights follow it.
inline constexpr size_t kMaxFlatBufferBytes = (size_t{1} << 31U) - 1;

/// Throws a JobError if the file has something that would be lost.
Encoded encode(const Model& model, const Annotations& annotations, size_t max_flatbuffer_bytes = kMaxFlatBufferBytes);

/// The `shape` of a value's tensor in the file, which has a number even where its signature has none.
std::optional<Ints> stored_shape(const Model& model, ValueId value);
bool has_offline_plan(const Model& model);

}  // namespace sw::litert

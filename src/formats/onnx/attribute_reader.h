// AttributeProto to attributes.
#pragma once

#include <string_view>

#include "formats/onnx/external_data.h"
#include "formats/onnx/type_reader.h"
#include "formats/reading.h"
#include "formats/wire.h"
#include "graph/model.h"
#include "support/hash_map.h"

namespace sw::onnx {

class AttributeReader {
 public:
  AttributeReader(Storage& storage, TypeReader& types, DataFiles& files, ExpansionBudget& budget)
      : storage_(storage), types_(types), files_(files), budget_(budget) {}

  /// One that holds graphs gets a GraphId of none, for the caller to fill in. `owner` is for errors.
  Attribute read(std::string_view message, std::string_view owner);
  /// Those among some fields of a node. Layers repeat the same bytes, and then get the same list.
  Attributes read_list(std::string_view fields, std::string_view owner);

 private:
  Storage& storage_;
  TypeReader& types_;
  DataFiles& files_;
  ExpansionBudget& budget_;
  HashMap<std::string_view, Attributes> lists_;
};

}  // namespace sw::onnx

// AttributeProto to attributes.
#pragma once

#include <string_view>

#include "formats/onnx/external_data.h"
#include "formats/onnx/type_reader.h"
#include "formats/reading.h"
#include "graph/model.h"

namespace sw::onnx {

class AttributeReader {
 public:
  AttributeReader(Storage& storage, TypeReader& types, DataFiles& files, ExpansionBudget& budget)
      : storage_(storage), types_(types), files_(files), budget_(budget) {}

  /// One that holds graphs gets a GraphId of none, for the caller to fill in. `owner` is for errors.
  Attribute read(std::string_view message, std::string_view owner);

 private:
  Storage& storage_;
  TypeReader& types_;
  DataFiles& files_;
  ExpansionBudget& budget_;
};

}  // namespace sw::onnx

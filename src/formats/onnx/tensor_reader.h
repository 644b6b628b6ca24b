// TensorProto and SparseTensorProto to constants. Lengths are checked here; elements are not decoded.
#pragma once

#include <string_view>

#include "formats/far_fields.h"
#include "formats/onnx/external_data.h"
#include "formats/reading.h"
#include "graph/constant.h"

namespace sw::onnx {

struct NamedConstant {
  std::string_view name;
  Constant constant;
};

/// `owner` names the tensor in an error if it has no name of its own.
NamedConstant read_tensor(std::string_view message, DataFiles& files, std::string_view owner = {});
/// The same for an initializer. One that ends in raw data is read from its `start` alone.
NamedConstant read_tensor(const FarField& field, DataFiles& files);
/// The constant has the dense shape and elements.
NamedConstant read_sparse_tensor(std::string_view message, DataFiles& files, ExpansionBudget& budget,
                                 std::string_view owner = {});

struct SparseParts {
  Constant values;
  Constant indices;
};

/// Null unless the constant was read from a SparseTensorProto.
const SparseParts* sparse_parts(const Constant& constant);

}  // namespace sw::onnx

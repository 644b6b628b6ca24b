// The fields of onnx.proto that shapewright reads or writes, one namespace per message.
#pragma once

#include <cstdint>

#include "formats/wire.h"

namespace sw::onnx {

using wire::Field;
using wire::Fields;
using wire::Key;

namespace model_proto {
inline constexpr Key kIrVersion = wire::varint(1), kGraph = wire::bytes(7), kOpsetImport = wire::bytes(8),
                     kMetadata = wire::bytes(14), kTraining = wire::bytes(20), kFunction = wire::bytes(25);
}

namespace opset_proto {
inline constexpr Key kDomain = wire::bytes(1), kVersion = wire::varint(2);
}

namespace graph_proto {
inline constexpr Key kNode = wire::bytes(1), kName = wire::bytes(2), kInitializer = wire::bytes(5),
                     kInput = wire::bytes(11), kOutput = wire::bytes(12), kValueInfo = wire::bytes(13),
                     kSparseInitializer = wire::bytes(15);
}

namespace function_proto {
inline constexpr Key kName = wire::bytes(1), kInput = wire::bytes(4), kOutput = wire::bytes(5),
                     kAttribute = wire::bytes(6), kNode = wire::bytes(7), kOpsetImport = wire::bytes(9),
                     kDomain = wire::bytes(10), kDefault = wire::bytes(11), kValueInfo = wire::bytes(12),
                     kOverload = wire::bytes(13);
}

namespace node_proto {
inline constexpr Key kInput = wire::bytes(1), kOutput = wire::bytes(2), kName = wire::bytes(3), kOp = wire::bytes(4),
                     kAttribute = wire::bytes(5), kDomain = wire::bytes(7), kOverload = wire::bytes(8);
}

namespace attribute_proto {
inline constexpr Key kName = wire::bytes(1), kFloat = wire::fixed32(2), kInt = wire::varint(3),
                     kString = wire::bytes(4), kTensor = wire::bytes(5), kGraph = wire::bytes(6),
                     kFloats = wire::fixed32(7), kInts = wire::varint(8), kStrings = wire::bytes(9),
                     kGraphs = wire::bytes(11), kTypeProto = wire::bytes(14), kTypeProtos = wire::bytes(15),
                     kType = wire::varint(20), kReference = wire::bytes(21), kSparseTensor = wire::bytes(22);
}

enum class AttributeType : uint8_t {
  Undefined,
  Float,
  Int,
  String,
  Tensor,
  Graph,
  Floats,
  Ints,
  Strings,
  Tensors,
  Graphs,
  SparseTensor,
  SparseTensors,
  Type,
  Types,
};

namespace value_info_proto {
inline constexpr Key kName = wire::bytes(1), kType = wire::bytes(2);
}

namespace type_proto {
inline constexpr Key kTensor = wire::bytes(1), kSequence = wire::bytes(4), kMap = wire::bytes(5),
                     kOpaque = wire::bytes(7), kSparseTensor = wire::bytes(8), kOptional = wire::bytes(9);
// Of the messages inside it.
inline constexpr Key kDType = wire::varint(1), kShape = wire::bytes(2), kElement = wire::bytes(1),
                     kMapValue = wire::bytes(2);
}  // namespace type_proto

namespace shape_proto {
inline constexpr Key kDim = wire::bytes(1), kDimValue = wire::varint(1), kDimParam = wire::bytes(2);
}

namespace tensor_proto {
inline constexpr Key kDims = wire::varint(1), kDType = wire::varint(2), kFloats = wire::fixed32(4),
                     kInt32s = wire::varint(5), kStrings = wire::bytes(6), kInt64s = wire::varint(7),
                     kName = wire::bytes(8), kRawData = wire::bytes(9), kDoubles = wire::fixed64(10),
                     kUInt64s = wire::varint(11), kExternalData = wire::bytes(13), kDataLocation = wire::varint(14);
inline constexpr int64_t kExternal = 1;
}  // namespace tensor_proto

namespace sparse_proto {
inline constexpr Key kValues = wire::bytes(1), kIndices = wire::bytes(2), kDims = wire::varint(3);
}

}  // namespace sw::onnx

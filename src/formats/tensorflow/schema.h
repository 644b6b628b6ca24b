// The fields of TensorFlow's graph messages that shapewright reads or writes, one namespace per message.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/wire.h"
#include "graph/dtype.h"

namespace sw::tensorflow {

using wire::Field;
using wire::Fields;
using wire::Key;

namespace graph_def {
inline constexpr Key kNode = wire::bytes(1), kLibrary = wire::bytes(2), kVersions = wire::bytes(4);
inline constexpr Key kProducer = wire::varint(1);  // Of the versions.
inline constexpr Key kFunction = wire::bytes(1);   // Of the library.
}  // namespace graph_def

namespace node_def {
inline constexpr Key kName = wire::bytes(1), kOp = wire::bytes(2), kInput = wire::bytes(3), kAttribute = wire::bytes(5);
}

namespace attr_value {
// A list has the same fields, repeated, but for its functions.
inline constexpr Key kList = wire::bytes(1), kString = wire::bytes(2), kInt = wire::varint(3),
                     kFloat = wire::fixed32(4), kBool = wire::varint(5), kType = wire::varint(6),
                     kShape = wire::bytes(7), kTensor = wire::bytes(8), kPlaceholder = wire::bytes(9),
                     kFunction = wire::bytes(10), kListedFunction = wire::bytes(9);
inline constexpr Key kFunctionName = wire::bytes(1);
}  // namespace attr_value

namespace shape_proto {
inline constexpr Key kDim = wire::bytes(2), kUnknownRank = wire::varint(3), kSize = wire::varint(1);
}

namespace tensor_proto {
inline constexpr Key kDType = wire::varint(1), kShape = wire::bytes(2), kContent = wire::bytes(4),
                     kFloats = wire::fixed32(5), kDoubles = wire::fixed64(6), kInts = wire::varint(7),
                     kStrings = wire::bytes(8), kComplex64s = wire::fixed32(9), kInt64s = wire::varint(10),
                     kBools = wire::varint(11), kComplex128s = wire::fixed64(12), kHalves = wire::varint(13),
                     kUInt32s = wire::varint(16), kUInt64s = wire::varint(17);
}

namespace function_def {
inline constexpr Key kSignature = wire::bytes(1), kNode = wire::bytes(3), kReturn = wire::bytes(4),
                     kAttribute = wire::bytes(5), kControlReturn = wire::bytes(6);
// Of the signature, and of its arguments.
inline constexpr Key kName = wire::bytes(1), kInput = wire::bytes(2), kOutput = wire::bytes(3), kType = wire::varint(3);
}  // namespace function_def

namespace saved_model {
inline constexpr Key kMetaGraph = wire::bytes(2);
inline constexpr Key kMetaInfo = wire::bytes(1), kGraph = wire::bytes(2), kSignature = wire::bytes(5),
                     kAsset = wire::bytes(6), kObjectGraph = wire::bytes(7);
inline constexpr Key kTag = wire::bytes(4);
inline constexpr Key kInput = wire::bytes(1), kOutput = wire::bytes(2);
inline constexpr Key kTensorName = wire::bytes(1), kTensorDType = wire::varint(2), kTensorShape = wire::bytes(3);
}  // namespace saved_model

/// A node's attribute that lists the nodes whose device it shares, each after a prefix.
inline constexpr std::string_view kColocation = "_class", kColocatedWith = "loc:@";

/// A GraphDef has no place for metadata, so it travels in a function that nothing calls, as attributes of a NoOp.
/// TensorFlow admits any whose name starts with an underscore there, but on a function only those that it knows.
inline constexpr std::string_view kMetadataFunction = "__shapewright_metadata";

/// How far the number of a reference type is from that of its base type.
inline constexpr int64_t kReferenceOffset = 100;

/// A reference type is its base type. Quantized and packed types are unknown.
DType dtype_from_code(int64_t code);
/// 0 for a type that TensorFlow lacks.
int64_t code_of(DType dtype);

}  // namespace sw::tensorflow

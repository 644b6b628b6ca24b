#include "formats/onnx/type_reader.h"

#include "formats/onnx/schema.h"
#include "formats/reading.h"

namespace sw::onnx {
namespace {

DType read_dtype(std::string_view message) { return dtype_from_onnx(wire::find(message, type_proto::kDType).integer); }

Annotation read_tensor_type(std::string_view message) {
  Annotation tensor{.dtype = read_dtype(message)};
  const Field shape = wire::find(message, type_proto::kShape);
  if (shape.key == 0) return tensor;
  tensor.shape.emplace();
  for (const Field& field : Fields(shape.data)) {
    if (field.key == shape_proto::kDim) tensor.shape->push_back(read_size(field.data));
    check_rank(tensor.shape->size());
  }
  return tensor;
}

}  // namespace

DeclaredSize read_size(std::string_view dimension) {
  DeclaredSize size;
  for (const Field& field : Fields(dimension)) {
    if (field.key == shape_proto::kDimParam) size = {.name = field.data};
    if (field.key == shape_proto::kDimValue) size = field.integer < 0 ? DeclaredSize() : DeclaredSize{field.integer};
  }
  return size;
}

const Annotation* TypeReader::read(std::string_view message, int depth) {
  if (const auto found = seen_.find(message); found != seen_.end()) return found->second;
  check_nesting(depth, "types");
  const Annotation* annotation = decode(message, depth);
  seen_.emplace(message, annotation);
  return annotation;
}

const Annotation* TypeReader::decode(std::string_view message, int depth) {
  std::optional<Annotation> type;
  for (const Field& field : Fields(message)) {
    const auto inner = [&](Key key) { return read(wire::find(field.data, key).data, depth + 1); };
    switch (field.key) {
      case type_proto::kTensor:
      case type_proto::kSparseTensor: type = read_tensor_type(field.data); break;
      case type_proto::kSequence:
        type = {.container = Container::Sequence, .element = inner(type_proto::kElement)};
        break;
      case type_proto::kOptional:
        type = {.container = Container::Optional, .element = inner(type_proto::kElement)};
        break;
      case type_proto::kMap:
        type = {.container = Container::Map, .dtype = read_dtype(field.data), .element = inner(type_proto::kMapValue)};
        break;
      default: break;
    }
  }
  return type ? storage_.keep(std::move(*type)) : nullptr;
}

}  // namespace sw::onnx

#include "formats/onnx/type_writer.h"

#include "formats/onnx/schema.h"
#include "formats/onnx/type_reader.h"

namespace sw::onnx {
namespace {

void write_size(Encoder& out, const DeclaredSize& size, std::string_view old) {
  if (size == read_size(old)) return out.copy(old);
  if (size.value)
    out.integer(shape_proto::kDimValue, *size.value);
  else
    out.optional_text(shape_proto::kDimParam, size.name);
  out.copy_except(old, {shape_proto::kDimValue, shape_proto::kDimParam});
}

void write_shape(Encoder& out, const std::vector<DeclaredSize>& shape, std::string_view old) {
  std::vector<std::string_view> old_sizes;
  for (const Field& field : Fields(old))
    if (field.key == shape_proto::kDim) old_sizes.push_back(field.data);
  if (old_sizes.size() != shape.size()) old_sizes.assign(shape.size(), {});  // They spoke of other axes.
  for (size_t axis = 0; axis < shape.size(); ++axis)
    out.message(shape_proto::kDim, [&] { write_size(out, shape[axis], old_sizes[axis]); });
  out.copy_except(old, {shape_proto::kDim});
}

void write_dtype(Encoder& out, DType dtype, std::string_view old) {
  if (dtype != DType::Unknown)
    out.integer(type_proto::kDType, static_cast<int64_t>(dtype));
  else
    out.copy(wire::find(old, type_proto::kDType).whole);
}

void write_tensor_type(Encoder& out, const Annotation& type, std::string_view old, OldShape old_shape) {
  write_dtype(out, type.dtype, old);
  const Field shape = wire::find(old, type_proto::kShape);
  if (type.shape)
    out.message(type_proto::kShape, [&] { write_shape(out, *type.shape, shape.data); });
  else if (old_shape == OldShape::Keep)
    out.copy(shape.whole);
  out.copy_except(old, {type_proto::kDType, type_proto::kShape});
}

void write_container(Encoder& out, const Annotation& type, std::string_view old, OldShape old_shape) {
  const bool is_map = type.container == Container::Map;
  const Key key = is_map ? type_proto::kMapValue : type_proto::kElement;
  if (is_map) write_dtype(out, type.dtype, old);
  const Field element = wire::find(old, key);
  if (type.element != nullptr)
    out.message(key, [&] { write_type(out, *type.element, element.data, old_shape); });
  else
    out.copy(element.whole);
  out.copy_except(old, {type_proto::kDType, key});
}

Key key_of(Container container, std::string_view old) {
  switch (container) {
    case Container::Sequence: return type_proto::kSequence;
    case Container::Optional: return type_proto::kOptional;
    case Container::Map: return type_proto::kMap;
    default:
      return wire::find(old, type_proto::kSparseTensor).key != 0 ? type_proto::kSparseTensor : type_proto::kTensor;
  }
}

}  // namespace

bool is_complete(const Annotation* type) {
  if (type == nullptr) return false;
  const bool needs_dtype = type->container == Container::None || type->container == Container::Map;
  if (needs_dtype && type->dtype == DType::Unknown) return false;
  return type->container == Container::None || is_complete(type->element);
}

void write_type(Encoder& out, const Annotation& type, std::string_view old, OldShape old_shape) {
  const Key key = key_of(type.container, old);
  const Field same_kind = wire::find(old, key);
  if (same_kind.key == 0 && !old.empty() && !is_complete(&type)) return out.copy(old);
  out.message(key, [&] {
    if (type.container == Container::None)
      write_tensor_type(out, type, same_kind.data, old_shape);
    else
      write_container(out, type, same_kind.data, old_shape);
  });
  out.copy_except(old, {type_proto::kTensor, type_proto::kSparseTensor, type_proto::kSequence, type_proto::kOptional,
                        type_proto::kMap, type_proto::kOpaque});
}

std::string_view ValueInfoWriter::encoded(const Annotation* type) {
  if (const auto known = encoded_.find(type); known != encoded_.end()) return known->second;
  Encoder fresh;
  if (is_complete(type)) write_type(fresh, *type, {});
  return encoded_[type] = fresh.str();
}

void ValueInfoWriter::write_if_complete(Key key, std::string_view name, const Annotation* type) {
  static_assert(value_info_proto::kName == wire::kEntryKey && value_info_proto::kType == wire::kEntryValue);
  if (const std::string_view bytes = encoded(type); !bytes.empty()) out_.entry(key, name, bytes);
}

void ValueInfoWriter::write(Key key, std::string_view name, const Annotation* type, std::string_view old,
                            OldShape old_shape) {
  const Field old_type = wire::find(old, value_info_proto::kType);
  out_.message(key, [&] {
    out_.text(value_info_proto::kName, name);
    if (type != nullptr && !old_type.data.empty()) {
      out_.message(value_info_proto::kType, [&] { write_type(out_, *type, old_type.data, old_shape); });
    } else if (is_complete(type)) {
      out_.text(value_info_proto::kType, encoded(type));
    } else {
      out_.copy(old_type.whole);
    }
    out_.copy_except(old, {value_info_proto::kName, value_info_proto::kType});
  });
}

}  // namespace sw::onnx

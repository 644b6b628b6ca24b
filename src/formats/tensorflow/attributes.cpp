#include "formats/tensorflow/attributes.h"

#include "formats/reading.h"
#include "formats/tensorflow/schema.h"
#include "formats/tensorflow/tensors.h"

namespace sw::tensorflow {
namespace {

int64_t read_type(int64_t code) { return static_cast<int64_t>(dtype_from_code(code)); }

/// An empty list does not say what it is a list of, and is one of integers.
AttributeValue read_list(std::string_view list, Storage& storage) {
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::vector<std::string_view> strings;
  std::vector<const Annotation*> shapes;
  for (const Field& field : Fields(list)) {
    switch (field.key) {
      case attr_value::kInt:
      case wire::packed(attr_value::kInt):
      case attr_value::kBool:
      case wire::packed(attr_value::kBool): wire::append_integers(field, integers); break;
      case attr_value::kType:
      case wire::packed(attr_value::kType):
        wire::for_each_integer(field, [&](int64_t code) { integers.push_back(read_type(code)); });
        break;
      case attr_value::kFloat:
      case wire::packed(attr_value::kFloat): wire::append_floats(field, floats); break;
      case attr_value::kString: strings.push_back(field.data); break;
      case attr_value::kListedFunction:
        strings.push_back(wire::find(field.data, attr_value::kFunctionName).data);
        break;
      case attr_value::kShape: shapes.push_back(storage.keep(read_shape(field.data))); break;
      case attr_value::kTensor: return {};
      default: break;
    }
  }
  if (!floats.empty()) return floats;
  if (!strings.empty()) return strings;
  if (!shapes.empty()) return shapes;
  return integers;
}

struct AttrValueWriter {
  Encoder& out;

  void operator()(int64_t value) const { out.integer(attr_value::kInt, value); }
  void operator()(float value) const { out.real(attr_value::kFloat, value); }
  void operator()(std::string_view value) const { out.text(attr_value::kString, value); }
  void operator()(AttributeRef reference) const { out.text(attr_value::kPlaceholder, reference.name); }
  void operator()(const Constant* constant) const {
    out.message(attr_value::kTensor, [&] { write_tensor(out, *constant); });
  }
  void operator()(const Annotation* type) const {
    out.message(attr_value::kShape, [&] { write_shape(out, type); });
  }
  template <class T>
  void operator()(const std::vector<T>& items) const {
    out.message(attr_value::kList, [&] {
      for (const T& item : items) (*this)(item);
    });
  }
  // TensorFlow has neither.
  void operator()(std::monostate) const {}
  void operator()(GraphId) const {}
};

}  // namespace

Annotation read_shape(std::string_view message) {
  std::vector<DeclaredSize> shape;
  for (const Field& field : Fields(message)) {
    if (field.key == shape_proto::kUnknownRank && field.integer != 0) return {};
    if (field.key != shape_proto::kDim) continue;
    const int64_t size = wire::find(field.data, shape_proto::kSize).integer;
    shape.push_back(size < 0 ? DeclaredSize() : DeclaredSize{size});
    check_rank(shape.size());
  }
  return {.shape = std::move(shape)};
}

Attribute read_attribute(std::string_view entry, std::string_view owner, Storage& storage, ExpansionBudget& budget) {
  Attribute attribute{.source = entry};
  std::string_view message;
  for (const Field& field : Fields(entry)) {
    if (field.key == wire::kEntryKey) attribute.name = field.data;
    if (field.key == wire::kEntryValue) message = field.data;
  }
  AttributeValue& value = attribute.value;
  for (const Field& field : Fields(message)) {
    switch (field.key) {
      case attr_value::kString: value = field.data; break;
      case attr_value::kInt:
      case attr_value::kBool: value = field.integer; break;
      case attr_value::kFloat: value = wire::to_float(field.data); break;
      case attr_value::kType: value = read_type(field.integer); break;
      case attr_value::kShape: value = storage.keep(read_shape(field.data)); break;
      case attr_value::kTensor: value = storage.keep(read_tensor(field.data, owner, budget)); break;
      case attr_value::kList: value = read_list(field.data, storage); break;
      case attr_value::kFunction: value = wire::find(field.data, attr_value::kFunctionName).data; break;
      case attr_value::kPlaceholder: value = AttributeRef{field.data}; break;
      default: break;
    }
  }
  return attribute;
}

void write_shape(Encoder& out, const Annotation* type) {
  if (type == nullptr || !type->shape) return out.integer(shape_proto::kUnknownRank, 1);
  for (const DeclaredSize& size : *type->shape)
    out.message(shape_proto::kDim, [&] { out.integer(shape_proto::kSize, size.value.value_or(-1)); });
}

void write_attribute(Encoder& out, Key key, const Attribute& attribute) {
  if (!attribute.source.empty()) return out.borrow(key, attribute.source);
  out.message(key, [&] {
    out.text(wire::kEntryKey, attribute.name);
    out.message(wire::kEntryValue, [&] { std::visit(AttrValueWriter{out}, attribute.value); });
  });
}

Attribute type_attribute(std::string_view name, DType dtype, Storage& storage) {
  Encoder entry;
  entry.text(wire::kEntryKey, name);
  entry.message(wire::kEntryValue, [&] { entry.integer(attr_value::kType, code_of(dtype)); });
  return {name, static_cast<int64_t>(dtype), storage.keep(entry.str())};
}

}  // namespace sw::tensorflow

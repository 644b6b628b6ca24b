#include "formats/onnx/attribute_reader.h"

#include <algorithm>

#include "formats/onnx/schema.h"
#include "formats/onnx/tensor_reader.h"

namespace sw::onnx {
namespace {

/// Longer lists hold weights, which are not worth reading to compare them.
constexpr size_t kMaxSharedBytes = 1024;
constexpr size_t kMaxSharedLists = size_t{1} << 14U;

/// The kind of attribute that a field holds the value of. The oldest files state no kind.
AttributeType type_of(Key key) {
  switch (key) {
    case attribute_proto::kFloat: return AttributeType::Float;
    case attribute_proto::kInt: return AttributeType::Int;
    case attribute_proto::kString: return AttributeType::String;
    case attribute_proto::kTensor: return AttributeType::Tensor;
    case attribute_proto::kGraph: return AttributeType::Graph;
    case attribute_proto::kFloats:
    case wire::packed(attribute_proto::kFloats): return AttributeType::Floats;
    case attribute_proto::kInts:
    case wire::packed(attribute_proto::kInts): return AttributeType::Ints;
    case attribute_proto::kStrings: return AttributeType::Strings;
    case attribute_proto::kGraphs: return AttributeType::Graphs;
    case attribute_proto::kSparseTensor: return AttributeType::SparseTensor;
    case attribute_proto::kTypeProto: return AttributeType::Type;
    case attribute_proto::kTypeProtos: return AttributeType::Types;
    default: return AttributeType::Undefined;
  }
}

template <class T, class Append>
std::vector<T> read_items(std::string_view message, AttributeType type, const Append& append) {
  std::vector<T> list;
  list.reserve(4);
  for (const Field& field : Fields(message))
    if (type_of(field.key) == type) append(field, list);
  return list;
}

/// A graph has one owner. Equal weights stay two tensors, as in the file, but scalars and lists of sizes are no
/// weights.
bool can_be_shared(const Attribute& attribute) {
  const auto* constant = std::get_if<const Constant*>(&attribute.value);
  return constant ? (*constant)->shape.empty() || (*constant)->dtype == DType::Int64 : !attribute.is_graph();
}

/// What one pass over the message finds.
struct Outline {
  std::string_view name;
  std::string_view reference;
  AttributeType type = AttributeType::Undefined;
  Field value;  ///< The last field of that type. An absent one stands for the default.
};

Outline outline(std::string_view message) {
  Outline found;
  for (const Field& field : Fields(message)) {
    if (field.key == attribute_proto::kName)
      found.name = field.data;
    else if (field.key == attribute_proto::kType && field.integer > 0 &&
             field.integer <= static_cast<int>(AttributeType::Types))
      found.type = static_cast<AttributeType>(field.integer);
    else if (field.key == attribute_proto::kReference)
      found.reference = field.data;
    else if (type_of(field.key) != AttributeType::Undefined)
      found.value = field;
  }
  if (found.type == AttributeType::Undefined) found.type = type_of(found.value.key);
  if (found.type == type_of(found.value.key)) return found;
  found.value = {};  // Some writers also set the fields of other types.
  for (const Field& field : Fields(message))
    if (type_of(field.key) == found.type) found.value = field;
  return found;
}

}  // namespace

Attributes AttributeReader::read_list(std::string_view fields, std::string_view owner) {
  const bool is_short = fields.size() <= kMaxSharedBytes;
  if (const auto found = is_short ? lists_.find(fields) : lists_.end(); found != lists_.end()) return found->second;

  std::vector<Attribute> list;
  for (const Field& field : Fields(fields)) {
    if (field.key == node_proto::kAttribute) list.push_back(read(field.data, owner));
    check_entries(list.size(), "attributes");
  }
  const Attributes attributes = std::move(list);
  if (is_short && lists_.size() < kMaxSharedLists && std::ranges::all_of(attributes, can_be_shared))
    lists_.emplace(fields, attributes);
  return attributes;
}

Attribute AttributeReader::read(std::string_view message, std::string_view owner) {
  const auto [name, reference, type, field] = outline(message);
  Attribute attribute{.name = name, .source = message};
  AttributeValue& value = attribute.value;
  if (!reference.empty()) {
    value = AttributeRef{reference};
    return attribute;
  }
  switch (type) {
    case AttributeType::Float: value = field.key == 0 ? 0.0F : wire::to_float(field.data); break;
    case AttributeType::Int: value = field.integer; break;
    case AttributeType::String: value = field.data; break;
    case AttributeType::Tensor: value = storage_.keep(read_tensor(field.data, files_, owner).constant); break;
    case AttributeType::SparseTensor:
      value = storage_.keep(read_sparse_tensor(field.data, files_, budget_, owner).constant);
      break;
    case AttributeType::Graph:
    case AttributeType::Graphs:
      if (field.key != 0) value = GraphId();
      break;
    case AttributeType::Floats:
      value = read_items<float>(message, type, wire::append_floats<std::vector<float>>);
      break;
    case AttributeType::Ints:
      value = read_items<int64_t>(message, type, wire::append_integers<std::vector<int64_t>>);
      break;
    case AttributeType::Strings:
      value =
          read_items<std::string_view>(message, type, [](const Field& item, auto& list) { list.push_back(item.data); });
      break;
    case AttributeType::Type:
      if (const Annotation* annotation = types_.read(field.data)) value = annotation;
      break;
    default: break;
  }
  return attribute;
}

}  // namespace sw::onnx

#include "formats/tensorflow/tensors.h"

#include "formats/reading.h"
#include "formats/tensorflow/schema.h"

namespace sw::tensorflow {
namespace {

/// Where a type's values are listed; 0 if nowhere that shapewright reads.
Key values_field(DType dtype) {
  switch (dtype) {
    case DType::Float32: return tensor_proto::kFloats;
    case DType::Float64: return tensor_proto::kDoubles;
    case DType::Complex64: return tensor_proto::kComplex64s;
    case DType::Complex128: return tensor_proto::kComplex128s;
    case DType::Float16:
    case DType::BFloat16: return tensor_proto::kHalves;
    case DType::Bool: return tensor_proto::kBools;
    case DType::Int64: return tensor_proto::kInt64s;
    case DType::UInt32: return tensor_proto::kUInt32s;
    case DType::UInt64: return tensor_proto::kUInt64s;
    default: return is_integer(dtype) ? tensor_proto::kInts : 0;
  }
}

class ListedPayload final : public LazyPayload {
 public:
  explicit ListedPayload(const Constant& constant)
      : message_(constant.source), dtype_(constant.dtype), size_(static_cast<size_t>(constant.byte_count())) {}

 private:
  std::optional<std::string> decode() const override {
    const Key key = values_field(dtype_);
    if (key == 0) return std::nullopt;
    const auto width = static_cast<size_t>(bit_width(dtype_) / 8);
    const bool is_varint = key == wire::varint(key >> 3U);
    std::string bytes;
    for (const Field& field : Fields(message_)) {
      if (field.key != key && field.key != wire::packed(key)) continue;
      if (is_varint)
        wire::for_each_integer(field, [&](int64_t value) { bytes.append(reinterpret_cast<char*>(&value), width); });
      else
        bytes += field.data;
    }
    const size_t listed = bytes.size() - bytes.size() % width;
    bytes.resize(size_);
    for (size_t at = listed; at != 0 && at < size_; ++at) bytes[at] = bytes[at - width];
    return bytes;
  }

  std::string_view message_;
  DType dtype_;
  size_t size_;
};

/// Strings that are not all listed are unknown.
std::vector<std::string_view> read_strings(const Constant& constant) {
  std::vector<std::string_view> strings;
  for (const Field& field : Fields(constant.source))
    if (field.key == tensor_proto::kStrings) strings.push_back(field.data);
  if (std::ssize(strings) != constant.count()) strings.clear();
  return strings;
}

Ints read_sizes(std::string_view shape) {
  Ints sizes;
  for (const Field& field : Fields(shape)) {
    if (field.key == shape_proto::kDim) sizes.push_back(wire::find(field.data, shape_proto::kSize).integer);
    check_rank(sizes.size());
  }
  return sizes;
}

}  // namespace

Constant read_tensor(std::string_view message, std::string_view owner, ExpansionBudget& budget) {
  Constant constant{.source = message};
  std::string_view content;
  for (const Field& field : Fields(message)) {
    if (field.key == tensor_proto::kDType) constant.dtype = dtype_from_code(field.integer);
    if (field.key == tensor_proto::kShape) constant.shape = read_sizes(field.data);
    if (field.key == tensor_proto::kContent) content = field.data;
  }
  check_shape(constant.shape, owner);
  if (bit_width(constant.dtype) == 0 || (content.empty() && !budget.admit(constant))) {
    constant.payload = std::make_shared<StringPayload>(read_strings(constant));
  } else if (content.empty()) {
    constant.payload = std::make_shared<ListedPayload>(constant);
  } else if (std::ssize(content) == constant.byte_count()) {
    constant.dense = content;
  } else {
    refuse("tensor {} is {}[{}], which takes {} bytes, but has {}", quote(owner), constant.dtype,
           join(constant.shape, ", "), constant.byte_count(), content.size());
  }
  return constant;
}

void write_tensor(Encoder& out, const Constant& constant) {
  if (!constant.source.empty()) return out.copy(constant.source);
  out.integer(tensor_proto::kDType, code_of(constant.dtype));
  out.message(tensor_proto::kShape, [&] {
    for (const int64_t size : constant.shape)
      out.message(shape_proto::kDim, [&] { out.integer(shape_proto::kSize, size); });
  });
  if (constant.dtype == DType::String && constant.payload &&
      std::ssize(constant.payload->strings()) == constant.count()) {
    for (const std::string_view text : constant.payload->strings()) out.borrow(tensor_proto::kStrings, text);
    return;
  }
  const std::optional<std::string_view> bytes = constant.bytes();
  if (!bytes) throw JobError("cannot write a constant whose elements are missing or damaged");
  if (!bytes->empty()) out.borrow(tensor_proto::kContent, *bytes);
}

}  // namespace sw::tensorflow

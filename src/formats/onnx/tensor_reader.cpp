#include "formats/onnx/tensor_reader.h"

#include <algorithm>

#include "formats/onnx/schema.h"
#include "formats/reading.h"

namespace sw::onnx {
namespace {

/// Varints in a longer field are not counted, as that would read weights: each takes a byte at least.
constexpr size_t kMaxCountedBytes = 4096;

/// Where a type's elements are when they are not raw, and how many bits of them one entry gives.
struct TypedField {
  Key key;
  int bits;

  bool is_varint() const { return key != tensor_proto::kFloats && key != tensor_proto::kDoubles; }
  bool holds(const Field& field) const { return field.key == key || field.key == wire::packed(key); }
};

TypedField typed_field(DType dtype) {
  const int width = bit_width(dtype);
  switch (dtype) {
    case DType::Float32:
    case DType::Complex64: return {tensor_proto::kFloats, 32};
    case DType::Float64:
    case DType::Complex128: return {tensor_proto::kDoubles, 64};
    case DType::Int64: return {tensor_proto::kInt64s, 64};
    case DType::UInt32:
    case DType::UInt64: return {tensor_proto::kUInt64s, width};
    default:
      return {tensor_proto::kInt32s, 8 % width == 0 ? 8 : width};  // Elements of 2 and 4 bits come a byte at a time.
  }
}

class TypedPayload final : public LazyPayload {
 public:
  TypedPayload(std::string_view message, TypedField typed, size_t size)
      : message_(message), typed_(typed), size_(size) {}

 private:
  std::optional<std::string> decode() const override {
    std::string bytes;
    bytes.reserve(size_);
    size_t bit = 0;
    for (const Field& field : Fields(message_)) {
      if (!typed_.holds(field)) continue;
      if (typed_.is_varint())
        wire::for_each_integer(field, [&](int64_t entry) { append(bytes, bit, static_cast<uint64_t>(entry)); });
      else
        bytes += field.data;
    }
    if (bytes.size() < size_) return std::nullopt;
    bytes.resize(size_);
    return bytes;
  }

  void append(std::string& bytes, size_t& bit, uint64_t entry) const {
    if (typed_.bits % 8 == 0) {
      bytes.append(reinterpret_cast<const char*>(&entry), static_cast<size_t>(typed_.bits / 8));
      return;
    }
    for (int i = 0; i < typed_.bits; ++i, ++bit) {
      if (bit % 8 == 0) bytes += '\0';
      bytes.back() = static_cast<char>(bytes.back() | ((entry >> i) & 1U) << (bit % 8));
    }
  }

  std::string_view message_;
  TypedField typed_;
  size_t size_;
};

class SparsePayload final : public LazyPayload {
 public:
  SparsePayload(SparseParts parts, const Constant& dense, bool may_expand)
      : parts_(std::move(parts)),
        shape_(dense.shape),
        count_(dense.count()),
        size_(dense.byte_count()),
        may_expand_(may_expand) {}
  const SparseParts& parts() const { return parts_; }

 private:
  std::optional<std::string> decode() const override {
    const int width = bit_width(parts_.values.dtype);
    if (width == 0 || width % 8 != 0 || !may_expand_) return std::nullopt;
    std::string bytes(static_cast<size_t>(size_), '\0');
    if (parts_.values.count() == 0) return bytes;

    const std::optional<std::string_view> values = parts_.values.bytes();
    const std::optional<Ints> indices = parts_.indices.integers();
    if (!values || !indices) return std::nullopt;
    const auto step = static_cast<size_t>(width / 8);
    for (size_t i = 0; i < static_cast<size_t>(parts_.values.count()); ++i) {
      const std::optional<int64_t> at = position(*indices, i);
      if (!at) return std::nullopt;
      values->copy(&bytes[static_cast<size_t>(*at) * step], step, i * step);
    }
    return bytes;
  }

  /// Indices are either flat, or one row of coordinates per value.
  std::optional<int64_t> position(const Ints& indices, size_t i) const {
    const std::span<const int64_t> sizes = parts_.indices.shape.size() == 1 ? std::span(&count_, 1) : shape_.span();
    int64_t flat = 0;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const int64_t index = indices[i * sizes.size() + axis];
      if (count_ == 0 || index < 0 || index >= sizes[axis]) return std::nullopt;
      flat = flat * sizes[axis] + index;
    }
    return flat;
  }

  SparseParts parts_;
  Ints shape_;
  int64_t count_;
  int64_t size_;
  bool may_expand_;
};

[[noreturn]] void refuse_short(const Constant& constant, std::string_view name, Wide held) {
  refuse("tensor {} is {}[{}], but has data for only {} of its {} elements", quote(name), constant.dtype,
         join(constant.shape, ", "), static_cast<int64_t>(held), constant.count());
}

void attach_raw(Constant& constant, std::string_view raw, std::string_view name) {
  const int64_t size = constant.byte_count();
  if (std::ssize(raw) < size) refuse_short(constant, name, Wide{raw.size()} * 8 / bit_width(constant.dtype));
  constant.dense = raw.substr(0, static_cast<size_t>(size));
}

void attach_strings(Constant& constant, std::string_view name) {
  std::vector<std::string_view> strings;
  for (const Field& field : Fields(constant.source))
    if (field.key == tensor_proto::kStrings && std::ssize(strings) < constant.count()) strings.push_back(field.data);
  if (std::ssize(strings) < constant.count()) refuse_short(constant, name, strings.size());
  constant.payload = std::make_shared<StringPayload>(std::move(strings));
}

/// An upper bound for a long field of varints, and otherwise exact.
size_t count_entries(const Field& field, TypedField typed) {
  if (!typed.is_varint()) return field.data.size() / static_cast<size_t>(typed.bits / 8);
  if (field.data.size() > kMaxCountedBytes) return field.data.size();
  return static_cast<size_t>(std::ranges::count_if(field.data, [](char byte) { return (byte & 0x80) == 0; }));
}

void attach_typed(Constant& constant, std::string_view name) {
  const TypedField typed = typed_field(constant.dtype);
  size_t entries = 0;
  size_t pieces = 0;
  std::string_view piece;
  for (const Field& field : Fields(constant.source)) {
    if (!typed.holds(field)) continue;
    entries += count_entries(field, typed);
    piece = field.data;
    ++pieces;
  }
  const Wide held = Wide{entries} * typed.bits / bit_width(constant.dtype);
  if (held < constant.count()) refuse_short(constant, name, held);
  if (pieces == 1 && !typed.is_varint())
    attach_raw(constant, piece, name);
  else
    constant.payload = std::make_shared<TypedPayload>(constant.source, typed, constant.byte_count());
}

void append_sizes(const Field& field, Ints& shape) {
  wire::for_each_integer(field, [&](int64_t size) {
    shape.push_back(size);
    check_rank(shape.size());
  });
}

/// `fields` are those of `message`, or all but its `raw` data.
NamedConstant read_fields(std::string_view message, std::string_view fields, std::string_view raw, DataFiles& files,
                          std::string_view owner) {
  NamedConstant tensor;
  Constant& constant = tensor.constant;
  constant.source = message;
  bool external = false;
  for (const Field& field : Fields(fields)) {
    switch (field.key) {
      case tensor_proto::kDims:
      case wire::packed(tensor_proto::kDims): append_sizes(field, constant.shape); break;
      case tensor_proto::kDType: constant.dtype = dtype_from_onnx(field.integer); break;
      case tensor_proto::kName: tensor.name = field.data; break;
      case tensor_proto::kRawData: raw = field.data; break;
      case tensor_proto::kDataLocation: external = field.integer == tensor_proto::kExternal; break;
      default: break;
    }
  }
  const std::string_view name = tensor.name.empty() ? owner : tensor.name;
  check_shape(constant.shape, name);
  if (external)
    constant.payload = files.locate(constant, name);
  else if (constant.dtype == DType::String)
    attach_strings(constant, name);
  else if (constant.dtype == DType::Unknown)
    constant.payload = std::make_shared<StringPayload>(std::vector<std::string_view>());  // Nothing can be read.
  else if (!raw.empty() || constant.count() == 0)
    attach_raw(constant, raw, name);
  else
    attach_typed(constant, name);
  return tensor;
}

}  // namespace

NamedConstant read_tensor(std::string_view message, DataFiles& files, std::string_view owner) {
  return read_fields(message, message, {}, files, owner);
}

NamedConstant read_tensor(const FarField& field, DataFiles& files) {
  for (size_t at = 0; at + 2 * protozero::max_varint_length <= field.start.size();) {
    const std::optional<FarField> inner = first_delimited(field.data.substr(at), field.start.substr(at));
    if (inner && inner->key == tensor_proto::kRawData && at + inner->whole.size() == field.data.size())
      return read_fields(field.data, field.start.substr(0, at), inner->data, files, {});
    at += inner ? inner->whole.size() : (*Fields(field.start.substr(at))).whole.size();
  }
  return read_tensor(field.data, files);
}

NamedConstant read_sparse_tensor(std::string_view message, DataFiles& files, ExpansionBudget& budget,
                                 std::string_view owner) {
  NamedConstant tensor = read_tensor(wire::find(message, sparse_proto::kValues).data, files, owner);
  const std::string_view name = tensor.name.empty() ? owner : tensor.name;
  SparseParts parts{std::move(tensor.constant),
                    read_tensor(wire::find(message, sparse_proto::kIndices).data, files, name).constant};
  Constant dense{.dtype = parts.values.dtype, .source = message};
  for (const Field& field : Fields(message))
    if (wire::packed(field.key) == wire::packed(sparse_proto::kDims)) append_sizes(field, dense.shape);
  check_shape(dense.shape, name);

  const int64_t count = parts.values.count();
  if (count != 0 && parts.indices.shape != Ints{count} && parts.indices.shape != Ints{count, std::ssize(dense.shape)})
    refuse("sparse tensor {} has {} values, but indices of shape [{}]", quote(name), count,
           join(parts.indices.shape, ", "));
  dense.payload = std::make_shared<SparsePayload>(std::move(parts), dense, budget.admit(dense));
  return {tensor.name, std::move(dense)};
}

const SparseParts* sparse_parts(const Constant& constant) {
  const auto* sparse = dynamic_cast<const SparsePayload*>(constant.payload.get());
  return sparse == nullptr || constant.source.empty() ? nullptr : &sparse->parts();
}

}  // namespace sw::onnx

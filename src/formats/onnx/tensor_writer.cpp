#include "formats/onnx/tensor_writer.h"

#include <array>

#include "formats/onnx/schema.h"
#include "formats/onnx/tensor_reader.h"
#include "support/error.h"
#include "support/text.h"

namespace sw::onnx {
namespace {

/// Smaller constants may be shapes or axes, which ONNX's own inference reads only from the model itself.
constexpr int64_t kMinSpilledBytes = 1024;
/// Runtimes map external data that starts on a page.
constexpr size_t kPage = 4096;
constexpr std::array<char, kPage> kZeros{};

std::string_view bytes_of(const Constant& constant) {
  const std::optional<std::string_view> bytes = constant.bytes();
  if (!bytes) throw JobError("cannot write a constant whose elements are missing or damaged");
  return *bytes;
}

void write_header(Encoder& out, const Constant& constant, std::string_view name) {
  for (const int64_t size : constant.shape) out.integer(tensor_proto::kDims, size);
  out.integer(tensor_proto::kDType, static_cast<int64_t>(constant.dtype));
  out.optional_text(tensor_proto::kName, name);
}

void write_elements(Encoder& out, const Constant& constant) {
  if (constant.dtype != DType::String) return out.borrow(tensor_proto::kRawData, bytes_of(constant));
  if (constant.payload)
    for (const std::string_view text : constant.payload->strings()) out.borrow(tensor_proto::kStrings, text);
}

void write_renamed(Encoder& out, std::string_view source, std::string_view name) {
  if (name.empty() || wire::find(source, tensor_proto::kName).data == name) return out.copy(source);
  out.text(tensor_proto::kName, name);
  out.copy_except(source, {tensor_proto::kName});
}

/// Whether a field of the old message says how its elements were stored.
bool describes_storage(const Field& field) {
  if (field.key == tensor_proto::kExternalData) {
    const std::string_view key = wire::find(field.data, wire::kEntryKey).data;
    return key == "location" || key == "offset" || key == "length";
  }
  for (const Key key : {tensor_proto::kFloats, tensor_proto::kInt32s, tensor_proto::kInt64s, tensor_proto::kRawData,
                        tensor_proto::kDoubles, tensor_proto::kUInt64s, tensor_proto::kDataLocation})
    if (wire::packed(field.key) == wire::packed(key)) return true;
  return false;
}

}  // namespace

std::optional<TensorWriter::Reference> TensorWriter::new_reference(const Constant& constant) {
  if (const ExternalPayload* external = external_payload(constant)) {
    const DataFile& file = *external->file;
    std::string location = placement_ != nullptr ? placement_->location_of(file) : file.location;
    if (location == file.location && !constant.source.empty()) return std::nullopt;
    return Reference{std::move(location), external->offset};
  }
  if (constant.byte_count() < kMinSpilledBytes) return std::nullopt;
  if (const auto found = spill_offsets_.find(&constant); found != spill_offsets_.end())
    return Reference{spill_location_, found->second};
  large_.push_back(&constant);
  return std::nullopt;
}

bool TensorWriter::is_unchanged(const Constant& constant) {
  if (const SparseParts* parts = sparse_parts(constant))
    return is_unchanged(parts->values) && is_unchanged(parts->indices);
  return !constant.source.empty() && !new_reference(constant);
}

void TensorWriter::write(Encoder& out, const Constant& constant, std::string_view name) {
  if (sparse_parts(constant) != nullptr) return write_sparse(out, constant, name);
  const std::optional<Reference> reference = new_reference(constant);
  if (!reference && !constant.source.empty()) return write_renamed(out, constant.source, name);

  write_header(out, constant, name.empty() ? wire::find(constant.source, tensor_proto::kName).data : name);
  if (!reference) return write_elements(out, constant);
  out.entry(tensor_proto::kExternalData, "location", reference->location);
  out.entry(tensor_proto::kExternalData, "offset", std::to_string(reference->offset));
  out.entry(tensor_proto::kExternalData, "length", std::to_string(constant.byte_count()));
  out.integer(tensor_proto::kDataLocation, tensor_proto::kExternal);
  for (const Field& field : Fields(constant.source)) {
    const bool in_header = wire::packed(field.key) == wire::packed(tensor_proto::kDims) ||
                           field.key == tensor_proto::kDType || field.key == tensor_proto::kName;
    if (!in_header && !describes_storage(field)) out.copy(field.whole);
  }
}

void TensorWriter::write_sparse(Encoder& out, const Constant& constant, std::string_view name) {
  const SparseParts& parts = *sparse_parts(constant);
  out.message(sparse_proto::kValues, [&] { write(out, parts.values, name); });
  if (!parts.indices.source.empty()) out.message(sparse_proto::kIndices, [&] { write(out, parts.indices); });
  out.copy_except(constant.source, {sparse_proto::kValues, sparse_proto::kIndices});
}

void TensorWriter::spill(const MappedFile* mapped) {
  std::vector<std::string_view> pieces;
  uint64_t size = 0;
  for (const Constant* constant : std::exchange(large_, {})) {
    const size_t padding = (kPage - size % kPage) % kPage;
    if (!spill_offsets_.emplace(constant, size + padding).second) continue;
    pieces.emplace_back(kZeros.data(), padding);
    pieces.push_back(bytes_of(*constant));
    size += padding + pieces.back().size();
  }
  if (!pieces.empty()) spill_location_ = placement_->add(pieces, mapped);
}

}  // namespace sw::onnx

#include "formats/onnx/tensor_writer.h"

#include <utility>

#include "formats/onnx/schema.h"
#include "formats/onnx/tensor_reader.h"
#include "formats/reading.h"
#include "support/error.h"
#include "support/text.h"

namespace sw::onnx {
namespace {

/// Smaller constants may be shapes or axes, which ONNX's own inference reads only from the model itself.
constexpr int64_t kMinExternalBytes = 1024;
/// A data file is one more thing to ship, which a small saving is not worth.
constexpr size_t kMinSharedBytes = size_t{256} << 10U;

/// A long list of integers may still be the sizes of a Split, which inference must read.
bool is_surely_a_weight(const Constant& constant) {
  return constant.shape.size() > 1 || (constant.dtype != DType::Int64 && constant.dtype != DType::Int32);
}

std::string_view bytes_of(const Constant& constant) {
  const std::optional<std::string_view> bytes = constant.bytes();
  if (!bytes) throw JobError("cannot write a constant whose elements are missing or damaged");
  return *bytes;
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
  for (const Key key :
       {tensor_proto::kFloats, tensor_proto::kInt32s, tensor_proto::kInt64s, tensor_proto::kRawData,
        tensor_proto::kDoubles, tensor_proto::kUInt64s, tensor_proto::kDataLocation, tensor_proto::kExternalData})
    if (wire::packed(field.key) == wire::packed(key)) return true;
  return false;
}

/// All but the elements.
void write_description(Encoder& out, const Constant& constant, std::string_view name) {
  if (constant.source.empty()) {
    for (const int64_t size : constant.shape) out.integer(tensor_proto::kDims, size);
    out.integer(tensor_proto::kDType, static_cast<int64_t>(constant.dtype));
  }
  for (const Field& field : Fields(constant.source))
    if (!describes_storage(field) && (name.empty() || field.key != tensor_proto::kName)) out.copy(field.whole);
  out.optional_text(tensor_proto::kName, name);
}

void write_reference(Encoder& out, const DataReference& reference) {
  out.entry(tensor_proto::kExternalData, "location", reference.location);
  out.entry(tensor_proto::kExternalData, "offset", std::to_string(reference.offset));
  out.entry(tensor_proto::kExternalData, "length", std::to_string(reference.length));
  out.integer(tensor_proto::kDataLocation, tensor_proto::kExternal);
}

}  // namespace

TensorWriter::Form TensorWriter::form_of(const Constant& constant) {
  if (const ExternalPayload* external = external_payload(constant)) return form_of(*external, constant);
  if (const auto found = spilled_.find(&constant); found != spilled_.end()) return found->second;
  if (constant.byte_count() >= kMinExternalBytes) large_.push_back(&constant);
  return constant.source.empty() ? Form(Within()) : Form();
}

DataUse& TensorWriter::use_of(const DataFile* file) {
  const auto [index, is_new] = use_of_file_.try_emplace(file, uses_.size());
  if (is_new) uses_.push_back({file});
  return uses_[index->second];
}

TensorWriter::Form TensorWriter::form_of(const ExternalPayload& external, const Constant& constant) {
  DataUse& use = use_of(external.file.get());
  if ((embed_ == Embed::All || external.length < uint64_t{kMinExternalBytes}) && external.bytes()) {
    use.embedded.push_back(&external);
    return Within();
  }
  use.referenced.push_back(&external);
  const DataReference old{external.file->location, external.offset, external.length};
  const auto found = placed_.find(&external);
  const DataReference& reference = found == placed_.end() ? old : found->second;
  return reference == old && !constant.source.empty() ? Form() : Form(reference);
}

bool TensorWriter::is_unchanged(const Constant& constant) {
  if (!constant.payload && std::ssize(constant.dense) < kMinExternalBytes) return !constant.source.empty();
  if (const SparseParts* parts = sparse_parts(constant))
    return is_unchanged(parts->values) && is_unchanged(parts->indices);
  return std::holds_alternative<std::monostate>(form_of(constant));
}

void TensorWriter::write(Encoder& out, const Constant& constant, std::string_view name) {
  if (sparse_parts(constant) != nullptr) return write_sparse(out, constant, name);
  const Form form = form_of(constant);
  if (std::holds_alternative<std::monostate>(form)) return write_renamed(out, constant.source, name);

  write_description(out, constant, name);
  if (const auto* reference = std::get_if<DataReference>(&form))
    write_reference(out, *reference);
  else
    write_elements(out, constant);
}

void TensorWriter::write_sparse(Encoder& out, const Constant& constant, std::string_view name) {
  const SparseParts& parts = *sparse_parts(constant);
  out.message(sparse_proto::kValues, [&] { write(out, parts.values, name); });
  if (!parts.indices.source.empty()) out.message(sparse_proto::kIndices, [&] { write(out, parts.indices); });
  out.copy_except(constant.source, {sparse_proto::kValues, sparse_proto::kIndices});
}

void TensorWriter::check_unchanged_files() const {
  for (const DataUse& use : uses_)
    if (!use.file->path.empty() && use.file->contents() == nullptr)
      refuse("the data file {} cannot be read, or has changed since the model was read", quote(use.file->location));
}

bool TensorWriter::place_external(DataPlacement& placement) {
  check_unchanged_files();
  for (const DataUse& use : uses_) {
    const std::vector<DataReference> references = placement.place(use);
    for (size_t i = 0; i < references.size(); ++i) placed_.emplace(use.referenced[i], references[i]);
  }
  return !placed_.empty();
}

void TensorWriter::spill(DataPlacement& placement, const MappedFile* mapped) {
  std::vector<const Constant*> constants;
  std::vector<std::string_view> tensors;
  for (const Constant* constant : std::exchange(large_, {})) {
    if (!spilled_.try_emplace(constant).second) continue;
    constants.push_back(constant);
    tensors.push_back(bytes_of(*constant));
  }
  const std::vector<DataReference> references = placement.add(tensors, mapped);
  for (size_t i = 0; i < references.size(); ++i) spilled_[constants[i]] = references[i];
}

void TensorWriter::place_together(std::span<TensorWriter> writers, DataPlacement& placement, const MappedFile* mapped) {
  TensorWriter all(Embed::Small);
  for (const TensorWriter& writer : writers)
    for (const DataUse& use : writer.uses_) {
      DataUse& joint = all.use_of(use.file);
      joint.referenced.insert(joint.referenced.end(), use.referenced.begin(), use.referenced.end());
      joint.embedded.insert(joint.embedded.end(), use.embedded.begin(), use.embedded.end());
    }
  all.place_external(placement);
  for (TensorWriter& writer : writers) writer.placed_ = all.placed_;
  spill_together(writers, placement, mapped);
}

void TensorWriter::spill_together(std::span<TensorWriter> writers, DataPlacement& placement, const MappedFile* mapped) {
  using Holder = std::pair<TensorWriter*, const Constant*>;
  std::vector<std::vector<Holder>> groups;
  // Weights of the file are told apart without reading them. Each model has its own copy of one that was computed.
  HashMap<const char*, size_t> by_address;
  HashMap<std::string_view, size_t> by_bytes;
  for (TensorWriter& writer : writers)
    for (const Constant* constant : std::exchange(writer.large_, {})) {
      const std::optional<std::string_view> bytes = constant->bytes();
      if (!bytes || !is_surely_a_weight(*constant)) continue;
      const size_t group = constant->source.empty()
                               ? by_bytes.try_emplace(*bytes, groups.size()).first->second
                               : by_address.try_emplace(constant->source.data(), groups.size()).first->second;
      if (group == groups.size()) groups.emplace_back();
      groups[group].emplace_back(&writer, constant);
    }
  std::erase_if(groups, [](const std::vector<Holder>& group) { return group.front().first == group.back().first; });

  std::vector<std::string_view> tensors;
  size_t total = 0;
  for (const std::vector<Holder>& group : groups) total += tensors.emplace_back(bytes_of(*group.front().second)).size();
  if (total < kMinSharedBytes) return;
  const std::vector<DataReference> references = placement.add(tensors, mapped);
  for (size_t i = 0; i < groups.size(); ++i)
    for (const auto& [writer, constant] : groups[i]) writer->spilled_[constant] = references[i];
}

}  // namespace sw::onnx

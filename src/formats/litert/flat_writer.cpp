#include "formats/litert/flat_writer.h"

#include <flatbuffers/flatbuffer_builder.h>

#include <algorithm>
#include <string>

#include "support/error.h"
#include "support/text.h"

namespace sw::litert {
namespace {

/// The zeros and the size that come before a vector's bytes, so that those are aligned.
size_t lead_after(size_t used) {
  return (used + sizeof(uint32_t) + kDataAlignment - 1) / kDataAlignment * kDataAlignment - used;
}

size_t element_width(Holds holds) {
  switch (holds) {
    case Holds::Ints16: return sizeof(int16_t);
    case Holds::Ints32:
    case Holds::Floats: return sizeof(int32_t);
    case Holds::Ints64: return sizeof(int64_t);
    default: return 1;
  }
}

}  // namespace

void refuse_to_lose(std::string_view what) {
  throw JobError(format("nothing was written, since that would lose {}, which shapewright does not know", what));
}

void FlatFields::put(const Field& field) {
  const auto same = std::ranges::find(fields_, field.slot, &Field::slot);
  (same == fields_.end() ? fields_.emplace_back() : *same) = field;
}

struct FlatWriter::Builder : flatbuffers::FlatBufferBuilder {};

FlatWriter::FlatWriter() : builder_(std::make_unique<Builder>()) {
  builder_->Align(kDataAlignment);  // The tail then starts at a multiple of it.
}

FlatWriter::~FlatWriter() = default;

FlatRef FlatWriter::text(std::string_view text) {
  return {builder_->CreateString(text.empty() ? "" : text.data(), text.size()).o};
}

FlatRef FlatWriter::vector(std::string_view bytes, size_t width) {
  builder_->PreAlign(bytes.size(), std::max(width, sizeof(uint32_t)));
  if (!bytes.empty()) builder_->PushBytes(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  return {builder_->PushElement(static_cast<uint32_t>(bytes.size() / width))};
}

FlatRef FlatWriter::tables(std::span<const FlatRef> tables) {
  std::vector<flatbuffers::Offset<void>> offsets;
  for (const FlatRef table : tables) offsets.emplace_back(static_cast<uint32_t>(table.before_tail));
  return {builder_->CreateVector(offsets).o};
}

FlatRef FlatWriter::table(FlatFields fields) {
  std::ranges::stable_sort(fields.fields_, std::greater(), &FlatFields::Field::width);
  const uint32_t start = builder_->StartTable();
  for (FlatFields::Field& field : fields.fields_) {
    builder_->Align(field.width);
    if (field.is_offset) field.bits = int64_t{builder_->GetSize()} + field.width - field.bits;
    builder_->PushBytes(reinterpret_cast<const uint8_t*>(&field.bits), field.width);
    builder_->TrackField(flatbuffers::FieldIndexToOffset(field.slot), builder_->GetSize());
  }
  return {builder_->EndTable(start)};
}

FlatRef FlatWriter::borrow(std::string_view bytes) {
  const size_t start = tail_bytes_ + lead_after(tail_bytes_);
  tail_.push_back(bytes);
  tail_bytes_ = start + bytes.size();
  return {-static_cast<int64_t>(start - sizeof(uint32_t))};
}

FlatFields FlatWriter::copy(const FlatTable& source, std::initializer_list<Holds> layout, std::string_view what) {
  if (source.has_any_from(layout.size())) refuse_to_lose(format("a field of {}", what));
  FlatFields fields;
  for (Slot slot = 0; slot < static_cast<Slot>(layout.size()); ++slot) {
    switch (const Holds holds = source.has(slot) ? std::data(layout)[slot] : Holds::Apart) {
      case Holds::Apart: break;
      case Holds::Int8: fields.set(slot, source.scalar<int8_t>(slot)); break;
      case Holds::Int32: fields.set(slot, source.scalar<int32_t>(slot)); break;
      case Holds::Text: fields.set(slot, text(source.bytes(slot))); break;
      default: fields.set(slot, vector(source.bytes(slot, element_width(holds)), element_width(holds)));
    }
  }
  return fields;
}

size_t FlatWriter::size() const { return builder_->GetSize() + tail_bytes_; }

std::vector<std::string_view> FlatWriter::finish(FlatRef root, Storage& storage) {
  builder_->Finish(flatbuffers::Offset<void>(static_cast<uint32_t>(root.before_tail)),
                   std::string(kFileIdentifier).c_str());
  std::vector<std::string_view> pieces{
      storage.keep(std::string(reinterpret_cast<const char*>(builder_->GetBufferPointer()), builder_->GetSize()))};
  size_t used = 0;
  for (const std::string_view bytes : tail_) {
    std::string lead(lead_after(used), '\0');
    const auto size = static_cast<uint32_t>(bytes.size());
    std::memcpy(lead.data() + lead.size() - sizeof(size), &size, sizeof(size));
    used += lead.size() + bytes.size();
    pieces.insert(pieces.end(), {storage.keep(std::move(lead)), bytes});
  }
  return pieces;
}

}  // namespace sw::litert

#include "formats/encoder.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <utility>

#include "support/atomic_file.h"
#include "support/mapped_file.h"

namespace sw {
namespace {

/// Copying a shorter view is cheaper than giving it a piece of its own.
constexpr size_t kMinSplice = size_t{1} << 11U;
/// Of the key and the length of a field of the formats that we write.
constexpr size_t kMaxHeadBytes = 7;
constexpr size_t kBlock = size_t{1} << 23U;

/// One or two varints.
class Varints {
 public:
  explicit Varints(uint64_t first) { add(first); }
  Varints(uint64_t first, uint64_t second) : Varints(first) { add(second); }
  std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  void add(uint64_t number) { size_ += static_cast<size_t>(protozero::add_varint_to_buffer(&bytes_[size_], number)); }

  std::array<char, 2 * protozero::max_varint_length> bytes_;
  size_t size_ = 0;
};

/// The number of bytes from the end of `first` to the start of `second`; huge if that is earlier.
size_t gap(std::string_view first, std::string_view second) {
  return reinterpret_cast<uintptr_t>(second.data()) - reinterpret_cast<uintptr_t>(first.data()) - first.size();
}

/// Takes a varint off the front of `bytes`, if it is this one in its shortest form.
bool take_varint(std::string_view& bytes, uint64_t number) {
  constexpr uint64_t kMore = 0x80;
  for (; !bytes.empty(); number /= kMore) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    if (number < kMore) return byte == number;
    if (byte != number % kMore + kMore) break;
  }
  return false;
}

}  // namespace

void Encoder::head(wire::Key key, uint64_t number) {
  flush();
  buffer_ += Varints(key, number).bytes();
}

void Encoder::flush() {
  if (pending_.empty()) return;
  if (pending_.size() < kMinSplice) {
    buffer_ += pending_;
  } else {
    splices_.push_back({buffer_.size(), pending_});
    spliced_ += pending_.size();
  }
  pending_ = {};
}

void Encoder::integer(wire::Key key, int64_t value) { head(key, static_cast<uint64_t>(value)); }

void Encoder::fixed(wire::Key key, const void* value, size_t size) {
  flush();
  buffer_ += Varints(key).bytes();
  buffer_.append(static_cast<const char*>(value), size);
}

void Encoder::real(wire::Key key, float value) { fixed(key, &value, sizeof value); }
void Encoder::fixed64(wire::Key key, uint64_t value) { fixed(key, &value, sizeof value); }

void Encoder::text(wire::Key key, std::string_view value) {
  head(key, value.size());
  buffer_ += value;
}

void Encoder::optional_text(wire::Key key, std::string_view value) {
  if (!value.empty()) text(key, value);
}

void Encoder::message(wire::Key key, FunctionRef<void()> write_fields) {
  head(key, 0);
  const size_t length_at = buffer_.size() - 1;
  const size_t first_splice = splices_.size();
  const size_t start = size();
  write_fields();
  flush();

  const Varints length(size() - start);
  // The length's last byte has its place. A splice holds the others, unless there is little to move for them.
  buffer_[length_at] = length.bytes().back();
  const std::string_view first_bytes = length.bytes().substr(0, length.bytes().size() - 1);
  if (first_bytes.empty()) return;
  if (size() - start < kMinSplice) return static_cast<void>(buffer_.insert(length_at, first_bytes));
  splices_.insert(splices_.begin() + static_cast<ptrdiff_t>(first_splice),
                  {length_at, lengths_.emplace_front(first_bytes)});
  spliced_ += first_bytes.size();
}

void Encoder::entry(wire::Key key, std::string_view name, std::string_view value) {
  flush();
  const auto field_size = [](std::string_view text) {
    return 1 + protozero::length_of_varint(text.size()) + text.size();
  };
  const size_t size = field_size(name) + field_size(value);
  const size_t start = buffer_.size();
  buffer_.resize(start + protozero::length_of_varint(key) + protozero::length_of_varint(size) + size);
  char* at = &buffer_[start];
  const auto put = [&](wire::Key field, size_t length, std::string_view bytes) {
    at += protozero::add_varint_to_buffer(at, field);
    at += protozero::add_varint_to_buffer(at, length);
    at += bytes.copy(at, bytes.size());
  };
  put(key, size, {});
  put(wire::kEntryKey, name.size(), name);
  put(wire::kEntryValue, value.size(), value);
}

void Encoder::borrow(wire::Key key, std::string_view value) {
  // A field that followed the last one in its old message has its key and length in the gap.
  const size_t size = gap(pending_, value);
  if (!pending_.empty() && size <= kMaxHeadBytes) {
    std::string_view between(value.data() - size, size);
    if (take_varint(between, key) && take_varint(between, value.size()) && between.empty()) {
      pending_ = {pending_.data(), pending_.size() + size + value.size()};
      return;
    }
  }
  head(key, value.size());
  pending_ = value;
}

void Encoder::copy(std::string_view fields) {
  if (!pending_.empty() && gap(pending_, fields) == 0) {
    pending_ = {pending_.data(), pending_.size() + fields.size()};
    return;
  }
  flush();
  pending_ = fields;
}

void Encoder::copy_except(std::string_view message, std::initializer_list<wire::Key> keys) {
  for (const wire::Field& field : wire::Fields(message))
    if (std::ranges::find(keys, field.key) == keys.end()) copy(field.whole);
}

std::vector<std::string_view> Encoder::pieces() {
  flush();
  const std::string_view buffer = buffer_;
  std::vector<std::string_view> pieces;
  size_t done = 0;
  for (const auto& [at, bytes] : splices_) {
    pieces.push_back(buffer.substr(done, at - done));
    pieces.push_back(bytes);
    done = at;
  }
  pieces.push_back(buffer.substr(done));
  return pieces;
}

std::string Encoder::str() {
  std::string whole;
  whole.reserve(size());
  for (const std::string_view piece : pieces()) whole += piece;
  return whole;
}

void write_pieces(AtomicFile& file, std::span<const std::string_view> pieces, const MappedFile* mapped) {
  file.expect(std::transform_reduce(pieces.begin(), pieces.end(), size_t{0}, std::plus(),
                                    [](std::string_view piece) { return piece.size(); }));
  std::vector<std::string_view> batch;
  size_t resident = 0;
  for (const std::string_view piece : pieces) {
    for (size_t at = 0; at < piece.size(); at += kBlock) {
      resident += batch.emplace_back(piece.substr(at, kBlock)).size();
      if (resident < kBlock) continue;
      if (mapped != nullptr) mapped->load(batch.back());
      file.write(std::exchange(batch, {}));
      if (mapped != nullptr) mapped->release(mapped->bytes());
      resident = 0;
    }
  }
  file.write(batch);
}

}  // namespace sw

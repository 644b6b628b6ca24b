#include "formats/reading.h"

#include <algorithm>
#include <protozero/exception.hpp>

#include "graph/sort.h"

namespace sw {

bool ExpansionBudget::admit(const Constant& constant) {
  // Up to this ratio, memory only follows the size of the file.
  constexpr int64_t kFreeRatio = 64;
  const int64_t bytes = constant.byte_count();
  if (bytes <= kFreeRatio * std::ssize(constant.source)) return true;
  if (bytes > left_) return false;
  left_ -= bytes;
  return true;
}

void check_entries(size_t count, std::string_view what) {
  if (count > kMaxNamedEntries) refuse("a list of {} has more than {}, which is the limit", what, kMaxNamedEntries);
}

void check_rank(size_t rank) {
  if (rank > kMaxRank) refuse("a tensor has more than {} axes, which is the limit", kMaxRank);
}

void check_nesting(int depth, std::string_view what) {
  if (depth > kMaxNesting) refuse("{} are nested more than {} deep, which is the limit", what, kMaxNesting);
}

void check_shape(const Ints& shape, std::string_view tensor) {
  check_rank(shape.size());
  int64_t count = std::ranges::find(shape, 0) == shape.end() ? 1 : 0;
  for (const int64_t size : shape) {
    if (size < 0) refuse("tensor {} has the negative size {}", quote(tensor), size);
    if (__builtin_mul_overflow(count, size, &count))
      refuse("tensor {} of shape [{}] has more elements than 64 bits can count", quote(tensor), join(shape, ", "));
  }
}

void sort_or_refuse(Model& model, std::span<const GraphId> graphs) {
  if (graphs.empty()) return;
  if (const std::optional<NodeId> node = sort_nodes(model, graphs))
    refuse("the graph has a cycle through {} {}", printable(model[*node].op), quote(model.label(*node)));
}

std::optional<std::string_view> LazyPayload::bytes() const {
  // Not std::call_once, through which a statically linked runtime cannot throw bad_alloc.
  const std::scoped_lock lock(decoding_);
  if (is_decoded_) return bytes_;
  try {
    bytes_ = decode();
  } catch (const protozero::exception&) {
    bytes_.reset();  // Damage inside weights, which reading does not look at.
  }
  is_decoded_ = true;
  return bytes_;
}

}  // namespace sw

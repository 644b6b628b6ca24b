#include "device/layout/strided_copy.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>
#include <utility>

#include "support/checked.h"

namespace sw {
namespace {

/// Every x86-64 and AArch64 processor has registers of this many bytes.
constexpr int kRegisterBytes = 16;
/// A transposition works through its array in squares of this many elements a side, which stay in cache.
constexpr int64_t kCacheSquare = 64;

/// Orders the axes as the destination does, and joins those that run on into each other in both arrays.
CopyAxes normalize(CopyAxes axes) {
  std::ranges::sort(axes, std::greater(), &CopyAxis::to_step);
  CopyAxes joined;
  for (const CopyAxis& axis : axes) {
    if (axis.count == 1) continue;
    const bool runs_on = !joined.empty() && joined.back().from_step == axis.from_step * axis.count &&
                         joined.back().to_step == axis.to_step * axis.count;
    if (runs_on)
      joined.back() = {joined.back().count * axis.count, axis.from_step, axis.to_step};
    else
      joined.push_back(axis);
  }
  while (joined.size() < 2) joined.insert(joined.begin(), CopyAxis());
  return joined;
}

template <class Element>
class BoxCopier {
 public:
  static void copy(const std::byte* from, std::byte* to, CopyAxes axes) {
    const CopyAxis inner = axes.back();
    axes.pop_back();
    // The other axis of each plane is the one along which the source is densest.
    const auto densest =
        inner.from_step == 1 ? axes.end() - 1 : std::ranges::min_element(axes, {}, &CopyAxis::from_step);
    const CopyAxis outer = *densest;
    axes.erase(densest);
    for_each_plane(from, to, axes, outer, inner);
  }

 private:
  static constexpr int64_t kSize = sizeof(Element);
  static constexpr int kLanes = kRegisterBytes / kSize;

  static void for_each_plane(const std::byte* from, std::byte* to, std::span<const CopyAxis> axes, CopyAxis outer,
                             CopyAxis inner) {
    if (axes.empty()) return copy_plane(from, to, outer, inner);
    const CopyAxis& axis = axes.front();
    for (int64_t i = 0; i < axis.count; ++i)
      for_each_plane(from + i * axis.from_step * kSize, to + i * axis.to_step * kSize, axes.subspan(1), outer, inner);
  }

  static void copy_plane(const std::byte* from, std::byte* to, CopyAxis outer, CopyAxis inner) {
    if (inner.to_step == 1 && inner.count >= kLanes) {
      if (inner.from_step == 1) return copy_rows(from, to, outer, inner.count * kSize);
      if constexpr (kLanes > 1) {
        if (outer.from_step == 1 && outer.count >= kLanes) return transpose(from, to, outer, inner);
        if (outer.from_step == 1 && outer.count > 1) return transpose_few_rows(from, to, outer, inner);
      }
    }
    if (inner.count < outer.count && inner.count < kCacheSquare) std::swap(outer, inner);
    copy_elements(from, to, outer, inner);
  }

  /// Rows are often one block long, too short to pay for a call. The last register overlaps the one before it.
  static void copy_rows(const std::byte* from, std::byte* to, CopyAxis rows, int64_t bytes) {
    const int64_t last = bytes - kRegisterBytes;
    for (int64_t i = 0; i < rows.count; ++i, from += rows.from_step * kSize, to += rows.to_step * kSize) {
      for (int64_t at = 0; at < last; at += kRegisterBytes) std::memcpy(to + at, from + at, kRegisterBytes);
      std::memcpy(to + last, from + last, kRegisterBytes);
    }
  }

  static void copy_elements(const std::byte* from, std::byte* to, CopyAxis outer, CopyAxis inner) {
    constexpr int64_t kRun = kCacheSquare * 4;
    for (int64_t start = 0; start < inner.count; start += kRun)
      for (int64_t i = 0; i < outer.count; ++i)
        for (int64_t j = start; j < std::min(start + kRun, inner.count); ++j)
          std::memcpy(to + (i * outer.to_step + j * inner.to_step) * kSize,
                      from + (i * outer.from_step + j * inner.from_step) * kSize, kSize);
  }

  /// A tile that would pass the edge is moved back, and copies some elements again.
  static void transpose(const std::byte* from, std::byte* to, CopyAxis rows, CopyAxis columns) {
    for (int64_t top = 0; top < rows.count; top += kCacheSquare)
      for (int64_t left = 0; left < columns.count; left += kCacheSquare)
        for (int64_t row = top; row < std::min(top + kCacheSquare, rows.count); row += kLanes)
          for (int64_t column = left; column < std::min(left + kCacheSquare, columns.count); column += kLanes) {
            const int64_t i = std::min(row, rows.count - kLanes);
            const int64_t j = std::min(column, columns.count - kLanes);
            transpose_tile(from + (i + j * columns.from_step) * kSize, columns.from_step * kSize,
                           to + (i * rows.to_step + j) * kSize, rows.to_step * kSize, kLanes,
                           std::make_index_sequence<kLanes>());
          }
  }

  /// Such as an image's three channels. Each load reaches past its column, so the last ones go element by element.
  static void transpose_few_rows(const std::byte* from, std::byte* to, CopyAxis rows, CopyAxis columns) {
    for (; columns.count >= 2 * kLanes; columns.count -= kLanes) {
      transpose_tile(from, columns.from_step * kSize, to, rows.to_step * kSize, rows.count,
                     std::make_index_sequence<kLanes>());
      from += kLanes * columns.from_step * kSize;
      to += kLanes * kSize;
    }
    copy_elements(from, to, rows, columns);
  }

  /// Interleaving row `i` with row `i + n/2` rotates the bits of each element's (row, column) index by one place,
  /// so `log2(n)` rounds exchange row and column.
  template <size_t... Lane>
  [[gnu::always_inline]] static void transpose_tile(const std::byte* from, int64_t from_pitch, std::byte* to,
                                                    int64_t to_pitch, size_t stored_rows,
                                                    std::index_sequence<Lane...> /*lanes*/) {
    using Register [[gnu::vector_size(kRegisterBytes)]] = Element;
    constexpr int kHalf = kLanes / 2;
    Register rows[kLanes];
    (std::memcpy(&rows[Lane], from + Lane * from_pitch, kRegisterBytes), ...);
    const auto interleaved = [&](size_t row) {
      const Register a = rows[row / 2];
      const Register b = rows[row / 2 + kHalf];
      return row % 2 == 0 ? __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * kLanes)...)
                          : __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * kLanes + kHalf)...);
    };
#pragma GCC unroll 4
    for (int round = 1; round < kLanes; round *= 2) {
      const Register next[kLanes] = {interleaved(Lane)...};
      ((rows[Lane] = next[Lane]), ...);
    }
    ((Lane < stored_rows ? std::memcpy(to + Lane * to_pitch, &rows[Lane], kRegisterBytes) : nullptr), ...);
  }
};

}  // namespace

void strided_copy(const std::byte* from, std::byte* to, CopyAxes axes, int element_bytes) {
  if (std::ranges::count(axes, 0, &CopyAxis::count) > 0) return;
  axes = normalize(std::move(axes));
  switch (element_bytes) {
    case 1: return BoxCopier<uint8_t>::copy(from, to, axes);
    case 2: return BoxCopier<uint16_t>::copy(from, to, axes);
    case 4: return BoxCopier<uint32_t>::copy(from, to, axes);
    case 8: return BoxCopier<uint64_t>::copy(from, to, axes);
    default: return BoxCopier<Wide>::copy(from, to, axes);
  }
}

}  // namespace sw

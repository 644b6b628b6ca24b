// What the readers of all formats share: the limits, and elements that are decoded on first use.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "support/error.h"
#include "support/text.h"

namespace sw {

/// A sparse or repeated constant with more bytes than this is never expanded: its elements are unknown.
inline constexpr int64_t kMaxExpandedBytes = int64_t{1} << 28U;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<const Args&...> pattern, const Args&... args) {
  throw InputError(sw::format(pattern, args...));
}

void check_rank(size_t rank);
void check_nesting(int depth, std::string_view what);
/// Establishes the invariant of `Constant::shape`.
void check_shape(const Ints& shape, std::string_view tensor);
/// Sorts the graphs, and refuses a cycle.
void sort_or_refuse(Model& model, std::span<const GraphId> graphs);

class LazyPayload : public Payload {
 public:
  std::optional<std::string_view> bytes() const final;

 private:
  virtual std::optional<std::string> decode() const = 0;

  mutable std::once_flag once_;
  mutable std::optional<std::string> bytes_;
};

class StringPayload final : public Payload {
 public:
  explicit StringPayload(std::vector<std::string_view> strings) : strings_(std::move(strings)) {}
  std::optional<std::string_view> bytes() const override { return std::nullopt; }
  std::span<const std::string_view> strings() const override { return strings_; }

 private:
  std::vector<std::string_view> strings_;
};

}  // namespace sw

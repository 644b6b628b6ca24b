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

/// A few bytes can stand for a sparse or repeated constant of any size. This limits how many those of one model may
/// expand to. The elements of the others are unknown.
class ExpansionBudget {
 public:
  /// Whether a constant may be expanded. If so, it is paid for.
  bool admit(const Constant& constant);

 private:
  int64_t left_ = int64_t{1} << 28U;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<const Args&...> pattern, const Args&... args) {
  throw InputError(sw::format(pattern, args...));
}

void check_rank(size_t rank);
void check_nesting(int depth, std::string_view what);
/// `what` is `attributes` or `opsets`.
void check_entries(size_t count, std::string_view what);
/// Establishes the invariant of `Constant::shape`.
void check_shape(const Ints& shape, std::string_view tensor);
/// Sorts the graphs, and refuses a cycle.
void sort_or_refuse(Model& model, std::span<const GraphId> graphs);

class LazyPayload : public Payload {
 public:
  std::optional<std::string_view> bytes() const final;

 private:
  virtual std::optional<std::string> decode() const = 0;

  mutable std::mutex decoding_;
  mutable bool is_decoded_ = false;
  mutable std::optional<std::string> bytes_;
};

/// Also stands for elements that cannot be had, with no strings.
class StringPayload final : public Payload {
 public:
  explicit StringPayload(std::vector<std::string_view> strings) : strings_(std::move(strings)) {}
  std::optional<std::string_view> bytes() const override { return std::nullopt; }
  std::span<const std::string_view> strings() const override { return strings_; }

 private:
  std::vector<std::string_view> strings_;
};

}  // namespace sw

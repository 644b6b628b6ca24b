// The names of layouts. `index_map.h` says where each one puts an element.
//
// A tensor has two views. Its origin view is the framework's shape, with a letter for each axis where
// some operator says what the axes mean. Its device view follows from that and a Placement.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sw {

/// Distinct letters of `NCDHW`, one for each axis of a tensor. With none, the layout is `ND`.
class AxisLetters {
 public:
  static constexpr int kMaxAxes = 5;

  AxisLetters() = default;
  explicit AxisLetters(std::string_view letters);
  /// In either case. Absent if `text` is neither `ND` nor such letters.
  static std::optional<AxisLetters> parse(std::string_view text);

  std::string_view letters() const { return {letters_.data(), count_}; }
  int rank() const { return count_; }
  bool empty() const { return count_ == 0; }
  std::optional<int> find(char letter) const;
  /// Whether every letter is among `others`.
  bool within(std::string_view others) const;
  /// The names of an operand of lower rank, which broadcasting aligns at the end.
  AxisLetters last(int count) const { return AxisLetters(letters().substr(count_ - count)); }
  /// The axes that a shape of this rank has by default, if it is too short for these names.
  AxisLetters present_at(int rank) const;

  bool operator==(const AxisLetters&) const = default;

 private:
  std::array<char, kMaxAxes> letters_{};
  uint8_t count_ = 0;
};

enum class LayoutKind : uint8_t {
  Origin,    ///< As the framework has it.
  Permuted,  ///< Named axes in another order.
  NC1HWC0,
  NC1HWC0_C04,
  NDC1HWC0,
  N1C1HWC0N0,
  FractalZ,
  FractalZ3D,
  FractalZC04,
  C1HWNCoC0,
  FractalNZ,
  FractalZZ,
};

struct Layout {
  LayoutKind kind = LayoutKind::Origin;
  AxisLetters order;  ///< Of a permuted layout.

  /// Whether it tiles the last two axes, whatever their names.
  bool is_matrix() const { return kind == LayoutKind::FractalNZ || kind == LayoutKind::FractalZZ; }
  bool is_blocked() const { return kind != LayoutKind::Origin && kind != LayoutKind::Permuted; }
  bool operator==(const Layout&) const = default;
};

/// In either case. Throws an InputError that lists the layouts.
Layout parse_layout(std::string_view name);

/// How one tensor lies in memory. Equal placements of a tensor hold the same bytes.
struct Placement {
  Layout layout;
  AxisLetters origin;  ///< What the layout takes the tensor's axes to mean.
  int32_t groups = 1;  ///< Of the convolution whose filter this is.

  /// Leaves out what the layout does not depend on, so that `==` means what it should.
  static Placement of(Layout layout, AxisLetters origin, int32_t groups = 1);

  bool is_plain() const { return layout.kind == LayoutKind::Origin; }
  bool operator==(const Placement&) const = default;
};

/// A target's block sizes for one dtype.
struct Blocks {
  int64_t c0 = 16;  ///< Channels, or a matrix's columns.
  int64_t n0 = 16;  ///< Filters, or a matrix's rows.

  bool operator==(const Blocks&) const = default;
};

std::string_view to_string(const AxisLetters& names);
std::string_view to_string(const Layout& layout);

}  // namespace sw

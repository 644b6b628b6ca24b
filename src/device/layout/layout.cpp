#include "device/layout/layout.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "support/error.h"
#include "support/letter_case.h"
#include "support/text.h"

namespace sw {
namespace {

using NamedKind = std::pair<std::string_view, LayoutKind>;

constexpr auto kKinds = std::to_array<NamedKind>({
    {"ND", LayoutKind::Origin},
    {"NC1HWC0", LayoutKind::NC1HWC0},
    {"NC1HWC0_C04", LayoutKind::NC1HWC0_C04},
    {"NDC1HWC0", LayoutKind::NDC1HWC0},
    {"N1C1HWC0N0", LayoutKind::N1C1HWC0N0},
    {"FRACTAL_Z", LayoutKind::FractalZ},
    {"FRACTAL_Z_3D", LayoutKind::FractalZ3D},
    {"FRACTAL_Z_C04", LayoutKind::FractalZC04},
    {"C1HWNCoC0", LayoutKind::C1HWNCoC0},
    {"FRACTAL_NZ", LayoutKind::FractalNZ},
    {"FRACTAL_ZZ", LayoutKind::FractalZZ},
});

/// What GraphEngine takes the two axes of a matrix to be, where that is not the last two names.
constexpr auto kMatrixAxes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"NCHW", "CH"},
    {"NHWC", "HW"},
});

}  // namespace

AxisLetters::AxisLetters(std::string_view letters) : count_(static_cast<uint8_t>(letters.size())) {
  assert(letters.size() <= kMaxAxes);
  std::ranges::copy(letters, letters_.begin());
}

std::optional<AxisLetters> AxisLetters::parse(std::string_view text) {
  const std::string letters = upper_case(text);
  if (letters == "ND") return AxisLetters();
  if (letters.empty() || letters.find_first_not_of("NCDHW") != std::string::npos) return std::nullopt;
  for (const char letter : letters)
    if (letters.find(letter) != letters.rfind(letter)) return std::nullopt;
  return AxisLetters(letters);
}

std::optional<int> AxisLetters::find(char letter) const {
  const size_t at = letters().find(letter);
  return at == std::string_view::npos ? std::nullopt : std::optional(static_cast<int>(at));
}

bool AxisLetters::within(std::string_view others) const {
  return letters().find_first_not_of(others) == std::string_view::npos;
}

AxisLetters AxisLetters::present_at(int rank) const {
  if (rank >= count_) return *this;
  if (rank == 1) return AxisLetters("C");
  if (rank == 2)
    for (const auto& [full, present] : kMatrixAxes)
      if (letters() == full) return AxisLetters(present);
  return last(rank);
}

Layout parse_layout(std::string_view name) {
  for (const auto& [known, kind] : kKinds)
    if (upper_case(known) == upper_case(name)) return {.kind = kind};
  if (const std::optional<AxisLetters> order = AxisLetters::parse(name)) return {LayoutKind::Permuted, *order};
  throw InputError(format("{} is no layout; there are {}, and orders of N, C, D, H and W such as NHWC", quote(name),
                          join(kKinds, ", ", [](const NamedKind& known) { return known.first; })));
}

Placement Placement::of(Layout layout, AxisLetters origin, int32_t groups) {
  const bool moves_nothing = layout.kind == LayoutKind::Permuted && layout.order == origin;
  if (layout.kind == LayoutKind::Origin || moves_nothing) return {};
  if (layout.is_matrix()) return {.layout = layout};
  const bool sees_groups = layout.kind == LayoutKind::FractalZ || layout.kind == LayoutKind::FractalZ3D;
  return {layout, origin, sees_groups ? groups : 1};
}

std::string_view to_string(const AxisLetters& names) { return names.empty() ? "ND" : names.letters(); }

std::string_view to_string(const Layout& layout) {
  if (layout.kind == LayoutKind::Permuted) return layout.order.letters();
  return std::ranges::find(kKinds, layout.kind, &NamedKind::second)->first;
}

}  // namespace sw

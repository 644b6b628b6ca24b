// What writing any other tool's flags takes: sizes that are valid and agree across inputs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/problem.h"
#include "check/validity.h"

namespace sw {

struct EmittedFlags {
  std::string text;
  std::optional<Finding> warning;
};

/// The label of the corner that the user takes for the usual size.
inline constexpr std::string_view kUsualCorner = "--optShapes";

/// The least, a usual and the greatest size in `space`, a part of the valid ones, with each symbol in that order. The
/// usual one is near the problem's, or else near the middle. Throws an InputError if a symbol has no greatest value,
/// and a JobError if no size is valid. An element that is not among the `written` symbols needs no greatest value. The
/// greatest size meets `goal`.
std::vector<Point> valid_corners(const Problem& problem, const Validity& validity, Space space,
                                 std::span<const SymbolId> written = {}, Cond goal = Cond());

/// Throws an InputError if the rank is not known.
const Shape& shape_of(const Model& model, ValueId input, const Tensor& tensor);
std::vector<int64_t> numbers_at(std::span<const Expr> expressions, const Point& point);

/// Throws a JobError if the input's name has a control character or one of the `separators`.
std::string name_in_flag(const Model& model, ValueId input, std::string_view separators);

}  // namespace sw

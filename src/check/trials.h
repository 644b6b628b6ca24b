// What it takes to try an analysed model at real sizes. The Python package builds `at` and `verify` on this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/problem.h"
#include "shapewright/report.h"

namespace sw {

/// The conditions that the options put on the input symbols, as Python source.
std::vector<std::string> allowed_conditions(const Analysis& analysis);

/// An input as the options give it, before any requirement. Texts are expressions.
struct GivenInput {
  std::string name;
  std::string dtype;  ///< Empty if it is not known, or the input is no tensor.
  std::optional<std::vector<std::string>> shape;
  std::vector<std::string> values;
  std::optional<std::string> least_element;
  std::optional<std::string> most_element;
  std::vector<double> floats;       ///< The stated elements of a float input,
  std::vector<double> float_range;  ///< and the two ends of their range, if it has any.
};

std::vector<GivenInput> given_inputs(const Analysis& analysis);

/// For each hint, a size near it that meets the options and every known requirement, if one is found.
std::vector<shapewright::Sizes> valid_sizes_near(const Analysis& analysis,
                                                 const std::vector<shapewright::Sizes>& hints);

/// The ONNX model, with every result of its main graph as an output.
Model with_every_output(const Analysis& analysis);

}  // namespace sw

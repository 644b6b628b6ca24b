// The values that a user states for a float input, such as a speed that scales a length.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/inputs/premises.h"
#include "analysis/tensor.h"

namespace sw {

/// Each entry is a number or a range of numbers. Throws an InputError, which cites `name`, for any other.
void state_floats(std::string_view name, std::span<const InputEntry> entries, Tensor& tensor);

/// Entries that state what is known of a float input's elements.
std::vector<std::string> float_entries(const Tensor& tensor);

/// Whether the elements are known to be as the entries say.
bool meets_float_entries(const Tensor& tensor, std::span<const InputEntry> entries);

}  // namespace sw

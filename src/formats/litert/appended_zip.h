// The archive of label files that follows some models. Its offsets count from the start of the whole file.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "graph/model.h"

namespace sw::litert {

/// The archive at the end of `file`, if there is one, as it must read at `new_start` in another. Throws a JobError if
/// it cannot be moved.
std::vector<std::string_view> moved_zip(std::string_view file, size_t new_start, Storage& storage);

}  // namespace sw::litert

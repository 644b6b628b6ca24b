// The other tools whose flags can be written.
#pragma once

#include <string_view>

#include "options/emit.h"

namespace sw {

using FlagEmitter = EmittedFlags (*)(const Analysis& analysis, const Validity& validity);

/// Throws an InputError if `--emit` does not take this name.
FlagEmitter emitter_for(std::string_view tool);

/// Writes flags for exactly these sizes.
using GearEmitter = std::string (*)(const Analysis& analysis, const std::vector<Point>& gears);
GearEmitter gear_emitter_for(std::string_view tool);

}  // namespace sw

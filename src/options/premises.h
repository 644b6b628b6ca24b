// Options as users spell them, parsed into a problem's premises. Mistakes are InputErrors that cite the option.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analysis/problem.h"
#include "shapewright/options.h"

namespace sw {

/// Our own options. They override what `premises` says already.
void add_options(const shapewright::Options& options, Premises& premises);

/// `name:entry,entry`, where the name ends at the last colon.
InputEntries parse_input(std::string_view flag, std::string_view text, char separator = ',');

/// The condition that the symbols have the sizes of one of these gears.
std::string one_of(std::span<const NamedSizes> gears);

/// The settings of the profile that `options` names, with `options` laid over them.
shapewright::Options with_profile(const shapewright::Options& options);

/// These return whether the flags said anything.
bool add_trtexec_flags(const shapewright::TrtexecFlags& flags, Problem& problem);
bool add_atc_flags(const shapewright::AtcFlags& flags, Problem& problem);

/// Has a report assume the equations that the model requires between axes of different inputs, which other tools' flags
/// cannot state.
void tie_axes(Problem& problem);

}  // namespace sw

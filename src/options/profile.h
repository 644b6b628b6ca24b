// A profile: options in a JSON file.
#pragma once

#include "shapewright/options.h"

namespace sw {

/// The settings of the profile that `options` names, with `options` laid over them.
shapewright::Options with_profile(const shapewright::Options& options);

}  // namespace sw

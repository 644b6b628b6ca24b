// The public exceptions, under the names that internal code uses.
#pragma once

#include "shapewright/error.h"

namespace sw {

using shapewright::InputError;
using shapewright::JobError;

}  // namespace sw

// `shapewright simplify`, `specialize` and `generalize`
#pragma once

#include "cli/command.h"

namespace sw::cli {

std::unique_ptr<Command> simplify_command();
std::unique_ptr<Command> specialize_command();
std::unique_ptr<Command> generalize_command();

}  // namespace sw::cli

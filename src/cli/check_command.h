// `shapewright check` and `shapewright explain`
#pragma once

#include "cli/command.h"

namespace sw::cli {

std::unique_ptr<Command> check_command();
std::unique_ptr<Command> explain_command();

}  // namespace sw::cli

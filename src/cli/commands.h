// Every command and extension, in the order that the help lists and the driver applies them.
#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"

namespace sw::cli {

std::vector<std::unique_ptr<Command>> all_commands();
std::vector<std::unique_ptr<Extension>> all_extensions();

}  // namespace sw::cli

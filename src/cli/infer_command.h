// `shapewright infer`
#pragma once

#include "cli/command.h"

namespace sw::cli {

std::unique_ptr<Command> infer_command();

}  // namespace sw::cli

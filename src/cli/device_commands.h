// The commands and flags that concern a device.
#pragma once

#include <memory>

#include "cli/command.h"

namespace sw::cli {

std::unique_ptr<Command> layout_command();
std::unique_ptr<Command> plan_command();
/// `--target`, `--precision` and `--io-layout` on `infer`, `check` and `explain`.
std::unique_ptr<Extension> device_extension();

}  // namespace sw::cli

// Every command and extension. To add one, define its function in a file of its own, and list it here and in
// `commands.cpp`.
#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"

namespace sw::cli {

std::unique_ptr<Command> infer_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> simplify_command();
std::unique_ptr<Command> specialize_command();
std::unique_ptr<Command> generalize_command();
std::unique_ptr<Command> pad_command();
std::unique_ptr<Command> split_command();
std::unique_ptr<Command> layout_command();
std::unique_ptr<Command> plan_command();
std::unique_ptr<Command> cost_command();

/// `--target`, `--precision` and `--io-layout` on `infer`, `check` and `explain`.
std::unique_ptr<Extension> device_extension();
/// `--html`, on every command.
std::unique_ptr<Extension> html_extension();

/// In the order that the help lists and the driver applies them.
std::vector<std::unique_ptr<Command>> all_commands();
std::vector<std::unique_ptr<Extension>> all_extensions();

}  // namespace sw::cli

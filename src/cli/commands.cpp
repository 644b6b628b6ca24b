#include "cli/commands.h"

#include "cli/infer_command.h"

namespace sw::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(infer_command());
  return commands;
}

std::vector<std::unique_ptr<Extension>> all_extensions() {
  std::vector<std::unique_ptr<Extension>> extensions;
  return extensions;
}

}  // namespace sw::cli

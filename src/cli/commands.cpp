#include "cli/commands.h"

namespace sw::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(infer_command());
  commands.push_back(check_command());
  commands.push_back(explain_command());
  commands.push_back(simplify_command());
  commands.push_back(specialize_command());
  commands.push_back(generalize_command());
  commands.push_back(pad_command());
  commands.push_back(split_command());
  commands.push_back(layout_command());
  commands.push_back(plan_command());
  commands.push_back(cost_command());
  return commands;
}

std::vector<std::unique_ptr<Extension>> all_extensions() {
  std::vector<std::unique_ptr<Extension>> extensions;
  extensions.push_back(device_extension());
  extensions.push_back(html_extension());
  return extensions;
}

}  // namespace sw::cli

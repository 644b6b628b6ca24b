// `--html`, on every command.
#pragma once

#include <memory>

#include "cli/command.h"

namespace sw::cli {

std::unique_ptr<Extension> html_extension();

}  // namespace sw::cli

// Text for a command line that a user may paste.
#pragma once

#include <string>

namespace sw {

/// One word of a POSIX shell.
std::string shell_word(const std::string& text);

}  // namespace sw

// Our own options as users spell them, parsed into premises. Mistakes are InputErrors that cite the option.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/inputs/premises.h"
#include "shapewright/options.h"

namespace sw {

/// They override what `premises` says already.
void add_options(const shapewright::Options& options, Premises& premises);

struct InputTexts {
  std::string input;
  std::vector<std::string> entries;
};

/// `name:entry,entry`, where the name ends at the last colon. Other tools' flags have this form too.
InputTexts split_input(std::string_view flag, std::string_view text, char separator = ',');
InputEntries parse_input(std::string_view flag, std::string_view text);

}  // namespace sw

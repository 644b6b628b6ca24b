// Rules for custom operators, read from a text file of signatures (`docs/rules-files.md`).
#pragma once

#include <string>

#include "analysis/op_table.h"

namespace sw {

/// A rule replaces whatever the table had for its operator. Throws an InputError that names the line.
void load_rules(const std::string& path, OpTable& table);

}  // namespace sw

// Flags for other tools, at sizes that are valid and that agree across inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/problem.h"
#include "check/validity.h"

namespace sw {

enum class Tool : uint8_t { Trtexec, Atc };

/// The value of `--emit`.
Tool parse_tool(std::string_view name);

struct EmittedFlags {
  std::string text;
  std::optional<Finding> warning;
};

/// At valid sizes near those that the user gave. Throws an InputError if a symbol has no greatest value, and a JobError
/// if no size is valid.
EmittedFlags emit_flags(Tool tool, const Analysis& analysis, const Validity& validity);

}  // namespace sw

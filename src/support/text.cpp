// The one place where {fmt}'s engine is compiled, so that nothing links against a shared libfmt.
#define FMT_HEADER_ONLY
#include "support/text.h"

#include <fmt/format.h>

namespace sw {

std::string format_erased(fmt::string_view pattern, fmt::format_args args) { return fmt::vformat(pattern, args); }

std::string printable(std::string_view name) {
  const std::string escaped = fmt::format("{:?}", name);
  return escaped.substr(1, escaped.size() - 2);
}

std::string quote(std::string_view name) { return "'" + printable(name) + "'"; }

}  // namespace sw

// Keeps docs/diagnostics.md equal to the table of codes. Set SHAPEWRIGHT_UPDATE_DOCS to write it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <string>
#include <string_view>

#include "analysis/codes.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace sw {
namespace {

constexpr std::string_view kAboveTheCodes = R"(# Diagnostics

Every error, warning and note has a code, which stays the same from release to release. It is the `code` of a diagnostic in
[the report](report.md), in Python and in C++. An error fails the command; a warning or a note does not.

`many-elements` and `may-be-empty` name the node where the trouble starts, and not those that inherit it. Of these two,
`cast-overflow` and `stale-shape`, a report holds the first 20 each.

| Code | Meaning | What to do |
| --- | --- | --- |
)";

TEST(CodeList, IsCurrent) {
  const std::string path = SHAPEWRIGHT_SOURCE_DIR "/docs/diagnostics.md";
  std::string page(kAboveTheCodes);
  for (const CodeEntry& entry : code_table())
    page += format("| `{}` | {} | {} |\n", entry.spelling, entry.meaning, entry.remedy);
  if (std::getenv("SHAPEWRIGHT_UPDATE_DOCS")) std::ofstream(path) << page;
  EXPECT_EQ(MappedFile(path).bytes(), page) << "Run this test with SHAPEWRIGHT_UPDATE_DOCS=1 to write the page.";
}

TEST(CodeList, SpellsNoTwoCodesAlike) {
  std::set<std::string_view> seen;
  for (const CodeEntry& entry : code_table()) EXPECT_TRUE(seen.insert(entry.spelling).second) << entry.spelling;
}

}  // namespace
}  // namespace sw

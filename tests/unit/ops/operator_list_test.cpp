// Keeps docs/operators.md equal to the rule tables. Set SHAPEWRIGHT_UPDATE_DOCS to write it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "ops/frontend.h"
#include "support/mapped_file.h"

namespace sw {
namespace {

constexpr std::string_view kIntroduction = R"(# Operators

These operators have a rule. For any other, write a [rules file](rules-files.md) or
[add the operator](adding-an-operator.md), which also says how this page is generated.

*Rules from* gives the opset at which each of an operator's rules starts; a rule serves every later opset up to the next.
*Folded* operators have a kernel, with which `simplify` evaluates them on constants.
)";

std::string row(const std::string& name, const std::vector<OpDef>& entries) {
  const std::string versions = join(entries, ", ", [](const OpDef& entry) { return std::to_string(entry.since); });
  return format("| {} | {} | {} |\n", name, versions, entries.back().kernel ? "yes" : "");
}

std::string sections(const Dialect* dialect) {
  const std::string_view title = dialect->name;
  std::string text;
  const OpTable table = builtin_table(dialect);
  for (const auto& [domain, operators] : table.domains()) {
    text += format("\n## {}\n\n", domain.empty() ? std::string(title) : format("{}: `{}`", title, domain));
    text += "| Operator | Rules from | Folded |\n| --- | --- | --- |\n";
    for (const auto& [name, entries] : operators) text += row(name, entries);
  }
  return text;
}

TEST(OperatorList, IsCurrent) {
  const std::string path = SHAPEWRIGHT_SOURCE_DIR "/docs/operators.md";
  std::string page(kIntroduction);
  for (const Frontend& frontend : frontends()) page += sections(frontend.dialect);
  if (std::getenv("SHAPEWRIGHT_UPDATE_DOCS")) std::ofstream(path) << page;
  EXPECT_EQ(MappedFile(path).bytes(), page) << "Run this test with SHAPEWRIGHT_UPDATE_DOCS=1 to write the page.";
}

}  // namespace
}  // namespace sw

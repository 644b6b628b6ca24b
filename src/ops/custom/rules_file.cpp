#include "ops/custom/rules_file.h"

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "ops/custom/signature.h"
#include "support/mapped_file.h"

namespace sw {
namespace {

/// Every version at which the table has an entry for the operator, and the first.
std::vector<int64_t> versions(const OpTable& table, const std::string& domain, const std::string& op) {
  std::vector<int64_t> found{1};
  const OpTable::Operators& operators = table.domains().at(domain);
  if (const auto entries = operators.find(op); entries != operators.end())
    for (const OpDef& entry : entries->second) found.push_back(entry.since);
  return found;
}

}  // namespace

void load_rules(const std::string& path, OpTable& table) {
  using Signatures = std::vector<custom::Signature>;
  std::map<std::pair<std::string, std::string>, Signatures> by_operator;
  for (custom::Signature& signature : custom::parse_signatures(MappedFile(path).bytes(), path))
    by_operator[{signature.domain, signature.op}].push_back(std::move(signature));

  for (auto& [name, signatures] : by_operator) {
    OpDef def;
    def.traits = Trait::Impure;  // A signature does not say whether equal inputs give equal results.
    def.rule = [all = std::make_shared<const Signatures>(std::move(signatures))](Op& op) {
      return custom::apply_signatures(op, *all);
    };
    OpTable::Domain domain = table.domain(name.first);
    for (const int64_t version : versions(table, name.first, name.second)) {
      def.since = version;
      domain.add(name.second, def);
    }
  }
}

}  // namespace sw

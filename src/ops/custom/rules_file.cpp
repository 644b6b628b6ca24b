#include "ops/custom/rules_file.h"

#include <map>
#include <utility>
#include <vector>

#include "ops/custom/signature.h"
#include "support/mapped_file.h"

namespace sw {

void load_rules(const std::string& path, OpTable& table) {
  using Signatures = std::vector<custom::Signature>;
  std::map<std::pair<std::string, std::string>, Signatures> by_operator;
  for (custom::Signature& signature : custom::parse_signatures(MappedFile(path).bytes(), path))
    by_operator[{signature.domain, signature.op}].push_back(std::move(signature));

  for (auto& [name, signatures] : by_operator) {
    table.domain(name.first).replace(name.second, [all = std::move(signatures)](Op& op) {
      return custom::apply_signatures(op, all);
    });
  }
}

}  // namespace sw

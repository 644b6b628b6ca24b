// Makes a model that was exported at fixed sizes take the sizes of the premises, by repairing the constants that froze
// them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"

namespace sw {

struct RepairedConstant {
  std::string op;
  std::string node;
  std::string constant;
  std::string before;
  std::string after;
};

struct Generalized {
  /// Without the repairs, if they are refused. Calls are inlined either way.
  std::shared_ptr<Model> model;
  std::vector<RepairedConstant> repairs;
  std::optional<Finding> refusal;
};

Generalized generalize(const Model& original, const OpTable& table, const Premises& premises);

}  // namespace sw

// The same model without the work that the facts make needless.
//
// Each round runs the passes to a standstill on one analysis. The last round changes nothing, so its
// facts are those of the result, and simplifying the result again changes nothing either.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "analysis/op_table.h"

namespace sw {

struct SimplifySettings {
  std::vector<std::string> skipped;   ///< Names of passes.
  std::optional<int64_t> fold_limit;  ///< In bytes.
  bool is_opset_chosen = false;       ///< The user wants every operator of the model's opset.
};

/// A rewritten model, with its own facts.
struct Rewritten {
  std::shared_ptr<Model> model;
  Facts facts;
  std::vector<Finding> findings;  ///< What the user should know about the rewrite.
};

std::vector<std::string_view> pass_names();
/// Throws an InputError that lists the passes, if a skipped one is none of them.
void check_settings(const SimplifySettings& settings);

/// `facts` are those of `original` under `premises`, which are for a rewrite. They have no errors.
Rewritten simplify(const Model& original, const OpTable& table, const Premises& premises, const Facts& facts,
                   const SimplifySettings& settings);

}  // namespace sw

// Makes a model of one stage. Its inputs and outputs are values of the original, under their own names and ids.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "rewrite/split/stages.h"

namespace sw {

struct CutOut {
  std::shared_ptr<Model> model;
  std::vector<std::pair<ValueId, Tensor>> inputs;  ///< In the original's symbols.
};

/// The nodes that compute `outputs` from the original's inputs and the results of earlier stages. What follows from
/// constants and sizes is computed again, so that it folds when the piece is specialized. `idle_inputs` are kept though
/// nothing reads them.
CutOut cut_out(const Analysis& analysis, const Stages& stages, int stage, std::vector<ValueId> outputs,
               std::span<const ValueId> idle_inputs);

}  // namespace sw

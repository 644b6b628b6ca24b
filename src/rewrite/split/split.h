// Cuts a model into pieces that run in turn, so that its heavy work lies in pieces whose shapes are all exact.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rewrite/outcome.h"

namespace sw {

struct Piece : Outcome {
  /// With their facts in the whole model's symbols, which are also those of the piece's inputs.
  std::vector<std::pair<ValueId, Tensor>> takes;
  int64_t heavy_nodes = 0;
  bool is_exact = false;
};

struct Pieces {
  Outcome whole;
  std::vector<Piece> pieces;  ///< Empty if the whole has failed.
};

/// `at` names the tensors to cut at. With none, it cuts where sizes that depend on data are made.
Pieces split_model(Problem problem, std::span<const std::string> at, Analyses& analyses);

}  // namespace sw

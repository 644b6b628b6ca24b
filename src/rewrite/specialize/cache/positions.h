// Gives a model that counts its positions from the length of its cache an input for them.
#pragma once

#include <cstdint>
#include <memory>

#include "rewrite/specialize/cache/proof.h"

namespace sw::cache {

/// Whether each of `rows` sequences can have positions of its own: all that is computed from them meets the batch by
/// broadcasting along axis 0.
bool can_differ_by_row(const TwoRuns& runs, const Proof& proof, int64_t rows);

/// The model with one more input, its last: int64 `[rows, tokens]`. Where that holds `past`, `past + 1` and so on, the
/// results are unchanged. Null if the model's opset lacks a node for it.
std::shared_ptr<Model> with_given_positions(const TwoRuns& runs, const Proof& proof, int64_t rows, int64_t tokens);

}  // namespace sw::cache

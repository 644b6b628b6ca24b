// The analysis of a model with the veils that it needs to load as its original did (`rewrite/loading/veils.h`). Each
// function gives back the analysis that it was given if no veil is missing.
#pragma once

#include <memory>

#include "analysis/problem.h"

namespace sw {

/// Those that must be in place before the premises replace the declared types of the inputs.
std::shared_ptr<const Analysis> with_inputs_veiled(const std::shared_ptr<const Analysis>& analysis);

/// All of them.
std::shared_ptr<const Analysis> loadable(const std::shared_ptr<const Analysis>& analysis);

}  // namespace sw

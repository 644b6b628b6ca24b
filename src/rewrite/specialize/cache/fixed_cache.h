// A gear whose cache outputs have the shapes of the inputs that they feed.
//
// The caller fills the cache from its end and masks its unused start. The gear is made only if that is proved to give
// the original's results (`proof.h`).
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "rewrite/outcome.h"
#include "rewrite/simplify/simplify.h"

namespace sw {

/// What the caller of a gear must know, by the names of tensors.
struct CacheInterface {
  std::vector<std::pair<std::string, std::string>> feeds;  ///< Each output, and the input that it feeds.
  std::vector<std::string> masks;                          ///< The inputs that must be 0 at the unused start.
  std::string positions;                                   ///< The input that was added, if one was.
};

/// Throws a JobError if the model has no cache, or the gear does not give it one capacity.
Outcome with_fixed_cache(const Problem& problem, const NamedSizes& gear, const SimplifySettings& settings,
                         CacheInterface& interface);

}  // namespace sw

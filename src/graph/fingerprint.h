// A number that tells whether a graph has been edited since it was stored in a file.
//
// It covers the operators, their attributes and wiring, the types of constants, and the elements of those that can
// steer a size. It leaves out what tools change without changing any size: inner names, the order of nodes,
// annotations, metadata, the values of weights, and where constants are kept. Files hold it, so it must never be
// computed otherwise.
#pragma once

#include <cstdint>

#include "graph/model.h"

namespace sw {

uint64_t fingerprint(const Model& model);

}  // namespace sw

// The check that every model passes before it is written: its structure (`graph/verifier.h`), and then its nodes'
// schemas and its types, by the analysis that a reader of the file would make, who has none of the user's options.
//
// A flaw that `Problem::original` had is the file's own, and passes. Any other is a bug of ours, and a JobError.
#pragma once

#include "analysis/problem.h"
#include "formats/file_format.h"

namespace sw {

/// Of the analysis's model, to be written with these annotations.
void verify(const Analysis& analysis, const Annotations& annotations);
/// Of a model that was made from the problem's, and declares its own types.
void verify(const Problem& problem, const Model& written);

}  // namespace sw

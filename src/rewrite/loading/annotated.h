// A model as it is written: with the types that its facts give, with its veils, and verified.
#pragma once

#include <memory>

#include "analysis/annotate.h"
#include "analysis/problem.h"

namespace sw {

struct Annotated {
  std::shared_ptr<const Model> model;
  Annotations annotations;
};

/// Throws a JobError if the model fails at every allowed size.
Annotated annotated(const SharedAnalysis& analysis, OutputNames names);

}  // namespace sw

// A model as it is written: with the types that its facts give, with its veils, and verified.
#pragma once

#include <memory>
#include <optional>

#include "analysis/annotate.h"
#include "analysis/problem.h"

namespace sw {

struct Annotated {
  std::shared_ptr<const Model> model;
  Annotations annotations;
};

/// Throws a JobError if the model fails at every allowed size.
Annotated annotated(const SharedAnalysis& analysis, OutputNames names);

/// `annotated` in two steps, so that a model can be encoded while it is checked. Nearly every draft stands.
class Draft {
 public:
  Draft(const SharedAnalysis& analysis, OutputNames names);

  /// Not to be given to anyone before `revise` has returned nothing. Another thread may read it meanwhile.
  const Annotated& unchecked() const { return annotated_; }
  /// What to write in its place, if anything. Call it once.
  std::optional<Annotated> revise();

 private:
  SharedAnalysis analysis_;
  OutputNames names_;
  Annotated annotated_;
};

}  // namespace sw

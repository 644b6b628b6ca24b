// The steps that every command starts with: options to a problem, that to an analysis, and that to a report.
#pragma once

#include <memory>

#include "report/report.h"
#include "shapewright/model.h"
#include "shapewright/options.h"

namespace sw {

/// Parses the options, and reads the profile and rules files that they name.
Problem pose(const shapewright::Model& model, const shapewright::Options& options);

std::shared_ptr<const Analysis> analyse(Problem problem);

/// The analysis whose facts may be written into a model, as they also hold where a symbol with no stated range is 0.
/// It is the one given, if every symbol has a range.
std::shared_ptr<const Analysis> for_writing(const std::shared_ptr<const Analysis>& analysis);

/// A report with the analysis's errors and warnings, and no section yet. It has failed if the model cannot run.
Report start_report(const std::shared_ptr<const Analysis>& analysis);

/// What `check` finds, for an analysis at hand.
Report check_sizes(std::shared_ptr<const Analysis> analysis);

}  // namespace sw

// The steps that every command starts with: options to a problem, that to an analysis, and that to a report.
#pragma once

#include <memory>

#include "analysis/analyses.h"
#include "report/report.h"
#include "shapewright/model.h"
#include "shapewright/options.h"

namespace sw {

/// Parses the options, and reads the profile and rules files that they name.
Problem make_problem(const shapewright::Model& model, const shapewright::Options& options);

/// The analysis whose facts may be written as the model's annotations. It is the one given, unless that takes for
/// granted what the file would not say.
std::shared_ptr<const Analysis> for_writing(const std::shared_ptr<const Analysis>& analysis);

/// An analysis whose facts a rewrite may rely on, or the usual one if the model fails at every size that the user
/// allows.
std::shared_ptr<const Analysis> analyse_for_rewriting(Problem problem);

/// A report with the analysis's errors and warnings, and no section yet. It has failed if the model cannot run.
Report start_report(const std::shared_ptr<const Analysis>& analysis);

}  // namespace sw

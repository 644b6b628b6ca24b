// The steps that a command starts with: options to an analysis, and that to a report.
#pragma once

#include "analysis/analyses.h"
#include "check/diagnose.h"
#include "options/make_problem.h"
#include "report/report.h"

namespace sw {

/// For a command that needs the one analysis of the options as they are.
inline SharedAnalysis analyse(const shapewright::Model& model, const shapewright::Options& options) {
  Analyses analyses;
  return analyses.of(make_problem(model, options, analyses));
}

/// A report with the analysis's errors and warnings, and no section yet. It has failed if the model cannot run.
inline Report start_report(const SharedAnalysis& analysis) { return report_of(analysis, diagnose_briefly(analysis)); }

}  // namespace sw

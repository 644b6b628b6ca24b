#include "rewrite/outcome.h"

#include "check/diagnose.h"

namespace sw {

Outcome outcome_of(const SharedAnalysis& analysis, Analyses& analyses) {
  Outcome outcome{analysis, diagnose_briefly(analysis)};
  if (outcome.failed() || outcome.diagnostics.size() == analysis->findings.size()) return outcome;
  const std::vector<Diagnostic> usual = diagnose_briefly(analyses.for_report(analysis->problem()));
  if (has_error(usual)) return outcome;
  outcome.diagnostics.clear();
  // Their expressions belong to the other analysis, and stay behind.
  for (const Diagnostic& d : usual)
    outcome.diagnostics.push_back({{d.severity, d.code, d.node, d.message, {}, d.is_minor}, d.notes});
  return outcome;
}

}  // namespace sw

// Turns findings into diagnostics that say where the sizes came from, and which sizes would do.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/analyses.h"
#include "check/diagnostic.h"
#include "check/validity.h"

namespace sw {

/// How to get from sizes that fail to sizes that do not.
struct Suggestion {
  std::vector<std::string> notes;
  std::vector<std::pair<std::string, int64_t>> nearest;  ///< By symbol. Empty if no valid size was found.
  std::string rule;                                      ///< What the model asks of the sizes that break it.
};

/// The same problem with the user's sizes and ranges lifted, since the nearest valid sizes may lie outside them.
class Relaxation {
 public:
  Relaxation(const SharedAnalysis& analysis, Analyses& analyses);

  const Facts& facts() const { return relaxed_->facts; }
  /// `point` gives the symbols of the original analysis.
  Suggestion way_out(const Point& point) const;

 private:
  std::optional<Point> translate(const Point& point) const;

  SharedAnalysis original_;
  SharedAnalysis relaxed_;
  std::optional<Validity> validity_;
};

/// The errors among an analysis's findings, each with the origins of the sizes in conflict. Those are traced in
/// `general`, the facts of the same model with fewer sizes fixed.
std::vector<Diagnostic> errors_of(const SharedAnalysis& analysis, const Facts& general);

/// The analysis's errors and warnings, and the hazards that its facts show. There is an error just if the model fails
/// at every allowed size.
std::vector<Diagnostic> diagnose(const SharedAnalysis& analysis, const Validity& validity, Analyses& analyses);

/// What every command but `check` says: the same, and a warning if a short search finds an allowed size that fails.
std::vector<Diagnostic> diagnose_briefly(const SharedAnalysis& analysis);

}  // namespace sw

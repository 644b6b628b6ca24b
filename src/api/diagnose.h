// Turns findings into diagnostics that say where the sizes came from, and which sizes would do.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/validity.h"
#include "report/report.h"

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
  explicit Relaxation(const std::shared_ptr<const Analysis>& analysis);

  const Facts& facts() const { return relaxed_->facts; }
  /// `point` gives the symbols of the original analysis.
  Suggestion way_out(const Point& point) const;

 private:
  std::optional<Point> translate(const Point& point) const;

  std::shared_ptr<const Analysis> original_;
  std::shared_ptr<const Analysis> relaxed_;
  std::optional<Validity> validity_;
};

/// The errors among an analysis's findings, each with the origins of the sizes in conflict. Those are traced in
/// `general`, the facts of the same model with fewer sizes fixed.
std::vector<Diagnostic> errors_of(const std::shared_ptr<const Analysis>& analysis, const Facts& general);

/// The analysis's errors and warnings, and the hazards that its facts show.
Report report_findings(const std::shared_ptr<const Analysis>& analysis, const Validity& validity);

}  // namespace sw

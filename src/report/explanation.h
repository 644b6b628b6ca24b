// What `explain` adds to a report.
#pragma once

#include <string>
#include <utility>

#include "check/explain.h"
#include "report/report.h"

namespace sw {

class ExplanationSection final : public Section {
 public:
  ExplanationSection(const Analysis& analysis, Explanation found)
      : analysis_(analysis),
        model_(*analysis.model),
        tracer_(model_, *analysis.table, analysis.facts),
        found_(std::move(found)) {}

  void write_text(TextWriter& out, Presenter& show) const override;
  void write_keys(JsonWriter& json, Presenter& show) const override;
  /// The steps as a graph for Graphviz.
  std::string dot() const;

 private:
  std::string account(const SizeTrace& trace, const TraceStep& step, Presenter& show) const;
  void write_step(const SizeTrace& trace, const TraceStep& step, JsonWriter& json, Presenter& show) const;

  const Analysis& analysis_;
  const Model& model_;
  SizeOrigins tracer_;
  Explanation found_;
};

}  // namespace sw

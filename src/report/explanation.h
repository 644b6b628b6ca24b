// Why a tensor has its shape: for each size, the steps from the inputs and constants that made it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/causes.h"
#include "check/size_origins.h"
#include "report/report.h"

namespace sw {

class Explanation final : public Section {
 public:
  Explanation(const Analysis& analysis, ValueId value);

  void write_text(TextWriter& out, Presenter& show) const override;
  void write_keys(JsonWriter& json, Presenter& show) const override;
  /// The steps as a graph for Graphviz.
  std::string dot(Presenter& show) const;

 private:
  struct Trace {
    Place place;
    std::vector<TraceStep> steps;
  };

  std::string account(const Trace& trace, const TraceStep& step, Presenter& show) const;
  void write_step(const Trace& trace, const TraceStep& step, JsonWriter& json, Presenter& show) const;

  const Analysis& analysis_;
  const Model& model_;
  SizeOrigins tracer_;
  ValueId value_;
  std::vector<Trace> traces_;
  std::optional<Cause> cause_;  ///< If the tensor is not exact.
};

}  // namespace sw

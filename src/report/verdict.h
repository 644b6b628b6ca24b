// What `check` adds to a report.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/valid_sizes.h"
#include "report/report.h"

namespace sw {

/// A gear or a corner of a profile, tried.
struct TriedSizes {
  NamedSizes sizes;
  Status status = Status::Done;
};

struct Verdict final : Section {
  Status status = Status::Done;
  bool fails_everywhere = false;
  ValidSizes answer;
  std::optional<Point> counterexample;
  std::optional<Conjunct> broken;  ///< At the counter-example.
  std::vector<std::pair<std::string, int64_t>> nearest;
  std::vector<TriedSizes> tried;
  std::vector<Remark> doubts;  ///< What stands in the way of a proof.
  std::vector<Remark> on_data;
  std::vector<ValueId> shape_inputs;
  std::vector<ValueId> data_outputs;
  std::optional<std::string> flags;  ///< From `--emit`.

  void write_text(TextWriter& out, Presenter& show) const override;
  void write_keys(JsonWriter& json, Presenter& show) const override;
  void write_symbol_keys(JsonWriter& json, Presenter& show, SymbolId symbol) const override;
};

}  // namespace sw

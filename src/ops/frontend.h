// All that is particular to one framework, as one record in one list. A new framework brings a folder in `formats/`, a
// folder in `ops/` and a row of that list.
#pragma once

#include <memory>
#include <span>

#include "analysis/op_table.h"
#include "formats/file_format.h"

namespace sw {

class Builder;
class CurrentFacts;
class Matcher;
class Rewriter;
struct LoadTimeInference;
struct OfflinePlanning;
struct SessionMemory;
struct Upgrader;

struct Frontend {
  const Dialect* dialect = nullptr;
  const Codec* codec = nullptr;
  void (*add_operators)(OpTable&) = nullptr;
  std::unique_ptr<Matcher> (*make_matcher)(const Model&, const CurrentFacts&) = nullptr;
  std::unique_ptr<Builder> (*make_builder)(Rewriter&, CurrentFacts&) = nullptr;

  // A framework may leave out the rest.

  const LoadTimeInference& (*load_time_inference)() = nullptr;
  const Upgrader& (*upgrader)() = nullptr;
  /// What its own runtime allocates (`ops/session_memory.h`).
  void (*describe_session)(const Model&, const Facts&, SessionMemory&) = nullptr;
  /// Removes the code that the facts show to be dead, where that has no subgraph to drop. The facts stay true of what
  /// remains. Says whether anything changed.
  bool (*prune)(Model&, const Facts&, bool outputs_are_named) = nullptr;

  // The commands that need more of a framework than the above.

  bool can_generalize = false;
  bool can_switch_gears = false;                      ///< `specialize --single-file`
  bool can_change_inputs = false;                     ///< `pad` and `split`
  bool can_write_layouts = false;                     ///< `layout -o`
  const OfflinePlanning* offline_planning = nullptr;  ///< `plan -o`
  std::string_view python_runtime;                    ///< The module in which `verify` runs a model.
};

std::span<const Frontend> frontends();
/// That of a file whose name tells nothing, and of a model that is built in memory.
inline const Frontend& default_frontend() { return frontends().front(); }
const Frontend& frontend_of(const Model& model);

/// A new table of every built-in operator of a dialect. Callers may add their own to it.
/// It is built when first asked for, and lasts.
const OpTable& builtin_table(const Dialect* dialect);

}  // namespace sw

#include "ops/litert/ops.h"

#include <string>
#include <vector>

#include "analysis/sweep.h"
#include "formats/litert/litert.h"
#include "graph/value_names.h"
#include "ops/litert/decode.h"

namespace sw::litert {
namespace {

/// The nodes run as they are listed. The main graph also says what the analysis leaves out.
void visit_in_order(Sweep& sweep, GraphId graph) {
  const Model& model = sweep.model();
  if (graph == model.main && !model.functions.empty()) {
    constexpr size_t kMaxNamed = 6;
    std::vector<std::string> names;
    for (const Function& entry : model.functions) names.push_back(quote(entry.name));
    Context(sweep, {}).note_assumption(
        format("only the first entry point is run, and not {}", some_of(names, kMaxNamed)));
  }
  for (const NodeId node : model[graph].nodes) sweep.visit(node);
}

}  // namespace

void add_ops(OpTable& table) {
  Operators builtin(table.domain({}));
  add_array_ops(builtin);
  add_control_ops(builtin);
  add_indexing_ops(builtin);
  add_math_ops(builtin);
  add_recurrent_ops(builtin);
  add_window_ops(builtin);
  Operators custom(table.domain(kCustomDomain));
  add_detection_ops(builtin, custom);
  table.schedule = visit_in_order;
}

}  // namespace sw::litert

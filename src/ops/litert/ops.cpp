#include "ops/litert/ops.h"

#include "formats/litert/litert.h"
#include "ops/litert/decode.h"

namespace sw::litert {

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
  // The reader decodes only the options that the rules know.
  table.is_always_harmless = [](std::string_view /*attribute*/) { return true; };
}

}  // namespace sw::litert

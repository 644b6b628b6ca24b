#include "ops/tensorflow/ops.h"

#include "ops/tensorflow/decode.h"
#include "ops/tensorflow/schedule.h"

namespace sw {

void add_tensorflow_ops(OpTable& table) {
  using namespace tensorflow;
  Operators ops(table);
  add_array_ops(ops);
  add_control_ops(ops);
  add_image_ops(ops);
  add_indexing_ops(ops);
  add_list_ops(ops);
  add_math_ops(ops);
  add_nn_ops(ops);
  add_slicing_ops(ops);
  add_variable_ops(ops);
  add_window_ops(ops);
  add_kernels(table);
  add_costs(table);
  list_harmless(table);
  table.schedule = schedule;
}

}  // namespace sw

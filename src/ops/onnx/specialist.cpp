#include "ops/onnx/specialist.h"

#include "ops/onnx/specialist/families.h"

namespace sw {

void add_specialist_ops(OpTable& table) {
  add_attention_ops(table);
  add_packing_ops(table);
  add_recurrent_ops(table);
  add_signal_ops(table);
  add_text_ops(table);
  add_training_ops(table);
  add_vision_ops(table);
}

}  // namespace sw

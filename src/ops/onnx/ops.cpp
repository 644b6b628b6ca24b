#include "ops/onnx/ops.h"

#include "ops/microsoft/ops.h"
#include "ops/onnx/costs.h"
#include "ops/onnx/decoding.h"
#include "ops/onnx/kernels.h"
#include "ops/onnx/ml.h"
#include "ops/onnx/schemas/checker.h"
#include "ops/onnx/specialist.h"

namespace sw {

void add_onnx_ops(OpTable& table) {
  for (const auto add :
       {onnx::add_math_ops, onnx::add_tensor_ops, onnx::add_indexing_ops, onnx::add_network_ops, onnx::add_resizing_ops,
        onnx::add_quantization_ops, onnx::add_container_ops, onnx::add_control_flow_ops})
    add(table.domain(""));
  add_specialist_ops(table);
  add_ml_ops(table);
  add_microsoft_ops(table);
  add_onnx_kernels(table);
  onnx::add_early_ops(table.domain(""));  // After the kernels, which follow the later versions.
  onnx::add_costs(table);
  onnx::list_harmless(table);
  table.make_schema_checker = onnx::make_schema_checker;
}

}  // namespace sw

// Holds a node to the tables as ONNX Runtime does when it loads a model: first its structure, then its types, and then
// the search for a kernel.
#pragma once

#include <memory>

#include "analysis/schema.h"

namespace sw::onnx {

std::unique_ptr<SchemaChecker> make_schema_checker();

}  // namespace sw::onnx

// The operator sets that a model or a function imports.
#pragma once

#include <string_view>
#include <vector>

#include "formats/encoder.h"
#include "graph/model.h"

namespace sw::onnx {

/// The default domain has two spellings.
inline std::string_view canonical_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

/// Each domain once. Of two imports the later counts, as in ONNX Runtime.
std::vector<Opset> read_opsets(std::string_view message, wire::Key key);

/// Copies the imports of `source` if they say the same.
void write_opsets(Encoder& out, wire::Key key, const std::vector<Opset>& opsets, std::string_view source);

}  // namespace sw::onnx

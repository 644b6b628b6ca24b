// Recognises the nodes of ONNX's default domain, in each of their versions.
#pragma once

#include "analysis/node_view.h"
#include "ops/matcher.h"

namespace sw {

std::unique_ptr<Matcher> make_onnx_matcher(const Model& model, const CurrentFacts& facts);

namespace onnx {

/// What the matcher answers of a Transpose and a Slice.
std::optional<Ints> decode_permutation(const NodeView& node);
std::optional<std::vector<AxisSlice>> decode_slices(const NodeView& node);

}  // namespace onnx
}  // namespace sw

#include "formats/onnx/opsets.h"

#include "formats/onnx/schema.h"
#include "support/hash_map.h"

namespace sw::onnx {

std::vector<Opset> read_opsets(std::string_view message, Key key) {
  std::vector<Opset> opsets;
  HashMap<std::string_view, size_t> index;
  for (const Field& field : Fields(message)) {
    if (field.key != key) continue;
    const std::string_view domain = canonical_domain(wire::find(field.data, opset_proto::kDomain).data);
    const auto [found, added] = index.emplace(domain, opsets.size());
    if (added) opsets.push_back({domain});
    opsets[found->second].version = wire::find(field.data, opset_proto::kVersion).integer;
  }
  return opsets;
}

}  // namespace sw::onnx

#include "formats/onnx/opsets.h"

#include <algorithm>

#include "formats/onnx/schema.h"
#include "formats/reading.h"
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
    check_entries(opsets.size(), "opsets");
    opsets[found->second].version = wire::find(field.data, opset_proto::kVersion).integer;
  }
  return opsets;
}

void write_opsets(Encoder& out, Key key, const std::vector<Opset>& opsets, std::string_view source) {
  const auto same = [](const Opset& a, const Opset& b) { return a.domain == b.domain && a.version == b.version; };
  if (std::ranges::equal(opsets, read_opsets(source, key), same)) {
    for (const Field& field : Fields(source))
      if (field.key == key) out.copy(field.whole);
    return;
  }
  for (const Opset& opset : opsets) {
    out.message(key, [&] {
      out.text(opset_proto::kDomain, opset.domain);
      out.integer(opset_proto::kVersion, opset.version);
    });
  }
}

}  // namespace sw::onnx

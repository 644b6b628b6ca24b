// Prints what operators' entries declare, as one line of JSON each, for test_properties.py to hold against the runtime.
//
//   describe_properties            the domain and name of each ONNX operator that may keep zeros
//   describe_properties MODEL...   the properties of each model's first node
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "analysis/analyse.h"
#include "analysis/axis_use.h"
#include "formats/onnx/onnx.h"
#include "ops/frontend.h"
#include "ops/model_file.h"
#include "support/text.h"

namespace sw {
namespace {

void list_keepers_of_zeros(const OpTable& table) {
  for (const auto& [domain, operators] : table.domains())
    for (const auto& [name, versions] : operators)
      if (versions.back().keeps_zeros) std::cout << format(R"(["{}", "{}"])", domain, name) << '\n';
}

std::string axes_of(const OpDef* entry, const NodeView& node, int output) {
  std::vector<std::string> uses;
  for (int input = 0; input < node.input_count(); ++input)
    for (int axis = 0; axis < node.rank(input).value_or(0); ++axis) {
      const AxisUse use = axis_use(entry, node, {input, axis}, output);
      uses.push_back("{" +
                     format(R"("input": {}, "axis": {}, "kept_as": {}, "is_unknown": {})", input, axis,
                            use.is_kept() ? std::to_string(use.to.value()) : "null",
                            use.how == Along::Unknown ? "true" : "false") +
                     "}");
    }
  return format("[{}]", join(uses, ", "));
}

void describe_first_node(const Model& model, const OpTable& table) {
  const Facts facts = analyse(model, table, {});
  const NodeId id = model[model.main].nodes.front();
  const NodeView node(model, id, facts);
  const OpDef* entry = table.find(model, id);
  std::vector<std::string> axes(node.output_count());
  for (int output = 0; output < node.output_count(); ++output) axes[output] = axes_of(entry, node, output);
  const bool keeps_zeros = entry && entry->keeps_zeros && entry->keeps_zeros(node);
  std::cout << R"({"keeps_zeros": )" << std::boolalpha << keeps_zeros << R"(, "is_impure": )"
            << (entry && entry->is(Trait::Impure)) << R"(, "axes": [)" << join(axes, ", ") << "]}\n";
}

}  // namespace
}  // namespace sw

int main(int argc, char** argv) {
  const sw::OpTable table = sw::builtin_table(&sw::onnx::kDialect);
  if (argc == 1) sw::list_keepers_of_zeros(table);
  for (const char* path : std::span(argv, argc).subspan(1)) sw::describe_first_node(sw::read_model(path), table);
}

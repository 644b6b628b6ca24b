#include "ops/onnx/schemas/tables.h"

#include <algorithm>

namespace sw::onnx {
namespace {
namespace generated {

using enum Presence;
using enum AttributeKind;

#include "ops/onnx/schemas/tables.inc"

}  // namespace generated

template <class Row, size_t N>
std::span<const Row> rows_of(const Row (&table)[N], Rows rows) {
  return std::span(table).subspan(rows.first, rows.count);
}

constexpr auto kNameOf = [](const auto& row) { return std::string_view(row.name); };

}  // namespace

std::span<const Parameter> OperatorSchema::inputs() const { return rows_of(generated::kParameters, input_rows); }

std::span<const Parameter> OperatorSchema::outputs() const { return rows_of(generated::kParameters, output_rows); }

std::span<const AttributeSchema> OperatorSchema::attributes() const {
  return rows_of(generated::kAttributes, attribute_rows);
}

// The first signature is the schema's own, and the kernels' follow.
const TypeSet& OperatorSchema::allowed(size_t variable) const {
  return generated::kTypeSets[rows_of(generated::kSignatures, signature_rows)[variable]];
}

const TypeSet& OperatorSchema::served(size_t kernel, size_t variable) const {
  return generated::kTypeSets[rows_of(generated::kSignatures,
                                      signature_rows)[(kernel + 1) * variable_count + variable]];
}

std::span<const OperatorSchema> DomainSchema::versions(std::string_view op) const {
  const auto [first, last] = std::ranges::equal_range(rows_of(generated::kOperators, operator_rows), op, {}, kNameOf);
  return {first, last};
}

const DomainSchema* find_domain_schema(std::string_view name) {
  const DomainSchema* found = std::ranges::find(generated::kDomains, name, kNameOf);
  return found == std::end(generated::kDomains) ? nullptr : found;
}

std::string_view runtime_version() { return generated::kRuntimeVersion; }

int64_t newest_ir_version() { return generated::kNewestIrVersion; }

}  // namespace sw::onnx

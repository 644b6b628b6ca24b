// An operator's options as attributes, in both directions.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/litert/flat_writer.h"
#include "formats/litert/schema.h"
#include "graph/model.h"
#include "support/function_ref.h"

namespace sw::litert {

/// Whether a builtin operator has options that its table in the schema does not describe.
bool has_unknown_options(const FlatTable& op, const OptionsTable* schema);

std::vector<Attribute> read_options(const FlatTable& op, const OptionsTable& schema,
                                    FunctionRef<GraphId(int32_t)> read_subgraph);
/// The numbers in a FlexBuffer map. Other bytes give none.
std::vector<Attribute> read_custom_options(std::string_view bytes, Storage& storage);

FlatRef write_options(FlatWriter& out, const Node& node, const OptionsTable& schema,
                      FunctionRef<int32_t(GraphId)> index_of);

}  // namespace sw::litert

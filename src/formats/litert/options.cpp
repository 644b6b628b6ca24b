#include "formats/litert/options.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <bit>
#include <string>

#include "formats/reading.h"

namespace sw::litert {
namespace {

/// Longer options are a payload, such as a compiled program, and no list of settings.
constexpr size_t kMaxDecodedOptionBytes = 4096;

AttributeValue read_option(const FlatTable& options, Slot slot, Holds holds) {
  switch (holds) {
    case Holds::Int8: return int64_t{options.scalar<int8_t>(slot)};
    case Holds::Int32: return int64_t{options.scalar<int32_t>(slot)};
    case Holds::Int64: return options.scalar<int64_t>(slot);
    case Holds::Float: return options.scalar<float>(slot);
    case Holds::Ints32: return options.numbers<int32_t, int64_t>(slot);
    case Holds::Ints64: return options.numbers<int64_t>(slot);
    case Holds::Floats: return options.numbers<float>(slot);
    default: return options.bytes(slot);
  }
}

bool is_default(const AttributeValue& value, const OptionField& field) {
  if (const auto* real = std::get_if<float>(&value)) return std::bit_cast<uint32_t>(*real) == 0;
  const auto* number = std::get_if<int64_t>(&value);
  return number != nullptr && *number == field.fallback;
}

void write_option(FlatWriter& out, FlatFields& fields, Slot slot, Holds holds, const AttributeValue& value) {
  switch (holds) {
    case Holds::Int8: return fields.set(slot, static_cast<int8_t>(std::get<int64_t>(value)));
    case Holds::Int32: return fields.set(slot, static_cast<int32_t>(std::get<int64_t>(value)));
    case Holds::Int64: return fields.set(slot, std::get<int64_t>(value));
    case Holds::Float: return fields.set(slot, std::get<float>(value));
    case Holds::Ints32: return fields.set(slot, out.numbers<int32_t>(std::get<std::vector<int64_t>>(value)));
    case Holds::Ints64: return fields.set(slot, out.numbers<int64_t>(std::get<std::vector<int64_t>>(value)));
    case Holds::Floats: return fields.set(slot, out.numbers<float>(std::get<std::vector<float>>(value)));
    case Holds::Text: return fields.set(slot, out.text(std::get<std::string_view>(value)));
    default: return fields.set(slot, out.vector(std::get<std::string_view>(value), 1));
  }
}

}  // namespace

bool has_unknown_options(const FlatTable& op, const OptionsTable* schema) {
  for (const Slot type : {OperatorField::OptionsType, OperatorField::Options2Type}) {
    const bool is_own = schema && schema->type_slot() == type && schema->type == op.scalar<uint8_t>(type);
    if (op.scalar<uint8_t>(type) != 0 && op.table(type + 1).has_any_from(is_own ? schema->fields.size() : 0))
      return true;
  }
  return false;
}

std::vector<Attribute> read_options(const FlatTable& op, const OptionsTable& schema,
                                    FunctionRef<GraphId(int32_t)> read_subgraph) {
  const bool is_own = op.scalar<uint8_t>(schema.type_slot()) == schema.type;
  const FlatTable options = is_own ? op.table(schema.table_slot()) : FlatTable();
  std::vector<Attribute> attributes;
  for (Slot slot = 0; slot < static_cast<Slot>(schema.fields.size()); ++slot) {
    const OptionField& field = schema.fields[slot];
    if (field.holds == Holds::Graph) {
      attributes.push_back({field.name, read_subgraph(options.scalar<int32_t>(slot))});
    } else if (field.holds == Holds::Graphs) {
      for (const int32_t index : options.numbers<int32_t>(slot))
        attributes.push_back({field.name, read_subgraph(index)});
    } else if (options.has(slot) && !field.name.empty()) {
      AttributeValue value = read_option(options, slot, field.holds);
      if (!is_default(value, field)) attributes.push_back({field.name, std::move(value)});
    }
  }
  check_entries(attributes.size(), "attributes");
  return attributes;
}

std::vector<Attribute> read_custom_options(std::string_view bytes, Storage& storage) {
  if (bytes.empty() || bytes.size() > kMaxDecodedOptionBytes) return {};
  // A copy is aligned, and ends in a zero whatever its last key does.
  const auto* data = reinterpret_cast<const uint8_t*>(storage.keep(std::string(bytes)).data());
  if (!flexbuffers::VerifyBuffer(data, bytes.size())) return {};
  const flexbuffers::Map map = flexbuffers::GetRoot(data, bytes.size()).AsMap();
  std::vector<Attribute> attributes;
  for (size_t i = 0; i < std::min(map.size(), map.Keys().size()); ++i) {
    const flexbuffers::Reference value = map.Values()[i];
    const std::string_view name = map.Keys()[i].AsKey();
    if (value.IsFloat()) attributes.push_back({name, value.AsFloat()});
    if (value.IsIntOrUint() || value.IsBool()) attributes.push_back({name, value.AsInt64()});
  }
  return attributes;
}

FlatRef write_options(FlatWriter& out, const Node& node, const OptionsTable& schema,
                      FunctionRef<int32_t(GraphId)> index_of) {
  FlatFields fields;
  for (Slot slot = 0; slot < static_cast<Slot>(schema.fields.size()); ++slot) {
    const OptionField& field = schema.fields[slot];
    const Attribute* attribute = node.find(field.name);
    if (!attribute) continue;
    if (field.holds == Holds::Graph) {
      fields.set(slot, index_of(std::get<GraphId>(attribute->value)));
    } else if (field.holds == Holds::Graphs) {
      std::vector<int32_t> indices;
      for (const GraphId graph : node.subgraphs()) indices.push_back(index_of(graph));
      fields.set(slot, out.numbers<int32_t>(indices));
    } else {
      write_option(out, fields, slot, field.holds, attribute->value);
    }
  }
  return out.table(fields);
}

}  // namespace sw::litert

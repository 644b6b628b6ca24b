// Reads a target's JSON. A key that is not known is an error, since a misspelt one would silently change every size.
#include <filesystem>

#include "device/builtin_targets.h"
#include "device/target.h"
#include "support/error.h"
#include "support/json_settings.h"
#include "support/letter_case.h"
#include "support/mapped_file.h"

namespace sw {
namespace {

constexpr int64_t kFormat = 1;
constexpr int64_t kMaxBlock = 4096;
constexpr int64_t kMaxPadding = int64_t{1} << 30U;
constexpr size_t kMaxFileBytes = size_t{1} << 20U;

DType read_dtype(const std::string& name, const JsonField& place) {
  const std::optional<DType> dtype = parse_dtype(lower_case(name));
  if (!dtype || bit_width(*dtype) == 0) place.fail(format("names {}, which is no numeric dtype", quote(name)));
  return *dtype;
}

/// A dtype's own entry comes before `one_byte`, and that before `default`.
std::map<DType, int64_t> read_blocks(const JsonField& field) {
  std::map<DType, int64_t> blocks;
  field.members([&](const std::string& key, const JsonField& size) {
    if (key != "default" && key != "one_byte") blocks[read_dtype(key, size)] = size.integer(1, kMaxBlock);
  });
  for (int code = 0; code <= static_cast<int>(DType::Variant); ++code) {
    const auto dtype = static_cast<DType>(code);
    if (const auto size = field.find("one_byte"); size && bit_width(dtype) == 8)
      blocks.emplace(dtype, size->integer(1, kMaxBlock));
    if (const auto size = field.find("default")) blocks.emplace(dtype, size->integer(1, kMaxBlock));
  }
  return blocks;
}

MemoryRules read_memory(const JsonField& field) {
  field.allow({"allocator", "alignment", "size_multiple", "tail", "variable_tail"});
  MemoryRules rules;
  if (const auto name = field.find("allocator")) {
    const std::string text = lower_case(name->text());
    if (text != "arena" && text != "session") name->fail("is neither 'arena' nor 'session'");
    rules.allocator = text == "arena" ? Allocator::Arena : Allocator::Session;
  }
  if (const auto bytes = field.find("alignment")) rules.alignment = bytes->integer(1, kMaxPadding);
  if (const auto bytes = field.find("size_multiple")) rules.size_multiple = bytes->integer(1, kMaxPadding);
  if (const auto bytes = field.find("tail")) rules.tail = bytes->integer(0, kMaxPadding);
  if (const auto bytes = field.find("variable_tail")) rules.variable_tail = bytes->integer(0, kMaxPadding);
  return rules;
}

std::vector<LayoutChoices> read_ports(const JsonField& field, const Target& target) {
  std::vector<LayoutChoices> ports;
  for (const JsonField& port : field.items()) {
    LayoutChoices& choices = ports.emplace_back();
    for (const JsonField& name : port.items()) {
      choices.push_back(parse_layout(name.text()));
      if (choices.back().is_blocked() && target.blocks.empty()) name.fail("is a blocked layout, which needs 'blocks'");
    }
  }
  return ports;
}

void read_operators(const JsonField& entry, Target& target) {
  entry.allow({"names", "inputs", "outputs", "dynamic"});
  TargetOperator op;
  if (const auto ports = entry.find("inputs")) op.inputs = read_ports(*ports, target);
  if (const auto ports = entry.find("outputs")) op.outputs = read_ports(*ports, target);
  if (const auto dynamic = entry.find("dynamic")) op.has_dynamic_kernel = dynamic->boolean();
  for (const JsonField& name : entry.at("names").items()) {
    const std::string text = name.text();
    if (text.empty() || text.find_first_of(" \t\r\n") != std::string::npos) name.fail("is no operator's name");
    if (!target.operators.emplace(text, op).second) name.fail(format("lists {} a second time", quote(text)));
  }
}

DTypeMap read_precision(const JsonField& field) {
  DTypeMap map;
  field.members(
      [&](const std::string& from, const JsonField& to) { map[read_dtype(from, to)] = read_dtype(to.text(), to); });
  return map;
}

/// Every target has these, unless it gives the name another meaning.
std::map<std::string, DTypeMap, std::less<>> common_precisions() {
  const std::pair narrow_indices(DType::Int64, DType::Int32);
  return {{"fp16", {{DType::Float32, DType::Float16}, narrow_indices}},
          {"bf16", {{DType::Float32, DType::BFloat16}, narrow_indices}},
          {"int32", {narrow_indices}},
          {"origin", {}}};
}

Target read_target(const JsonField& root, std::string name) {
  if (root.at("format").integer(1, INT32_MAX) > kFormat) root.fail("is in a newer format than this version reads");
  root.allow({"format", "name", "blocks", "row_block", "rezero_padding", "memory", "operators", "precisions"});

  Target target{.name = std::move(name), .precisions = common_precisions()};
  if (const auto field = root.find("name")) target.name = field->text();
  if (const auto field = root.find("blocks")) target.blocks = read_blocks(*field);
  if (const auto field = root.find("row_block")) target.row_block = field->integer(1, kMaxBlock);
  if (const auto field = root.find("rezero_padding")) target.rezeroes_padding = field->boolean();
  if (const auto field = root.find("memory")) target.memory = read_memory(*field);
  if (const auto field = root.find("operators"))
    for (const JsonField& entry : field->items()) read_operators(entry, target);
  if (const auto field = root.find("precisions"))
    field->members([&](const std::string& key, const JsonField& map) {
      target.precisions[lower_case(key)] = read_precision(map);
    });
  if (target.memory.allocator == Allocator::Session && !target.operators.empty())
    root.fail("lists operators, but a session picks its own layouts");
  return target;
}

Target parse_target(std::string_view text, const std::string& source) {
  const std::string what = "target " + quote(source);
  if (text.size() > kMaxFileBytes) throw InputError(what + ": the file is larger than the limit of 1 MiB");
  Target target;
  read_json(text, what, RepeatedKeys::LastCounts,
            [&](const JsonField& root) { target = read_target(root, std::filesystem::path(source).stem().string()); });
  return target;
}

}  // namespace

Target load_target(const std::string& name_or_path) {
  for (const BuiltinTarget& builtin : builtin_targets())
    if (builtin.name == lower_case(name_or_path)) return parse_target(builtin.json, std::string(builtin.name));
  if (std::error_code ignored; !std::filesystem::exists(name_or_path, ignored))
    throw InputError(format("the target {} is neither a file nor one of {}", quote(name_or_path),
                            join(builtin_targets(), ", ", [](const BuiltinTarget& known) { return known.name; })));
  return parse_target(MappedFile(name_or_path).bytes(), name_or_path);
}

}  // namespace sw

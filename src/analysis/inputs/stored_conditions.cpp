#include "analysis/inputs/stored_conditions.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/inputs/float_values.h"
#include "graph/fingerprint.h"
#include "graph/value_names.h"
#include "support/error.h"
#include "support/hash_map.h"
#include "support/json_settings.h"

namespace sw {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kKey = "shapewright";
constexpr int kFormat = 1;

std::string credit(const Model& model, NodeId node, const std::string& text) {
  return node ? format("{} of the original: {}", describe(model, node), text) : text;
}

Json texts_of(std::span<const Expr> expressions) {
  Json texts = Json::array();
  for (const Expr e : expressions) texts.push_back(to_string(e));
  return texts;
}

Json stated_values(const Tensor& tensor) {
  if (is_float(tensor.dtype)) return float_entries(tensor);
  if (!tensor.values.empty()) return texts_of(tensor.values);
  const auto& [low, high, attained] = tensor.range;
  if (!low && !high) return Json::array();
  if (low == high) return Json::array({to_string(*low)});
  return Json::array({format("{}..{}", low ? to_string(*low) : "", high ? to_string(*high) : "")});
}

enum class Share : uint8_t { Whole, Part };

class ConditionEncoder {
 public:
  ConditionEncoder(const Model& rewritten, const Model& original, const Facts& facts, Share share = Share::Whole)
      : rewritten_(rewritten), original_(original), facts_(facts), share_(share) {}

  Json encode(GivenInputs inputs) {
    json_["format"] = kFormat;
    for (const char* list : {"inputs", "ranges", "assume", "requirements", "unchecked", "data", "assumptions"})
      json_[list] = Json::array();
    add_inputs(inputs);
    add_symbols();
    if (share_ == Share::Part) add_inner_symbols();
    for (const Cond premise : facts_.premises)
      if (is_expressible(premise)) json_["assume"].push_back(to_string(premise));
    for (const Requirement& requirement : facts_.requirements) add(requirement);
    for (const Remark& remark : facts_.unchecked) add_remark("unchecked", remark.node, remark.text);
    for (size_t i = 0; i < facts_.assumptions.size(); ++i)
      if (i != facts_.default_ranges) json_["assumptions"].push_back(facts_.assumptions[i]);
    std::sort(json_["assumptions"].begin(), json_["assumptions"].end());
    return std::move(json_);
  }

 private:
  void add_inputs(GivenInputs inputs) {
    HashSet<std::string_view> kept;
    for (const ValueId input : rewritten_[rewritten_.main].inputs) kept.insert(rewritten_[input].name);
    for (const auto& [input, tensor] : inputs) {
      if (!kept.contains(original_[input].name) || !tensor.ranked()) continue;
      json_["inputs"].push_back(
          {{"name", original_[input].name}, {"shape", texts_of(tensor.sizes())}, {"values", stated_values(tensor)}});
      for (const Expr size : tensor.sizes()) know(size);
      for (const Expr value : tensor.values) know(value);
      know(tensor.range.low.value_or(0));
      know(tensor.range.high.value_or(0));
    }
  }

  void add_symbols() {
    for (const InputSymbol& input : facts_.inputs) {
      const Symbol& symbol = facts_.scope.symbol(input.symbol);
      if (input.namesake && known_.contains(input.symbol))
        json_["namesakes"][symbol.name] = facts_.scope.symbol(input.namesake).name;
      if (input.has_range && known_.contains(input.symbol)) add_range(symbol.name, symbol.declared);
    }
  }

  /// Those that the original makes, and a part is given.
  void add_inner_symbols() {
    for (const SymbolId id : facts_.scope.symbols())
      if (const Symbol& symbol = facts_.scope.symbol(id); symbol.kind != SymbolKind::Input && known_.contains(id))
        if (const Bounds bounds = facts_.scope.bounds(facts_.scope.expr(id)); bounds != Bounds::at_least(0))
          add_range(symbol.name, bounds);
  }

  void add_range(const std::string& symbol, const Bounds& bounds) {
    if (!bounds.low()) return;
    Json range = {{"symbol", symbol}, {"low", *bounds.low()}, {"step", bounds.modulus()}};
    if (bounds.high()) range["high"] = *bounds.high();
    json_["ranges"].push_back(std::move(range));
  }

  bool speaks_for(NodeId node) const { return share_ == Share::Whole || !node; }

  /// A condition on other symbols means nothing to a later analysis, and survives in words.
  void add(const Requirement& requirement) {
    if (!speaks_for(requirement.node)) return;
    for (const Cond part : requirement.condition.conjuncts()) {
      if (is_expressible(part))
        json_["requirements"].push_back(
            {{"condition", to_string(part)}, {"reason", credit(original_, requirement.node, requirement.reason)}});
      else
        add_remark(facts_.kind_of(part.symbols()) == SymbolKind::Data ? "data" : "unchecked", requirement.node,
                   requirement.reason);
    }
  }

  void add_remark(const char* list, NodeId node, const std::string& text) {
    // A few say all that a verdict needs, and the metadata should stay small.
    constexpr size_t kMaxRemarks = 8;
    // A node that stays will speak for itself, at the sizes of each later analysis.
    if (!speaks_for(node) || (node && rewritten_.nodes.has(node) && rewritten_[node].graph)) return;
    Json& remarks = json_[list];
    if (remarks.size() == kMaxRemarks) return;
    const Json remark = credit(original_, node, text);
    if (std::find(remarks.begin(), remarks.end(), remark) == remarks.end()) remarks.push_back(remark);
  }

  void know(Expr e) { known_.insert(e.symbols().begin(), e.symbols().end()); }
  bool is_expressible(Cond condition) const {
    return std::ranges::all_of(condition.symbols(), [&](SymbolId symbol) { return known_.contains(symbol); });
  }

  const Model& rewritten_;
  const Model& original_;
  const Facts& facts_;
  Share share_;
  HashSet<SymbolId> known_;
  Json json_;
};

SymbolRange decode_range(const JsonField& field) {
  SymbolRange range{
      .symbol = field.at("symbol").text(), .low = field.at("low").integer(), .step = field.at("step").integer()};
  if (const auto high = field.find("high")) range.high = high->integer();
  if (range.step < 1) field.fail("has a step below 1");
  return range;
}

StoredGears decode_gears(const JsonField& field) {
  StoredGears gears{.symbols = field.at("symbols").texts()};
  for (const JsonField& gear : field.at("sizes").items()) {
    Ints& sizes = gears.sizes.emplace_back();
    for (const JsonField& size : gear.items()) sizes.push_back(size.integer());
    if (sizes.size() != gears.symbols.size()) gear.fail("does not have a size for each symbol");
  }
  if (gears.sizes.empty()) field.fail("lists no gear");
  for (const JsonField& output : field.at("outputs").items())
    gears.outputs.push_back(parse_sizes(output.at("name").text(), output.at("shape").texts()));
  return gears;
}

StoredConditions decode(const JsonField& root) {
  if (const int64_t version = root.at("format").integer(); version != kFormat)
    throw InputError(format("it has format {}; this version reads format {}", version, kFormat));
  StoredConditions stored{.unchecked = root.at("unchecked").texts(),
                          .data_conditions = root.at("data").texts(),
                          .assumptions = root.at("assumptions").texts()};
  Premises& premises = stored.premises;
  for (const JsonField& input : root.at("inputs").items()) {
    premises.shapes.push_back(parse_sizes(input.at("name").text(), input.at("shape").texts()));
    if (const std::vector<std::string> values = input.at("values").texts(); !values.empty())
      premises.values.push_back(parse_elements(input.at("name").text(), values));
  }
  for (const JsonField& range : root.at("ranges").items()) premises.ranges.push_back(decode_range(range));
  for (const std::string& text : root.at("assume").texts()) premises.conditions.push_back(Formula::parse(text));
  for (const JsonField& entry : root.at("requirements").items())
    stored.requirements.push_back({Formula::parse(entry.at("condition").text()), entry.at("reason").text()});
  if (const auto namesakes = root.find("namesakes"))
    namesakes->members([&](const std::string& symbol, const JsonField& of) { premises.namesakes[symbol] = of.text(); });
  if (const auto gears = root.find("gears")) stored.gears = decode_gears(*gears);
  if (const auto graph = root.find("graph")) stored.graph = graph->text();
  return stored;
}

/// The entry of a model that was rewritten before under the same premises. What its graph requires follows from that.
std::optional<Json> same_conditions(const Model& model, const Json& conditions) {
  const auto entry = std::ranges::find(model.metadata, kKey, &MetadataEntry::key);
  if (entry == model.metadata.end()) return std::nullopt;
  const Json earlier = Json::parse(entry->value, nullptr, false);
  const auto agrees = [&](const char* key) { return earlier.contains(key) && earlier[key] == conditions[key]; };
  return agrees("inputs") && agrees("ranges") && agrees("assume") ? std::optional(earlier) : std::nullopt;
}

void store(Model& model, Json conditions) {
  conditions["graph"] = fingerprint_text(model);
  std::string text = conditions.dump(-1, ' ', false, Json::error_handler_t::replace);
  erase_stored_conditions(model);
  model.metadata.push_back({std::string(kKey), std::move(text)});
}

}  // namespace

std::string fingerprint_text(const Model& model) { return format("{:016x}", fingerprint(model)); }

void store_conditions(Model& rewritten, const Model& original, const Facts& facts) {
  store_conditions(rewritten, original, facts, facts.given);
}

void store_conditions(Model& rewritten, const Model& original, const Facts& facts, GivenInputs inputs) {
  Json conditions = ConditionEncoder(rewritten, original, facts).encode(inputs);
  if (std::optional<Json> earlier = same_conditions(original, conditions)) conditions = std::move(*earlier);
  store(rewritten, std::move(conditions));
}

void store_conditions_of_part(Model& part, const Model& original, const Facts& facts, GivenInputs inputs) {
  store(part, ConditionEncoder(part, original, facts, Share::Part).encode(inputs));
}

void store_gears(Model& model, const StoredGears& gears) {
  Json json = {{"symbols", gears.symbols}, {"sizes", Json::array()}, {"outputs", Json::array()}};
  for (const Ints& sizes : gears.sizes) json["sizes"].push_back(std::vector<int64_t>(sizes.begin(), sizes.end()));
  for (const InputEntries& output : gears.outputs) {
    Json shape = Json::array();
    for (const InputEntry& entry : output.entries) shape.push_back(entry.text);
    json["outputs"].push_back({{"name", output.input}, {"shape", std::move(shape)}});
  }
  Json conditions = Json::parse(std::ranges::find(model.metadata, kKey, &MetadataEntry::key)->value);
  conditions["gears"] = std::move(json);
  store(model, std::move(conditions));
}

void renew_fingerprint(Model& model) {
  const auto entry = std::ranges::find(model.metadata, kKey, &MetadataEntry::key);
  if (entry == model.metadata.end()) return;
  Json conditions = Json::parse(entry->value, nullptr, true, /*ignore_comments=*/true);
  conditions["graph"] = fingerprint_text(model);
  entry->value = conditions.dump();
}

void erase_stored_conditions(Model& model) {
  std::erase_if(model.metadata, [](const MetadataEntry& entry) { return entry.key == kKey; });
}

std::optional<StoredConditions> read_stored_conditions(const Model& model) {
  const auto entry = std::ranges::find(model.metadata, kKey, &MetadataEntry::key);
  if (entry == model.metadata.end()) return std::nullopt;
  std::optional<StoredConditions> stored;
  read_json(entry->value, format("the model's metadata entry '{}'", kKey), RepeatedKeys::LastCounts,
            [&](const JsonField& root) { stored = decode(root); });
  return stored;
}

}  // namespace sw

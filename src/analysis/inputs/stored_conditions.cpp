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

class ConditionEncoder {
 public:
  ConditionEncoder(const Model& rewritten, const Model& original, const Facts& facts)
      : rewritten_(rewritten), original_(original), facts_(facts) {}

  Json encode(GivenInputs inputs) {
    json_["format"] = kFormat;
    for (const char* list : {"inputs", "ranges", "assume", "requirements", "unchecked", "data", "assumptions"})
      json_[list] = Json::array();
    add_inputs(inputs);
    add_symbols();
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
      if (!input.has_range || !known_.contains(input.symbol) || !symbol.declared.low()) continue;
      Json range = {{"symbol", symbol.name}, {"low", *symbol.declared.low()}, {"step", symbol.declared.modulus()}};
      if (symbol.declared.high()) range["high"] = *symbol.declared.high();
      json_["ranges"].push_back(std::move(range));
    }
  }

  /// A condition on other symbols means nothing to a later analysis, and survives in words.
  void add(const Requirement& requirement) {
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
    if (node && rewritten_.nodes.has(node) && rewritten_[node].graph) return;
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

}  // namespace

std::string fingerprint_text(const Model& model) { return format("{:016x}", fingerprint(model)); }

void store_conditions(Model& rewritten, const Model& original, const Facts& facts) {
  store_conditions(rewritten, original, facts, facts.given);
}

void store_conditions(Model& rewritten, const Model& original, const Facts& facts, GivenInputs inputs) {
  Json conditions = ConditionEncoder(rewritten, original, facts).encode(inputs);
  if (std::optional<Json> earlier = same_conditions(original, conditions)) conditions = std::move(*earlier);
  conditions["graph"] = fingerprint_text(rewritten);
  std::string text = conditions.dump(-1, ' ', false, Json::error_handler_t::replace);
  erase_stored_conditions(rewritten);
  rewritten.metadata.push_back({std::string(kKey), std::move(text)});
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

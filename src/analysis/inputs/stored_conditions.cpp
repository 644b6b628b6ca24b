#include "analysis/inputs/stored_conditions.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/inputs/input_symbols.h"
#include "graph/fingerprint.h"
#include "graph/value_names.h"
#include "support/error.h"
#include "support/hash_map.h"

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
    for (const std::string& text : facts_.assumptions)
      if (!text.starts_with(kDefaultRangeAssumption)) json_["assumptions"].push_back(text);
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

SymbolRange decode_range(const Json& json) {
  SymbolRange range{.symbol = json.at("symbol"), .low = json.at("low"), .step = json.at("step")};
  if (json.contains("high")) range.high = json.at("high").get<int64_t>();
  if (range.step < 1) throw InputError(format("the model's metadata entry '{}' has a step below 1", kKey));
  return range;
}

StoredConditions decode(const Json& json) {
  if (const int64_t version = json.at("format"); version != kFormat)
    throw InputError(
        format("the model's metadata entry '{}' has format {}; this version reads format {}", kKey, version, kFormat));
  using Texts = std::vector<std::string>;
  StoredConditions promise;
  for (const Json& input : json.at("inputs")) {
    promise.premises.shapes.push_back({input.at("name"), input.at("shape").get<Texts>()});
    if (!input.at("values").empty())
      promise.premises.values.push_back({input.at("name"), input.at("values").get<Texts>()});
  }
  for (const Json& range : json.at("ranges")) promise.premises.ranges.push_back(decode_range(range));
  for (const Json& entry : json.at("requirements"))
    promise.requirements.push_back({entry.at("condition"), entry.at("reason")});
  json.at("assume").get_to(promise.premises.conditions);
  json.at("unchecked").get_to(promise.unchecked);
  json.at("data").get_to(promise.data_conditions);
  json.at("assumptions").get_to(promise.assumptions);
  if (json.contains("namesakes"))
    for (const auto& [symbol, namesake] : json.at("namesakes").items()) promise.premises.namesakes[symbol] = namesake;
  if (json.contains("graph")) promise.graph = json.at("graph").get<std::string>();
  return promise;
}

/// The entry of a model that was rewritten before under the same premises. What its graph requires follows from that.
std::optional<Json> same_promise(const Model& model, const Json& promise) {
  const auto entry = std::ranges::find(model.metadata, kKey, &MetadataEntry::key);
  if (entry == model.metadata.end()) return std::nullopt;
  const Json earlier = Json::parse(entry->value, nullptr, false);
  const auto agrees = [&](const char* key) { return earlier.contains(key) && earlier[key] == promise[key]; };
  return agrees("inputs") && agrees("ranges") && agrees("assume") ? std::optional(earlier) : std::nullopt;
}

}  // namespace

std::string fingerprint_text(const Model& model) { return format("{:016x}", fingerprint(model)); }

void store_conditions(Model& rewritten, const Model& original, const Facts& facts) {
  store_conditions(rewritten, original, facts, facts.given);
}

void store_conditions(Model& rewritten, const Model& original, const Facts& facts, GivenInputs inputs) {
  Json promise = ConditionEncoder(rewritten, original, facts).encode(inputs);
  if (std::optional<Json> earlier = same_promise(original, promise)) promise = std::move(*earlier);
  promise["graph"] = fingerprint_text(rewritten);
  std::string text = promise.dump(-1, ' ', false, Json::error_handler_t::replace);
  erase_stored_conditions(rewritten);
  rewritten.metadata.push_back({std::string(kKey), std::move(text)});
}

void renew_fingerprint(Model& model) {
  const auto entry = std::ranges::find(model.metadata, kKey, &MetadataEntry::key);
  if (entry == model.metadata.end()) return;
  Json promise = Json::parse(entry->value);
  promise["graph"] = fingerprint_text(model);
  entry->value = promise.dump();
}

void erase_stored_conditions(Model& model) {
  std::erase_if(model.metadata, [](const MetadataEntry& entry) { return entry.key == kKey; });
}

std::optional<StoredConditions> read_stored_conditions(const Model& model) {
  const auto entry = std::ranges::find(model.metadata, kKey, &MetadataEntry::key);
  if (entry == model.metadata.end()) return std::nullopt;
  try {
    return decode(Json::parse(entry->value));
  } catch (const Json::exception& error) {
    throw InputError(format("the model's metadata entry '{}' is malformed: {}", kKey, printable(error.what())));
  }
}

}  // namespace sw

#include "support/json_settings.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace sw {
namespace {

using Json = nlohmann::json;

bool is_whole(const Json& json) {
  return json.is_number_integer() || (json.is_number_float() && std::trunc(json.get<double>()) == json);
}

Json parse_json(std::string_view text, RepeatedKeys repeated) {
  std::vector<std::set<std::string>> keys;
  const Json::parser_callback_t watch = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second)
      throw InputError(format("it gives {} twice", quote(parsed.get<std::string>())));
    return true;
  };
  return Json::parse(text, repeated == RepeatedKeys::Refused ? watch : nullptr, true, /*ignore_comments=*/true);
}

}  // namespace

void JsonField::fail(std::string_view problem) const {
  throw InputError(format("{} {}", path_.empty() ? "it" : quote(path_), problem));
}

bool JsonField::is_object() const { return json_.is_object(); }
bool JsonField::is_list() const { return json_.is_array(); }
bool JsonField::is_null() const { return json_.is_null(); }

void JsonField::members(FunctionRef<void(const std::string&, const JsonField&)> visit) const {
  if (!is_object()) fail("must be an object");
  for (const auto& item : json_.items()) visit(item.key(), child(item.key(), item.value()));
}

void JsonField::allow(std::initializer_list<std::string_view> keys) const {
  members([&](const std::string& key, const JsonField& member) {
    if (std::ranges::find(keys, key) == keys.end()) member.fail(format("is no setting; here are {}", join(keys, ", ")));
  });
}

std::optional<JsonField> JsonField::find(const std::string& key) const {
  const auto found = json_.find(key);
  return found == json_.end() ? std::nullopt : std::optional(child(key, *found));
}

JsonField JsonField::at(const std::string& key) const {
  if (!json_.contains(key)) fail(format("needs the key '{}'", key));
  return child(key, json_[key]);
}

std::vector<JsonField> JsonField::items() const {
  if (!is_list()) return {*this};
  std::vector<JsonField> fields;
  for (const Json& item : json_) fields.emplace_back(item, format("{}[{}]", path_, fields.size()));
  return fields;
}

int64_t JsonField::integer(int64_t low, int64_t high) const {
  const std::optional<int64_t> number = is_whole(json_) ? to_integer(spelling()) : std::nullopt;
  if (!number || *number < low || *number > high) fail(format("must be a whole number from {} to {}", low, high));
  return *number;
}

bool JsonField::boolean() const {
  if (!json_.is_boolean()) fail("must be true or false");
  return json_.get<bool>();
}

std::string JsonField::text() const {
  if (!json_.is_string()) fail("must be a string");
  return json_.get<std::string>();
}

std::vector<std::string> JsonField::texts() const {
  std::vector<std::string> all;
  for (const JsonField& item : items()) all.push_back(item.text());
  return all;
}

std::string JsonField::spelling() const {
  if (json_.is_string()) return text();
  if (!is_whole(json_) && !json_.is_boolean())
    fail(format("has {} where a string or an integer belongs",
                json_.is_primitive() ? json_.dump() : format("an {}", json_.type_name())));
  return json_.is_number_float() ? format("{:.0f}", json_.get<double>()) : json_.dump();
}

JsonField JsonField::child(const std::string& key, const Json& value) const {
  return {value, path_.empty() ? key : format("{}.{}", path_, key)};
}

void read_json(std::string_view text, std::string_view what, RepeatedKeys repeated,
               FunctionRef<void(const JsonField&)> read) {
  try {
    const Json json = parse_json(text, repeated);
    if (!json.is_object()) throw InputError("it must hold one JSON object");
    read({json, ""});
  } catch (const Json::exception& error) {
    const std::string_view why = error.what();
    throw InputError(format("{} is not JSON in UTF-8: {}", what, printable(trim(why.substr(why.find(']') + 1)))));
  } catch (const InputError& error) {
    throw InputError(format("{}: {}", what, error.what()));
  }
}

}  // namespace sw

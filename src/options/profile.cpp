#include <cmath>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "graph/value_names.h"
#include "options/premises.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/spelling.h"

namespace sw {
namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string>;
using shapewright::Options;

constexpr int kFormat = 1;

std::string text_of(const Json& json, std::string_view key) {
  if (json.is_string()) return json.get<std::string>();
  if (json.is_number_float() && std::trunc(json.get<double>()) == json) return format("{:.0f}", json.get<double>());
  if (json.is_number_integer() || json.is_boolean()) return json.dump();
  throw InputError(format("{} has {} where a string or an integer belongs", quote(key),
                          json.is_primitive() ? json.dump() : format("an {}", json.type_name())));
}

Texts texts_of(const Json& json, std::string_view key) {
  if (!json.is_array()) return {text_of(json, key)};
  Texts texts;
  for (const Json& item : json) texts.push_back(text_of(item, key));
  return texts;
}

std::string list_of(const Json& json, std::string_view key) { return join(texts_of(json, key), ","); }

/// Also takes `[low, high]`, as a report writes it.
std::string range_of(const Json& json, std::string_view key) {
  if (!json.is_array()) return text_of(json, key);
  if (json.size() != 2) throw InputError(format("the range of {} must be [low, high], or a string", quote(key)));
  return format("{}..{}", text_of(json[0], key), json[1].is_null() ? "" : text_of(json[1], key));
}

/// An object by name, or a list of texts as on the command line.
Texts named_texts(const Json& json, std::string_view key, char mark,
                  std::string (*spell)(const Json&, std::string_view)) {
  if (!json.is_object()) return texts_of(json, key);
  Texts texts;
  for (const auto& item : json.items()) texts.push_back(item.key() + mark + spell(item.value(), item.key()));
  return texts;
}

/// Flags given on the command line stay as they are.
void read_flags(const Json& json, std::string_view tool, const std::map<std::string_view, std::string*>& flags) {
  if (!json.is_object()) throw InputError(format("{} must be an object of flags", quote(tool)));
  for (const auto& item : json.items()) {
    const auto flag = flags.find(item.key());
    if (flag == flags.end()) {
      std::vector<std::string_view> real;
      real.reserve(flags.size());
      for (const auto& [name, target] : flags) real.push_back(name);
      throw InputError(no_such(format("{} flag", tool), item.key(), real));
    }
    if (flag->second->empty()) *flag->second = text_of(item.value(), item.key());
  }
}

void prepend(Texts& texts, const Texts& earlier) { texts.insert(texts.begin(), earlier.begin(), earlier.end()); }

void read_setting(const std::string& key, const Json& json, Options& options) {
  if (key == "inputs") {
    prepend(options.inputs, named_texts(json, key, ':', list_of));
  } else if (key == "dims") {
    prepend(options.dims, named_texts(json, key, '=', range_of));
  } else if (key == "values") {
    prepend(options.values, named_texts(json, key, '=', list_of));
  } else if (key == "assume") {
    prepend(options.assume, texts_of(json, key));
  } else if (key == "outputs") {
    if (options.outputs.empty()) options.outputs = texts_of(json, key);
  } else if (key == "rules") {
    Texts paths = texts_of(json, key);
    for (std::string& path : paths) path = std::filesystem::path(options.profile).parent_path() / path;
    prepend(options.rules, paths);
  } else if (key == "trust_annotations") {
    if (!json.is_boolean()) throw InputError("'trust_annotations' must be true or false");
    options.trust_annotations = options.trust_annotations || json.get<bool>();
  } else if (key == "trtexec") {
    auto& [least, usual, most, shapes] = options.trtexec;
    read_flags(json, key, {{"minShapes", &least}, {"optShapes", &usual}, {"maxShapes", &most}, {"shapes", &shapes}});
  } else if (key == "atc") {
    read_flags(json, key,
               {{"input_shape", &options.atc.input_shape},
                {"input_shape_range", &options.atc.input_shape_range},
                {"input_format", &options.atc.input_format},
                {"dynamic_batch_size", &options.atc.dynamic_batch_size},
                {"dynamic_image_size", &options.atc.dynamic_image_size},
                {"dynamic_dims", &options.atc.dynamic_dims}});
  } else if (key != "format") {
    throw InputError(no_such(
        "key", key,
        {"format", "inputs", "dims", "values", "assume", "outputs", "rules", "trust_annotations", "trtexec", "atc"}));
  }
}

/// JSON leaves a repeated key to the reader, and a setting that is silently dropped would mislead.
Json parse_strictly(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second)
      throw InputError(format("it gives {} twice", quote(parsed.get<std::string>())));
    return true;
  };
  return Json::parse(text, watch, true, true);
}

void read_profile(std::string_view text, Options& options) {
  const Json json = parse_strictly(text);
  if (!json.is_object()) throw InputError("it must hold one JSON object");
  if (json.contains("format") && to_integer(text_of(json["format"], "format")) != kFormat)
    throw InputError(format("its format is {}, and this version reads format {}", json["format"].dump(), kFormat));
  for (const auto& item : json.items()) read_setting(item.key(), item.value(), options);
}

}  // namespace

Options with_profile(const Options& options) {
  Options merged = options;
  if (options.profile.empty()) return merged;
  const MappedFile file(options.profile);
  try {
    read_profile(file.bytes(), merged);
  } catch (const Json::exception& error) {
    const std::string_view why = error.what();
    throw InputError(format("the profile {} is not JSON in UTF-8: {}", quote(options.profile),
                            printable(trim(why.substr(why.find(']') + 1)))));
  } catch (const InputError& error) {
    throw InputError(format("the profile {}: {}", quote(options.profile), error.what()));
  }
  return merged;
}

}  // namespace sw

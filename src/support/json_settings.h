// Reads settings from JSON: profiles, targets and a model's metadata. Each mistake is an InputError that names its
// place.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/function_ref.h"

namespace sw {

/// A JSON value that knows its place in the file. It lives only as long as the call of `read_json`.
class JsonField {
 public:
  JsonField(const nlohmann::json& json, std::string path) : json_(json), path_(std::move(path)) {}

  [[noreturn]] void fail(std::string_view problem) const;

  bool is_object() const;
  bool is_list() const;
  bool is_null() const;

  void members(FunctionRef<void(const std::string&, const JsonField&)> visit) const;
  /// Refuses any other key, since a misspelt setting would be dropped silently.
  void allow(std::initializer_list<std::string_view> keys) const;
  std::optional<JsonField> find(const std::string& key) const;
  JsonField at(const std::string& key) const;
  /// A lone value is a list of one.
  std::vector<JsonField> items() const;

  int64_t integer(int64_t low = INT64_MIN, int64_t high = INT64_MAX) const;
  bool boolean() const;
  std::string text() const;
  std::vector<std::string> texts() const;
  /// A string, a whole number or a truth value, as it would be typed on a command line.
  std::string spelling() const;

 private:
  JsonField child(const std::string& key, const nlohmann::json& value) const;

  const nlohmann::json& json_;
  std::string path_;
};

/// JSON leaves this to the reader.
enum class RepeatedKeys : uint8_t { Refused, LastCounts };

/// Hands `read` the one object in `text`, which may have comments. Every InputError, also from `read`, starts with
/// `what`.
void read_json(std::string_view text, std::string_view what, RepeatedKeys repeated,
               FunctionRef<void(const JsonField&)> read);

}  // namespace sw

#include "message_mutator.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <limits>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>
#include <vector>

namespace sw::fuzz {
namespace {

using Wire = protozero::pbf_wire_type;

constexpr int kDeepest = 16;
constexpr int64_t kMaxAxes = std::numeric_limits<int64_t>::max();
constexpr std::array<int64_t, 14> kEdges{
    -1,           -2,        -5,        64,       65,        1025,         65536, (1LL << 31) - 1,
    -(1LL << 31), 1LL << 32, 1LL << 62, kMaxAxes, -kMaxAxes, -kMaxAxes - 1};
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr std::array<float, 10> kReals{0,     0.5F,  -1,        2,          1e-30F,
                                       1e10F, 1e30F, kInfinity, -kInfinity, std::numeric_limits<float>::quiet_NaN()};

struct Field {
  uint32_t tag = 0;
  Wire wire = Wire::varint;
  uint64_t number = 0;
  std::string bytes;
  std::vector<Field> fields;  ///< Instead of `bytes`, if those read as a message.
};

bool is_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](unsigned char c) { return std::isprint(c) != 0; });
}

/// Empty if the bytes are not a message.
std::vector<Field> decode(std::string_view bytes, int depth = 0) try {
  std::vector<Field> fields;
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    Field& field = fields.emplace_back(Field{.tag = reader.tag(), .wire = reader.wire_type()});
    if (field.wire == Wire::varint) field.number = reader.get_uint64();
    if (field.wire == Wire::fixed32) field.number = reader.get_fixed32();
    if (field.wire == Wire::fixed64) field.number = reader.get_fixed64();
    if (field.wire != Wire::length_delimited) continue;
    field.bytes = reader.get_string();
    if (depth < kDeepest && !is_text(field.bytes)) field.fields = decode(field.bytes, depth + 1);
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

std::string encode(const std::vector<Field>& fields) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const Field& field : fields) {
    if (field.wire == Wire::varint) writer.add_uint64(field.tag, field.number);
    if (field.wire == Wire::fixed32) writer.add_fixed32(field.tag, static_cast<uint32_t>(field.number));
    if (field.wire == Wire::fixed64) writer.add_fixed64(field.tag, field.number);
    if (field.wire == Wire::length_delimited)
      writer.add_string(field.tag, field.fields.empty() ? field.bytes : encode(field.fields));
  }
  return bytes;
}

/// Where a field lies. Fields that are reached by the same tags have the same meaning, and the same `path`.
struct Site {
  std::vector<Field>* siblings;
  size_t index;
  size_t path;

  Field& field() const { return (*siblings)[index]; }
};

void list_sites(std::vector<Field>& fields, size_t path, std::vector<Site>& sites) {
  for (size_t i = 0; i < fields.size(); ++i) {
    sites.push_back({&fields, i, path * 131 + fields[i].tag});
    list_sites(fields[i].fields, sites.back().path, sites);
  }
}

class Mutator {
 public:
  Mutator(std::string_view donor, uint32_t seed) : donor_(decode(donor)), random_(seed) {
    list_sites(donor_, 0, donated_);
  }

  void mutate(std::vector<Field>& message) {
    std::vector<Site> sites;
    list_sites(message, 0, sites);
    const Site site = pick(sites);
    const auto position = site.siblings->begin() + static_cast<ptrdiff_t>(site.index);
    switch (below(8)) {
      case 0: site.siblings->erase(position); break;
      case 1: site.siblings->insert(position, alike(site)); break;
      case 2:
      case 3: site.field() = alike(site); break;
      default: change(site.field().fields.empty() ? site.field() : pick(site.field().fields));
    }
  }

 private:
  size_t below(size_t count) { return random_() % count; }
  template <class Items>
  auto pick(Items& items) -> decltype(items[0]) {
    return items[below(items.size())];
  }
  uint64_t integer() { return below(3) == 0 ? pick(kEdges) : below(12); }

  Field alike(const Site& site) {
    std::vector<Site> same;
    std::ranges::copy_if(donated_, std::back_inserter(same), [&](const Site& s) { return s.path == site.path; });
    return same.empty() ? site.field() : pick(same).field();
  }

  void change(Field& field) {
    if (field.wire == Wire::fixed32) {
      std::memcpy(&field.number, &pick(kReals), sizeof(float));
    } else if (field.wire != Wire::length_delimited) {
      field.number = integer();
    } else if (is_text(field.bytes)) {
      // Most texts are names, so this rewires the graph.
      const Field& other = donated_.empty() ? field : pick(donated_).field();
      field.bytes = is_text(other.bytes) ? other.bytes : "";
    } else {
      change_element(field.bytes);
    }
  }

  /// The bytes are a tensor's elements or a packed list.
  void change_element(std::string& bytes) {
    const size_t width = bytes.size() % 8 == 0 ? 8 : bytes.size() % 4 == 0 ? 4 : 1;
    uint64_t value = integer();
    if (width == 4 && below(2) == 0) std::memcpy(&value, &pick(kReals), sizeof(float));
    std::memcpy(&bytes[width * below(bytes.size() / width)], &value, width);
  }

  std::vector<Field> donor_;
  std::vector<Site> donated_;
  std::mt19937 random_;
};

}  // namespace

std::optional<std::string> mutate_message(std::string_view message, std::string_view donor, uint32_t seed) {
  std::vector<Field> fields = decode(message);
  if (fields.empty()) return std::nullopt;
  Mutator(donor, seed).mutate(fields);
  return encode(fields);
}

}  // namespace sw::fuzz

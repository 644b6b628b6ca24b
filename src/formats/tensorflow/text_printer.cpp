#include <algorithm>
#include <cstring>

#include "formats/reading.h"
#include "formats/tensorflow/schema.h"
#include "formats/tensorflow/text_format.h"
#include "formats/tensorflow/text_schema.h"

namespace sw::tensorflow {
namespace {

template <class T>
T load(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string escaped(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    const auto code = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      text += {'\\', c};
    } else if (code >= ' ' && code < 0x7F) {
      text += c;
    } else {
      const auto digit = [&](unsigned shift) { return static_cast<char>('0' + ((code >> shift) & 7U)); };
      text += {'\\', digit(6), digit(3), digit(0)};
    }
  }
  return text + '"';
}

std::string integer_text(const FieldSchema& field, int64_t value) {
  if (field.scalar == Scalar::Bool) return value != 0 ? "true" : "false";
  if (field.scalar == Scalar::UInt) return std::to_string(static_cast<uint64_t>(value));
  if (field.type == nullptr || value != static_cast<uint32_t>(value)) return std::to_string(value);
  if (const FieldSchema* name = field.type->find(static_cast<uint32_t>(value))) return std::string(name->name);
  if (field.type->name == "DataType" && value > kReferenceOffset)
    if (const FieldSchema* base = field.type->find(static_cast<uint32_t>(value - kReferenceOffset)))
      return format("{}{}", base->name, kReferenceSuffix);
  return std::to_string(value);
}

std::string fixed_text(Scalar scalar, std::string_view bytes) {
  if (scalar == Scalar::Fixed64) return std::to_string(load<uint64_t>(bytes));
  return scalar == Scalar::Float ? format("{}", load<float>(bytes)) : format("{}", load<double>(bytes));
}

class Printer {
 public:
  std::string take() { return std::move(text_); }

  void print_message(std::string_view message, const TypeSchema& type, int depth) {
    check_nesting(depth, "messages");
    for (const Field& field : Fields(message)) {
      const FieldSchema* schema = type.find(field.key >> 3U);
      if (schema != nullptr && (field.key == schema->key() || field.is_delimited())) print_field(field, *schema, depth);
    }
  }

 private:
  void print_field(const Field& field, const FieldSchema& schema, int depth) {
    const auto indent = [&]() -> std::string& { return text_.append(2 * static_cast<size_t>(depth), ' '); };
    const auto line = [&](const std::string& value) {
      indent().append(schema.name).append(": ").append(value) += '\n';
    };
    if (schema.scalar == Scalar::None) {
      indent().append(schema.name).append(" {\n");
      print_message(field.data, *schema.type, depth + 1);
      indent().append("}\n");
    } else if (schema.scalar == Scalar::Bytes) {
      line(escaped(field.data));
    } else if (schema.key() == wire::varint(schema.number)) {
      wire::for_each_integer(field, [&](int64_t value) { line(integer_text(schema, value)); });
    } else {
      const size_t width = schema.scalar == Scalar::Float ? 4 : 8;
      for (size_t at = 0; at + width <= field.data.size(); at += width)
        line(fixed_text(schema.scalar, field.data.substr(at)));
    }
  }

  std::string text_;
};

}  // namespace

std::string binary_to_text(std::string_view message) {
  Printer printer;
  printer.print_message(message, type_schema("GraphDef"), 0);
  return printer.take();
}

}  // namespace sw::tensorflow

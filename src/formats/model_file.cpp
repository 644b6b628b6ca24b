#include "formats/model_file.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <protozero/exception.hpp>

#include "formats/onnx/onnx.h"
#include "formats/reading.h"
#include "support/mapped_file.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

std::string lowercase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

FileFormat format_of(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return FileFormat::SavedModel;
  const fs::path name = lowercase(fs::path(path).filename().string());
  if (name == "saved_model.pb" || name == "saved_model.pbtxt") return FileFormat::SavedModel;
  if (name.extension() == ".pb") return FileFormat::GraphDef;
  if (name.extension() == ".pbtxt") return FileFormat::GraphDefText;
  return FileFormat::Onnx;
}

bool looks_like_text(std::string_view bytes) {
  const auto is_text = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  return std::ranges::all_of(bytes.substr(0, 512), is_text);
}

/// What people often have in place of a binary model, if these bytes are that.
std::optional<std::string_view> mistaken_for_model(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4")) return "it is a zip archive, such as a PyTorch or Keras checkpoint, not a graph";
  if (looks_like_text(bytes)) return "it is a text file, not a binary model";
  return std::nullopt;
}

void decode(Model& model, FileFormat format) {
  if (model.source.empty()) refuse("it is empty");
  if (model.source.starts_with("version https://git-lfs"))
    refuse("it is a Git LFS pointer, not the model itself: run 'git lfs pull'");
  const auto explain = [&](std::string_view cause) { refuse("{}", mistaken_for_model(model.source).value_or(cause)); };
  try {
    if (format != FileFormat::Onnx) refuse("TensorFlow graphs cannot be read");
    onnx::read(model);
  } catch (const protozero::end_of_buffer_exception&) {
    explain("it is truncated or damaged: a field runs past the end of its message");
  } catch (const protozero::exception&) {
    explain("it is damaged, or not a model: its bytes are no protobuf message");
  } catch (const InputError& error) {
    if (format == FileFormat::GraphDefText) throw;
    explain(error.what());
  }
}

}  // namespace

FileFormat parse_file_format(std::string_view name) {
  const std::string lower = lowercase(name);
  if (lower == "onnx") return FileFormat::Onnx;
  if (lower == "graphdef" || lower == "pb") return FileFormat::GraphDef;
  if (lower == "graphdef-text" || lower == "pbtxt") return FileFormat::GraphDefText;
  if (lower == "saved-model" || lower == "saved_model" || lower == "savedmodel") return FileFormat::SavedModel;
  refuse("unknown format {}: the formats are onnx, graphdef, graphdef-text and saved-model", quote(name));
}

Model read_model(const std::string& path, std::optional<FileFormat> format) {
  const auto file = std::make_shared<MappedFile>(path);
  Model model;
  model.path = path;
  model.source = file->bytes();
  model.storage.hold(file);
  try {
    decode(model, format ? *format : format_of(path));
  } catch (const InputError& error) {
    refuse("cannot read {}: {}", quote(path), error.what());
  }
  return model;
}

Model decode_model(std::string bytes, FileFormat format) {
  Model model;
  model.source = model.storage.keep(std::move(bytes));
  try {
    decode(model, format);
  } catch (const InputError& error) {
    refuse("cannot read the model: {}", error.what());
  }
  return model;
}

void write_model(const Model& model, const std::string& path, const Annotations& annotations) {
  onnx::write(model, path, annotations);
}

std::string encode_model(const Model& model, const Annotations& annotations) {
  return onnx::encode(model, annotations);
}

}  // namespace sw

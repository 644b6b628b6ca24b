#include "formats/model_file.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <protozero/exception.hpp>

#include "formats/onnx/onnx.h"
#include "formats/reading.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/tensorflow/text_format.h"
#include "support/atomic_file.h"
#include "support/letter_case.h"
#include "support/mapped_file.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

/// Absent if the name does not tell.
std::optional<FileFormat> format_of(const std::string& path) {
  const fs::path name = lower_case(fs::path(path).filename().string());
  if (name == "saved_model.pb" || name == "saved_model.pbtxt") return FileFormat::SavedModel;
  if (name.extension() == ".pb") return FileFormat::GraphDef;
  if (name.extension() == ".pbtxt") return FileFormat::GraphDefText;
  if (name.extension() == ".onnx") return FileFormat::Onnx;
  return std::nullopt;
}

/// A folder stands for the SavedModel in it.
std::string model_file_at(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return path;
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"})
    if (fs::exists(fs::path(path) / name, ignored)) return fs::path(path) / name;
  refuse("cannot read {}: it is a folder, and holds no saved_model.pb", quote(path));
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

void decode_as(Model& model, FileFormat format) {
  const auto parse_text = [&](std::string_view type) {
    model.source = model.storage.keep(tensorflow::text_to_binary(model.source, type));
  };
  switch (format) {
    case FileFormat::Onnx: return onnx::read(model);
    case FileFormat::GraphDefText: parse_text("GraphDef"); [[fallthrough]];
    case FileFormat::GraphDef: return tensorflow::read_graph_def(model);
    case FileFormat::SavedModel:
      if (lower_case(model.path).ends_with(".pbtxt")) parse_text("SavedModel");
      return tensorflow::read_saved_model(model);
  }
}

void decode(Model& model, FileFormat format) {
  if (model.source.empty()) refuse("it is empty");
  if (model.source.starts_with("version https://git-lfs"))
    refuse("it is a Git LFS pointer, not the model itself: run 'git lfs pull'");
  const bool is_binary = format != FileFormat::GraphDefText && !lower_case(model.path).ends_with(".pbtxt");
  const std::optional<std::string_view> mistake = is_binary ? mistaken_for_model(model.source) : std::nullopt;
  const auto explain = [&](std::string_view cause) { refuse("{}", mistake.value_or(cause)); };
  try {
    decode_as(model, format);
  } catch (const protozero::end_of_buffer_exception&) {
    explain("it is truncated or damaged: a field runs past the end of its message");
  } catch (const protozero::exception&) {
    explain("it is damaged, or not a model: its bytes are no protobuf message");
  } catch (const InputError& error) {
    explain(error.what());
  }
}

Encoder encode_graph_def(const Model& model, const Annotations& annotations) {
  Encoder out = tensorflow::encode(model, annotations);
  if (out.size() > kMaxMessageBytes) throw JobError("the graph is over 2 GB, which a GraphDef cannot hold");
  return out;
}

void write_graph_def(const Model& model, const std::string& path, const Annotations& annotations, bool as_text) {
  Encoder out = encode_graph_def(model, annotations);
  AtomicFile file(path);
  try {
    if (as_text)
      file.write(tensorflow::binary_to_text(out.str()));
    else
      write_pieces(file, out.pieces(), model.file.get());
  } catch (const protozero::exception&) {
    refuse("cannot write {} as text: a part of the graph is damaged", quote(path));
  }
  file.commit();
}

}  // namespace

FileFormat parse_file_format(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower == "onnx") return FileFormat::Onnx;
  if (lower == "graphdef" || lower == "pb") return FileFormat::GraphDef;
  if (lower == "graphdef-text" || lower == "pbtxt") return FileFormat::GraphDefText;
  if (lower == "saved-model" || lower == "saved_model" || lower == "savedmodel") return FileFormat::SavedModel;
  refuse("unknown format {}: the formats are onnx, graphdef, graphdef-text and saved-model", quote(name));
}

Model read_model(const std::string& path, std::optional<FileFormat> format) {
  Model model;
  model.path = model_file_at(path);
  model.file = std::make_shared<MappedFile>(model.path);
  model.source = model.file->bytes();
  model.storage.hold(model.file);
  try {
    decode(model, format ? *format : format_of(model.path).value_or(FileFormat::Onnx));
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
  const std::optional<FileFormat> format = format_of(path);
  if (model.dialect == Dialect::Onnx) return onnx::write(model, path, annotations);
  if (format == FileFormat::Onnx || format == FileFormat::SavedModel)
    refuse("cannot write {}: a TensorFlow graph is written as a GraphDef, to a .pb or .pbtxt file of another name",
           quote(path));
  write_graph_def(model, path, annotations, format == FileFormat::GraphDefText);
}

std::string encode_model(const Model& model, const Annotations& annotations) {
  return model.dialect == Dialect::Onnx ? onnx::encode(model, annotations) : encode_graph_def(model, annotations).str();
}

}  // namespace sw

#include "formats/model_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <protozero/exception.hpp>

#include "formats/onnx/onnx.h"
#include "formats/reading.h"
#include "formats/tensorflow/saved_model.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/tensorflow/text_format.h"
#include "support/letter_case.h"
#include "support/mapped_file.h"
#include "support/paths.h"
#include "support/staged_files.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

/// Other tools' names for models, and for ONNX and GraphDefs as text. None of these is written.
constexpr auto kForeignModelExtensions = std::to_array<std::string_view>(
    {".ort", ".onnxtxt", ".onnxtext", ".onnxjson", ".textproto", ".txtpb", ".prototxt", ".tflite", ".engine", ".trt",
     ".om", ".pt", ".pth", ".h5", ".keras", ".safetensors", ".gguf", ".mlmodel", ".mlpackage"});
/// Names that promise text or an archive.
constexpr auto kOtherForeignExtensions =
    std::to_array<std::string_view>({".json", ".txt", ".xml", ".html", ".dot", ".zip", ".gz", ".tar"});

std::string lower_extension(const std::string& path) { return lower_case(fs::path(path).extension().string()); }

bool has_extension_in(std::span<const std::string_view> extensions, const std::string& path) {
  return std::ranges::find(extensions, lower_extension(path)) != extensions.end();
}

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

/// What people often have in place of a binary model, if these bytes are that.
std::optional<std::string_view> mistaken_for_model(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4")) return "it is a zip archive, such as a PyTorch or Keras checkpoint, not a graph";
  constexpr size_t kFlatBufferTagAt = 4;
  if (bytes.size() > kFlatBufferTagAt && bytes.substr(kFlatBufferTagAt).starts_with("ORTM"))
    return "it is in ONNX Runtime's own ORT format: give the .onnx file that it was made from";
  if (looks_like_text(bytes)) return "it is a text file, not a binary model";
  return std::nullopt;
}

void decode_as(Model& model, FileFormat format, Provenance& provenance) {
  const auto parse_text = [&](std::string_view type) {
    model.source = model.storage.keep(tensorflow::text_to_binary(model.source, type));
  };
  switch (format) {
    case FileFormat::Onnx: return onnx::read(model, provenance);
    case FileFormat::GraphDefText: parse_text("GraphDef"); [[fallthrough]];
    case FileFormat::GraphDef: return tensorflow::read_graph_def(model);
    case FileFormat::SavedModel:
      provenance.saved_model = SavedModelParts{.is_text = lower_extension(model.path) == ".pbtxt"};
      if (provenance.saved_model->is_text) parse_text("SavedModel");
      return tensorflow::read_saved_model(model, *provenance.saved_model);
  }
}

void decode(Model& model, FileFormat format) {
  if (model.source.empty()) refuse("it is empty");
  if (model.source.starts_with("version https://git-lfs"))
    refuse("it is a Git LFS pointer, not the model itself: run 'git lfs pull'");
  const bool is_binary = format != FileFormat::GraphDefText && !lower_case(model.path).ends_with(".pbtxt");
  const std::optional<std::string_view> mistake = is_binary ? mistaken_for_model(model.source) : std::nullopt;
  const auto explain = [&](std::string_view cause) { refuse("{}", mistake.value_or(cause)); };
  const auto provenance = std::make_shared<Provenance>(model.path);
  model.provenance = provenance;
  try {
    decode_as(model, format, *provenance);
  } catch (const protozero::end_of_buffer_exception&) {
    explain("it is truncated or damaged: a field runs past the end of its message");
  } catch (const protozero::exception&) {
    explain("it is damaged, or not a model: its bytes are no protobuf message");
  } catch (const InputError& error) {
    explain(error.what());
  }
}

Encoder encode_graph_def(const Model& model, const Annotations& annotations) {
  if (const std::optional<std::string_view> state = tensorflow::state_outside_graph(model))
    throw JobError(
        format("a GraphDef cannot hold this SavedModel's {}: write it to a folder, or freeze it first", *state));
  Encoder out = tensorflow::encode(model, annotations);
  if (out.size() > kMaxMessageBytes) throw JobError("the graph is over 2 GB, which a GraphDef cannot hold");
  return out;
}

void write_graph_def(const Model& model, const std::string& path, const Annotations& annotations, StagedFiles& files) {
  Encoder out = encode_graph_def(model, annotations);
  AtomicFile& file = files.add(path, provenance_of(model).privacy);
  try {
    if (format_of(path) == FileFormat::GraphDefText)
      file.write(tensorflow::binary_to_text(out.str()));
    else
      write_pieces(file, out.pieces(), model.file.get());
  } catch (const protozero::exception&) {
    refuse("cannot write {} as text: a part of the graph is damaged", quote(path));
  }
}

void stage_onnx(const Model& model, const std::string& path, const Annotations& annotations, StagedFiles& files) {
  // ONNX's own tools take `.pb` for a binary model too.
  const std::optional<FileFormat> named = format_of(path);
  if (named == FileFormat::GraphDefText || named == FileFormat::SavedModel)
    refuse("cannot write {}: an ONNX model is written in binary, to a name such as model.onnx", quote(path));
  onnx::write(model, path, annotations, files);
}

void stage_tensorflow(const Model& model, const std::string& path, const Annotations& annotations, StagedFiles& files) {
  const std::optional<FileFormat> named = format_of(path);
  if (named == FileFormat::Onnx) refuse("cannot write {}: a TensorFlow graph is not converted to ONNX", quote(path));
  if (provenance_of(model).saved_model) {
    if (!named && !is_stream(path)) return tensorflow::write_saved_model(model, path, annotations, files);
    if (fs::path(path).filename() == tensorflow::kSavedModelFile)
      return tensorflow::write_saved_model(model, folder_of(path), annotations, files);
  }
  if (named == FileFormat::SavedModel)
    refuse("cannot write {}: a GraphDef is written to a .pb or .pbtxt file of another name", quote(path));
  write_graph_def(model, path, annotations, files);
}

}  // namespace

bool is_named_like_a_model(const std::string& path) {
  return format_of(path) || has_extension_in(kForeignModelExtensions, path);
}

bool looks_like_text(std::string_view bytes) {
  constexpr size_t kSampledBytes = 512;
  const auto is_text = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  return std::ranges::all_of(bytes.substr(0, kSampledBytes), is_text);
}

FileFormat parse_file_format(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower == "onnx") return FileFormat::Onnx;
  if (lower == "graphdef" || lower == "pb") return FileFormat::GraphDef;
  if (lower == "graphdef-text" || lower == "pbtxt") return FileFormat::GraphDefText;
  if (lower == "saved-model" || lower == "saved_model" || lower == "savedmodel") return FileFormat::SavedModel;
  refuse("unknown format {}: the formats are onnx, graphdef, graphdef-text and saved-model", quote(name));
}

Model read_model(const std::string& path, std::optional<FileFormat> format, Holding holding) {
  Model model;
  model.path = model_file_at(path);
  model.file = std::make_shared<MappedFile>(model.path, holding);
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
  StagedFiles files;
  stage_model(model, path, annotations, files);
  files.commit();
}

void stage_model(const Model& model, const std::string& path, const Annotations& annotations, StagedFiles& files) {
  if (has_extension_in(kForeignModelExtensions, path) || has_extension_in(kOtherForeignExtensions, path))
    refuse("cannot write {}: shapewright writes no model as {}; use a name such as 'model{}'", quote(path),
           lower_extension(path), usual_extension(model));
  if (provenance_of(model).keeps_data_at(path))
    refuse("cannot write {}: that file holds the model's external data", quote(path));
  if (model.dialect == Dialect::Onnx)
    stage_onnx(model, path, annotations, files);
  else
    stage_tensorflow(model, path, annotations, files);
}

void retire_model(const std::string& path, StagedFiles& files) {
  std::error_code ignored;
  if (fs::is_directory(fs::symlink_status(path, ignored)))
    tensorflow::retire_saved_model(path, files);
  else
    files.retire(path);
}

std::string_view usual_extension(const Model& model) {
  if (model.dialect == Dialect::Onnx) return ".onnx";
  if (lower_extension(model.path) == ".pbtxt") return ".pbtxt";
  return provenance_of(model).saved_model ? "" : ".pb";
}

std::string encode_model(const Model& model, const Annotations& annotations) {
  return model.dialect == Dialect::Onnx ? onnx::encode(model, annotations) : encode_graph_def(model, annotations).str();
}

}  // namespace sw

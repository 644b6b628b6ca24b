#include "ops/model_file.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <optional>
#include <protozero/exception.hpp>

#include "formats/provenance.h"
#include "formats/reading.h"
#include "ops/frontend.h"
#include "support/letter_case.h"
#include "support/mapped_file.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/staged_files.h"
#include "support/system/process.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

/// Other tools' names for models, and for ONNX and GraphDefs as text. None of these is written.
constexpr auto kForeignModelExtensions = std::to_array<std::string_view>(
    {".ort", ".onnxtxt", ".onnxtext", ".onnxjson", ".textproto", ".txtpb", ".prototxt", ".engine", ".trt", ".om", ".pt",
     ".pth", ".h5", ".keras", ".safetensors", ".gguf", ".mlmodel", ".mlpackage"});
/// Names that promise text or an archive.
constexpr auto kOtherForeignExtensions =
    std::to_array<std::string_view>({".json", ".txt", ".xml", ".html", ".dot", ".zip", ".gz", ".tar"});

std::string lower_extension(const std::string& path) { return lower_case(fs::path(path).extension().string()); }

bool lists(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::vector<const FileFormat*> all_formats() {
  std::vector<const FileFormat*> formats;
  for (const Frontend& frontend : frontends())
    for (const FileFormat& each : frontend.codec->formats) formats.push_back(&each);
  return formats;
}

/// Null if the name does not tell.
const FileFormat* format_of(const std::string& path) {
  const fs::path name = lower_case(fs::path(path).filename().string());
  const FileFormat* by_extension = nullptr;
  for (const FileFormat* each : all_formats()) {
    if (lists(each->files_in_folder, name.string())) return each;
    if (!each->extension.empty() && name.extension() == each->extension) by_extension = each;
  }
  return by_extension;
}

constexpr size_t kFlatBufferTagAt = 4;

bool has_identifier(std::string_view bytes, std::string_view identifier) {
  return !identifier.empty() && bytes.size() > kFlatBufferTagAt &&
         bytes.substr(kFlatBufferTagAt).starts_with(identifier);
}

/// For a file whose name tells nothing.
const FileFormat& likely_format(std::string_view bytes) {
  for (const FileFormat* each : all_formats())
    if (has_identifier(bytes, each->identifier)) return *each;
  return default_frontend().codec->formats.front();
}

/// The file with the graph, if the folder is itself a model.
std::optional<fs::path> graph_file_in(const fs::path& folder) {
  std::error_code ignored;
  for (const FileFormat* each : all_formats())
    for (const std::string_view name : each->files_in_folder)
      if (fs::exists(folder / name, ignored)) return folder / name;
  return std::nullopt;
}

/// In the order of their names, without hidden ones.
std::vector<std::string> entries_of(const fs::path& folder) {
  std::vector<std::string> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error))
    if (!at->path().filename().string().starts_with('.')) entries.push_back(at->path().string());
  std::ranges::sort(entries);
  return entries;
}

/// Text files beside a model are its labels or its settings.
bool is_listed_as_model(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return graph_file_in(path).has_value();
  const FileFormat* format = format_of(path);
  return format && !format->is_text;
}

std::string model_file_at(const std::string& path) {
  const std::vector<std::string> models = models_at(path);
  if (models.size() > 1)
    refuse("cannot read {}: it holds several models, so name one: {}", quote(path), join(models, ", ", quote));
  return graph_file_in(models.front()).value_or(models.front()).string();
}

/// What people often have in place of a binary model, if these bytes are that.
std::optional<std::string_view> mistaken_for_model(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4")) return "it is a zip archive, such as a PyTorch or Keras checkpoint, not a graph";
  if (has_identifier(bytes, "ORTM"))
    return "it is in ONNX Runtime's own ORT format: give the .onnx file that it was made from";
  if (looks_like_text(bytes)) return "it is a text file, not a binary model";
  return std::nullopt;
}

void decode(Model& model, const FileFormat& format) {
  if (model.source.empty()) refuse("it is empty");
  if (model.source.starts_with("version https://git-lfs"))
    refuse("it is a Git LFS pointer, not the model itself: run 'git lfs pull'");
  const bool is_binary = !format.is_text && !lower_case(model.path).ends_with(".pbtxt");
  const std::optional<std::string_view> mistake = is_binary ? mistaken_for_model(model.source) : std::nullopt;
  const auto explain = [&](std::string_view cause) { refuse("{}", mistake.value_or(cause)); };
  const auto provenance = std::make_shared<Provenance>(model.path);
  model.provenance = provenance;
  model.dialect = format.dialect;
  try {
    format.read(model, *provenance);
  } catch (const protozero::end_of_buffer_exception&) {
    explain("it is truncated or damaged: a field runs past the end of its message");
  } catch (const protozero::exception&) {
    explain("it is damaged, or not a model: its bytes are no protobuf message");
  } catch (const InputError& error) {
    explain(error.what());
  }
}

/// With a file of some thousand nodes, first touches of memory take as long as the work itself. A second core makes
/// them meanwhile. A smaller file is read before that core could start, and a larger one is mostly weights.
void decode_with_help(Model& model, const FileFormat& format, const Destination& destination) {
  constexpr size_t kStep = size_t{2} << 20U;
  constexpr size_t kLeastBytes = size_t{1} << 20U;
  constexpr size_t kMostBytes = size_t{16} << 20U;
  const size_t size = model.source.size();
  if (size < kLeastBytes || size > kMostBytes) return decode(model, format);

  std::atomic<bool> is_read = false;
  const auto read = [&] {
    decode(model, format);
    is_read = true;
  };
  side_by_side(read, [&, file = model.file, path = model.path] {
    for (size_t at = 0; at < size && !is_read; at += kStep) file->load(file->bytes().substr(at, kStep));
    if (!is_read) builtin_table(format.dialect);
    // The job takes at least about so much heap.
    for (size_t at = kStep; at < size + size / 4 && !is_read; at += kStep) os::back_heap(at, kStep);
    if (destination.files)
      destination.files->guess(destination.path, Privacy::of(path), file->bytes(), [&] { return !is_read; });
  });
}

void check_destination(const Model& model, const std::string& path) {
  if (lists(kForeignModelExtensions, lower_extension(path)) || lists(kOtherForeignExtensions, lower_extension(path)))
    refuse("cannot write {}: shapewright writes no model as {}; use a name such as 'model{}'", quote(path),
           lower_extension(path), usual_extension(model));
  if (provenance_of(model).keeps_data_at(path))
    refuse("cannot write {}: that file holds the model's external data", quote(path));
}

}  // namespace

std::vector<std::string> models_at(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored) || graph_file_in(path)) return {path};
  std::vector<std::string> models;
  const std::vector<std::string> entries = entries_of(path);
  std::ranges::copy_if(entries, std::back_inserter(models), is_listed_as_model);
  if (!models.empty()) return models;
  // A repository of the Hugging Face hub keeps its models in `onnx/`.
  for (const std::string& entry : entries)
    std::ranges::copy_if(entries_of(entry), std::back_inserter(models), is_listed_as_model);
  if (!models.empty()) return models;
  std::vector<std::string> wanted;
  for (const FileFormat* each : all_formats())
    if (!each->is_text)
      wanted.push_back(each->extension.empty() ? std::string(each->files_in_folder.front())
                                               : format("*{}", each->extension));
  refuse("cannot read {}: it is a folder, and holds no model ({})", quote(path), join(wanted, ", "));
}

bool is_named_like_a_model(const std::string& path) {
  return format_of(path) || lists(kForeignModelExtensions, lower_extension(path));
}

bool looks_like_text(std::string_view bytes) {
  constexpr size_t kSampledBytes = 512;
  const auto is_text = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  return std::ranges::all_of(bytes.substr(0, kSampledBytes), is_text);
}

const FileFormat& parse_file_format(std::string_view name) {
  std::vector<std::string_view> known;
  for (const FileFormat* each : all_formats()) {
    if (lists(each->names, lower_case(name))) return *each;
    known.push_back(each->names.front());
  }
  refuse("unknown format {}: the formats are {} and {}", quote(name),
         join(std::span(known).first(known.size() - 1), ", "), known.back());
}

Model read_model(const std::string& path, const FileFormat* format, Holding holding, const Destination& destination) {
  Model model;
  model.path = model_file_at(path);
  model.file = std::make_shared<MappedFile>(model.path, holding);
  model.source = model.file->bytes();
  model.storage.hold(model.file);
  if (!format) format = format_of(model.path);
  try {
    decode_with_help(model, format ? *format : likely_format(model.source), destination);
  } catch (const InputError& error) {
    refuse("cannot read {}: {}", quote(path), error.what());
  }
  return model;
}

Model decode_model(std::string bytes, const FileFormat& format) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return decode_model(*owner, owner, format);
}

Model decode_model(std::string_view bytes, std::shared_ptr<const void> owner, const FileFormat& format) {
  Model model;
  model.source = bytes;
  model.storage.hold(std::move(owner));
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
  check_destination(model, path);
  frontend_of(model).codec->stage(model, path, format_of(path), annotations, files);
}

void stage_sharing(std::span<const Sibling> siblings, StagedFiles& files) {
  const auto stage = siblings.size() > 1 ? frontend_of(*siblings.front().model).codec->stage_sharing : nullptr;
  for (const auto& [model, path, annotations] : siblings)
    stage ? check_destination(*model, path) : stage_model(*model, path, *annotations, files);
  if (stage) stage(siblings, files);
}

void retire_model(const std::string& path, StagedFiles& files) {
  std::error_code ignored;
  if (is_link(path) || !fs::is_directory(path, ignored)) return files.retire(path);
  for (const FileFormat* each : all_formats())
    if (each->retire) each->retire(path, files);
}

std::string_view usual_extension(const Model& model) { return frontend_of(model).codec->usual_extension(model); }

std::string encode_model(const Model& model, const Annotations& annotations) {
  return frontend_of(model).codec->encode(model, annotations);
}

}  // namespace sw

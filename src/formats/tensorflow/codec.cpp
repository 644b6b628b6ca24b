#include <array>
#include <filesystem>
#include <protozero/exception.hpp>

#include "formats/reading.h"
#include "formats/tensorflow/saved_model.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/tensorflow/text_format.h"
#include "graph/frames.h"
#include "support/letter_case.h"
#include "support/paths.h"
#include "support/staged_files.h"

namespace sw::tensorflow {
namespace {

Role role_by_operator(const Node& node) {
  const std::string_view op = node.op.starts_with("Ref") ? node.op.substr(3) : node.op;
  if (op == "Switch" || op == "_SwitchN") return Role::Switch;
  if (op == "Merge") return Role::Merge;
  if (op == "Enter") return Role::Enter;
  if (op == "Exit") return Role::Exit;
  if (op == "NextIteration") return Role::NextIteration;
  if (op == "LoopCond") return Role::LoopCond;
  return op == "ControlTrigger" ? Role::Trigger : Role::None;
}

bool is_named_as_text(const std::string& path) { return lower_case(path).ends_with(".pbtxt"); }

void parse_text(Model& model, std::string_view type) {
  model.source = model.storage.keep(text_to_binary(model.source, type));
}

void read_binary_file(Model& model, Provenance& /*provenance*/) { read_graph_def(model); }

void read_text_file(Model& model, Provenance& /*provenance*/) {
  parse_text(model, "GraphDef");
  read_graph_def(model);
}

void read_folder(Model& model, Provenance& provenance) {
  SavedModelParts& parts = provenance.saved_model.emplace(SavedModelParts{.is_text = is_named_as_text(model.path)});
  if (parts.is_text) parse_text(model, "SavedModel");
  read_saved_model(model, parts);
}

constexpr auto kBinaryNames = std::to_array<std::string_view>({"graphdef", "pb"});
constexpr auto kTextNames = std::to_array<std::string_view>({"graphdef-text", "pbtxt"});
constexpr auto kFolderNames = std::to_array<std::string_view>({"saved-model", "saved_model", "savedmodel"});
constexpr auto kFilesInFolder = std::to_array<std::string_view>({kSavedModelFile, "saved_model.pbtxt"});
constexpr std::array kFormats{
    FileFormat{.dialect = &kDialect, .names = kBinaryNames, .extension = ".pb", .read = read_binary_file},
    FileFormat{
        .dialect = &kDialect, .names = kTextNames, .extension = ".pbtxt", .is_text = true, .read = read_text_file},
    FileFormat{.dialect = &kDialect,
               .names = kFolderNames,
               .files_in_folder = kFilesInFolder,
               .read = read_folder,
               .retire = [](const std::string& folder, StagedFiles& files) { retire_saved_model(folder, files); }}};

Encoder encode_graph_def(const Model& model, const Annotations& annotations) {
  if (const std::optional<std::string_view> state = state_outside_graph(model))
    throw JobError(
        format("a GraphDef cannot hold this SavedModel's {}: write it to a folder, or freeze it first", *state));
  Encoder out = encode(model, annotations);
  if (out.size() > kMaxMessageBytes) throw JobError("the graph is over 2 GB, which a GraphDef cannot hold");
  return out;
}

void write_graph_def(const Model& model, const std::string& path, bool as_text, const Annotations& annotations,
                     StagedFiles& files) {
  Encoder out = encode_graph_def(model, annotations);
  AtomicFile& file = files.add(path, provenance_of(model).privacy);
  try {
    if (as_text)
      file.write(binary_to_text(out.str()));
    else
      write_pieces(file, out.pieces(), model.file.get());
  } catch (const protozero::exception&) {
    refuse("cannot write {} as text: a part of the graph is damaged", quote(path));
  }
}

void stage(const Model& model, const std::string& path, const FileFormat* named, const Annotations& annotations,
           StagedFiles& files) {
  if (named && named->dialect != &kDialect)
    refuse("cannot write {}: a TensorFlow graph is not converted to {}", quote(path), named->dialect->name);
  if (provenance_of(model).saved_model) {
    if (!named && !is_stream(path)) return write_saved_model(model, path, annotations, files);
    if (std::filesystem::path(path).filename() == kSavedModelFile)
      return write_saved_model(model, folder_of(path), annotations, files);
  }
  if (named && !named->files_in_folder.empty())
    refuse("cannot write {}: a GraphDef is written to a .pb or .pbtxt file of another name", quote(path));
  write_graph_def(model, path, named && named->is_text, annotations, files);
}

std::string_view extension_for(const Model& model) {
  if (is_named_as_text(model.path)) return ".pbtxt";
  return provenance_of(model).saved_model ? "" : ".pb";
}

}  // namespace

constinit const Dialect kDialect{.name = "TensorFlow",
                                 .constant_op = "Const",
                                 .identity_op = "Identity",
                                 .names_are_scoped = false,
                                 .names_follow_nodes = true,
                                 .has_control_edges = true,
                                 .inputs_have_producers = true,
                                 .has_initializers = false,
                                 .attributes_name_functions = true,
                                 .channels_last = true,
                                 .role_of = role_by_operator};

constinit const Codec kCodec{
    .formats = kFormats,
    .stage = stage,
    .encode = [](const Model& model,
                 const Annotations& annotations) { return encode_graph_def(model, annotations).str(); },
    .usual_extension = extension_for};

}  // namespace sw::tensorflow

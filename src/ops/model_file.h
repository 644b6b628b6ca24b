// Files to models and back, through whichever front end has their format. Failures are InputErrors that name the cause.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file_format.h"
#include "support/mapped_file.h"

namespace sw {

/// The format that `--format` names.
const FileFormat& parse_file_format(std::string_view name);

/// Whether the name is that of a model, in any framework's format.
bool is_named_like_a_model(const std::string& path);
/// Whether these first bytes of a file hold nothing but text.
bool looks_like_text(std::string_view bytes);

/// The path itself, or for a folder that is no model the models in it; if it has none, those in its subfolders.
std::vector<std::string> models_at(const std::string& path);

/// Where a model that is about to be read will be written, with little changed.
struct Destination {
  std::string path;
  StagedFiles* files = nullptr;
};

/// With no format given, the extension tells it. A folder must stand for one model. With a destination, the file's
/// bytes may be copied there meanwhile, as a guess at what `stage_model` will write.
Model read_model(const std::string& path, const FileFormat* format = nullptr, Holding holding = Holding::Mapping,
                 const Destination& destination = {});
/// The model and those made from it point into `bytes`, and hold their `owner`.
Model decode_model(std::string_view bytes, std::shared_ptr<const void> owner, const FileFormat& format);
Model decode_model(std::string bytes, const FileFormat& format);

/// Replaces the file whole or not at all, and sees to it that the model's weights are found from there. A name that
/// promises another format is refused.
void write_model(const Model& model, const std::string& path, const Annotations& annotations = {});
/// The same, as one of several models that appear together.
void stage_model(const Model& model, const std::string& path, const Annotations& annotations, StagedFiles& files);
/// The same for rewrites of one model, in one folder. Where the format allows it, their weights are stored once.
void stage_sharing(std::span<const Sibling> siblings, StagedFiles& files);
/// Has `files` remove a model that was written earlier. Data files stay, since another model may use them.
void retire_model(const std::string& path, StagedFiles& files);
/// What the name of a file for this model should end in. Nothing, for a folder.
std::string_view usual_extension(const Model& model);
std::string encode_model(const Model& model, const Annotations& annotations = {});

}  // namespace sw

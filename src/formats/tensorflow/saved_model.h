// Writing a SavedModel: a folder with the graph, a checkpoint of the variables, and assets such as vocabularies.
// Only the signature that was read changes. Whatever restores, initializes or serves another signature stays as it was.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "formats/file_format.h"

namespace sw::tensorflow {

inline constexpr std::string_view kSavedModelFile = "saved_model.pb";

/// `model` was read from a SavedModel. One that is in `folder` already is replaced.
void write_saved_model(const Model& model, const std::filesystem::path& folder, const Annotations& annotations,
                       StagedFiles& files);
/// Has `files` remove the SavedModel in `folder`, if there is one, and the folder if it holds nothing else.
void retire_saved_model(const std::filesystem::path& folder, StagedFiles& files);

/// What the graph of a SavedModel needs that a GraphDef would not hold: `variables`, `lookup tables` or `assets`.
std::optional<std::string_view> state_outside_graph(const Model& model);

}  // namespace sw::tensorflow

// What each format gives to the list of front ends (`ops/frontend.h`).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "graph/model.h"

namespace sw {

class StagedFiles;

/// Types to write in place of those that values declare. A value without one keeps its own.
struct Annotations {
  IdVector<ValueId, const Annotation*> of;  ///< Equal types should share one annotation.
  /// Each value's place in the runtime's arena, for a format that can hold a memory plan. Empty if there is no plan.
  IdVector<ValueId, std::optional<int64_t>> offsets;
  Storage storage;
};

/// One way in which a framework stores its models.
struct FileFormat {
  const Dialect* dialect = nullptr;
  std::span<const std::string_view> names;  ///< What `--format` takes, the usual one first.
  std::string_view extension;               ///< In lower case. Empty for a folder.
  std::string_view identifier;              ///< What a FlatBuffer has at bytes 4 to 7, whatever its name.
  /// For a folder: the names that the file with the graph may have in it.
  std::span<const std::string_view> files_in_folder;
  bool is_text = false;
  /// Fills in a model whose `dialect`, `path` and `source` are set. Throws an InputError on bad bytes.
  void (*read)(Model&, Provenance&) = nullptr;
  /// For a folder: has `files` remove the model in it, if there is one.
  void (*retire)(const std::string& folder, StagedFiles& files) = nullptr;
};

/// One of several models that are written into one folder.
struct Sibling {
  const Model* model = nullptr;
  std::string path;
  const Annotations* annotations = nullptr;
};

/// How a framework's models are read and written.
struct Codec {
  std::span<const FileFormat> formats;
  /// `named` is the format that the path promises, which may be another framework's, or null.
  void (*stage)(const Model&, const std::string& path, const FileFormat* named, const Annotations&,
                StagedFiles&) = nullptr;
  std::string (*encode)(const Model&, const Annotations&) = nullptr;
  /// What the name of a file for this model should end in. Nothing, for a folder.
  std::string_view (*usual_extension)(const Model&) = nullptr;
  /// Stages rewrites of one model, with their weights stored once. Null if the format keeps weights in each model.
  void (*stage_sharing)(std::span<const Sibling>, StagedFiles&) = nullptr;
};

}  // namespace sw

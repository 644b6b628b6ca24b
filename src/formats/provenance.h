// What a model's files hold or need beyond its graphs. A reader fills it in, every copy and rewrite of the model shares
// it, and a writer consults it so that nothing is lost, overwritten or disclosed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "support/privacy.h"

namespace sw {

/// A model is one signature of a SavedModel. These are views of the messages around it.
struct SavedModelParts {
  bool is_text = false;  ///< Then `message` holds only the fields that are read.
  std::string_view message;
  std::string_view meta_graph;
  std::string_view signature;
  /// The names of the nodes that the model leaves out, or stands in for with a placeholder.
  std::vector<std::string_view> other_nodes;
};

struct Provenance {
  /// `model_path` is empty for a model that came as bytes.
  explicit Provenance(const std::string& model_path = {});

  std::filesystem::path path;  ///< Absolute, as the working folder may change; or empty.
  Privacy privacy;             ///< Of the model's file and its data files together.
  /// The files of external data, as the model spells them.
  std::vector<std::string> data_locations;
  std::vector<std::string> missing_locations;  ///< Those of them that are not beside `path`.
  std::optional<SavedModelParts> saved_model;
  /// ONNX's TrainingInfoProtos. Their graphs read and update the model's tensors by name.
  std::vector<std::string_view> training;

  /// `found_at` is empty if the file is missing.
  void add_data_file(const std::string& location, const std::string& found_at);
  /// Whether `file` is one of the data files.
  bool keeps_data_at(const std::string& file) const;
};

/// An empty one, for a model that was built in memory.
const Provenance& provenance_of(const Model& model);

}  // namespace sw

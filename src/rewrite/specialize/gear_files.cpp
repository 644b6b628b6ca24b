#include "rewrite/specialize/gear_files.h"

#include <deque>
#include <filesystem>

#include "formats/provenance.h"
#include "ops/model_file.h"
#include "rewrite/loading/annotated.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/staged_files.h"
#include "support/text.h"

namespace sw {
namespace {

std::string gear_path(const std::filesystem::path& folder, size_t index, const Model& model) {
  return folder / format("gear-{}{}", index, usual_extension(model));
}

/// An earlier run numbered its gears without a gap, so a file past a gap is somebody's own. The input is never removed.
void retire_later_gears(const std::string& folder, size_t count, const Model& model, StagedFiles& files) {
  const std::filesystem::path& input = provenance_of(model).path;
  for (size_t index = count; is_taken(gear_path(folder, index, model)); ++index) {
    const std::string path = gear_path(folder, index, model);
    const bool is_input = !input.empty() && (is_same_file(path, input) || is_same_file(path, folder_of(input)));
    if (!is_input) retire_model(path, files);
  }
}

}  // namespace

std::vector<std::string> write_gears(std::span<const SharedAnalysis> gears, const std::string& folder) {
  if (gears.empty()) return {};
  if (folder.empty() || is_stream(folder))
    throw InputError(format("cannot write to {}: gears need a folder", quote(folder)));
  StagedFiles files;
  files.make_folder(folder);
  std::vector<std::string> paths;
  std::deque<Annotated> written;
  std::vector<Sibling> siblings;
  for (const SharedAnalysis& gear : gears) {
    paths.push_back(gear_path(folder, paths.size(), *gear->model));
    const auto& [model, annotations] = written.emplace_back(annotated(gear, OutputNames::Replace));
    siblings.push_back({model.get(), paths.back(), &annotations});
  }
  stage_sharing(siblings, files);
  retire_later_gears(folder, paths.size(), *gears.front()->model, files);
  files.commit();
  return paths;
}

}  // namespace sw

// A folder of gears holds those of one `specialize`, and no others.
#include <filesystem>

#include "api/saving.h"
#include "formats/model_file.h"
#include "formats/provenance.h"
#include "report/report.h"
#include "shapewright/rewrite.h"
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
}  // namespace sw

namespace shapewright {

std::vector<std::string> save_gears(const Specialized& specialized, const std::string& folder) {
  if (specialized.gears.empty()) return {};
  if (folder.empty() || sw::is_stream(folder))
    throw InputError(sw::format("cannot write to {}: gears need a folder", sw::quote(folder)));
  sw::StagedFiles files;
  files.make_folder(folder);
  std::vector<std::string> paths;
  for (const Report& gear : specialized.gears) {
    paths.push_back(sw::gear_path(folder, paths.size(), gear.internal().model()));
    sw::stage_annotated(gear, paths.back(), {.rename_outputs = true}, files);
  }
  sw::retire_later_gears(folder, paths.size(), specialized.gears.front().internal().model(), files);
  files.commit();
  return paths;
}

}  // namespace shapewright

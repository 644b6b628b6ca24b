#include "formats/provenance.h"

#include <algorithm>

#include "support/paths.h"

namespace sw {

Provenance::Provenance(const std::string& model_path) {
  if (model_path.empty()) return;
  std::error_code ignored;
  path = std::filesystem::absolute(model_path, ignored);
  privacy = Privacy::of(model_path);
}

void Provenance::add_data_file(const std::string& location, const std::string& found_at) {
  data_locations.push_back(location);
  if (found_at.empty())
    missing_locations.push_back(location);
  else
    privacy.narrow(Privacy::of(found_at));
}

bool Provenance::keeps_data_at(const std::string& file) const {
  const std::filesystem::path folder = folder_of(path.empty() ? std::filesystem::path(file) : path);
  return std::ranges::any_of(data_locations,
                             [&](const auto& location) { return is_same_file(folder / location, file); });
}

const Provenance& provenance_of(const Model& model) {
  static const Provenance none;
  return model.provenance ? *model.provenance : none;
}

}  // namespace sw

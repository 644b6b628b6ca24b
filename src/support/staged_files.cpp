#include "support/staged_files.h"

#include <algorithm>

#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace sw {

namespace fs = std::filesystem;

StagedFiles::~StagedFiles() {
  files_.clear();
  early_.clear();
  while (!made_.empty()) made_.pop_front();
}

void StagedFiles::make_folder(const fs::path& folder) {
  fs::path reached;
  for (const fs::path& step : folder) {
    reached /= step;
    std::error_code error;
    if (fs::is_directory(reached, error)) continue;
    const Uninterrupted making;
    if (fs::create_directory(reached, error)) made_.emplace_front(reached.string());
    if (error) throw InputError(format("cannot make the folder {}: {}", quote(folder.string()), error.message()));
  }
}

AtomicFile& StagedFiles::add(const std::string& path, const Privacy& privacy) {
  // There may be more files than a process has descriptors.
  if (!files_.empty()) files_.back().close();
  if (early_.empty() || early_request_ != std::pair(path, privacy))
    return files_.emplace_back(path, privacy, AtLink::ReplaceLink);
  files_.splice(files_.end(), early_);
  return files_.back();
}

void StagedFiles::guess(const std::string& path, const Privacy& privacy, std::string_view bytes,
                        FunctionRef<bool()> has_time) try {
  constexpr size_t kStep = size_t{1} << 19U;
  early_.clear();
  if (is_stream(path) || !has_time()) return;
  early_request_ = {path, privacy};
  AtomicFile& file = early_.emplace_back(path, privacy, AtLink::ReplaceLink);
  file.expect(bytes.size());
  size_t done = 0;
  do file.guess(bytes.substr(0, done += kStep));
  while (done < bytes.size() && has_time());
} catch (const InputError&) {
  early_.clear();
}

bool StagedFiles::add_if_absent(AtomicFile& file, const std::string& path) {
  const Uninterrupted step;
  if (!file.commit_if_absent()) return false;
  made_.emplace_front(path);
  return true;
}

void StagedFiles::commit() {
  if (!files_.empty()) files_.back().close();
  // Nothing old may go before all that is new would survive a power cut.
  if (!retired_.empty() || std::ranges::any_of(files_, &AtomicFile::replaces_a_file)) {
    for (const AtomicFile& file : files_) file.sync();
    for (const Leftover& made : made_) {
      sync_to_disk(made.path());
      sync_to_disk(folder_of(made.path()).string());
    }
  }
  const Uninterrupted step;
  // If a later file cannot take its name, the earlier ones still need these.
  for (AtomicFile& file : files_) {
    file.rename();
    for (; !made_.empty(); made_.pop_front()) made_.front().keep();
  }
  for (const std::string& path : retired_) {
    std::error_code error;
    fs::remove(path, error);
    if (error && error != std::errc::directory_not_empty)
      throw InputError(format("cannot remove the outdated {}: {}", quote(path), error.message()));
  }
}

}  // namespace sw

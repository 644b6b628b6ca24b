#include "support/atomic_file.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "support/error.h"
#include "support/paths.h"
#include "support/system/process.h"
#include "support/text.h"

namespace sw {
namespace {

/// Takes a step, and names the file if the system refuses it.
template <class Step>
auto writing(const std::string& path, const Step& step) {
  try {
    return step();
  } catch (const std::system_error& error) {
    throw InputError(format("cannot write {}: {}", quote(path), error.code().message()));
  }
}

}  // namespace

AtomicFile::AtomicFile(std::string path, const Privacy& privacy, AtLink at_link)
    : path_(std::move(path)), target_(path_) {
  writing(path_, [&] { open(privacy, at_link); });
}

void AtomicFile::open(const Privacy& privacy, AtLink at_link) {
  if (is_stream(path_)) {
    file_ = os::File::to_append(path_);
    return;
  }
  std::error_code error;
  const std::filesystem::file_status old = std::filesystem::status(path_, error);
  const bool exists = std::filesystem::exists(old);
  if (error && (error != std::errc::no_such_file_or_directory || path_.empty())) throw std::system_error(error);
  if (std::filesystem::is_directory(old)) throw InputError(format("cannot write {}: it is a folder", quote(path_)));

  const bool is_link = os::is_link(path_);
  if (!exists || (is_link && at_link == AtLink::ReplaceLink)) {
    Privacy narrowed = privacy;
    narrowed.narrow(Privacy::of(path_));
    open_temporary(narrowed);
    return;
  }
  os::check_writable(path_);
  if (is_link) target_ = os::real_path(path_);
  open_temporary({Privacy::Readers::Owner});
  file_.copy_permissions(target_, privacy);
}

void AtomicFile::open_temporary(const Privacy& privacy) {
  static std::atomic<unsigned> count;
  const Uninterrupted step;
  while (!file_) {
    const std::string name = format(".shapewright-{}-{}.tmp", os::process_id(), count++);
    std::string path = std::filesystem::path(target_).replace_filename(name).string();
    file_ = os::File::create(path, privacy);
    if (file_) temporary_.emplace(std::move(path));
  }
}

void AtomicFile::expect(uint64_t size) const {
  constexpr uint64_t kWorthwhileBytes = uint64_t{1} << 20U;
  if (temporary_ && size >= kWorthwhileBytes) file_.set_aside(size);
}

void AtomicFile::write(std::span<const std::string_view> pieces) {
  writing(path_, [&] { guessed_.empty() ? file_.write(pieces) : write_over_guess(pieces); });
}

void AtomicFile::guess(std::string_view start) {
  const std::string_view more = start.substr(guessed_.size());
  writing(path_, [&] { file_.write(std::span(&more, 1)); });
  guessed_ = start;
}

void AtomicFile::write_over_guess(std::span<const std::string_view> pieces) {
  file_.seek(written_);
  std::vector<std::string_view> unwritten;
  for (std::string_view piece : pieces) {
    if (written_ < guessed_.size() && piece.data() == &guessed_[written_]) {
      const size_t known = std::min(piece.size(), guessed_.size() - written_);
      file_.write(std::exchange(unwritten, {}));
      file_.seek(written_ += known);
      piece.remove_prefix(known);
    }
    unwritten.push_back(piece);
    written_ += piece.size();
  }
  file_.write(unwritten);
}

void AtomicFile::commit() {
  close();
  if (replaces_a_file()) sync();
  rename();
}

bool AtomicFile::commit_if_absent() {
  close();
  const Uninterrupted step;
  // Creating the name claims it against other writers, on any file system.
  const bool is_claimed = writing(path_, [&] { return static_cast<bool>(os::File::create(path_, {})); });
  if (is_claimed) rename();
  return is_claimed;
}

void AtomicFile::close() {
  writing(path_, [&] {
    if (!std::exchange(guessed_, {}).empty()) {
      file_.seek(written_);
      file_.end_here();
    }
    file_.close();
  });
}

bool AtomicFile::replaces_a_file() const { return temporary_ && is_taken(target_); }

void AtomicFile::sync() const {
  if (temporary_) writing(path_, [&] { os::sync(temporary_->path()); });
}

void AtomicFile::rename() {
  if (!temporary_) return;
  const Uninterrupted step;
  writing(path_, [&] { os::rename(temporary_->path(), target_); });
  temporary_->keep();
  temporary_.reset();
}

void sync_to_disk(const std::string& path) {
  writing(path, [&] { os::sync(path); });
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace sw

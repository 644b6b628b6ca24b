#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "support/letter_case.h"
#include "support/system/file.h"
#include "support/system/windows_calls.h"
#include "support/system/windows_privacy.h"

namespace sw::os {
namespace {

/// As on other systems, an open file can be written, renamed and removed.
constexpr DWORD kSharedWithAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr std::string_view kDevicePrefix = R"(\\.\)";
constexpr std::string_view kVerbatimPrefix = R"(\\?\)";
constexpr std::string_view kVerbatimSharePrefix = R"(\\?\UNC\)";

using Handle = std::unique_ptr<void, decltype([](HANDLE handle) { ::CloseHandle(handle); })>;

HANDLE as_handle(intptr_t number) { return reinterpret_cast<HANDLE>(number); }

intptr_t taken_over(Handle handle) {
  if (!handle) fail();
  return reinterpret_cast<intptr_t>(handle.release());
}

/// Null if it cannot be opened.
Handle open(const std::string& path, DWORD access, DWORD flags = 0) {
  const HANDLE file = ::CreateFileW(wide(path).c_str(), access, kSharedWithAll, nullptr, OPEN_EXISTING, flags, nullptr);
  return Handle(file == INVALID_HANDLE_VALUE ? nullptr : file);
}

Handle duplicate(HANDLE original) {
  HANDLE copy = nullptr;
  ::DuplicateHandle(::GetCurrentProcess(), original, ::GetCurrentProcess(), &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
  return Handle(copy);
}

/// For a call that fills a buffer, or says how large that must be.
template <class Call>
std::string text_from(const Call& call) {
  std::wstring text(call(nullptr, 0), L'\0');
  const size_t length = call(text.data(), text.size());
  return length < text.size() ? narrow(text.substr(0, length)) : "";
}

/// `NUL` is `\\.\NUL`, in any folder.
std::string full_path(const std::string& path) {
  return text_from(
      [&](wchar_t* into, DWORD size) { return ::GetFullPathNameW(wide(path).c_str(), size, into, nullptr); });
}

bool is_device(const std::string& path) { return full_path(path).starts_with(kDevicePrefix); }

/// Opens a file or a folder for questions alone. A pipe would take that for its one client.
Handle look_at(const std::string& path, DWORD flags = 0) {
  return is_device(path) ? nullptr : open(path, FILE_READ_ATTRIBUTES, FILE_FLAG_BACKUP_SEMANTICS | flags);
}

FileStatus status_from(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION about{};
  if (::GetFileType(file) != FILE_TYPE_DISK || !::GetFileInformationByHandle(file, &about)) return {};
  const auto joined = [](uint64_t high, uint64_t low) { return high << 32U | low; };
  const bool is_folder = (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  const FILETIME written = about.ftLastWriteTime;
  return {.kind = is_folder ? FileStatus::Kind::Folder : FileStatus::Kind::Plain,
          .size = joined(about.nFileSizeHigh, about.nFileSizeLow),
          .names = about.nNumberOfLinks,
          .written = static_cast<int64_t>(joined(written.dwHighDateTime, written.dwLowDateTime)),
          .identity = {about.dwVolumeSerialNumber, joined(about.nFileIndexHigh, about.nFileIndexLow)}};
}

bool is_plain_file(const std::string& path) { return status_of(path).value_or(FileStatus{}).is_plain(); }

bool move_file(const std::string& from, const std::string& to, DWORD flags = 0) {
  return ::MoveFileExW(wide(from).c_str(), wide(to).c_str(), flags | MOVEFILE_WRITE_THROUGH);
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  if (is_device(path)) return FileStatus{};
  const Handle file = look_at(path);
  return file ? std::optional(status_from(file.get())) : std::nullopt;
}

Privacy privacy_of(const std::string& path) {
  const bool is_private = is_plain_file(path) && Permissions::of(path).are_private();
  return {is_private ? Privacy::Readers::Owner : Privacy::Readers::Anyone};
}

bool is_link(const std::string& path) {
  const Handle file = look_at(path, FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO about{};
  // Other reparse points, such as the files of a cloud drive, stand for no other name.
  return file && ::GetFileInformationByHandleEx(file.get(), FileAttributeTagInfo, &about, sizeof about) &&
         (about.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(about.ReparseTag);
}

std::string real_path(const std::string& path) {
  const Handle file = look_at(path);
  if (!file) return "";
  const std::string real =
      text_from([&](wchar_t* into, DWORD size) { return ::GetFinalPathNameByHandleW(file.get(), into, size, 0); });
  if (real.starts_with(kVerbatimSharePrefix)) return R"(\\)" + real.substr(kVerbatimSharePrefix.size());
  // The drivers of some virtual drives cannot tell.
  return real.starts_with(kVerbatimPrefix) ? real.substr(kVerbatimPrefix.size()) : full_path(path);
}

bool is_standard_output(const std::string& path) {
  if (path == kStandardOutputPath) return true;
  const std::optional<FileStatus> file = status_of(path);
  return file && file->is_plain() && status_from(::GetStdHandle(STD_OUTPUT_HANDLE)).identity == file->identity;
}

bool is_stream(const std::string& path) { return is_device(path) || is_standard_output(path); }

bool is_null_device(const std::string& path) { return lower_case(full_path(path)) == R"(\\.\nul)"; }

bool ignores_letter_case() { return true; }

void discard(const std::string& path) {
  if (!::DeleteFileW(wide(path).c_str())) ::RemoveDirectoryW(wide(path).c_str());
}

void rename(const std::string& from, const std::string& to) {
  if (move_file(from, to, MOVEFILE_REPLACE_EXISTING)) return;
  const std::error_code refusal = last_error();
  // A file that is open, as a model is that is rewritten in place, cannot be replaced. It can step aside, and go once
  // it is closed.
  const std::string aside = from + ".old";
  if (!is_plain_file(to) || !move_file(to, aside)) throw std::system_error(refusal);
  if (!move_file(from, to)) {
    move_file(aside, to);
    throw std::system_error(refusal);
  }
  open(aside, DELETE, FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
}

void sync(const std::string& path) {
  // Names are written through as they are given.
  if (status_of(path).value_or(FileStatus{}).kind == FileStatus::Kind::Folder) return;
  const Handle file = open(path, GENERIC_WRITE);
  if (!file || !::FlushFileBuffers(file.get())) fail();
}

void check_writable(const std::string& path) {
  if (!open(path, GENERIC_WRITE)) fail();
}

File File::to_read(const std::string& path) { return File(taken_over(open(path, GENERIC_READ))); }

File File::to_append(const std::string& path) {
  return File(
      taken_over(is_standard_output(path) ? duplicate(::GetStdHandle(STD_OUTPUT_HANDLE)) : open(path, GENERIC_WRITE)));
}

File File::create(const std::string& path, const Privacy& privacy) {
  const bool is_private = privacy.readers != Privacy::Readers::Anyone;
  Permissions permissions = is_private ? Permissions::for_this_user() : Permissions();
  SECURITY_ATTRIBUTES attributes{sizeof attributes, permissions.descriptor(), FALSE};
  const HANDLE file = ::CreateFileW(wide(path).c_str(), GENERIC_WRITE | (is_private ? WRITE_DAC : 0), kSharedWithAll,
                                    &attributes, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE && ::GetLastError() != ERROR_FILE_EXISTS) fail();
  return File(reinterpret_cast<intptr_t>(file));
}

FileStatus File::status() const { return status_from(as_handle(handle_)); }

size_t File::read(std::span<char> into) const {
  DWORD count = 0;
  const bool is_read =
      ::ReadFile(as_handle(handle_), into.data(), std::min(into.size(), kMaxBytesInCall), &count, nullptr);
  if (!is_read && ::GetLastError() != ERROR_BROKEN_PIPE) fail();
  return count;
}

bool File::read_at(uint64_t offset, std::span<char> into) const {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  DWORD count = 0;
  return into.size() <= kMaxBytesInCall && ::ReadFile(as_handle(handle_), into.data(), into.size(), &count, &place) &&
         count == into.size();
}

void File::set_aside(uint64_t /*size*/) const {}

void File::write(std::span<const std::string_view> pieces) const {
  // There is no call that gathers, and a model has thousands of small pieces.
  constexpr size_t kGatheredBytes = size_t{1} << 16U;
  std::string gathered;
  for (const std::string_view piece : pieces) {
    if (gathered.size() + piece.size() <= kGatheredBytes) {
      gathered += piece;
      continue;
    }
    if (!write_all(as_handle(handle_), gathered) || !write_all(as_handle(handle_), piece)) fail();
    gathered.clear();
  }
  if (!write_all(as_handle(handle_), gathered)) fail();
}

void File::seek(uint64_t offset) const {
  LARGE_INTEGER place;
  place.QuadPart = static_cast<LONGLONG>(offset);
  if (!::SetFilePointerEx(as_handle(handle_), place, nullptr, FILE_BEGIN)) fail();
}

void File::end_here() const {
  if (!::SetEndOfFile(as_handle(handle_))) fail();
}

void File::copy_permissions(const std::string& other, const Privacy& privacy) const {
  if (privacy.readers != Privacy::Readers::Anyone) return;
  if (Permissions old = Permissions::of(other); old.descriptor())
    ::SetKernelObjectSecurity(as_handle(handle_), DACL_SECURITY_INFORMATION, old.descriptor());
}

void File::close() {
  if (!release()) fail();
}

bool File::release() noexcept {
  return handle_ == kClosed || ::CloseHandle(as_handle(std::exchange(handle_, kClosed)));
}

/// A file that has stepped aside goes when its last handle closes, and cannot while it is mapped. So one stays open.
Mapping::Mapping(const File& file, size_t size) : file_(taken_over(duplicate(as_handle(file.handle_)))) {
  const Handle section(::CreateFileMappingW(as_handle(file_.handle_), nullptr, PAGE_READONLY, 0, 0, nullptr));
  const void* start = section ? ::MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, size) : nullptr;
  if (!start) fail();
  bytes_ = {static_cast<const char*>(start), size};
}

Mapping::~Mapping() { ::UnmapViewOfFile(bytes_.data()); }

void Mapping::load(size_t /*offset*/, size_t /*size*/) const {}

/// Unlocking pages that are not locked takes them out of the working set.
void Mapping::release(size_t offset, size_t size) const {
  ::VirtualUnlock(const_cast<char*>(bytes_.data()) + offset, size);
}

}  // namespace sw::os

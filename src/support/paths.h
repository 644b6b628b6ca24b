// What a path stands for. None of these fails: a path that cannot be looked at is none of the things asked about.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sw {

inline constexpr std::string_view kStandardOutputPath = "/dev/stdout";

/// Under any name, that of the file to which the shell has sent it included.
bool is_standard_output(const std::string& path);
/// Whether it can only be written in place, and has no folder for other files: a device, a pipe, or an open descriptor.
bool is_stream(const std::string& path);
/// Whether what is written to it is thrown away.
bool is_null_device(const std::string& path);

/// Whether the name is in use, if only by a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);
/// Whether both lead to one file, or would once it is made.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);
/// `.` for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& path);
/// Whether a path that should be relative to a folder leads out of it, links aside.
bool climbs_out(const std::filesystem::path& relative);
/// Whether `file` really lies in or below the folder of `anchor`. An anchor that is itself a link, as in a download
/// cache, has two folders: the link's and the file's.
bool lies_beside(const std::filesystem::path& file, const std::filesystem::path& anchor);

}  // namespace sw

// Standard output and standard error.
#pragma once

#include <cstdio>
#include <string_view>

namespace sw::cli {

class Stream {
 public:
  explicit Stream(std::FILE* file);

  bool is_terminal() const { return is_terminal_; }
  /// On a terminal, unless NO_COLOR or TERM says otherwise.
  bool takes_colour() const;
  /// Throws an InputError if it cannot. A reader that has gone, as `head` does, wanted no more: that is no error.
  void write(std::string_view text) const;
  /// On a terminal, keeps `2 of 5 models done` on the last line, until all are.
  void show_progress(size_t done, size_t total, std::string_view things) const;
  void clear_progress() const;

 private:
  std::FILE* file_;
  bool is_terminal_;
};

}  // namespace sw::cli

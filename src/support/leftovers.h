// Files that must not outlive a job that fails or is interrupted. An exception removes them through their
// destructors, and a signal through `end_cleanly_on_signals`. Only a kill that cannot be caught leaves one behind.
#pragma once

#include <list>
#include <string>

namespace sw {

/// While one of these exists, an interrupt waits: the steps in its scope happen all or not at all. They may nest.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

/// A file or an empty folder that is removed unless it is kept. Make both within one `Uninterrupted`.
class Leftover {
 public:
  explicit Leftover(std::string path);
  Leftover(const Leftover&) = delete;
  Leftover& operator=(const Leftover&) = delete;
  ~Leftover();

  const std::string& path() const { return *entry_; }
  /// Holds against an interrupt once this object is gone, so let it go in the same `Uninterrupted`.
  void keep() { is_kept_ = true; }

 private:
  std::list<std::string>::iterator entry_;
  bool is_kept_ = false;
};

/// For a program's `main`, since a library leaves signals to its host. An interrupt removes the leftovers, and then
/// takes its usual course. A mapped file that is cut short ends the process with a message and `status`. A closed pipe
/// or a file past its size limit fails the one write.
void end_cleanly_on_signals(int status);

}  // namespace sw

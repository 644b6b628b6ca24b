// The files that a command line names, held against each other before any work: no output may destroy an input, a
// model or another output. `check --json *.onnx` is the usual way to ask for that.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace sw::cli {

struct NamedFile {
  std::string flag;
  std::string path;
  FileUse use;
};

/// Throws an InputError that names the clash.
void check_outputs(std::span<const NamedFile> files, std::span<const std::string> models);

/// Whether one of them is written to standard output as a file, and not printed as `-` is.
bool takes_standard_output(std::span<const NamedFile> files);

}  // namespace sw::cli

// What a subcommand provides. The driver adds the options that all share, loads each model, and prints each report.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/model.h"
#include "shapewright/options.h"
#include "shapewright/report.h"

namespace sw::cli {

/// What becomes of the file that a flag names.
enum class FileUse : uint8_t { None, Read, WriteReport, WriteModel };

struct Flag {
  std::string_view names;        ///< `-o`, `--skip`, or several with commas.
  std::string_view placeholder;  ///< `FILE`
  std::string_view help;
  bool required = false;
  bool single_model = false;  ///< It names something to write, so it is refused with several models.
  FileUse file = FileUse::None;
};

/// The `-o` of a command that writes a model.
constexpr Flag model_output(std::string_view placeholder, std::string_view help) {
  return {.names = "-o", .placeholder = placeholder, .help = help, .single_model = true, .file = FileUse::WriteModel};
}

constexpr Flag file_flag(std::string_view names, FileUse use, std::string_view help) {
  return {.names = names, .placeholder = "FILE", .help = help, .file = use};
}

/// Binds flags to variables, which are set before anything runs.
class Flags {
 public:
  virtual ~Flags() = default;

  virtual void add(const Flag& flag, bool& target) = 0;
  virtual void add(const Flag& flag, std::string& target) = 0;
  /// One value each time that the flag is given.
  virtual void add(const Flag& flag, std::vector<std::string>& target) = 0;
  /// An argument that follows the model's path. The command then takes one model only.
  virtual void add_operand(const Flag& flag, std::string& target) = 0;
};

struct Help {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;  ///< Lines indented by two spaces.
};

class Command {
 public:
  virtual ~Command() = default;

  virtual Help help() const = 0;
  virtual void declare(Flags& flags) = 0;
  /// Called if there is only one model. Its run may then show progress, and use so many threads; 0 is one for each
  /// core.
  virtual void run_alone(unsigned /*threads*/) {}
  /// Does the job, files included. It may run on several threads at once, and then prints nothing.
  virtual shapewright::Report run(const shapewright::Model& model, const shapewright::Options& options) const = 0;
  /// The same for a model that is still to be read.
  virtual shapewright::Report read_and_run(const std::string& path, std::string_view format,
                                           const shapewright::Options& options) const {
    return run(shapewright::Model::map(path, format), options);
  }
};

/// Flags that several commands share, and that act on the finished report.
class Extension {
 public:
  virtual ~Extension() = default;

  virtual void declare(Flags& flags, std::string_view command) = 0;
  virtual void apply(shapewright::Report& report) const = 0;
};

}  // namespace sw::cli

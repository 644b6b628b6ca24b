#include "cli/commands.h"
#include "shapewright/error.h"
#include "shapewright/page.h"
#include "support/atomic_file.h"

namespace sw::cli {
namespace {

class HtmlExtension final : public Extension {
 public:
  void declare(Flags& flags, std::string_view /*command*/) override {
    flags.add({.names = "--html",
               .placeholder = "FILE",
               .help = "Write the report as one page that works offline",
               .single_model = true,
               .file = FileUse::WriteReport},
              path_);
  }

  void apply(shapewright::Report& report) const override {
    if (path_ == "-") throw shapewright::InputError("--html takes a file, and cannot write to standard output");
    if (!path_.empty()) write_file(path_, shapewright::html_page(report));
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Extension> html_extension() { return std::make_unique<HtmlExtension>(); }

}  // namespace sw::cli

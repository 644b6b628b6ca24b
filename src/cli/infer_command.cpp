#include "api/infer.h"
#include "cli/commands.h"

namespace sw::cli {
namespace {

class Infer final : public Command {
 public:
  Help help() const override {
    return {"infer", "Derive each tensor's type, shape, bounds and values",
            "  shapewright infer model.onnx\n"
            "  shapewright infer model.onnx --dim batch=1..8 --dim seq=1..512 -o shaped.onnx\n"
            "  shapewright infer model.onnx --input image:batch,3,height,width --json report.json\n"
            "  shapewright infer models/*.onnx --json -\n"};
  }

  void declare(Flags& flags) override {
    flags.add(model_output("MODEL", "Write the model with the derived shapes"), path_);
    flags.add({"--rename-outputs", "", "With -o, replace the file's names for output sizes by their expressions"},
              annotate_.rename_outputs);
  }

  shapewright::Report run(const shapewright::Model& model, const shapewright::Options& options) const override {
    return path_.empty() ? infer(model, options) : infer_and_save(model, options, path_, annotate_);
  }

  shapewright::Report read_and_run(const std::string& path, std::string_view format,
                                   const shapewright::Options& options) const override {
    return path_.empty() ? Command::read_and_run(path, format, options)
                         : infer_file_and_save(path, format, options, path_, annotate_);
  }

 private:
  std::string path_;
  shapewright::AnnotateOptions annotate_;
};

}  // namespace

std::unique_ptr<Command> infer_command() { return std::make_unique<Infer>(); }

}  // namespace sw::cli

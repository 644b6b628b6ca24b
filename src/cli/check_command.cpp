#include "cli/commands.h"
#include "report/report.h"
#include "shapewright/check.h"
#include "support/atomic_file.h"

namespace sw::cli {
namespace {

class Check final : public Command {
 public:
  Help help() const override {
    return {"check", "Find the input sizes that a model accepts, and whether it accepts all of yours",
            "  shapewright check model.onnx\n"
            "  shapewright check model.onnx --dim height=32..1024:32 --dim width=32..1024:32\n"
            "  shapewright check model.onnx --minShapes=ids:1x1 --optShapes=ids:4x128 --maxShapes=ids:8x512\n"
            "  shapewright check model.onnx --profile sizes.json --emit trtexec\n"};
  }

  void declare(Flags& flags) override {
    flags.add({"--emit", "TOOL", "Print flags for trtexec or atc whose sizes are valid"}, options_.emit);
  }

  shapewright::Report run(const shapewright::Model& model, const shapewright::Options& options) const override {
    return shapewright::check(model, options, options_);
  }

 private:
  shapewright::CheckOptions options_;
};

class Explain final : public Command {
 public:
  Help help() const override {
    return {"explain", "Say why a tensor has its shape, or why that is not known",
            "  shapewright explain model.onnx logits\n"
            "  shapewright explain model.onnx /decoder/Concat_output_0 --dot sizes.dot\n"};
  }

  void declare(Flags& flags) override {
    flags.add_operand({"TENSOR", "", "a tensor's name, or a node's for its first result"}, tensor_);
    flags.add(file_flag("--dot", FileUse::WriteReport,
                        "Write the nodes that made its sizes, for Graphviz; - is standard output"),
              dot_);
  }

  shapewright::Report run(const shapewright::Model& model, const shapewright::Options& options) const override {
    const shapewright::Explanation explanation = shapewright::explain(model, tensor_, options);
    if (dot_ == "-")
      explanation.report.internal().bare_text = explanation.dot;
    else if (!dot_.empty())
      write_file(dot_, explanation.dot);
    return explanation.report;
  }

 private:
  std::string tensor_;
  std::string dot_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }
std::unique_ptr<Command> explain_command() { return std::make_unique<Explain>(); }

}  // namespace sw::cli

#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/opset_flag.h"
#include "shapewright/pieces.h"

namespace sw::cli {
namespace {

class PadCommand final : public Command {
 public:
  Help help() const override {
    return {"pad", "Write a model that takes every size, by padding its inputs and cropping its outputs",
            "  shapewright pad unet.onnx -o any-size.onnx\n"
            "  shapewright pad unet.onnx --mode reflect --dim height=1..2160 --dim width=1..3840 -o any-size.onnx\n"
            "  shapewright pad gears.onnx -o any-length.onnx\n"};
  }

  void declare(Flags& flags) override {
    flags.add(model_output("MODEL", "Where to write the result; without it, only the report is printed"), path_);
    flags.add({"--mode", "MODE", "What to pad with: zeros (the default), edge or reflect"}, mode_);
    opset_.declare(flags);
  }

  shapewright::Report run(const shapewright::Model& model, const shapewright::Options& options) const override {
    shapewright::Report report = shapewright::pad(model, options, {mode_, opset_.value()});
    if (report.status() == shapewright::Status::Done && !path_.empty()) save_annotated(report, path_);
    return report;
  }

 private:
  std::string path_;
  std::string mode_ = shapewright::PadOptions().mode;
  OpsetFlag opset_;
};

class SplitCommand final : public Command {
 public:
  Help help() const override {
    return {"split", "Cut a model where sizes depend on data, so that its heavy pieces can be made static",
            "  shapewright split speech.onnx -o pieces\n"
            "  shapewright split model.onnx --at /encoder/Add_output_0 -o pieces\n"};
  }

  void declare(Flags& flags) override {
    flags.add(model_output("FOLDER", "Where to write piece-0.onnx, piece-1.onnx, ..."), path_);
    flags.add({"--at", "TENSOR", "Cut at this tensor instead; give it once for each"}, at_);
    opset_.declare(flags);
  }

  shapewright::Report run(const shapewright::Model& model, const shapewright::Options& options) const override {
    const shapewright::Pieces result = shapewright::split(model, options, {at_, opset_.value()});
    if (result.report.status() == shapewright::Status::Done && !path_.empty()) save_pieces(result, path_);
    return result.report;
  }

 private:
  std::string path_;
  std::vector<std::string> at_;
  OpsetFlag opset_;
};

}  // namespace

std::unique_ptr<Command> pad_command() { return std::make_unique<PadCommand>(); }
std::unique_ptr<Command> split_command() { return std::make_unique<SplitCommand>(); }

}  // namespace sw::cli

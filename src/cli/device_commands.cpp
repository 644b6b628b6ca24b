#include <utility>

#include "cli/commands.h"
#include "cli/device_flags.h"
#include "shapewright/device.h"

namespace sw::cli {
namespace {

using shapewright::Model;
using shapewright::Options;
using shapewright::Report;

class LayoutCommand : public Command {
 public:
  Help help() const override {
    return {"layout", "Device layouts, padded shapes, conversions, and the static/dynamic split",
            "  shapewright layout model.onnx --target ascend --dim batch=1..8\n"
            "  shapewright layout model.onnx --target ascend --precision fp16 --io-layout image:NC1HWC0\n"
            "  shapewright layout model.onnx --target nchw8c -o device.onnx"};
  }

  void declare(Flags& flags) override {
    device_.declare(flags);
    flags.add(model_output("MODEL", "Write an ONNX model in which tensors travel in their device shapes"), output_);
  }

  Report run(const Model& model, const Options& options) const override {
    if (output_.empty()) return shapewright::layout(model, options, device_.options());
    return save_build(shapewright::layout_model(model, options, device_.options()), output_);
  }

 private:
  DeviceFlags device_;
  std::string output_;
};

class PlanCommand : public Command {
 public:
  Help help() const override {
    return {"plan", "The most memory that any allowed size needs, and each tensor's place in it",
            "  shapewright plan model.onnx --dim batch=1..8 --dim seq=1..512\n"
            "  shapewright plan model.onnx --dim seq=1..512 --budget 2GiB --maximize batch\n"
            "  shapewright plan model.onnx --dim batch=1..8 --target ascend --precision fp16\n"
            "  shapewright plan model.tflite -o planned.tflite"};
  }

  void declare(Flags& flags) override {
    device_.declare(flags);
    flags.add({"--budget", "BYTES", "Fail unless the arena, weights and inputs fit in this, such as 2GiB"},
              plan_.budget);
    flags.add({"--maximize", "SYMBOL", "Find this symbol's largest size within the budget"}, plan_.maximize);
    flags.add({"--limit", "SYMBOL=HIGH", "Assume a bound on a size that depends on data"}, plan_.limits);
    flags.add(model_output("MODEL", "Write a .tflite file with the plan, for TensorFlow Lite Micro"), output_);
  }

  Report run(const Model& model, const Options& options) const override {
    if (output_.empty()) return shapewright::plan(model, options, device_.options(), plan_);
    if (device_.is_given() || !plan_.budget.empty() || !plan_.maximize.empty() || !plan_.limits.empty())
      throw shapewright::InputError("plan -o plans for TensorFlow Lite Micro, and takes no target, budget or limit");
    return shapewright::save_plan(model, options, output_);
  }

 private:
  DeviceFlags device_;
  shapewright::PlanOptions plan_;
  std::string output_;
};

class DeviceExtension : public Extension {
 public:
  void declare(Flags& flags, std::string_view command) override {
    if (command == "infer" || command == "check" || command == "explain") device_.declare(flags);
  }

  void apply(Report& report) const override {
    if (device_.is_given()) shapewright::add_device_views(report, device_.options());
  }

 private:
  DeviceFlags device_;
};

}  // namespace

std::unique_ptr<Command> layout_command() { return std::make_unique<LayoutCommand>(); }
std::unique_ptr<Command> plan_command() { return std::make_unique<PlanCommand>(); }
std::unique_ptr<Extension> device_extension() { return std::make_unique<DeviceExtension>(); }

}  // namespace sw::cli

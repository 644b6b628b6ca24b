#include "cli/device_commands.h"

#include <utility>

#include "shapewright/device.h"

namespace sw::cli {
namespace {

using shapewright::Model;
using shapewright::Options;
using shapewright::Report;

class DeviceFlags {
 public:
  void declare(Flags& flags) {
    flags.add({"--target", "NAME", "cpu, ascend, nhwc, nchw8c, or a target's JSON file"}, given_.target);
    flags.add({"--precision", "NAME", "The device's dtypes: fp16, bf16, int32, or one of the target's own"},
              given_.precision);
    flags.add({"--io-layout", "NAME:LAYOUT", "Fix the layout of an input or output"}, given_.io_layouts);
  }

  bool is_given() const { return !given_.target.empty() || !given_.precision.empty() || !given_.io_layouts.empty(); }

  shapewright::DeviceOptions options() const {
    shapewright::DeviceOptions device = given_;
    if (device.target.empty()) device.target = shapewright::DeviceOptions().target;
    return device;
  }

 private:
  shapewright::DeviceOptions given_{.target = ""};
};

Report save(const shapewright::DeviceBuild& build, const std::string& path) {
  if (build.model && !path.empty()) build.model->save(path);
  return build.report;
}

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
    flags.add({.names = "-o",
               .placeholder = "MODEL",
               .help = "Write an ONNX model in which tensors travel in their device shapes",
               .single_model = true},
              output_);
  }

  Report run(const Model& model, const Options& options) const override {
    if (output_.empty()) return shapewright::layout(model, options, device_.options());
    return save(shapewright::layout_model(model, options, device_.options()), output_);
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
            "  shapewright plan model.onnx --dim batch=1..8 --target ascend --precision fp16"};
  }

  void declare(Flags& flags) override {
    device_.declare(flags);
    flags.add({"--budget", "BYTES", "Fail unless the arena, weights and inputs fit in this, such as 2GiB"},
              plan_.budget);
    flags.add({"--maximize", "SYMBOL", "Find this symbol's largest size within the budget"}, plan_.maximize);
    flags.add({"--limit", "SYMBOL=HIGH", "Assume a bound on a size that depends on data"}, plan_.limits);
  }

  Report run(const Model& model, const Options& options) const override {
    return shapewright::plan(model, options, device_.options(), plan_);
  }

 private:
  DeviceFlags device_;
  shapewright::PlanOptions plan_;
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

/// Passes flags on, and notes the variable that `-o` is bound to.
class OutputFinder : public Flags {
 public:
  explicit OutputFinder(Flags& flags) : flags_(flags) {}

  void add(const Flag& flag, bool& target) override { flags_.add(flag, target); }
  void add(const Flag& flag, std::string& target) override {
    if (flag.names.starts_with("-o")) output = &target;
    flags_.add(flag, target);
  }
  void add(const Flag& flag, std::vector<std::string>& target) override { flags_.add(flag, target); }
  void add_operand(const Flag& flag, std::string& target) override { flags_.add_operand(flag, target); }

  const std::string* output = nullptr;

 private:
  Flags& flags_;
};

class UnknownRank : public Command {
 public:
  explicit UnknownRank(std::unique_ptr<Command> generalize) : generalize_(std::move(generalize)) {}

  Help help() const override { return generalize_->help(); }

  void declare(Flags& flags) override {
    OutputFinder finder(flags);
    generalize_->declare(finder);
    output_ = finder.output;
    flags.add({"--unknown-rank", "", "Make one build for all shapes on --target, and repair nothing"}, is_wanted_);
    device_.declare(flags);
  }

  Report run(const Model& model, const Options& options) const override {
    if (is_wanted_) return save(shapewright::generalize_unknown_rank(model, options, device_.options()), *output_);
    if (device_.is_given()) throw shapewright::InputError("generalize takes a target only with --unknown-rank");
    return generalize_->run(model, options);
  }

 private:
  std::unique_ptr<Command> generalize_;
  const std::string* output_ = nullptr;
  bool is_wanted_ = false;
  DeviceFlags device_;
};

}  // namespace

std::unique_ptr<Command> layout_command() { return std::make_unique<LayoutCommand>(); }
std::unique_ptr<Command> plan_command() { return std::make_unique<PlanCommand>(); }
std::unique_ptr<Extension> device_extension() { return std::make_unique<DeviceExtension>(); }
std::unique_ptr<Command> with_unknown_rank(std::unique_ptr<Command> generalize) {
  return std::make_unique<UnknownRank>(std::move(generalize));
}

}  // namespace sw::cli

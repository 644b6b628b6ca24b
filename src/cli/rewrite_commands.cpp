#include "cli/commands.h"
#include "cli/console.h"
#include "cli/device_flags.h"
#include "cli/opset_flag.h"
#include "rewrite/simplify/simplify.h"
#include "shapewright/rewrite.h"
#include "support/error.h"
#include "support/spelling.h"

namespace sw::cli {
namespace {

using shapewright::Options;
using shapewright::Report;

bool is_done(const Report& report) { return report.status() == shapewright::Status::Done; }

class PassFlags {
 public:
  void declare(Flags& flags) {
    flags.add({"--skip", "PASS", skip_help_}, skip_);
    flags.add({"--fold-limit", "BYTES",
               "The largest constant that folding may add (default: 1048576, and 5% of the model in all)"},
              fold_limit_);
    opset_.declare(flags);
  }

  shapewright::SimplifyOptions options() const {
    const std::optional<int64_t> limit = to_integer(trim(fold_limit_));
    if (!fold_limit_.empty() && !limit)
      throw InputError(format("--fold-limit takes a number of bytes, not {}", quote(fold_limit_)));
    return {skip_, limit, opset_.value()};
  }

 private:
  std::string skip_help_ = format("Turn a pass off: {}", join(pass_names(), ", "));
  std::vector<std::string> skip_;
  std::string fold_limit_;
  OpsetFlag opset_;
};

class Simplify final : public Command {
 public:
  Help help() const override {
    return {"simplify", "Write the same model without the work that the facts make needless",
            "  shapewright simplify model.onnx -o simple.onnx\n"
            "  shapewright simplify model.onnx --dim batch=1..8 --dim seq=1..512 -o simple.onnx\n"
            "  shapewright simplify model.onnx --skip fuse -o simple.onnx\n"};
  }

  void declare(Flags& flags) override {
    flags.add(model_output("MODEL", "Where to write the result; without it, only the table is printed"), path_);
    flags.add({"--check", "", "First compare results in ONNX Runtime; needs the Python package's command"}, check_);
    passes_.declare(flags);
  }

  Report run(const shapewright::Model& model, const Options& options) const override {
    if (check_) throw InputError("--check comes with the Python package: pip install '.[verify]'");
    Report report = shapewright::simplify(model, options, passes_.options());
    if (is_done(report) && !path_.empty()) save_annotated(report, path_);
    return report;
  }

 private:
  std::string path_;
  bool check_ = false;
  PassFlags passes_;
};

class Specialize final : public Command {
 public:
  Help help() const override {
    return {"specialize", "Write one static model for each gear, that is, each choice of sizes",
            "  shapewright specialize model.onnx --gear batch=1,seq=128 --gear batch=4,seq=512 -o gears\n"
            "  shapewright specialize model.onnx --dim batch=1 --histogram requests.csv --buckets 4 -o gears\n"
            "  shapewright specialize model.onnx --input_shape image:-1,3,224,224 --dynamic_batch_size 1,4,8 -o gears\n"
            "  shapewright specialize model.onnx --gear batch=1 --gear batch=4 --single-file -o both.onnx\n"
            "  shapewright specialize llm --gear batch=1,seq=1,past=1023 --fixed-cache -o gears\n"};
  }

  void declare(Flags& flags) override {
    flags.add({"--gear", "S=N,S=N", "A size for each symbol; give it once for each gear"}, options_.gears);
    flags.add(file_flag("--histogram", FileUse::Read,
                        "Choose the gears for these requests: CSV with a column for each symbol, and perhaps count"),
              options_.histogram);
    flags.add({"--buckets", "K", "How many gears to choose for --histogram"}, buckets_);
    flags.add({"--emit", "TOOL", "Print the gears as flags for trtexec or atc"}, options_.emit);
    flags.add(model_output("FOLDER", "Where to write gear-0.onnx, gear-1.onnx, ...; with --single-file, the model"),
              path_);
    flags.add({"--single-file", "", "Write one ONNX model that picks the gear by its input sizes"},
              options_.single_file);
    flags.add({"--fixed-cache", "", "Give each cache output the shape of the input that it feeds"},
              options_.fixed_cache);
    flags.add({"--drop-unused-inputs", "", "Leave out the inputs that a gear does not read"},
              options_.drop_unused_inputs);
    passes_.declare(flags);
  }

  void run_alone(unsigned threads) override {
    options_.jobs = threads;
    options_.progress = [](size_t done, size_t total) { Stream(stderr).show_progress(done, total, "gears"); };
  }

  Report run(const shapewright::Model& model, const Options& options) const override {
    shapewright::SpecializeOptions wanted = options_;
    wanted.simplify = passes_.options();
    wanted.buckets = to_integer(trim(buckets_));
    if (!buckets_.empty() && !wanted.buckets)
      throw InputError(format("--buckets takes a number, not {}", quote(buckets_)));
    const shapewright::Specialized result = shapewright::specialize(model, options, wanted);
    if (!is_done(result.report) || path_.empty()) return result.report;
    if (wanted.single_file)
      save_annotated(result.report, path_);
    else
      save_gears(result, path_);
    return result.report;
  }

 private:
  std::string path_;
  std::string buckets_;
  shapewright::SpecializeOptions options_{.jobs = 1};
  PassFlags passes_;
};

class Generalize final : public Command {
 public:
  Help help() const override {
    return {"generalize", "Make a model that was exported at fixed sizes take the sizes of --input",
            "  shapewright generalize fixed.onnx --input image:batch,3,224,224 -o dynamic.onnx\n"
            "  shapewright generalize fixed.onnx --input ids:batch,seq --input mask:batch,seq -o dynamic.onnx\n"
            "  shapewright generalize fixed.onnx --input image:1,3,448,448 -o larger.onnx\n"};
  }

  void declare(Flags& flags) override {
    flags.add(model_output("MODEL", "Where to write the result; without it, only the repairs are listed"), path_);
    flags.add({"--reading", "[NODE=]N", "Take reading N of those listed for a node, or for all others"}, readings_);
    flags.add({"--unknown-rank", "", "Make one build for all shapes on --target, and repair nothing"}, unknown_rank_);
    device_.declare(flags);
    opset_.declare(flags);
  }

  Report run(const shapewright::Model& model, const Options& options) const override {
    if (unknown_rank_ && opset_.value())
      throw InputError("--unknown-rank takes no --opset; run simplify --opset first");
    if (unknown_rank_)
      return save_build(shapewright::generalize_unknown_rank(model, options, device_.options()), path_);
    if (device_.is_given()) throw InputError("generalize takes a target only with --unknown-rank");
    Report report = shapewright::generalize(model, options, {readings_, opset_.value()});
    if (is_done(report) && !path_.empty()) save_annotated(report, path_);
    return report;
  }

 private:
  std::string path_;
  std::vector<std::string> readings_;
  bool unknown_rank_ = false;
  DeviceFlags device_;
  OpsetFlag opset_;
};

}  // namespace

std::unique_ptr<Command> simplify_command() { return std::make_unique<Simplify>(); }
std::unique_ptr<Command> specialize_command() { return std::make_unique<Specialize>(); }
std::unique_ptr<Command> generalize_command() { return std::make_unique<Generalize>(); }

}  // namespace sw::cli

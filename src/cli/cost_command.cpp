#include "cli/commands.h"
#include "shapewright/cost.h"

namespace sw::cli {
namespace {

class CostCommand final : public Command {
 public:
  Help help() const override {
    return {"cost", "The arithmetic and the memory traffic of a run, as formulas of the input sizes",
            "  shapewright cost model.onnx\n"
            "  shapewright cost model.onnx --dim batch=1..8 --dim seq=1..512\n"
            "  shapewright cost model.onnx --dim batch=1 --dim seq=128 --all\n"};
  }

  void declare(Flags& /*flags*/) override {}

  shapewright::Report run(const shapewright::Model& model, const shapewright::Options& options) const override {
    return shapewright::cost(model, options).report;
  }
};

}  // namespace

std::unique_ptr<Command> cost_command() { return std::make_unique<CostCommand>(); }

}  // namespace sw::cli

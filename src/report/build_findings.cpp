#include "report/build_findings.h"

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/codes.h"
#include "graph/value_names.h"

namespace sw {
namespace {

constexpr size_t kMaxRefusedNames = 5;

class GeneralizedSection : public Section {
 public:
  explicit GeneralizedSection(int64_t accelerated) : accelerated_(accelerated) {}

  void write_text(TextWriter& out, Presenter& /*show*/) const override {
    out.line(format("Generalized: {} on the accelerator, all with kernels for dynamic shapes.",
                    counted(accelerated_, "node")));
    out.line("Only constants and variables keep a device shape.");
  }

 private:
  int64_t accelerated_;
};

}  // namespace

void warn_of_refusals(const LaidOutGraph& laid_out, Report& report) {
  std::map<std::string_view, std::vector<std::string>> tensors;
  for (const Refusal& refusal : laid_out.assignment.refusals)
    tensors[refusal.reason].push_back(quote(report.model()[refusal.value].name));
  for (const auto& [reason, names] : tensors)
    report.add({.code = Code::KeptOriginLayout,
                .message = format("{} left in the origin layout, since {}: {}", counted(std::ssize(names), "tensor"),
                                  reason, some_of(names, kMaxRefusedNames))});
}

void report_obstacles(const KernelSurvey& survey, const Target& target, Report& report) {
  if (survey.accelerated == 0)
    report.add({Severity::Error,
                Code::NotGeneralized,
                {},
                format("no operator runs on the accelerator of {}", quote(target.name))},
               {"name a target that has one with --target"});
  std::map<std::string_view, std::vector<NodeId>> by_operator;
  for (const NodeId id : survey.blocking) by_operator[report.model()[id].op].push_back(id);
  for (const auto& [op, nodes] : by_operator)
    report.add({Severity::Error, Code::NoDynamicKernel, nodes.front(),
                format("{} has no kernel for dynamic shapes on {}, which blocks {}", printable(op), quote(target.name),
                       counted(std::ssize(nodes), "node"))},
               {"`generalize` without --unknown-rank, or `specialize`, needs no such kernel"});
}

std::shared_ptr<const Section> generalized_section(int64_t accelerated) {
  return std::make_shared<GeneralizedSection>(accelerated);
}

}  // namespace sw

#include "report/messages.h"

#include <map>

namespace sw {
namespace {

constexpr size_t kShownInputs = 6;
constexpr int64_t kShownErrors = 10;
constexpr int64_t kShownWarnings = 3;

Ink ink_of(Severity severity) {
  return severity == Severity::Error ? Ink::Red : severity == Severity::Warning ? Ink::Yellow : Ink::Bold;
}

void write_message(const Report& report, const Diagnostic& diagnostic, Presenter& show, TextWriter& out) {
  const std::string label = out.paint(
      report.errors_are_limits && diagnostic.severity == Severity::Error ? Ink::Bold : ink_of(diagnostic.severity),
      format("{}:", label_of(report, diagnostic)));
  const std::string place = diagnostic.node ? show.node(diagnostic.node) + ": " : "";
  out.line(format("{} {}{}", label, place, diagnostic.message));
  if (shows_inputs(diagnostic)) {
    Presenter witness(report.model(), diagnostic.witness ? diagnostic.witness->facts : report.facts());
    std::vector<Row> rows;
    for (const ValueId input : shown_inputs(report.model(), diagnostic.node)) {
      Row& row = rows.emplace_back(tensor_row(report, show, input));
      const Tensor& tensor = witness.facts()[input];
      row[0] = quote(report.model()[input].name);
      row[1] = witness.type(tensor);
      row[2] = witness.details(tensor);
    }
    out.table(std::move(rows), kShownInputs);
  }
  for (const std::string& note : diagnostic.notes) out.line(format("  {} {}", out.paint(Ink::Bold, "note:"), note));
}

}  // namespace

std::string_view to_string(Severity severity) {
  return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

std::string_view label_of(const Report& report, const Diagnostic& diagnostic) {
  return report.errors_are_limits && diagnostic.severity == Severity::Error ? "limit" : to_string(diagnostic.severity);
}

bool shows_inputs(const Diagnostic& diagnostic) { return diagnostic.node && diagnostic.severity == Severity::Error; }

std::vector<ValueId> shown_inputs(const Model& model, NodeId node) {
  std::vector<ValueId> inputs;
  HashSet<ValueId> seen;
  for (const ValueId input : model[node].inputs)
    if (input && seen.insert(input).second) inputs.push_back(input);
  return inputs;
}

Row tensor_row(const Report& report, Presenter& show, ValueId value) {
  const Tensor& tensor = report.facts()[value];
  Row row{printable(report.model()[value].name), show.type(tensor), show.details(tensor)};
  for (const auto& section : report.sections)
    if (std::string remark = section->tensor_remark(show, value); !remark.empty()) row.push_back(std::move(remark));
  return row;
}

void write_messages(const Report& report, TextWriter& out) {
  Presenter show(report.model(), report.facts());
  std::map<std::pair<Severity, Code>, int64_t> counts;
  int64_t left_out = 0;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.is_minor && !out.lists_all()) continue;
    const int64_t most = diagnostic.severity == Severity::Error ? kShownErrors : kShownWarnings;
    if (++counts[{diagnostic.severity, diagnostic.code}] > most && !out.lists_all())
      ++left_out;
    else
      write_message(report, diagnostic, show, out);
  }
  if (left_out > 0)
    out.line(out.paint(Ink::Faint,
                       format("and {} of the same kinds (--all lists them)", counted(left_out, "more message"))));
}

}  // namespace sw

#include "report/explanation.h"

#include <map>
#include <set>

#include "check/wording.h"
#include "graph/value_names.h"

namespace sw {
namespace {

constexpr size_t kShownSteps = 12;
constexpr size_t kShownParts = 3;

std::string title_of(const Place& place) { return format("{} {}", place.is_element ? "element" : "axis", place.index); }

/// Lines of printable text as one string of the DOT language.
std::string dot_label(const std::vector<std::string>& lines) {
  const auto escaped = [](const std::string& line) {
    std::string text;
    for (const char c : line)
      text += c == '"' || c == '\\' ? std::string{'\\', c} : c == '&' ? "&amp;" : std::string{c};
    return text;
  };
  return '"' + join(lines, "\\n", escaped) + '"';
}

}  // namespace

std::string ExplanationSection::account(const SizeTrace& trace, const TraceStep& step, Presenter& show) const {
  const ValueId value = step.place.value;
  const std::string name = quote(model_[value].name);
  if (tracer_.is_input(value)) return format("{} of the input {}", title_of(step.place), name);
  if (tracer_.is_constant(value)) return format("{} of the constant {}", title_of(step.place), name);
  const NodeId node = model_[value].producer;
  if (!node) return format("{}, in {}", in_words(model_, step.place), show.node(model_[model_[value].graph].owner));

  const std::optional<SymbolId> symbol = step.size.symbol();
  if (symbol && analysis_.facts.kind_of(step.size.symbols()) != SymbolKind::Input) {
    const std::optional<Expr>& most = analysis_.facts.scope.symbol(*symbol).at_most;
    return cause_of(model_, *analysis_.table, analysis_.facts, *symbol).why +
           (most ? "; at most " + show.size(*most).text : "");
  }
  std::vector<std::string> parts;
  parts.reserve(step.sources.size() + step.constants.size());
  for (const size_t source : step.sources) parts.push_back(show.size(trace.steps[source].size).text);
  for (const ValueId constant : step.constants)
    parts.push_back(format("{} {}", quote(model_[constant].name), show.details(analysis_.facts[constant])));
  return format("made by {}{}{}", show.node(node), parts.empty() ? "" : " from ", some_of(parts, kShownParts));
}

void ExplanationSection::write_text(TextWriter& out, Presenter& show) const {
  const Tensor& tensor = analysis_.facts[found_.value];
  const NodeId producer = model_[found_.value].producer;
  const std::string details = show.details(tensor);
  out.heading(format("{} is {}{}", quote(model_[found_.value].name), show.type(tensor),
                     details.empty() ? "" : (tensor.static_shape() ? " " : ", within ") + details));
  if (producer && !tracer_.is_input(found_.value)) out.line("  computed by " + show.node(producer));

  for (const SizeTrace& trace : found_.traces) {
    std::vector<Row> rows;
    rows.reserve(trace.steps.size());
    for (const TraceStep& step : trace.steps) rows.push_back({show.size(step.size).text, account(trace, step, show)});
    out.heading(title_of(trace.place));
    out.table(std::move(rows), kShownSteps);
    if (trace.steps.size() == kMaxTraceSteps) out.line(format("  the trace stops after {} steps", kMaxTraceSteps));
  }
  if (!found_.cause) return;
  out.paragraph();
  out.line(format("It is not exact because {}.", found_.cause->why));
  if (!found_.cause->remedy.empty()) out.line(found_.cause->remedy);
}

void ExplanationSection::write_step(const SizeTrace& trace, const TraceStep& step, JsonWriter& json,
                                    Presenter& show) const {
  const NodeId node = model_[step.place.value].producer;
  json.begin_object();
  json.key("size").raw(show.as_json(step.size).value);
  json.key("tensor").string(model_[step.place.value].name);
  json.key(step.place.is_element ? "element" : "axis").integer(step.place.index);
  show.write_node(json.key("node"), node);
  json.key("from").array(step.sources, [&](size_t source) { json.integer(source); });
  json.key("text").string(account(trace, step, show));
  json.end_object();
}

void ExplanationSection::write_keys(JsonWriter& json, Presenter& show) const {
  json.key("explanation").begin_object();
  json.key("tensor").string(model_[found_.value].name);
  json.key("traces").array(found_.traces, [&](const SizeTrace& trace) {
    json.begin_object();
    json.key(trace.place.is_element ? "element" : "axis").integer(trace.place.index);
    json.key("steps").array(trace.steps, [&](const TraceStep& step) { write_step(trace, step, json, show); });
    json.end_object();
  });
  if (found_.cause) {
    json.key("cause").begin_object();
    show.write_node(json.key("node"), found_.cause->node);
    json.key("reason").string(found_.cause->why);
    json.key("remedy").string(found_.cause->remedy);
    json.end_object();
  }
  json.end_object();
}

std::string ExplanationSection::dot() const {
  Presenter show(model_, analysis_.facts);
  std::set<ValueId> values{found_.value};
  std::map<std::pair<ValueId, ValueId>, std::set<std::string>> edges;
  const auto connect = [&](ValueId from, ValueId to, const std::string& label) {
    values.insert({from, to});
    if (from != to) edges[{from, to}].insert(label);
  };
  for (const SizeTrace& trace : found_.traces) {
    connect(trace.steps[0].place.value, found_.value, show.size(trace.steps[0].size).text);
    for (const TraceStep& step : trace.steps) {
      for (const size_t source : step.sources)
        connect(trace.steps[source].place.value, step.place.value, show.size(trace.steps[source].size).text);
      for (const ValueId constant : step.constants)
        connect(constant, step.place.value, show.details(analysis_.facts[constant]));
    }
  }
  if (found_.cause && found_.cause->node)
    for (const ValueId output : model_[found_.cause->node].outputs)
      if (output && !values.contains(output) && found_.traces.empty()) connect(output, found_.value, "unknown");

  std::string text = "digraph sizes {\n  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica];\n";
  for (const ValueId value : values) {
    const bool is_source = tracer_.is_input(value) || tracer_.is_constant(value) || !model_[value].producer;
    std::vector<std::string> lines{printable(model_[value].name), show.type(analysis_.facts[value])};
    if (!is_source) lines.insert(lines.begin(), show.node(model_[value].producer));
    text += format("  v{} [label={}{}{}];\n", value.index(), dot_label(lines), is_source ? ", style=rounded" : "",
                   value == found_.value ? ", penwidth=2" : "");
  }
  for (const auto& [ends, labels] : edges)
    text += format("  v{} -> v{} [label={}];\n", ends.first.index(), ends.second.index(),
                   dot_label({labels.begin(), labels.end()}));
  return text + "}\n";
}

}  // namespace sw

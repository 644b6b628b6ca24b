#include "report/explanation.h"

#include <map>
#include <set>

#include "graph/value_names.h"
#include "report/wording.h"

namespace sw {
namespace {

constexpr size_t kMaxSteps = 200;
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

Explanation::Explanation(const Analysis& analysis, ValueId value)
    : analysis_(analysis), model_(*analysis.model), tracer_(model_, analysis.facts), value_(value) {
  const Tensor& tensor = analysis.facts[value];
  if (!tensor.reached) return;
  if (certainty(analysis.facts, tensor) != SymbolKind::Input)
    cause_ = first_cause(model_, *analysis.table, analysis.facts, value);
  if (!tensor.ranked()) return;
  const auto add = [&](const Place& place) { traces_.push_back({place, tracer_.trace(place, kMaxSteps)}); };
  for (int axis = 0; axis < tensor.rank(); ++axis) add({value, axis, false});
  for (int index = 0; index < std::ssize(tensor.values) && !tracer_.is_constant(value); ++index)
    add({value, index, true});
}

std::string Explanation::account(const Trace& trace, const TraceStep& step, Presenter& show) const {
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

void Explanation::write_text(TextWriter& out, Presenter& show) const {
  const Tensor& tensor = analysis_.facts[value_];
  const NodeId producer = model_[value_].producer;
  const std::string details = show.details(tensor);
  out.heading(format("{} is {}{}", quote(model_[value_].name), show.type(tensor),
                     details.empty() ? "" : (tensor.static_shape() ? " " : ", within ") + details));
  if (producer && !tracer_.is_input(value_)) out.line("  computed by " + show.node(producer));

  for (const Trace& trace : traces_) {
    std::vector<Row> rows;
    rows.reserve(trace.steps.size());
    for (const TraceStep& step : trace.steps) rows.push_back({show.size(step.size).text, account(trace, step, show)});
    out.heading(title_of(trace.place));
    out.table(std::move(rows), kShownSteps);
    if (trace.steps.size() == kMaxSteps) out.line(format("  the trace stops after {} steps", kMaxSteps));
  }
  if (!cause_) return;
  out.paragraph();
  out.line(format("It is not exact because {}.", cause_->why));
  if (!cause_->remedy.empty()) out.line(cause_->remedy);
}

void Explanation::write_step(const Trace& trace, const TraceStep& step, JsonWriter& json, Presenter& show) const {
  const NodeId node = model_[step.place.value].producer;
  json.begin_object();
  json.key("size").raw(show.size(step.size).json);
  json.key("tensor").string(model_[step.place.value].name);
  json.key(step.place.is_element ? "element" : "axis").integer(step.place.index);
  show.write_node(json.key("node"), node);
  json.key("from").array(step.sources, [&](size_t source) { json.integer(source); });
  json.key("text").string(account(trace, step, show));
  json.end_object();
}

void Explanation::write_keys(JsonWriter& json, Presenter& show) const {
  json.key("explanation").begin_object();
  json.key("tensor").string(model_[value_].name);
  json.key("traces").array(traces_, [&](const Trace& trace) {
    json.begin_object();
    json.key(trace.place.is_element ? "element" : "axis").integer(trace.place.index);
    json.key("steps").array(trace.steps, [&](const TraceStep& step) { write_step(trace, step, json, show); });
    json.end_object();
  });
  if (cause_) {
    json.key("cause").begin_object();
    show.write_node(json.key("node"), cause_->node);
    json.key("reason").string(cause_->why);
    json.key("remedy").string(cause_->remedy);
    json.end_object();
  }
  json.end_object();
}

std::string Explanation::dot(Presenter& show) const {
  std::set<ValueId> values{value_};
  std::map<std::pair<ValueId, ValueId>, std::set<std::string>> edges;
  const auto connect = [&](ValueId from, ValueId to, const std::string& label) {
    values.insert({from, to});
    if (from != to) edges[{from, to}].insert(label);
  };
  for (const Trace& trace : traces_) {
    connect(trace.steps[0].place.value, value_, show.size(trace.steps[0].size).text);
    for (const TraceStep& step : trace.steps) {
      for (const size_t source : step.sources)
        connect(trace.steps[source].place.value, step.place.value, show.size(trace.steps[source].size).text);
      for (const ValueId constant : step.constants)
        connect(constant, step.place.value, show.details(analysis_.facts[constant]));
    }
  }
  if (cause_ && cause_->node)
    for (const ValueId output : model_[cause_->node].outputs)
      if (output && !values.contains(output) && traces_.empty()) connect(output, value_, "unknown");

  std::string text = "digraph sizes {\n  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica];\n";
  for (const ValueId value : values) {
    const bool is_source = tracer_.is_input(value) || tracer_.is_constant(value) || !model_[value].producer;
    std::vector<std::string> lines{printable(model_[value].name), show.type(analysis_.facts[value])};
    if (!is_source) lines.insert(lines.begin(), show.node(model_[value].producer));
    text += format("  v{} [label={}{}{}];\n", value.index(), dot_label(lines), is_source ? ", style=rounded" : "",
                   value == value_ ? ", penwidth=2" : "");
  }
  for (const auto& [ends, labels] : edges)
    text += format("  v{} -> v{} [label={}];\n", ends.first.index(), ends.second.index(),
                   dot_label({labels.begin(), labels.end()}));
  return text + "}\n";
}

}  // namespace sw

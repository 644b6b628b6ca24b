#include "report/summary.h"

#include <algorithm>

#include "check/causes.h"
#include "graph/value_names.h"
#include "report/messages.h"
#include "support/spelling.h"

namespace sw {
namespace {

constexpr size_t kShownTensors = 8;
constexpr size_t kShownRequirements = 8;
constexpr size_t kShownInnerSizes = 6;

struct Tally {
  int64_t exact = 0;
  int64_t from_data = 0;
  int64_t unknown = 0;
  int64_t unreached = 0;
  ValueId first_unknown;
};

class Summary {
 public:
  Summary(const Report& report, TextWriter& out, Presenter& show)
      : report_(report), model_(report.model()), facts_(report.facts()), out_(out), show_(show) {}

  void write() {
    std::vector<ValueId> inputs;
    inputs.reserve(facts_.given.size());
    for (const auto& [input, tensor] : facts_.given) inputs.push_back(input);
    write_tensors("Inputs", inputs);
    write_tensors("Outputs", facts_.outputs);
    if (out_.lists_all()) write_all();
    write_symbols();
    write_requirements();
    if (out_.lists_all()) write_assumptions(facts_, out_);
    write_tally();
  }

 private:
  void write_tensors(std::string_view title, const std::vector<ValueId>& values) {
    if (values.empty()) return;
    std::vector<Row> rows;
    // The table only counts the rows that it leaves out.
    for (const ValueId value : values)
      rows.push_back(out_.lists_all() || rows.size() <= kShownTensors ? tensor_row(report_, show_, value) : Row());
    out_.heading(title);
    out_.table(std::move(rows), kShownTensors);
  }

  void write_all() {
    write_tensors("Tensors", values_of(model_, model_.main));
    write_subgraphs(model_.main);
  }

  void write_subgraphs(GraphId graph) {
    for (const NodeId node : model_[graph].nodes) {
      for (const Attribute& attribute : model_[node].attributes) {
        const GraphId* subgraph = std::get_if<GraphId>(&attribute.value);
        if (!subgraph) continue;
        write_tensors(format("Tensors in {} of {}", printable(attribute.name), show_.node(node)),
                      values_of(model_, *subgraph));
        write_subgraphs(*subgraph);
      }
    }
  }

  /// The symbols that the outputs show, besides the inputs' own.
  std::vector<SymbolId> inner_symbols() {
    std::vector<SymbolId> symbols = out_.lists_all() ? show_.symbols() : std::vector<SymbolId>();
    for (const ValueId output : facts_.outputs)
      for (const Expr size : facts_[output].shape.value_or(Shape()))
        for (const SymbolId symbol : show_.size(size).expr.symbols()) symbols.push_back(symbol);
    std::erase_if(symbols, [&](SymbolId symbol) { return facts_.scope.symbol(symbol).kind == SymbolKind::Input; });
    std::ranges::sort(symbols);
    symbols.erase(std::unique(symbols.begin(), symbols.end()), symbols.end());
    return symbols;
  }

  void write_symbols() {
    std::vector<Row> rows;
    for (const SymbolId id : inner_symbols())
      rows.push_back(
          {facts_.scope.symbol(id).name, to_string(facts_.scope.bounds(facts_.scope.expr(id))), show_.meaning(id)});
    if (rows.empty()) return;
    out_.heading("Other sizes");
    out_.table(std::move(rows), kShownInnerSizes);
  }

  void write_requirements() {
    std::vector<Row> rows;
    for (const Requirement& requirement : facts_.requirements)
      if (out_.lists_all() || facts_.kind_of(requirement.condition.symbols()) == SymbolKind::Input)
        rows.push_back(
            {to_string(requirement.condition), requirement.node ? show_.node(requirement.node) : requirement.reason});
    for (const Requirement& limit : facts_.limits)
      rows.push_back(
          {to_string(limit.condition), format("{}, unless padding makes up the rest", show_.node(limit.node))});
    if (rows.empty()) return;
    out_.heading("Requirements");
    out_.table(std::move(rows), kShownRequirements);
  }

  Tally tally() const {
    Tally tally;
    IdVector<FactId, std::optional<SymbolKind>> kinds(facts_.tensors.fact_count());
    for (const NodeId node : model_[model_.main].nodes) {
      for (const ValueId value : model_[node].outputs) {
        if (!value) continue;
        std::optional<SymbolKind>& kind = kinds[facts_.tensors.id_of(value)];
        if (!kind && !facts_[value].reached) {
          ++tally.unreached;
          continue;
        }
        if (!kind) kind = certainty(facts_, facts_[value]);
        ++(kind == SymbolKind::Input ? tally.exact : kind == SymbolKind::Data ? tally.from_data : tally.unknown);
        if (kind == SymbolKind::Unknown && !tally.first_unknown) tally.first_unknown = value;
      }
    }
    return tally;
  }

  void write_tally() {
    const Tally counts = tally();
    const int64_t total = counts.exact + counts.from_data + counts.unknown;
    std::string text = format("Exact: {} of {}", grouped(counts.exact), counted(total, "computed tensor"));
    text = out_.paint(counts.exact == total ? Ink::Green : Ink::Bold, text);
    if (counts.from_data > 0) text += format("; dependent on data: {}", grouped(counts.from_data));
    if (counts.unknown > 0) text += format("; unknown: {}", grouped(counts.unknown));
    if (counts.unreached > 0) text += format("; never computed: {}", grouped(counts.unreached));
    out_.paragraph();
    out_.line(text);
    if (!counts.first_unknown) return;
    const Cause cause = first_cause(model_, *report_.analysis->table, facts_, counts.first_unknown);
    out_.line(format("First unknown: {}, because {}", quote(model_[counts.first_unknown].name), cause.why));
    if (!cause.remedy.empty()) out_.line("  " + cause.remedy);
  }

  const Report& report_;
  const Model& model_;
  const Facts& facts_;
  TextWriter& out_;
  Presenter& show_;
};

}  // namespace

void write_assumptions(const Facts& facts, TextWriter& out) {
  if (facts.assumptions.empty()) return;
  out.heading("Assumptions");
  for (const std::string& assumption : facts.assumptions) out.line("  " + assumption);
}

void write_text(const Report& report, TextWriter& out) {
  if (report.bare_text) return out.line(trim(*report.bare_text));
  Presenter show(report.model(), report.facts());
  if (report.has_summary) Summary(report, out, show).write();
  for (const auto& section : report.sections) section->write_text(out, show);
}

}  // namespace sw

#include "report/verdict.h"

#include <algorithm>
#include <tuple>

#include "check/wording.h"
#include "graph/value_names.h"
#include "report/summary.h"

namespace sw {
namespace {

constexpr size_t kShownSymbols = 8;
constexpr size_t kShownRelations = 5;
constexpr size_t kShownRemarks = 2;
constexpr size_t kShownNames = 4;

std::string_view verdict_of(Judgement judgement) {
  return judgement == Judgement::Valid ? "valid" : judgement == Judgement::Invalid ? "invalid" : "undecided";
}

/// The same text for the same set, whatever order the analysis made its conditions in: lower end, upper end, the rest.
std::string in_order(Cond condition) {
  const bool is_choice = condition.disjuncts().size() > 1;
  const SmallVector<Cond> parts = is_choice ? condition.disjuncts() : condition.conjuncts();
  if (parts.size() <= 1) return to_string(condition);
  std::vector<std::string> texts;
  for (const Cond part : parts) {
    const bool is_compound = part.disjuncts().size() > 1 || part.conjuncts().size() > 1;
    texts.push_back(is_compound ? format("({})", in_order(part)) : to_string(part));
  }
  std::ranges::sort(texts, {}, [](const std::string& text) {
    const auto lacks = [&](std::string_view mark) { return text.find(mark) == std::string::npos; };
    return std::tuple(!lacks("%"), lacks(">="), text.size(), std::string_view(text));
  });
  return join(texts, is_choice ? " or " : " and ");
}

class VerdictText {
 public:
  VerdictText(const Verdict& verdict, TextWriter& out, Presenter& show)
      : verdict_(verdict), model_(show.model()), facts_(show.facts()), out_(out), show_(show) {}

  void write() {
    if (!verdict_.fails_everywhere) {
      write_sizes();
      write_remarks("Conditions on data, which no size can settle", verdict_.on_data);
      write_names("Inputs whose elements set sizes (state them with --value)", verdict_.shape_inputs);
      write_names("Outputs whose sizes depend on data", verdict_.data_outputs);
      write_remarks("Not proved", verdict_.doubts);
    }
    write_tried();
    if (out_.lists_all()) write_assumptions(facts_, out_);
    out_.paragraph();
    const Ink ink = verdict_.judgement == Judgement::Valid                                  ? Ink::Green
                    : verdict_.judgement == Judgement::Invalid && !verdict_.only_has_limits ? Ink::Red
                                                                                            : Ink::Yellow;
    out_.line(format("{} {}", out_.paint(ink, format("{}:", verdict_of(verdict_.judgement))), conclusion()));
  }

 private:
  std::string source(const Conjunct& demand) const {
    const Requirement& requirement = *demand.source;
    return requirement.node && !out_.lists_all() ? show_.node(requirement.node)
                                                 : in_words(model_, requirement.node, requirement.reason);
  }

  std::string sources(std::vector<Conjunct> demands) const {
    std::ranges::sort(demands, {}, &Conjunct::source);
    std::vector<std::string> texts;
    texts.reserve(demands.size());
    for (const Conjunct& demand : demands) texts.push_back(source(demand));
    texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
    return some_of(texts, out_.lists_all() ? texts.size() : 2);
  }

  /// A symbol that nobody named is known by its place.
  std::string title(SymbolId symbol) const {
    const InputSymbol& input = *facts_.input(symbol);
    return input.is_named ? facts_.scope.symbol(symbol).name : in_words(model_, facts_, input);
  }

  void write_sizes() {
    std::vector<Row> rows;
    for (const SymbolId symbol : verdict_.answer.symbols.ids()) {
      const SymbolAnswer& entry = verdict_.answer.symbols[symbol];
      if (!entry.tied_to || !entry.reasons.empty())
        rows.push_back({facts_.scope.symbol(symbol).name + ":", in_words(entry.values, facts_.scope.expr(symbol)),
                        sources(entry.reasons)});
    }
    if (rows.empty()) return;
    // Of a list that will be cut short, what the model demands should stay in view.
    if (rows.size() > kShownSymbols)
      std::ranges::stable_partition(rows, [](const Row& row) { return !row[2].empty(); });
    out_.heading(verdict_.doubts.empty() ? "Valid sizes" : "Sizes that meet the known requirements");
    out_.table(std::move(rows), kShownSymbols);
    out_.table(relation_rows(), kShownRelations);
  }

  std::string sentence(Cond condition) const {
    for (const Cond choice : condition.disjuncts()) {
      const auto tie = as_tie(choice);
      if (!tie) continue;
      std::string equal = format("{} must equal {}", title(tie->first), tie->second);
      const Cond is_one = eq(facts_.scope.expr(tie->first), 1);
      const Cond other_is_one = eq(tie->second, 1);
      if (condition == choice) return equal;
      if (condition == (choice || is_one)) return equal + ", or be 1";
      if (condition == (choice || other_is_one)) return equal + ", unless that is 1";
      if (condition == (choice || is_one || other_is_one)) return equal + ", unless either is 1";
    }
    return to_string(condition);
  }

  /// Ties to one value share a row.
  std::vector<Row> relation_rows() const {
    std::vector<Row> rows;
    HashMap<Expr, std::pair<size_t, std::vector<std::string>>> ties;
    for (const Conjunct& relation : verdict_.answer.relations) {
      const auto tie = as_tie(relation.condition);
      if (!tie) {
        rows.push_back({sentence(relation.condition), source(relation)});
        continue;
      }
      auto& [row, titles] = ties[tie->second];
      if (titles.empty() || out_.lists_all()) {
        row = rows.size();
        titles.clear();
        rows.push_back({"", source(relation)});
      }
      titles.push_back(title(tie->first));
      rows[row][0] = format("{} must equal {}", some_of(titles, 1), tie->second);
    }
    for (const Cond premise : facts_.premises)
      if (premise.symbols().size() > 1 && premise.disjuncts().size() == 1)
        rows.push_back({sentence(premise), "(assumed)"});
    return rows;
  }

  void write_remarks(std::string_view heading, const std::vector<Remark>& remarks) {
    if (remarks.empty()) return;
    std::vector<Row> rows;
    rows.reserve(remarks.size());
    for (const Remark& remark : remarks) rows.push_back({in_words(model_, remark.node, remark.text)});
    out_.heading(heading);
    out_.table(std::move(rows), kShownRemarks);
  }

  void write_names(std::string_view heading, const std::vector<ValueId>& values) {
    if (values.empty()) return;
    std::vector<std::string> names;
    names.reserve(values.size());
    for (const ValueId value : values) names.push_back(quote(model_[value].name));
    out_.line(format("{}: {}", out_.paint(Ink::Bold, heading),
                     some_of(names, out_.lists_all() ? names.size() : kShownNames)));
  }

  void write_tried() {
    std::vector<Row> rows;
    for (const auto& [sizes, judgement] : verdict_.tried) {
      std::vector<std::string> parts;
      parts.reserve(sizes.sizes.size());
      for (const auto& [symbol, size] : sizes.sizes) parts.push_back(format("{} = {}", symbol, size));
      rows.push_back({sizes.label, std::string(verdict_of(judgement)), some_of(parts, kShownNames)});
    }
    if (rows.empty()) return;
    out_.heading("Sizes given");
    out_.table(std::move(rows), kShownSymbols);
  }

  std::string conclusion() const {
    if (verdict_.judgement == Judgement::Valid)
      return facts_.inputs.empty() ? "the model runs at its fixed sizes" : "the model accepts every allowed size";
    if (verdict_.judgement == Judgement::Undecided)
      return "no allowed size was found to fail, but not all are proved valid";
    if (facts_.inputs.empty()) return "the model fails at its fixed sizes";
    if (verdict_.fails_everywhere || !verdict_.counterexample) return "the model fails at every allowed size";
    const Cond broken = verdict_.broken ? verdict_.broken->condition : Cond();
    const std::string point = in_words(facts_, *verdict_.counterexample, broken.symbols());
    if (!verdict_.only_has_limits) return "the model fails at " + point;
    return format("no range was given, and the model takes only the sizes above: it fails at {}", point);
  }

  const Verdict& verdict_;
  const Model& model_;
  const Facts& facts_;
  TextWriter& out_;
  Presenter& show_;
};

shapewright::Named<int64_t> by_name(const Facts& facts, const Point& point) {
  shapewright::Named<int64_t> sizes;
  for (const SymbolId symbol : point.ids()) sizes.emplace_back(facts.scope.symbol(symbol).name, point[symbol]);
  return sizes;
}

void write_sizes(JsonWriter& json, const shapewright::Named<int64_t>& sizes) {
  json.begin_object();
  for (const auto& [symbol, size] : sizes) json.key(symbol).integer(size);
  json.end_object();
}

void write_demands(JsonWriter& json, const Presenter& show, const std::vector<Conjunct>& demands) {
  json.array(demands, [&](const Conjunct& demand) { show.write_requirement(json, demand.condition, *demand.source); });
}

}  // namespace

void VerdictSection::write_text(TextWriter& out, Presenter& show) const { VerdictText(verdict, out, show).write(); }

void VerdictSection::write_keys(JsonWriter& json, Presenter& show) const {
  const Model& model = show.model();
  json.key("verdict").string(verdict_of(verdict.judgement));
  if (verdict.counterexample) write_sizes(json.key("counterexample"), by_name(show.facts(), *verdict.counterexample));
  if (!verdict.nearest.empty()) write_sizes(json.key("nearest"), verdict.nearest);
  write_demands(json.key("relations"), show, verdict.answer.relations);
  show.write_remarks(json.key("undecided"), verdict.doubts);
  show.write_remarks(json.key("on_data"), verdict.on_data);
  json.key("tried").array(verdict.tried, [&](const TriedSizes& each) {
    json.begin_object();
    json.key("name").string(each.sizes.label);
    write_sizes(json.key("sizes"), each.sizes.sizes);
    json.key("verdict").string(verdict_of(each.judgement));
    json.end_object();
  });
  const auto write_name = [&](ValueId value) { json.string(model[value].name); };
  json.key("shape_inputs").array(verdict.shape_inputs, write_name);
  json.key("data_outputs").array(verdict.data_outputs, write_name);
  if (flags) json.key("flags").string(*flags);
}

void VerdictSection::write_symbol_keys(JsonWriter& json, Presenter& show, SymbolId symbol) const {
  if (!verdict.answer.symbols.has(symbol)) return;
  const SymbolAnswer& entry = verdict.answer.symbols[symbol];
  const Expr size = show.facts().scope.expr(symbol);
  json.key("valid").string(in_order(entry.values.describe(size)));
  json.key("exact").boolean(entry.is_exact);
  json.key("valid_text").string(in_words(entry.values, size));
  write_demands(json.key("limited_by"), show, entry.reasons);
}

void VerdictSection::fill_details(shapewright::Details& details, Presenter& show) const {
  shapewright::VerdictInfo info{.verdict = std::string(verdict_of(verdict.judgement)),
                                .nearest = verdict.nearest,
                                .has_doubts = !verdict.doubts.empty(),
                                .has_data_conditions = !verdict.on_data.empty()};
  if (verdict.counterexample) info.counterexample = by_name(show.facts(), *verdict.counterexample);
  for (const Conjunct& relation : verdict.answer.relations)
    info.relations.push_back(show.plain_requirement(relation.condition, *relation.source));
  details.verdict = std::move(info);
  details.flags = flags;
}

void VerdictSection::fill_symbol(shapewright::SymbolInfo& info, Presenter& show, SymbolId symbol) const {
  if (verdict.answer.symbols.has(symbol))
    info.valid = in_order(verdict.answer.symbols[symbol].values.describe(show.facts().scope.expr(symbol)));
}

Report verdict_report(Verdict verdict, std::optional<std::string> flags) {
  Report report = report_of(verdict.analysis, verdict.diagnostics);
  if (verdict.judgement == Judgement::Undecided) report.status = Status::Undecided;
  report.errors_are_limits = verdict.only_has_limits;
  report.sections.push_back(std::make_shared<VerdictSection>(std::move(verdict), std::move(flags)));
  return report;
}

}  // namespace sw

// What the page needs to give numbers at the sizes that its reader types.
#include <algorithm>
#include <set>

#include "report/page_parts.h"

namespace sw {
namespace {

/// A derived symbol's definition, or else its greatest value. Empty if it has neither.
std::string formula_for(SymbolId id, Presenter& show) {
  Scope& scope = show.facts().scope;
  const Symbol& symbol = scope.symbol(id);
  if (symbol.definition) return to_string(*symbol.definition);
  const std::optional<int64_t> high = scope.bounds(scope.expr(id)).high();
  if (symbol.at_most) return show.formula(high ? min(*symbol.at_most, *high) : *symbol.at_most);
  return high ? std::to_string(*high) : "";
}

void write_derived(Presenter& show, std::span<const SymbolId> more, std::set<std::string>& written, JsonWriter& json) {
  for (const SymbolId id : show.symbols(more)) {
    const Symbol& symbol = show.facts().scope.symbol(id);
    if (symbol.kind == SymbolKind::Input || !written.insert(symbol.name).second) continue;
    json.begin_object();
    json.key("name").string(symbol.name);
    json.key("formula").string(formula_for(id, show));
    json.key("exact").boolean(symbol.definition.has_value());
    json.end_object();
  }
}

/// Each with the words that go before it in a message.
void write_size_conditions(Presenter& show, JsonWriter& json) {
  const Facts& facts = show.facts();
  const auto write = [&](Cond condition, const std::string& who) {
    if (!condition.is_true() && facts.kind_of(condition.symbols()) == SymbolKind::Input)
      json.strings(std::vector{to_string(condition), who});
  };
  json.begin_array();
  for (const Requirement& each : facts.requirements)
    write(each.condition, (each.node ? show.node(each.node) : "the model") + " needs");
  for (const InputSymbol& input : facts.inputs) {
    const Expr size = facts.scope.expr(input.symbol);
    const Bounds& range = facts.scope.symbol(input.symbol).declared;
    write(within(size, range) && divisible(size - range.residue(), range.modulus()), "this report covers");
  }
  for (const Cond premise : facts.premises) write(premise, "this report covers");
  json.end_array();
}

void write_page_cost(const Cost& cost, Presenter& show, JsonWriter& json) {
  json.begin_object();
  json.key("macs").string(show.formula(cost.total.macs));
  json.key("other").string(show.formula(cost.total.other));
  json.key("bytes").string(show.formula(cost.total.bytes_read + cost.total.bytes_written));
  json.key("parameters").string(show.formula(cost.total.parameters));
  json.key("uncounted").integer(std::ssize(cost.uncounted));
  json.end_object();
}

void write_open_peak(const OpenPeak& peak, JsonWriter& json) {
  json.begin_object();
  json.key("formula").string(peak.formula);
  json.key("formula_is_exact").boolean(peak.is_exact);
  json.key("up_to").array(peak.up_to.sizes, [&](const auto& limit) {
    json.begin_array();
    json.string(limit.first);
    json.integer(limit.second);
    json.end_array();
  });
  json.end_object();
}

}  // namespace

void write_size_fields(const PageContent& content, Presenter& show, JsonWriter& json) {
  Scope& scope = show.facts().scope;
  json.key("inputs").array(content.example.ids(), [&](SymbolId symbol) {
    json.begin_object();
    json.key("name").string(scope.symbol(symbol).name);
    json.key("value").string(std::to_string(content.example[symbol]));
    json.key("step").integer(scope.bounds(scope.expr(symbol)).modulus());
    json.end_object();
  });
  write_size_conditions(show, json.key("conditions"));
  if (content.open_peak) write_open_peak(*content.open_peak, json.key("peak"));

  std::optional<Presenter> of_cost;
  if (content.cost) {
    const Cost& cost = content.cost->cost();
    write_page_cost(cost, of_cost.emplace(*cost.analysis->model, cost.analysis->facts), json.key("cost"));
  }
  std::set<std::string> written;
  json.key("derived").begin_array();
  write_derived(show, {}, written, json);
  if (of_cost) write_derived(*of_cost, content.cost->mentioned_symbols(), written, json);
  json.end_array();
}

}  // namespace sw

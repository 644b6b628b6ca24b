#include "check/causes.h"

#include <algorithm>

#include "graph/value_names.h"
#include "support/hash_map.h"

namespace sw {
namespace {

SymbolKind least_certain(SymbolKind a, SymbolKind b) { return std::max(a, b); }

SymbolKind certainty(const Facts& facts, const Contents& contents) {
  SymbolKind kind = facts.kind_of(contents.length.symbols());
  if (contents.items) {
    for (const Tensor& item : *contents.items) kind = least_certain(kind, certainty(facts, item));
  } else if (contents.axes) {
    for (const ItemAxis& axis : *contents.axes) {
      const std::optional<Expr> size = axis.common ? axis.common : axis.total;
      kind = least_certain(kind, size ? facts.kind_of(size->symbols()) : SymbolKind::Data);
    }
  } else if (contents.container == Container::Sequence && contents.dtype != DType::Unknown) {
    kind = SymbolKind::Unknown;
  }
  return kind;
}

bool lacks_type(const Tensor& tensor) {
  return tensor.reached && !tensor.contents && (!tensor.ranked() || tensor.dtype == DType::Unknown);
}

/// Follows an unknown rank or dtype back to the value that first had one.
ValueId first_untyped(const Model& model, const Facts& facts, ValueId value) {
  HashSet<ValueId> seen{value};
  while (const NodeId producer = model[value].producer) {
    const SmallVector<ValueId>& inputs = model[producer].inputs;
    const auto earlier = std::ranges::find_if(inputs, [&](ValueId input) { return input && lacks_type(facts[input]); });
    if (earlier == inputs.end() || !seen.insert(*earlier).second) break;
    value = *earlier;
  }
  return value;
}

const Finding* failure_at(const Facts& facts, NodeId node) {
  const auto found = std::ranges::find_if(facts.findings, [&](const Finding& finding) {
    return finding.node == node && finding.severity == Severity::Error;
  });
  return found == facts.findings.end() ? nullptr : &*found;
}

bool has_rule(const Model& model, const OpTable& table, NodeId node) {
  return table.find(model, node) || std::ranges::any_of(model.functions, [&](const Function& function) {
           return function.name == model[node].op;
         });
}

/// The small integer inputs that are in `seen`, or that reach these nodes by way of other small tensors.
std::vector<ValueId> inputs_behind(const Model& model, const Facts& facts, std::vector<NodeId> nodes,
                                   HashSet<ValueId> seen = {}) {
  const auto is_open = [&](const Tensor& tensor) {
    return tensor.from_data && tensor.static_count().value_or(kMaxTrackedElements + 1) <= kMaxTrackedElements;
  };
  while (!nodes.empty()) {
    const NodeId node = nodes.back();
    nodes.pop_back();
    for (const ValueId input : model[node].inputs)
      if (input && is_open(facts[input]) && seen.insert(input).second && model[input].producer)
        nodes.push_back(model[input].producer);
  }
  std::vector<ValueId> inputs;
  for (const auto& [input, tensor] : facts.given)
    if (seen.contains(input) && is_integer_or_bool(tensor.dtype) && tensor.rank() <= 1) inputs.push_back(input);
  return inputs;
}

Cause from_elements(const Model& model, NodeId node, const std::vector<ValueId>& inputs) {
  const auto option = [&](ValueId input) { return format("--value {}=...", printable(model[input].name)); };
  const auto name = [&](ValueId input) { return quote(model[input].name); };
  return {node,
          format("{} from the elements of {}", node ? describe(model, node) + " takes it" : "it comes",
                 join(inputs, " and ", name)),
          format("State them with {}", join(inputs, " ", option))};
}

Cause at_node(const Model& model, const OpTable& table, const Facts& facts, NodeId node, bool from_data) {
  const std::string who = describe(model, node);
  if (const Finding* failure = failure_at(facts, node)) return {node, format("{} fails: {}", who, failure->message)};
  if (!has_rule(model, table, node))
    return {node, format("{} has no rule", who),
            "Describe the operator with --rules FILE, or take the file's own shapes with --trust-annotations."};

  if (const std::vector<ValueId> inputs = inputs_behind(model, facts, {node}); !inputs.empty())
    return from_elements(model, node, inputs);
  if (from_data) return {node, format("{} takes it from the data", who)};
  const auto remark = std::ranges::find(facts.unchecked, node, &Remark::node);
  const std::string detail = remark == facts.unchecked.end() ? "" : ": " + remark->text;
  const bool branches = !model[node].subgraphs().empty() && !facts.trips.contains(node);
  return {node, format("the analysis cannot follow {}{}", who, detail),
          branches ? "If sizes decide its condition, settle that with --dim or --assume." : ""};
}

/// The oldest of the least certain symbols of a tensor's sizes, looking through definitions.
SymbolId first_open_symbol(const Facts& facts, const Tensor& tensor) {
  std::vector<SymbolId> pending;
  for (const Expr size : tensor.shape.value_or(Shape()))
    pending.insert(pending.end(), size.symbols().begin(), size.symbols().end());
  const SymbolKind wanted = certainty(facts, tensor);
  HashSet<SymbolId> seen;
  SymbolId first;
  while (!pending.empty()) {
    const SymbolId id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    const Symbol& symbol = facts.scope.symbol(id);
    if (symbol.kind == wanted && (!first || id < first)) first = id;
    for (const SymbolId part : symbol.definition.value_or(0).symbols()) pending.push_back(part);
  }
  return first;
}

}  // namespace

SymbolKind certainty(const Facts& facts, const Tensor& tensor) {
  if (tensor.contents) return certainty(facts, *tensor.contents);
  if (!tensor.ranked() || tensor.dtype == DType::Unknown) return SymbolKind::Unknown;
  SymbolKind kind = SymbolKind::Input;
  for (const Expr size : tensor.sizes())
    if (!size.is_constant()) kind = least_certain(kind, facts.kind_of(size.symbols()));
  return kind;
}

Cause cause_of(const Model& model, const OpTable& table, const Facts& facts, SymbolId symbol) {
  const NodeId node = facts.origin(symbol);
  if (!node) {
    const std::vector<ValueId> inputs = shape_inputs(model, facts, std::span(&symbol, 1));
    return inputs.empty() ? Cause{{}, format("nothing is known of {}", facts.scope.symbol(symbol).name)}
                          : from_elements(model, {}, inputs);
  }
  const bool from_data = facts.scope.symbol(symbol).kind == SymbolKind::Data;
  for (const ValueId input : model[node].inputs)
    if (input && lacks_type(facts[input]) && !from_data) return first_cause(model, table, facts, input);
  return at_node(model, table, facts, node, from_data);
}

Cause first_cause(const Model& model, const OpTable& table, const Facts& facts, ValueId value) {
  if (!lacks_type(facts[value]))
    if (const SymbolId symbol = first_open_symbol(facts, facts[value])) return cause_of(model, table, facts, symbol);

  const ValueId first = first_untyped(model, facts, value);
  const SmallVector<ValueId>& inputs = model[model.main].inputs;
  const std::string_view name = model[first].name;
  if (std::ranges::find(inputs, first) != inputs.end())
    return {{},
            format("the file gives no shape for the input {}", quote(name)),
            format("Give it with --input {}:...", printable(name))};
  const NodeId node = facts[first].cause ? facts[first].cause : model[first].producer;
  return node ? at_node(model, table, facts, node, false) : Cause{{}, format("nothing is known of {}", quote(name))};
}

std::vector<ValueId> shape_inputs(const Model& model, const Facts& facts, std::span<const SymbolId> symbols) {
  const HashSet<SymbolId> wanted(symbols.begin(), symbols.end());
  const auto is_wanted = [&](Expr e) {
    return e.symbol() && facts.scope.symbol(*e.symbol()).is_element && wanted.contains(*e.symbol());
  };
  HashSet<ValueId> holders;
  for (const auto& [input, tensor] : facts.given)
    if (std::ranges::any_of(facts[input].values, is_wanted)) holders.insert(input);
  std::vector<NodeId> origins;
  for (const SymbolId symbol : symbols)
    if (facts.scope.symbol(symbol).kind != SymbolKind::Defined && facts.origin(symbol))
      origins.push_back(facts.origin(symbol));
  return inputs_behind(model, facts, std::move(origins), std::move(holders));
}

}  // namespace sw

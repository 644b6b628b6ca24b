#include <algorithm>
#include <bit>

#include "graph/constant_pool.h"
#include "rewrite/simplify/passes.h"

namespace sw {
namespace {

template <class T>
bool same_value(const T& a, const T& b) {
  return a == b;
}
bool same_value(float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }
bool same_value(const Constant* a, const Constant* b) { return same_elements(*a, *b); }
bool same_value(std::monostate, std::monostate) { return false; }
bool same_value(AttributeRef, AttributeRef) { return false; }

bool same_attribute(const Attribute& a, const Attribute* b) {
  if (!b || a.value.index() != b->value.index()) return false;
  if (!a.source.empty() && a.source == b->source) return true;
  return std::visit([&]<class T>(const T& value) { return same_value(value, std::get<T>(b->value)); }, a.value);
}

/// Leaves out the kinds that rarely tell two nodes apart.
size_t hash_of(const AttributeValue& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return Hash()(*number);
  if (const auto* real = std::get_if<float>(&value)) return Hash()(*real);
  if (const auto* text = std::get_if<std::string_view>(&value)) return Hash()(*text);
  if (const auto* constant = std::get_if<const Constant*>(&value)) return sample_hash(**constant);
  size_t hash = 0;
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value))
    for (const int64_t number : *list) hash = hash_mix(hash, static_cast<size_t>(number));
  return hash;
}

/// Floats commute but do not associate, so only a pair of operands is put in order.
SmallVector<ValueId> ordered_inputs(const Node& node, const OpDef& def) {
  SmallVector<ValueId> inputs = node.inputs;
  if (inputs.size() == 2 && def.is(Trait::Commutative) && inputs[1] < inputs[0]) std::swap(inputs[0], inputs[1]);
  return inputs;
}

size_t hash_of(const Node& node, const OpDef& def) {
  size_t hash = hash_mix(Hash()(node.op), hash_mix(node.graph.hash(), node.outputs.size()));
  for (const ValueId input : ordered_inputs(node, def)) hash = hash_mix(hash, input.hash());
  for (const NodeId first : *node.after) hash += Hash()(first);
  for (const Attribute& attribute : node.attributes) hash += hash_mix(Hash()(attribute.name), hash_of(attribute.value));
  return hash;
}

/// Whether `twin` computes all that `node` does.
bool covers(const Node& twin, const Node& node, const OpDef& def) {
  return twin.graph == node.graph && twin.op == node.op && twin.domain == node.domain &&
         *twin.overload == *node.overload && ordered_inputs(twin, def) == ordered_inputs(node, def) &&
         std::ranges::is_permutation(*twin.after, *node.after) &&
         std::ranges::equal(twin.outputs, node.outputs, [](ValueId a, ValueId b) { return !a == !b; }) &&
         twin.attributes.size() == node.attributes.size() &&
         std::ranges::all_of(twin.attributes, [&](const Attribute& a) { return same_attribute(a, node.find(a.name)); });
}

bool share(Workspace& w, ValueId value, ValueId shared) {
  if (shared == value) return false;
  w.rewriter.replace_uses(value, shared);
  return true;
}

bool share_initializers(Workspace& w, GraphId graph) {
  bool changed = false;
  for (const ValueId value : w.model[graph].initializers.to_vector())
    if (w.is_literal(value) && w.rewriter.is_used(value) && !w.rewriter.is_output(value) &&
        !w.model[value].quantization)
      changed |= share(w, value, w.rewriter.intern(value)) || graph != w.model.main;
  return changed;
}

}  // namespace

bool merge_duplicate(Workspace& w, PassState& state, NodeId id) {
  const Node& node = w.model[id];
  const OpDef* def = w.table.find(w.model, id);
  // Quantized runtimes match one DequantizeLinear to one consumer.
  if (!def || def->is(Trait::Impure | Trait::ControlFlow | Trait::Quantization) || node.outputs.empty()) return false;
  // These are left only where they give an output its name.
  const Form form = w.match->form(id);
  if ((form == Form::Identity || form == Form::Literal) && w.rewriter.is_output(node.outputs[0])) return false;

  NodeId& first = state.first_with_hash[hash_of(node, *def)];
  if (first && first != id && covers(w.model[first], node, *def)) return w.merge(id, first);
  first = id;
  return false;
}

bool share_constants(Workspace& w) {
  if (!w.model.dialect->has_initializers) return false;
  bool changed = share_initializers(w, w.model.main);
  for (const NodeId node : nested_nodes(w.model, w.model.main)) {
    for (const GraphId subgraph : w.model[node].subgraphs()) changed |= share_initializers(w, subgraph);
    const ValueId value = w.output(node);
    if (!w.is_literal(value) || w.rewriter.is_output(value)) continue;
    if (const std::optional<Constant> constant = w.constant(value)) {
      w.focus(node);
      changed |= share(w, value, w.build->literal(*constant));
    }
  }
  return changed;
}

}  // namespace sw

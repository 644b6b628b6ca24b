#include "check/trials.h"

#include "check/validity.h"
#include "support/hash_map.h"

namespace sw {

std::vector<std::string> allowed_conditions(const Analysis& analysis) {
  const Facts& facts = analysis.facts;
  std::vector<std::string> conditions;
  for (const InputSymbol& input : facts.inputs) {
    const Expr size = facts.scope.expr(input.symbol);
    const Bounds& declared = facts.scope.symbol(input.symbol).declared;
    conditions.push_back(
        to_string(within(size, declared) && eq(floor_mod(size, declared.modulus()), declared.residue())));
  }
  for (const Cond premise : facts.premises) conditions.push_back(to_string(premise));
  return conditions;
}

std::vector<GivenInput> given_inputs(const Analysis& analysis) {
  const auto texts = [](std::span<const Expr> expressions) {
    std::vector<std::string> result;
    result.reserve(expressions.size());
    for (const Expr e : expressions) result.push_back(to_string(e));
    return result;
  };
  std::vector<GivenInput> inputs;
  for (const auto& [value, tensor] : analysis.facts.given) {
    GivenInput& input = inputs.emplace_back();
    input.name = (*analysis.model)[value].name;
    if (tensor.contents) continue;
    if (tensor.dtype != DType::Unknown) input.dtype = to_string(tensor.dtype);
    if (tensor.ranked()) input.shape = texts(tensor.sizes());
    input.values = texts(tensor.values);
    for (const Real element : tensor.reals) input.floats.push_back(element.constant().value_or(0));
    if (tensor.float_range.says_something()) input.float_range = {tensor.float_range.low, tensor.float_range.high};
    if (tensor.range.low) input.least_element = to_string(*tensor.range.low);
    if (tensor.range.high) input.most_element = to_string(*tensor.range.high);
  }
  return inputs;
}

std::vector<shapewright::Sizes> valid_sizes_near(const Analysis& analysis,
                                                 const std::vector<shapewright::Sizes>& hints) {
  const Scope& scope = analysis.facts.scope;
  const Validity validity(analysis.facts, Effort::Thorough);
  std::vector<shapewright::Sizes> found;
  for (const shapewright::Sizes& hint : hints) {
    const std::optional<Point> point = validity.valid_near({hint.begin(), hint.end()});
    if (!point) continue;
    shapewright::Sizes& sizes = found.emplace_back();
    for (const SymbolId symbol : point->ids()) sizes[scope.symbol(symbol).name] = (*point)[symbol];
  }
  return found;
}

Model with_every_output(const Analysis& analysis) {
  Model model = *analysis.model;
  Graph& graph = model[model.main];
  HashSet<ValueId> listed(graph.outputs.begin(), graph.outputs.end());
  for (const NodeId node : graph.nodes)
    for (const ValueId output : model[node].outputs)
      if (output && listed.insert(output).second) graph.outputs.push_back(output);
  return model;
}

}  // namespace sw

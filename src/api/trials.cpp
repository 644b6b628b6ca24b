#include "api/trials.h"

#include "check/validity.h"
#include "report/report.h"
#include "support/error.h"

namespace sw {

std::vector<std::string> allowed_conditions(const shapewright::Report& report) {
  const Facts& facts = report.internal().facts();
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

std::vector<GivenInput> given_inputs(const shapewright::Report& report) {
  const auto texts = [](std::span<const Expr> expressions) {
    std::vector<std::string> result;
    result.reserve(expressions.size());
    for (const Expr e : expressions) result.push_back(to_string(e));
    return result;
  };
  std::vector<GivenInput> inputs;
  for (const auto& [value, tensor] : report.internal().facts().given) {
    GivenInput& input = inputs.emplace_back();
    input.name = report.internal().model()[value].name;
    if (tensor.contents) continue;
    if (tensor.dtype != DType::Unknown) input.dtype = to_string(tensor.dtype);
    if (tensor.ranked()) input.shape = texts(tensor.sizes());
    input.values = texts(tensor.values);
    if (tensor.range.low) input.least_element = to_string(*tensor.range.low);
    if (tensor.range.high) input.most_element = to_string(*tensor.range.high);
  }
  return inputs;
}

std::vector<shapewright::Sizes> valid_sizes_near(const shapewright::Report& report,
                                                 const std::vector<shapewright::Sizes>& hints) {
  const Scope& scope = report.internal().facts().scope;
  const Validity validity(report.internal().facts(), Effort::Thorough);
  std::vector<shapewright::Sizes> found;
  for (const shapewright::Sizes& hint : hints) {
    const std::optional<Point> point = validity.valid_near({hint.begin(), hint.end()});
    if (!point) continue;
    shapewright::Sizes& sizes = found.emplace_back();
    for (const SymbolId symbol : point->ids()) sizes[scope.symbol(symbol).name] = (*point)[symbol];
  }
  return found;
}

shapewright::Model with_every_output(const shapewright::Report& report) {
  Model model = report.internal().model();
  if (model.dialect != Dialect::Onnx) throw InputError("verify runs ONNX models only");
  Graph& graph = model[model.main];
  HashSet<ValueId> listed(graph.outputs.begin(), graph.outputs.end());
  for (const NodeId node : graph.nodes)
    for (const ValueId output : model[node].outputs)
      if (output && listed.insert(output).second) graph.outputs.push_back(output);
  return shapewright::Model(std::make_shared<const Model>(std::move(model)));
}

}  // namespace sw

#include "analysis/sweep.h"

#include <algorithm>
#include <array>

#include "analysis/closed_world.h"
#include "analysis/codes.h"
#include "analysis/control/branches.h"
#include "analysis/data_symbols.h"
#include "analysis/declared_types.h"
#include "analysis/earlier_results.h"
#include "analysis/limits.h"
#include "analysis/normalize.h"
#include "analysis/schema_audit.h"
#include "analysis/shared_sizes.h"
#include "graph/functions.h"
#include "graph/per_operator.h"
#include "support/error.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// Loop bodies may be visited again until there have been this many visits per node, plus a base.
constexpr int64_t kVisitsPerNode = 24;
constexpr int64_t kBaseVisits = 100'000;
/// The most combinations of alternative ranks for which one node's rule is run.
constexpr int kMaxCases = 16;

bool has(Trait traits, Trait trait) { return Properties{.traits = traits}.is(trait); }

/// Runs `undo` however the scope is left.
template <class Undo>
struct Finally {
  ~Finally() { undo(); }
  Undo undo;
};
template <class Undo>
Finally(Undo) -> Finally<Undo>;

}  // namespace

struct Sweep::State {
  struct Frame {
    const Function* function;
    NodeId caller;
  };

  FunctionIndex functions;
  SharedSizes shared;
  DataSymbols data_symbols;
  Limits limits;
  EarlierResults earlier;
  int replays = 0;  ///< In progress.
  std::optional<SchemaAudit> audit;
  std::vector<Frame> frames;
  HashSet<ValueId> omitted;
  HashMap<NodeId, size_t> errors;     ///< The place among the findings of a node's last error.
  PerOperator<const OpDef*> entries;  ///< Outside functions, which import versions of their own.
  std::vector<Tensors> spare;         ///< Output lists to use again.
  int64_t visits = 0;

  /// Whether a tensor is unknown because of an error that has not been taken back.
  bool follows_error(const Tensor& tensor, const std::vector<Finding>& findings) const {
    const auto error = tensor.cause ? errors.find(tensor.cause) : errors.end();
    return error != errors.end() && error->second < findings.size() && findings[error->second].node == tensor.cause &&
           findings[error->second].severity == Severity::Error;
  }
};

Sweep::Sweep(const Model& model, const OpTable& table, const Premises& premises, Facts& facts)
    : model_(model),
      table_(table),
      premises_(premises),
      facts_(facts),
      state_(new State{FunctionIndex(model), SharedSizes(model, table, facts), DataSymbols(model, premises, facts),
                       Limits(*this), EarlierResults(facts)}) {
  check_calls(model);
  state_->audit.emplace(model, table, state_->functions, facts);
}

Sweep::~Sweep() = default;

void Sweep::run(GraphId graph) {
  for (const ValueId id : model_[graph].initializers) {
    // An input that the user names overrides its initializer.
    const bool overridden = graph == model_.main && facts_[id].dtype != DType::Unknown;
    if (!overridden && model_[id].initializer) facts_.tensors.set(id, Tensor::of(*model_[id].initializer));
  }
  if (table_.schedule)
    table_.schedule(*this, graph);
  else
    for (const NodeId node : model_[graph].nodes) visit(node);
  state_->limits.find(graph);
}

void Sweep::run_main() {
  Context cx(*this, NodeId());
  for (const ValueId input : model_[model_.main].inputs)
    facts_.tensors.change(input, [&](Tensor& fact) { normalize(cx, fact); });
  state_->data_symbols.name_inputs();
  for (const Function& function : model_.functions) skip(function.body);
  run(model_.main);
  state_->data_symbols.warn_of_unused();
  state_->audit->finish();
}

Limits& Sweep::limits() const { return state_->limits; }

void Sweep::replay(ValueId value, Tensor fact, std::span<const NodeId> nodes, FunctionRef<void()> read) {
  std::vector<std::pair<ValueId, FactId>> saved{{value, facts_.tensors.id_of(value)}};
  for (const NodeId node : nodes)
    for (const ValueId output : model_[node].outputs)
      if (output) saved.emplace_back(output, facts_.tensors.id_of(output));
  LedgerMark mark(facts_);
  const Scope::Trial trial(facts_.scope);
  ++state_->replays;
  const Finally restore{[&] {
    --state_->replays;
    mark.take_back_all();
    for (const auto& [id, old] : saved) facts_.tensors.set(id, old);
  }};
  Context cx(*this, NodeId());
  normalize(cx, fact);
  facts_.tensors.set(value, std::move(fact));
  isolated([&] {
    for (const NodeId node : nodes) visit(node);
  });
  read();
}

Tensors Sweep::run(GraphId graph, Tensors inputs) {
  const Graph& body = model_[graph];
  Context cx(*this, state_->frames.empty() ? body.owner : state_->frames.back().caller);
  size_t next = 0;
  for (const ValueId input : body.inputs) {
    if (model_[input].initializer) continue;
    cx.expect(next < inputs.size(), "a subgraph has more than the {} inputs that it is given", inputs.size());
    normalize(cx, inputs[next]);
    facts_.tensors.set(input, std::move(inputs[next++]));
  }
  cx.expect(next == inputs.size(), "a subgraph has {} inputs but is given {}", next, inputs.size());
  run(graph);

  Tensors outputs;
  for (const ValueId output : body.outputs)
    refresh(facts_.scope, outputs.emplace_back(output ? facts_[output] : Tensor()));
  return outputs;
}

Tensors Sweep::call(const Function& function, NodeId caller, Tensors arguments) {
  if (std::ssize(state_->frames) >= kMaxNesting)
    throw InputError(format("function calls nest deeper than the limit of {}", kMaxNesting));
  const SmallVector<ValueId>& parameters = model_[function.body].inputs;
  Context(*this, caller)
      .expect(arguments.size() <= parameters.size(), "the function has only {} inputs", parameters.size());
  arguments.resize(parameters.size(), Tensor::unreached());
  for (size_t i = 0; i < parameters.size(); ++i)
    if (!arguments[i].reached) state_->omitted.insert(parameters[i]);

  state_->frames.push_back({&function, caller});
  const Finally leave{[&] {
    state_->frames.pop_back();
    for (const ValueId parameter : parameters) state_->omitted.erase(parameter);
    // A body with an owner has no other caller, so its facts stand as a subgraph's do.
    if (!model_[function.body].owner) skip(function.body);
  }};
  Tensors results;
  const bool is_plain_call = state_->functions.callee(model_[caller]) == &function;
  if (is_plain_call) state_->limits.note_passed(model_[caller].inputs, parameters);
  isolated([&] { results = run(function.body, std::move(arguments)); });
  if (is_plain_call) state_->limits.note_passed(model_[function.body].outputs, model_[caller].outputs);
  return results;
}

const Function* Sweep::find_function(std::string_view domain, std::string_view name, std::string_view overload) const {
  return state_->functions.find(domain, name, overload);
}

int64_t Sweep::version(std::string_view domain) const {
  if (!state_->frames.empty())
    for (const Opset& opset : state_->frames.back().function->opsets)
      if (opset.domain == domain) return opset.version;
  return model_.opset(domain);
}

void Sweep::visit(NodeId id) {
  const Node& node = model_[id];
  const auto look_up = [&] { return table_.find(node.domain, node.op, version(node.domain)); };
  if (const OpDef* def = state_->frames.empty() ? state_->entries.of(node, look_up) : look_up())
    return apply_entry(id, *def);

  if (const Function* function = state_->functions.callee(node)) {
    apply(id, Trait::ControlFlow, [&](Op& op, Tensors& outputs) {
      Tensors arguments;
      for (int i = 0; i < op.input_count(); ++i)
        arguments.push_back(op.optional_input(i) ? op.input(i) : Tensor::unreached());
      outputs = call(*function, id, std::move(arguments));
    });
    return;
  }
  apply(id, Trait::Impure, [&](Op& op, Tensors& /*outputs*/) {
    std::string name = node.domain.empty() ? std::string(node.op) : format("{}::{}", node.domain, node.op);
    if (op.version() > 0) name += format(" at opset {}", op.version());
    op.unchecked(format("there is no rule for {}", printable(name)));
    op.warn(Code::NoRule, format("there is no rule for {}, so its outputs are unknown; --rules FILE can give it one",
                                 printable(name)));
  });
}

void Sweep::visit(NodeId node, FunctionRef<Tensors(Op&)> rule) {
  apply(node, Trait::ControlFlow | Trait::TakesUnreached, [&](Op& op, Tensors& outputs) { outputs = rule(op); });
}

void Sweep::apply_entry(NodeId id, const OpDef& def) {
  const auto run_rule = [&](Op& op, Tensors& outputs) {
    if (def.single_rule) {
      op.expect(model_.dialect->has_control_edges || op.has_output(0), "its output is missing");
      outputs.push_back(def.single_rule(op));
    } else {
      outputs = def.rule(op);
    }
    close_world(op, table_, def, outputs);
  };
  const bool has_hidden_inputs = !state_->frames.empty() || state_->replays > 0 || premises_.trust_annotations ||
                                 state_->data_symbols.awaits_any() || def.is(Trait::Impure | Trait::ControlFlow);
  if (has_hidden_inputs) {
    apply(id, def.traits, run_rule, &def);
    return;
  }

  if (!state_->earlier.repeat_or(def, model_[id], [&] { return apply(id, def.traits, run_rule, &def); })) return;
  ++state_->visits;
  state_->audit->pass(id);
}

bool Sweep::apply(NodeId id, Trait traits, Step step, const OpDef* def) {
  const Node& node = model_[id];
  ++state_->visits;
  const auto is_dead = [&](ValueId input) { return input && !facts_[input].reached && !is_omitted(input); };
  if (!has(traits, Trait::TakesUnreached) && std::ranges::any_of(node.inputs.span(), is_dead)) {
    for (const ValueId output : node.outputs)
      if (output) facts_.tensors.set(output, Tensor::unreached());
    for (const GraphId graph : node.subgraphs()) skip(graph);
    return false;
  }

  Tensors outputs;
  if (!state_->spare.empty()) {
    outputs = std::move(state_->spare.back());
    state_->spare.pop_back();
  }
  Op op(*this, id, version(node.domain));
  const auto give_up = [&] {
    outputs.clear();
    store(id, op, traits, outputs);
    for (const GraphId graph : node.subgraphs()) skip(graph);
  };
  const auto record_failure = [&](const Refuted& why) {
    const std::string place =
        blamed_node(id) == id ? "" : format(" (at {} {} in the function)", printable(node.op), quote(model_.label(id)));
    facts_.findings.push_back({Severity::Error, Code::InvalidNode, blamed_node(id), why.what() + place, why.sides});
    give_up();
    state_->errors[blamed_node(id)] = facts_.findings.size() - 1;
    for (const ValueId output : node.outputs)
      if (output) facts_.tensors.change(output, [&](Tensor& fact) { fact.cause = blamed_node(id); });
  };
  // No run gets past a failed node, so nothing is to be learnt from what reads it.
  const auto follows_error = [&](ValueId input) {
    return input && state_->follows_error(facts_[input], facts_.findings);
  };
  if (!has(traits, Trait::TakesUnreached) && std::ranges::any_of(node.inputs.span(), follows_error)) {
    give_up();
    return false;
  }
  bool is_repeatable = false;
  try {
    const uint64_t epoch = facts_.scope.epoch();
    const uint64_t float_fits = facts_.scope.float_fits_assumed();
    const SymbolId first_new(facts_.scope.symbols().count);
    apply_by_cases(id, op, outputs, step, has(traits, Trait::ControlFlow) ? 0 : kMaxCases);
    store(id, op, traits, outputs);
    if (state_->replays > 0 && !has(traits, Trait::ControlFlow | Trait::ShapeQuery)) state_->limits.note_computed(id);
    if (state_->replays == 0 && blamed_node(id) == id) state_->data_symbols.name_results(id, first_new);
    if (facts_.scope.float_fits_assumed() != float_fits)
      op.note_assumption("unbounded sizes stay small enough for exact float arithmetic");
    const auto is_unsettled = [&](ValueId value) { return value && (facts_[value].cause || facts_[value].either); };
    is_repeatable = !op.is_particular_ && facts_.scope.epoch() == epoch &&
                    facts_.scope.symbols().count == first_new.index() &&
                    std::ranges::none_of(node.inputs, is_unsettled) && std::ranges::none_of(node.outputs, is_unsettled);
  } catch (const Refuted& why) {
    record_failure(why);
  } catch (const DivisionByZero& why) {
    record_failure(Refuted(why.what()));
  } catch (const Overflow& why) {
    op.unchecked(why.what());
    give_up();
  }
  const bool fits = state_->audit->check(op, def);
  outputs.clear();
  state_->spare.push_back(std::move(outputs));
  return is_repeatable && fits;
}

/// Runs a rule once for each rank that its inputs can have.
void Sweep::apply_by_cases(NodeId id, Op& op, Tensors& outputs, Step step, int cases) {
  const std::span<const ValueId> inputs = model_[id].inputs;
  const auto open = std::ranges::find_if(inputs, [&](ValueId input) { return input && facts_[input].either; });
  if (open == inputs.end()) return step(op, outputs);

  const FactId whole = facts_.tensors.id_of(*open);
  const Finally restore{[&] { facts_.tensors.set(*open, whole); }};
  facts_.tensors.change(*open, [&](Tensor& fact) { refresh(facts_.scope, fact); });
  const std::shared_ptr<const Alternatives> either = facts_[*open].either;
  if (!either) return apply_by_cases(id, op, outputs, step, cases);
  if (cases <= 1) return step(op, outputs);

  const auto run_case = [&](int which) {
    Tensor fact = which == 0 ? either->if_true : either->if_false;
    fact.from_data = fact.from_data || facts_.tensors[whole].from_data;
    facts_.tensors.set(*open, std::move(fact));
    Tensors results;
    apply_by_cases(id, op, results, step, cases / 2);
    return results;
  };
  outputs = branch(op, std::array{either->condition, !either->condition}, run_case, [](int) {});
  facts_.decided.erase(id);
}

void Sweep::store(NodeId id, Op& op, Trait traits, Tensors& outputs) {
  const Node& node = model_[id];
  bool from_data = has(traits, Trait::Impure);
  NodeId cause;
  for (const ValueId input : node.inputs) {
    if (!input) continue;
    from_data = from_data || facts_[input].from_data;
    if (!cause || state_->follows_error(facts_[input], facts_.findings)) cause = facts_[input].cause;
  }
  if (!cause) cause = blamed_node(id);
  if (has(traits, Trait::ShapeQuery | Trait::ControlFlow) && !outputs.empty()) from_data = false;

  outputs.resize(std::max(outputs.size(), node.outputs.size()));
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.outputs[i]) continue;
    Tensor& tensor = outputs[i];
    if (const Annotation* declared = premises_.trust_annotations ? model_[node.outputs[i]].declared : nullptr)
      if (tensor.reached) adopt_declared_type(op, *declared, tensor);
    tensor.from_data = tensor.from_data || from_data;
    normalize(op, tensor);
    const bool is_known = !tensor.reached || tensor.contents || (tensor.dtype != DType::Unknown && tensor.ranked());
    tensor.cause = is_known ? NodeId() : tensor.cause ? tensor.cause : cause;
    facts_.tensors.set(node.outputs[i], std::move(tensor));
  }
}

void Sweep::skip(GraphId graph) {
  const FactId unreached = facts_.tensors.intern(Tensor::unreached());
  const auto forget = [&](ValueId value) {
    if (value) facts_.tensors.set(value, unreached);
  };
  std::ranges::for_each(model_[graph].inputs, forget);
  std::ranges::for_each(model_[graph].initializers, forget);
  for (const NodeId node : model_[graph].nodes) {
    std::ranges::for_each(model_[node].outputs.span(), forget);
    facts_.decided.erase(node);
    facts_.trips.erase(node);
    for (const GraphId inner : model_[node].subgraphs()) skip(inner);
  }
}

bool Sweep::is_exhausted() const {
  return state_->visits > kBaseVisits + kVisitsPerNode * static_cast<int64_t>(model_.nodes.size());
}

NodeId Sweep::blamed_node(NodeId node) const { return state_->frames.empty() ? node : state_->frames[0].caller; }

const AttributeValue* Sweep::attribute(const Node& node, std::string_view name) const {
  const Attribute* found = node.find(name);
  // The default of the outermost function through which the reference passed.
  const AttributeValue* fallback = nullptr;
  for (size_t level = state_->frames.size(); found; --level) {
    const auto* reference = std::get_if<AttributeRef>(&found->value);
    if (!reference) return std::holds_alternative<std::monostate>(found->value) ? fallback : &found->value;
    if (level == 0) break;
    const State::Frame& frame = state_->frames[level - 1];
    const std::vector<Attribute>& defaults = frame.function->attributes;
    const auto own = std::ranges::find(defaults, reference->name, &Attribute::name);
    if (own != defaults.end() && !std::holds_alternative<std::monostate>(own->value)) fallback = &own->value;
    found = model_[frame.caller].find(reference->name);
  }
  return fallback;
}

bool Sweep::is_omitted(ValueId value) const { return !state_->omitted.empty() && state_->omitted.contains(value); }

std::optional<Expr>& Sweep::shared_size(NodeId node, int index) { return state_->shared.slot(node, index); }

void Sweep::isolated(FunctionRef<void()> body) {
  const Finally forget{[this, mark = state_->shared.mark()] { state_->shared.forget(mark); }};
  body();
}

}  // namespace sw

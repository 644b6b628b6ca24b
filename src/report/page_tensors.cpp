// Every tensor of the main graph as a row, and one graph of steps that explains all their sizes.

#include <algorithm>

#include "check/causes.h"
#include "check/size_origins.h"
#include "device/cost/groups.h"
#include "graph/value_names.h"
#include "report/page_parts.h"

namespace sw {
namespace {

/// A step and its direct sources.
constexpr size_t kStepAndSources = 9;

class TensorRows {
 public:
  TensorRows(const Report& report, const CostSection* cost, Presenter& show, JsonWriter& json)
      : report_(report),
        model_(report.model()),
        facts_(report.facts()),
        tracer_(model_, *report.analysis->table, facts_),
        show_(show),
        json_(json),
        cost_(cost) {
    for (const NodeId node : model_[model_.main].nodes)
      for (const ValueId input : model_[node].inputs)
        if (input) first_readers_.emplace(input, node);
    if (!cost) return;
    const Analysis& counted = *cost->cost().analysis;
    of_cost_.emplace(*counted.model, counted.facts);
    for (Remark remark : cost->cost().uncounted) {
      while (const NodeId owner = (*counted.model)[(*counted.model)[remark.node].graph].owner) remark.node = owner;
      uncounted_.emplace(remark.node, std::move(remark.text));
    }
  }

  void write() {
    const HashSet<ValueId> outputs(facts_.outputs.begin(), facts_.outputs.end());
    json_.key("tensors").array(values_of(model_, model_.main),
                               [&](ValueId value) { write_row(value, outputs.contains(value)); });
    json_.key("steps").begin_array();
    // A step's sources join the list as it is written.
    for (size_t next = 0; next < steps_.size();) write_step(Place(steps_[next++]));
    json_.end_array();
    json_.key("causes").array(causes_,
                              [&](const Cause& cause) { json_.strings(std::vector{cause.why, cause.remedy}); });
  }

 private:
  std::string_view maker(ValueId value) const {
    const NodeId producer = model_[value].producer;
    return tracer_.is_input(value) ? "input" : producer ? model_[producer].op : "initializer";
  }

  /// At the upper end of every size, in the model's own dtype and layout.
  std::optional<int64_t> most_bytes(const Tensor& tensor) {
    if (!tensor.reached || !tensor.ranked() || tensor.contents || bit_width(tensor.dtype) == 0) return std::nullopt;
    Bounds bits = Bounds::between(bit_width(tensor.dtype), bit_width(tensor.dtype));
    for (const Expr size : tensor.sizes()) bits = bits * show_.size(size).as_size();
    return bits.high() ? std::optional(*bits.high() / 8 + (*bits.high() % 8 != 0 ? 1 : 0)) : std::nullopt;
  }

  void write_row(ValueId value, bool is_output) {
    const Tensor& tensor = facts_[value];
    std::vector<std::string> remarks;
    for (const auto& section : report_.sections)
      if (std::string remark = section->tensor_remark(show_, value); !remark.empty())
        remarks.push_back(std::move(remark));
    json_.begin_object();
    json_.key("name").string(printable(model_[value].name));
    json_.key("op").string(printable(maker(value)));
    json_.key("type").string(show_.type(tensor));
    json_.key("range").string(show_.details(tensor));
    if (!remarks.empty()) json_.key("remark").string(join(remarks, "  "));
    json_.key("bytes").integer(most_bytes(tensor));
    if (is_output) json_.key("output").boolean(true);
    if (model_[value].producer) json_.key("node").string(printable(model_.label(model_[value].producer)));
    write_module(value);
    write_formulas(tensor);
    if (const NodeId node = first_output_of(model_, value)) write_cost(node);
    if (tensor.reached) write_explanation(value, tensor);
    json_.end_object();
  }

  /// A weight is in the module that first reads it.
  void write_module(ValueId value) {
    if (tracer_.is_input(value)) return;
    const auto reader = first_readers_.find(value);
    const bool is_weight = tracer_.is_constant(value) && reader != first_readers_.end();
    const std::string_view module = module_of(model_, is_weight ? reader->second : model_[value].producer);
    if (!module.empty()) json_.key("module").string(printable(module));
  }

  /// `bits` is 0 for what takes no memory that its shape could tell, and null if that is unknown.
  void write_formulas(const Tensor& tensor) {
    constexpr size_t kMostValues = 8;
    const bool has_width = tensor.reached && !tensor.contents;
    const bool is_unknown = has_width && tensor.dtype == DType::Unknown;
    json_.key("bits").integer(is_unknown ? std::nullopt
                                         : std::optional<int64_t>(has_width ? bit_width(tensor.dtype) : 0));
    if (!has_width || !tensor.ranked()) return;
    const auto write = [&](Expr e) { json_.string(show_.size(e).text); };
    json_.key("shape").array(tensor.sizes(), write);
    const bool are_known = std::ranges::all_of(tensor.values, [&](Expr e) { return show_.is_known(e); });
    if (!tensor.values.empty() && tensor.values.size() <= kMostValues && are_known)
      json_.key("values").array(tensor.values, write);
  }

  void write_cost(NodeId node) {
    if (const auto why = uncounted_.find(node); why != uncounted_.end()) json_.key("uncounted").string(why->second);
    const NodeCost* cost = cost_ ? cost_->of_node(node) : nullptr;
    if (cost && cost->multiplies && of_cost_) json_.key("macs").string(of_cost_->formula(cost->counts.macs));
  }

  void write_explanation(ValueId value, const Tensor& tensor) {
    if (certainty(facts_, tensor) != SymbolKind::Input) json_.key("cause").integer(cause_number(value, tensor));
    if (!tensor.ranked() || tracer_.is_constant(value)) return;
    write_origins("axes", value, tensor.rank(), false);
    write_origins("elements", value, static_cast<int>(tensor.values.size()), true);
  }

  void write_origins(std::string_view key, ValueId value, int count, bool is_element) {
    if (count == 0) return;
    json_.key(key).begin_array();
    for (int index = 0; index < count; ++index) json_.integer(step_number(tracer_.origin({value, index, is_element})));
    json_.end_array();
  }

  int64_t step_number(const Place& origin) {
    const auto [entry, is_new] = step_numbers_.emplace(origin, std::ssize(steps_));
    if (is_new) steps_.push_back(origin);
    return entry->second;
  }

  /// Finding a cause walks the graph, so the tensors that one node left unknown share the answer.
  int64_t cause_number(ValueId value, const Tensor& tensor) {
    if (const auto known = cause_numbers_.find(tensor.cause); known != cause_numbers_.end()) return known->second;
    Cause cause = first_cause(model_, *report_.analysis->table, facts_, value);
    if (causes_.empty() || causes_.back().why != cause.why) causes_.push_back(std::move(cause));
    if (tensor.cause) cause_numbers_.emplace(tensor.cause, std::ssize(causes_) - 1);
    return std::ssize(causes_) - 1;
  }

  std::string_view kind_of(ValueId value) const {
    return tracer_.is_input(value) ? "input" : tracer_.is_constant(value) ? "constant" : "made";
  }

  void write_step(const Place& place) {
    const std::vector<TraceStep> trace = tracer_.trace(place, kStepAndSources);
    const TraceStep& step = trace.front();
    const ValueId value = step.place.value;
    json_.begin_object();
    json_.key("size").string(show_.size(step.size).text);
    json_.key("kind").string(kind_of(value));
    json_.key("tensor").string(printable(model_[value].name));
    json_.key(step.place.is_element ? "element" : "axis").integer(step.place.index);
    json_.key("node").string(show_.node(model_[value].producer));
    json_.key("from").array(step.sources, [&](size_t source) { json_.integer(step_number(trace[source].place)); });
    json_.key("constants").array(step.constants, [&](ValueId constant) {
      json_.string(format("{} {}", quote(model_[constant].name), show_.details(facts_[constant])));
    });
    json_.end_object();
  }

  const Report& report_;
  const Model& model_;
  const Facts& facts_;
  SizeOrigins tracer_;
  Presenter& show_;
  JsonWriter& json_;
  const CostSection* cost_;
  std::optional<ShownFacts> of_cost_;
  HashMap<NodeId, std::string> uncounted_;  ///< Why, by the node of the main graph that holds the cause.
  HashMap<ValueId, NodeId> first_readers_;
  std::vector<Place> steps_;
  HashMap<Place, int64_t> step_numbers_;
  std::vector<Cause> causes_;
  HashMap<NodeId, int64_t> cause_numbers_;
};

}  // namespace

void write_tensor_rows(const Report& report, const CostSection* cost, Presenter& show, JsonWriter& json) {
  TensorRows(report, cost, show, json).write();
}

}  // namespace sw

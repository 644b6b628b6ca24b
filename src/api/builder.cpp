#include "shapewright/builder.h"

#include <algorithm>
#include <set>

#include "graph/model.h"
#include "ops/frontend.h"
#include "support/hash_map.h"
#include "support/spelling.h"

namespace shapewright {
namespace {

constexpr int64_t kBuiltIrVersion = 10;

struct ToStoredAttribute {
  sw::Storage& storage;

  sw::AttributeValue operator()(int64_t value) const { return value; }
  sw::AttributeValue operator()(double value) const { return static_cast<float>(value); }
  sw::AttributeValue operator()(const std::string& value) const { return storage.keep(value); }
  sw::AttributeValue operator()(const std::vector<int64_t>& list) const { return list; }
  sw::AttributeValue operator()(const std::vector<double>& list) const {
    return std::vector<float>(list.begin(), list.end());
  }
  sw::AttributeValue operator()(const std::vector<std::string>& list) const {
    std::vector<std::string_view> kept;
    kept.reserve(list.size());
    for (const std::string& text : list) kept.push_back(storage.keep(text));
    return kept;
  }
};

void check_built_rank(std::string_view name, size_t rank) {
  if (rank > sw::kMaxRank) throw InputError(sw::format("{} has a rank above {}", sw::quote(name), sw::kMaxRank));
}

}  // namespace

struct ModelBuilder::State {
  std::string_view keep(std::string_view text) { return model.storage.keep(std::string(text)); }
  sw::Graph& graph() { return model[model.main]; }

  sw::ValueId find(std::string_view name) const {
    const auto found = values.find(name);
    if (found == values.end()) throw InputError(sw::format("no tensor is named {} yet", sw::quote(name)));
    return found->second;
  }

  void check_free(std::string_view name) const {
    if (name.empty() || values.contains(name))
      throw InputError(sw::format("{} cannot name a new tensor", sw::quote(name)));
  }

  sw::ValueId define(std::string_view name, sw::Value value) {
    check_free(name);
    value.name = keep(name);
    value.graph = model.main;
    return values[value.name] = model.values.add(value);
  }

  sw::Model model;
  sw::HashMap<std::string_view, sw::ValueId> values;
};

ModelBuilder::ModelBuilder(int64_t opset) : state_(std::make_unique<State>()) {
  sw::Model& model = state_->model;
  model.dialect = sw::default_frontend().dialect;
  model.ir_version = kBuiltIrVersion;
  model.opsets.push_back({"", opset});
  model.main = model.graphs.add({});
}

ModelBuilder::~ModelBuilder() = default;

void ModelBuilder::input(std::string_view name, std::string_view dtype, const std::vector<std::string>& shape) {
  const std::optional<sw::DType> type = sw::parse_dtype(dtype);
  if (!type) throw InputError(sw::format("{} is no dtype", sw::quote(dtype)));
  check_built_rank(name, shape.size());
  std::vector<sw::DeclaredSize> sizes;
  for (const std::string& size : shape) {
    const std::optional<int64_t> number = sw::to_integer(size);
    sizes.push_back({number >= 0 ? number : std::nullopt, number ? "" : state_->keep(size)});
  }
  const sw::Annotation* declared = state_->model.storage.keep(sw::Annotation{.dtype = *type, .shape = sizes});
  state_->graph().inputs.push_back(state_->define(name, {.declared = declared}));
}

void ModelBuilder::constant(std::string_view name, const std::vector<int64_t>& shape,
                            const std::vector<int64_t>& elements) {
  check_built_rank(name, shape.size());
  int64_t count = 1;
  const auto multiplies = [&](int64_t size) { return size >= 0 && !__builtin_mul_overflow(count, size, &count); };
  if (!std::ranges::all_of(shape, multiplies) || count != std::ssize(elements))
    throw InputError(sw::format("the shape of {} does not hold {} elements", sw::quote(name), elements.size()));
  const sw::Constant* constant = state_->model.storage.keep(
      sw::Constant::of_integers(sw::DType::Int64, sw::Ints(shape.begin(), shape.end()), elements));
  state_->graph().initializers.push_back(state_->define(name, {.initializer = constant}));
}

void ModelBuilder::node(std::string_view op, const std::vector<std::string>& inputs,
                        const std::vector<std::string>& outputs, const std::map<std::string, Attribute>& attributes) {
  sw::Model& model = state_->model;
  sw::Node node{.op = state_->keep(op),
                .graph = model.main,
                .position = static_cast<uint32_t>(state_->graph().nodes.size()),
                .edited = true};
  if (const size_t colons = op.rfind("::"); colons != std::string_view::npos) {
    if (!op.starts_with("ai.onnx::")) node.domain = node.op.substr(0, colons);
    node.op.remove_prefix(colons + 2);
  }
  for (const std::string& input : inputs) node.inputs.push_back(input.empty() ? sw::ValueId() : state_->find(input));
  for (const auto& [name, value] : attributes)
    node.attributes.add({state_->keep(name), std::visit(ToStoredAttribute{model.storage}, value)});
  std::set<std::string_view> seen;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    state_->check_free(output);
    if (!seen.insert(output).second) throw InputError(sw::format("two outputs are named {}", sw::quote(output)));
  }

  if (!node.domain.empty() && model.opset(node.domain) == 0) model.opsets.push_back({node.domain, 1});
  const sw::NodeId id = model.nodes.add(std::move(node));
  for (uint32_t port = 0; port < outputs.size(); ++port)
    model[id].outputs.push_back(outputs[port].empty() ? sw::ValueId()
                                                      : state_->define(outputs[port], {.producer = id, .port = port}));
  state_->graph().nodes.push_back(id);
}

void ModelBuilder::output(std::string_view name) { state_->graph().outputs.push_back(state_->find(name)); }

Model ModelBuilder::build() const { return Model(std::make_shared<const sw::Model>(state_->model)); }

}  // namespace shapewright

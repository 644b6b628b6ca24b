#include "ops/onnx/schemas/checker.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>
#include <variant>

#include "ops/onnx/schemas/tables.h"
#include "support/hash_map.h"
#include "support/text.h"
#include "support/words.h"

namespace sw::onnx {
namespace {

// What is known of a value's type is the set of types that it may have. A variable is bound by intersecting those
// sets, and a flaw is an empty intersection: so an unknown type is never blamed.

constexpr uint32_t kAnyElement = ~uint32_t{0};

TypeSet operator&(TypeSet a, const TypeSet& b) {
  for (size_t form = 0; form < kTypeForms; ++form) a.elements[form] &= b.elements[form];
  return a;
}

bool overlap(const TypeSet& a, const TypeSet& b) { return (a & b) != TypeSet(); }

TypeSet types_of(std::initializer_list<TypeForm> forms, DType dtype) {
  TypeSet types;
  for (const TypeForm form : forms)
    types.elements[static_cast<size_t>(form)] = dtype == DType::Unknown ? kAnyElement : 1U << static_cast<int>(dtype);
  return types;
}

DType element_type_of(const Tensor& fact) { return fact.contents ? fact.contents->dtype : fact.dtype; }

TypeSet possible_types(const Tensor& fact) {
  using enum TypeForm;
  const DType dtype = element_type_of(fact);
  if (!fact.contents) {
    if (dtype != DType::Unknown) return types_of({Tensor}, dtype);
    return types_of({Tensor, Sequence, OptionalTensor, OptionalSequence, Map, SequenceOfMaps}, dtype);
  }
  const Contents& held = *fact.contents;
  if (held.container == Container::Map) return types_of({Map}, dtype);
  if (held.container == Container::Sequence)
    return dtype == DType::Unknown ? types_of({Sequence, SequenceOfMaps}, dtype) : types_of({Sequence}, dtype);
  if (!held.items || held.items->empty()) return types_of({OptionalTensor, OptionalSequence}, dtype);
  if (held.items->front().contents) return types_of({OptionalSequence}, dtype);
  return dtype == DType::Unknown ? types_of({OptionalTensor, OptionalSequence}, dtype)
                                 : types_of({OptionalTensor}, dtype);
}

/// `float32`, `a sequence of int64`, `a map`
std::string type_name(const Tensor& fact) {
  if (!fact.contents) return std::string(to_string(fact.dtype));
  const Container container = fact.contents->container;
  const std::string_view kind = container == Container::Sequence   ? "a sequence"
                                : container == Container::Optional ? "an optional"
                                                                   : "a map";
  return fact.contents->dtype == DType::Unknown ? std::string(kind) : format("{} of {}", kind, fact.contents->dtype);
}

bool holds_kind(const AttributeValue& value, AttributeKind kind) {
  switch (kind) {
    case AttributeKind::Int: return std::holds_alternative<int64_t>(value);
    case AttributeKind::Float: return std::holds_alternative<float>(value);
    case AttributeKind::String: return std::holds_alternative<std::string_view>(value);
    case AttributeKind::Ints: return std::holds_alternative<std::vector<int64_t>>(value);
    case AttributeKind::Floats: return std::holds_alternative<std::vector<float>>(value);
    case AttributeKind::Strings: return std::holds_alternative<std::vector<std::string_view>>(value);
    case AttributeKind::Tensor: return std::holds_alternative<const Constant*>(value);
    case AttributeKind::Graph: return std::holds_alternative<GraphId>(value);
    case AttributeKind::Type: return std::holds_alternative<const Annotation*>(value);
  }
  return false;
}

std::string_view kind_name(AttributeKind kind) {
  constexpr std::array<std::string_view, 9> kNames{"an integer",         "a float",          "a string",
                                                   "a list of integers", "a list of floats", "a list of strings",
                                                   "a tensor",           "a graph",          "a type"};
  return kNames[static_cast<size_t>(kind)];
}

bool is_list(Presence presence) { return presence == Presence::Variadic || presence == Presence::Mixed; }

/// A node's inputs, or its outputs, beside their parameters.
struct Ports {
  std::string_view noun;
  std::span<const Tensor* const> facts;
  std::span<const Parameter> parameters;
  uint32_t counts;

  bool is_open_ended() const { return !parameters.empty() && is_list(parameters.back().presence); }
  const Parameter& parameter(size_t port) const { return parameters[std::min(port, parameters.size() - 1)]; }

  bool has_allowed_count() const {
    return std::cmp_less(facts.size(), std::bit_width(counts)) ? ((counts >> facts.size()) & 1U) != 0 : is_open_ended();
  }

  /// `1 input`, `2 to 4 inputs`, `1 or 5 outputs`, `at least 1 input`
  std::string allowed_counts() const {
    const int least = std::countr_zero(counts);
    const int most = is_open_ended() ? least : static_cast<int>(std::bit_width(counts)) - 1;
    const std::string unit = format("{}{}", noun, most == 1 ? "" : "s");
    if (is_open_ended()) return format("at least {} {}", least, unit);
    if (std::popcount(counts) > 2 && std::popcount(counts) == most - least + 1)
      return format("{} to {} {}", least, most, unit);
    SmallVector<int> each;
    for (int count = least; count <= most; ++count)
      if (((counts >> count) & 1U) != 0) each.push_back(count);
    return format("{} {}", join(each, " or "), unit);
  }
};

/// One node against one schema. Each step gives the broken rule, worded to follow the operator's name.
class NodeCheck {
 public:
  NodeCheck(const OperatorSchema& schema, const TypedNode& node)
      : schema_(schema),
        node_(node),
        sides_{{{"input", node.inputs, schema.inputs(), schema.input_counts},
                {"output", node.outputs, schema.outputs(), schema.output_counts}}},
        bindings_(schema.variable_count) {}

  std::optional<std::string> broken_rule() {
    for (const Ports& side : sides_)
      if (auto rule = check_arity(side)) return rule;
    if (auto rule = check_attributes()) return rule;
    for (const Ports& side : sides_)
      if (auto rule = bind_types(side)) return rule;
    return std::nullopt;
  }

  /// These follow `broken_rule`.
  DType output_type(size_t port) const {
    const Parameter& parameter = sides_[1].parameter(port);
    TypeSet types = bindings_[parameter.variable].types.value_or(TypeSet());
    const uint32_t tensors = std::exchange(types.elements[static_cast<size_t>(TypeForm::Tensor)], 0);
    const bool is_one = parameter.presence != Presence::Mixed && std::has_single_bit(tensors) && types == TypeSet();
    return is_one ? static_cast<DType>(std::countr_zero(tensors)) : DType::Unknown;
  }

  bool is_settled() const { return is_settled_; }

  bool has_kernel() const {
    for (size_t kernel = 0; kernel < schema_.kernel_count(); ++kernel)
      if (serves(kernel)) return true;
    return false;
  }

  /// ` for bfloat16 and int64`, or nothing if the types are not to blame.
  std::string unserved_types() const {
    std::vector<std::string> names;
    for (const Binding& binding : bindings_)
      if (binding.witness && schema_.kernel_count() > 0 && std::ranges::count(names, type_name(*binding.witness)) == 0)
        names.push_back(type_name(*binding.witness));
    return names.empty() ? "" : " for " + join(names, " and ");
  }

 private:
  struct Binding {
    std::optional<TypeSet> types;     ///< Absent while no port has the variable.
    const Tensor* witness = nullptr;  ///< The first port whose type is known.
    std::string_view parameter;       ///< Its name.
  };

  static std::optional<std::string> check_arity(const Ports& side) {
    if (!side.has_allowed_count()) return format("takes {}, not {}", side.allowed_counts(), side.facts.size());
    for (size_t port = 0; port < side.facts.size(); ++port)
      if (!side.facts[port] && side.parameter(port).presence == Presence::Required)
        return format("needs its {} {}", side.noun, quote(side.parameter(port).name));
    return std::nullopt;
  }

  std::optional<std::string> check_attributes() {
    const std::span<const AttributeSchema> known = schema_.attributes();
    for (const Attribute& attribute : node_.attributes) {
      if (std::ranges::count(node_.attributes, attribute.name, &Attribute::name) > 1)
        return format("has the attribute {} twice", quote(attribute.name));
      const auto formal = std::ranges::find_if(known, [&](const auto& each) { return attribute.name == each.name; });
      if (formal == known.end()) {
        // ONNX keeps names that start with two underscores for tools' own use.
        if (schema_.takes_any_attribute || attribute.name.starts_with("__")) continue;
        return format("has no attribute {}", quote(attribute.name));
      }
      if (std::holds_alternative<AttributeRef>(attribute.value) ||
          std::holds_alternative<std::monostate>(attribute.value))
        is_settled_ = false;
      else if (!holds_kind(attribute.value, formal->kind))
        return format("needs {} for its attribute {}", kind_name(formal->kind), quote(attribute.name));
    }
    for (const AttributeSchema& formal : known)
      if (formal.is_required &&
          std::ranges::count(node_.attributes, std::string_view(formal.name), &Attribute::name) == 0)
        return format("needs the attribute {}", quote(formal.name));
    return std::nullopt;
  }

  std::optional<std::string> bind_types(const Ports& side) {
    for (size_t port = 0; port < side.facts.size(); ++port) {
      const Tensor* fact = side.facts[port];
      if (!fact) continue;
      const Parameter& parameter = side.parameter(port);
      const TypeSet types = possible_types(*fact) & schema_.allowed(parameter.variable);
      if (types == TypeSet())
        return format("does not take {} as its {} {}", type_name(*fact), side.noun, quote(parameter.name));
      is_settled_ = is_settled_ && element_type_of(*fact) != DType::Unknown;

      Binding& binding = bindings_[parameter.variable];
      // The runtime chooses a kernel by the first item of a mixed list.
      if (binding.types && parameter.presence == Presence::Mixed) continue;
      binding.types = binding.types.value_or(types) & types;
      if (binding.types == TypeSet()) return mismatch(binding, parameter.name, *fact);
      if (!binding.witness && (fact->contents || fact->dtype != DType::Unknown))
        binding = {binding.types, fact, parameter.name};
    }
    return std::nullopt;
  }

  static std::string mismatch(const Binding& binding, std::string_view parameter, const Tensor& fact) {
    const std::string which = binding.parameter == parameter
                                  ? format("all of {}", quote(parameter))
                                  : format("{} and {}", quote(binding.parameter), quote(parameter));
    return format("needs one type for {}, not {} and {}", which, type_name(*binding.witness), type_name(fact));
  }

  bool serves(size_t kernel) const {
    for (size_t variable = 0; variable < bindings_.size(); ++variable)
      if (bindings_[variable].types && !overlap(*bindings_[variable].types, schema_.served(kernel, variable)))
        return false;
    return true;
  }

  const OperatorSchema& schema_;
  const TypedNode& node_;
  std::array<Ports, 2> sides_;
  SmallVector<Binding, 8> bindings_;
  bool is_settled_ = true;
};

/// ONNX's checker passes these over, so the runtime may well run one that breaks its schema.
bool is_experimental(const TypedNode& node) {
  const auto names = words("Affine Crop DynamicSlice ImageScaler ParametricSoftplus Scale ScaledTanh");
  return node.domain.empty() && std::ranges::count(names, node.op) > 0;
}

/// The casts that the runtime puts around float16 are of a form that came with opset 6.
bool needs_later_casts(const TypedNode& node) {
  const auto is_half = [](const Tensor* input) { return input && input->dtype == DType::Float16; };
  return node.domain.empty() && node.version > 0 && node.version < 6 && std::ranges::any_of(node.inputs, is_half);
}

/// An operator at one opset.
struct Resolved {
  std::string_view domain;
  int64_t imported = -1;
  std::string title;  ///< `Gemm at opset 13`
  const OperatorSchema* schema = nullptr;
  /// What holds of every such node. With a schema, it holds unless the node breaks that.
  std::optional<Conformance> outcome;
};

Resolved resolve(const TypedNode& node) {
  const DomainSchema* domain = find_domain_schema(node.domain);
  // The runtime takes a domain that the model does not import at its newest.
  const int64_t opset = node.version == 0 && domain ? domain->newest_loaded : node.version;
  const std::string name =
      printable(node.domain.empty() ? std::string(node.op) : format("{}::{}", node.domain, node.op));
  Resolved found{node.domain, node.version, format("{} at opset {}", name, opset)};

  const auto versions = domain && opset <= domain->newest ? domain->versions(node.op) : std::span<OperatorSchema>();
  const auto newer = std::ranges::upper_bound(versions, opset, {}, [](const auto& row) { return int64_t{row.since}; });
  if (versions.empty()) {
    found.outcome = {Fit::NoSchema, format("no schema is known for {}", found.title)};
  } else if (newer == versions.begin()) {
    found.outcome = {Fit::Breaks, format("{} needs opset {}, not {}", name, newer->since, opset)};
  } else if (std::prev(newer)->is_removed) {
    found.outcome = {Fit::Breaks, format("{} was removed in opset {}", name, std::prev(newer)->since)};
  } else {
    found.schema = &*std::prev(newer);
    if (opset > domain->newest_loaded)
      found.outcome = {Fit::NoKernel, format("ONNX Runtime {} does not load {}", runtime_version(), found.title)};
  }
  return found;
}

class OnnxSchemaChecker final : public SchemaChecker {
 public:
  Conformance check(const TypedNode& node) override {
    const Resolved& op = resolved(node);
    if (!op.schema) return *op.outcome;

    NodeCheck check(*op.schema, node);
    if (const std::optional<std::string> rule = check.broken_rule())
      return {is_experimental(node) ? Fit::NoKernel : Fit::Breaks, format("{} {}", op.title, *rule)};
    if (op.outcome) return *op.outcome;
    if (!check.has_kernel() || needs_later_casts(node))
      return {Fit::NoKernel,
              format("ONNX Runtime {} has no CPU kernel of {}{}", runtime_version(), op.title, check.unserved_types())};
    return {check.is_settled() ? Fit::Fits : Fit::Unsettled};
  }

  DType output_type(const TypedNode& node, size_t port) override {
    const OperatorSchema* schema = resolved(node).schema;
    if (!schema) return DType::Unknown;
    NodeCheck check(*schema, node);
    return check.broken_rule() ? DType::Unknown : check.output_type(port);
  }

  std::optional<std::string> refusal(const Model& model) const override {
    if (model.ir_version > newest_ir_version())
      return format("ONNX Runtime {} does not load IR version {}", runtime_version(), model.ir_version);
    for (const Opset& opset : model.opsets) {
      const DomainSchema* domain = find_domain_schema(opset.domain);
      const bool is_too_new = domain && domain->newest_loaded > 0 && model.opset(opset.domain) > domain->newest_loaded;
      if (is_too_new)
        return format("ONNX Runtime {} does not load opset {} of {}", runtime_version(), model.opset(opset.domain),
                      opset.domain.empty() ? "ai.onnx" : opset.domain);
    }
    return std::nullopt;
  }

 private:
  const Resolved& resolved(const TypedNode& node) {
    Resolved& op = resolved_[node.op];
    if (op.imported != node.version || op.domain != node.domain) op = resolve(node);
    return op;
  }

  HashMap<std::string_view, Resolved> resolved_;
};

}  // namespace

std::unique_ptr<SchemaChecker> make_schema_checker() { return std::make_unique<OnnxSchemaChecker>(); }

}  // namespace sw::onnx

#include "analysis/annotate.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/value_names.h"
#include "support/hash_map.h"

namespace sw {
namespace {

/// A ranked tensor's type, by reference to facts that outlive the key.
struct TypeKey {
  DType dtype;
  const Shape* shape;

  bool operator==(const TypeKey& other) const { return dtype == other.dtype && *shape == *other.shape; }
  size_t hash() const {
    auto seed = static_cast<size_t>(dtype);
    for (const Expr size : *shape) seed = hash_mix(seed, size.hash());
    return seed;
  }
};

class Annotator {
 public:
  Annotator(const Model& model, const Facts& facts) : model_(model), facts_(facts) {
    for (const InputSymbol& input : facts.inputs)
      if (!input.original.empty()) originals_.emplace(input.symbol, input.original);
  }

  Annotations run(OutputNames names) {
    result_.of.resize(model_.values.size());
    IdVector<GraphId, uint8_t> left_alone(model_.graphs.size());
    for (const GraphId graph : model_.graphs.ids())
      left_alone[graph] = has_vacuous_facts(model_, facts_, graph) ? 1 : 0;
    IdVector<FactId, const Annotation*> of_fact(facts_.tensors.fact_count());
    for (const ValueId id : facts_.tensors.ids()) {
      if (!model_.values.has(id) || model_[id].initializer) continue;
      if (const GraphId graph = model_[id].graph; graph && left_alone[graph] != 0) continue;
      const Annotation*& known = of_fact[facts_.tensors.id_of(id)];
      if (!known) known = type_of(facts_[id], nullptr);
      result_.of[id] = model_[id].declared ? type_of(facts_[id], model_[id].declared) : known;
    }
    if (names == OutputNames::Keep)
      for (const ValueId output : model_[model_.main].outputs) keep_names(output);
    for (const auto& [input, tensor] : facts_.given) result_.of[input] = input_type(tensor);
    return std::move(result_);
  }

 private:
  /// Null where the file's own type says at least as much.
  const Annotation* type_of(const Tensor& tensor, const Annotation* declared) {
    if (!tensor.reached) return nullptr;
    if (tensor.contents) return declared ? nullptr : container_type(*tensor.contents);
    const DType dtype = tensor.dtype == DType::Unknown && declared ? declared->dtype : tensor.dtype;
    if (dtype == DType::Unknown) return nullptr;
    if (!tensor.ranked()) return declared && declared->dtype == dtype ? nullptr : unranked_type(dtype);

    const Annotation*& shared = ranked_[TypeKey{dtype, &tensor.sizes()}];
    if (!shared) {
      std::vector<DeclaredSize> sizes;
      for (const Expr size : tensor.sizes()) sizes.push_back(derived_size(size));
      shared = result_.storage.keep(Annotation{.dtype = dtype, .shape = std::move(sizes)});
    }
    return shared;
  }

  const Annotation* unranked_type(DType dtype) {
    const Annotation*& shared = unranked_[dtype];
    if (!shared) shared = result_.storage.keep(Annotation{.dtype = dtype});
    return shared;
  }

  const Annotation* container_type(const Contents& contents) {
    const Annotation* item = nullptr;
    if (contents.container == Container::Optional && contents.items && !contents.items->empty())
      item = type_of(contents.items->front(), nullptr);
    else if (contents.container == Container::Sequence && contents.dtype != DType::Unknown)
      item = unranked_type(contents.dtype);
    return item ? result_.storage.keep(Annotation{.container = contents.container, .element = item}) : nullptr;
  }

  /// An input keeps what the premises gave it: requirements do not narrow the model's interface.
  const Annotation* input_type(const Tensor& tensor) {
    if (!tensor.ranked() || tensor.dtype == DType::Unknown) return nullptr;
    const auto fixed = [&](SymbolId symbol) -> std::optional<Expr> {
      if (const std::optional<int64_t> only = facts_.scope.symbol(symbol).declared.constant()) return *only;
      // An axis keeps the name that it shares with others, though the facts tell them apart.
      const InputSymbol* input = facts_.input(symbol);
      if (!input || !input->namesake) return std::nullopt;
      return facts_.scope.expr(input->namesake);
    };
    std::vector<DeclaredSize> sizes;
    for (const Expr size : tensor.sizes()) sizes.push_back(spell(substitute(size, fixed)));
    return result_.storage.keep(Annotation{.dtype = tensor.dtype, .shape = std::move(sizes)});
  }

  void keep_names(ValueId output) {
    const Annotation* declared = model_[output].declared;
    const Annotation* derived = result_.of[output];
    if (!derived || !declared || !derived->shape || !declared->shape) return;
    if (derived->shape->size() != declared->shape->size()) return;
    Annotation merged = *derived;
    for (size_t axis = 0; axis < merged.shape->size(); ++axis)
      if (const DeclaredSize& size = (*declared->shape)[axis]; !is_placeholder(size.name)) (*merged.shape)[axis] = size;
    result_.of[output] = result_.storage.keep(std::move(merged));
  }

  DeclaredSize derived_size(Expr size) {
    if (size.is_constant()) return spell(size);
    const auto [entry, is_new] = sizes_.try_emplace(size);
    if (is_new) entry.value() = spell(facts_.scope.present(size));
    return entry->second;
  }

  DeclaredSize spell(Expr size) {
    if (size.is_constant()) return {.value = size.constant()};
    const auto original = size.symbol() ? originals_.find(*size.symbol()) : originals_.end();
    return {.name = result_.storage.keep(original != originals_.end() ? original->second : to_string(size))};
  }

  const Model& model_;
  const Facts& facts_;
  Annotations result_;
  HashMap<SymbolId, std::string> originals_;
  HashMap<Expr, DeclaredSize> sizes_;
  HashMap<TypeKey, const Annotation*> ranked_;
  HashMap<DType, const Annotation*> unranked_;
};

}  // namespace

bool has_vacuous_facts(const Model& model, const Facts& facts, GraphId graph) {
  for (; graph && model[graph].owner; graph = model[model[graph].owner].graph) {
    const NodeId id = model[graph].owner;
    if (const auto trips = facts.trips.find(id); trips != facts.trips.end() && trips->second == 0) return true;
    const Node& owner = model[id];
    const bool is_branch = owner.subgraphs().size() > 1 && !facts.trips.contains(id);
    const ValueId condition = is_branch && !owner.inputs.empty() ? owner.inputs[0] : ValueId();
    if (facts.tensors.has(condition) && facts[condition].constant_values() && !facts.decided.contains(id)) return true;
  }
  return false;
}

Annotations annotate(const Model& model, const Facts& facts, OutputNames names) {
  return Annotator(model, facts).run(names);
}

}  // namespace sw

#include "analysis/inputs/inputs.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/data_symbols.h"
#include "analysis/inputs/flags.h"
#include "analysis/inputs/input_shapes.h"
#include "analysis/inputs/stated_values.h"
#include "analysis/inputs/stored_premises.h"
#include "graph/value_names.h"
#include "support/error.h"
#include "symbolic/parse.h"

namespace sw {
namespace {

using Entries = std::vector<InputEntry>;

/// An input, and what the user said of it.
struct Input {
  ValueId value;
  const Entries* shape = nullptr;
  const Entries* values = nullptr;
  bool names_tie = true;
};

class Binder {
 public:
  Binder(const Model& model, const Premises& premises, Facts& facts)
      : model_(model), premises_(premises), facts_(facts), symbols_(premises, facts) {}

  void run() {
    const std::vector<Input> inputs = gather();
    // Names that people chose come first, so that no made-up name displaces one, and ties are solved in their favour.
    for (const Input& input : inputs) declare_names(input);
    for (const Input& input : inputs) {
      facts_.tensors.set(input.value, bind(input, model_[input.value].declared, symbol_stem(model_, input.value)));
      facts_.given.emplace_back(input.value, facts_.tensors[input.value]);
    }
    bind_flags(model_, premises_, symbols_, facts_);
    for (const ValueId input : feedable_) facts_.tensors.set(input, whatever_is_fed(input));
    symbols_.list_defaults();
    shapes_.list_ties();
    for (const Formula& condition : premises_.conditions) assume(condition);
    if (premises_.is_for_report())
      for (const Formula& tie : premises_.likely_ties) assume(tie);
  }

  InputSymbols& symbols() { return symbols_; }
  void expect_symbol(std::string_view name) const {
    if (!awaits_node(name)) symbols_.at(name);
  }

 private:
  bool awaits_node(std::string_view name) const {
    return !symbols_.is_taken(name) && may_name_data(model_, facts_, name);
  }

  std::vector<Input> gather() {
    const SmallVector<ValueId>& listed = model_[model_.main].inputs;
    HashMap<ValueId, Input> said;
    if (!premises_.shapes.empty() || !premises_.values.empty()) {
      const ValueNames names(model_, listed, "input");
      for (const InputEntries& shape : premises_.shapes) {
        const ValueId input = names.at(shape.input);
        said[input] = {input, &shape.entries, nullptr, shape.names_tie};
      }
      for (const InputEntries& values : premises_.values) said[names.at(values.input)].values = &values.entries;
    }

    std::vector<Input> inputs;
    std::vector<std::string> constants;
    for (const ValueId value : listed) {
      const auto found = said.find(value);
      if (found != said.end())
        inputs.push_back({value, found->second.shape, found->second.values, found->second.names_tie});
      else if (!model_[value].initializer)
        inputs.push_back({value});
      else if (can_be_fed(model_, value) && !premises_.is_for_report())
        feedable_.push_back(value);
      else if (can_be_fed(model_, value))
        constants.push_back(quote(model_[value].name));
    }
    if (!constants.empty())
      facts_.assumptions.push_back("inputs that have an initializer keep its value: " + some_of(constants, 5));
    return inputs;
  }

  /// An input that has a default, and of which the user says nothing. No premise speaks of it, not even through the
  /// name of an axis, since the default need not meet any.
  Tensor whatever_is_fed(ValueId input) {
    const Annotation* declared = model_[input].declared;
    Tensor tensor = Tensor::unranked(model_[input].initializer->dtype);
    tensor.from_data = true;
    if (!declared || !declared->shape) return tensor;
    tensor.shape.emplace();
    for (const DeclaredSize& size : *declared->shape) {
      const Symbol open{.name = to_symbol_name(axis_symbol(model_, input, tensor.shape->size())),
                        .kind = SymbolKind::Data,
                        .declared = Bounds::at_least(0)};
      tensor.shape->push_back(size.value ? Expr(*size.value) : facts_.scope.declare(open));
    }
    return tensor;
  }

  void declare_names(const Input& input) {
    const Annotation* declared = model_[input.value].declared;
    if (input.shape && input.names_tie) {
      declare_names(input.value, *input.shape, false);
    } else if (input.shape) {
      for (int axis = 0; const InputEntry& entry : *input.shape) {
        if (entry.name()) symbols_.named(*entry.name(), {input.value, axis});
        ++axis;
      }
    } else if (declared && declared->shape) {
      for (int axis = 0; const DeclaredSize& size : *declared->shape) {
        if (!size.value && is_symbol_name(size.name) && !is_placeholder(size.name))
          symbols_.named(size.name, {input.value, axis});
        ++axis;
      }
    }
    if (input.values && !(declared && is_float(declared->dtype))) declare_names(input.value, *input.values, true);
  }

  void declare_names(ValueId input, const Entries& entries, bool is_value) {
    for (int index = 0; const InputEntry& entry : entries) {
      if (entry.exact) reader_.expression(*entry.exact, {input, index, is_value});
      ++index;
    }
  }

  Tensor bind(const Input& input, const Annotation* declared, const std::string& name) {
    const bool is_container = declared && declared->container != Container::None;
    Tensor tensor = is_container ? container(input, *declared, name) : plain(input, declared);
    tensor.from_data = true;
    if (input.values) bind_values(model_, input.value, *input.values, reader_, facts_, tensor);
    return tensor;
  }

  Tensor plain(const Input& input, const Annotation* declared) {
    const Constant* initializer = model_[input.value].initializer;
    Tensor tensor = Tensor::unranked(declared ? declared->dtype : DType::Unknown);
    if (tensor.dtype == DType::Unknown && initializer) tensor.dtype = initializer->dtype;
    if (input.shape)
      tensor.shape = shapes_.from_user(input.value, *input.shape, input.names_tie, declared);
    else if (declared && declared->shape)
      tensor.shape = shapes_.from_file(input.value, *declared->shape);
    else if (initializer)
      tensor.shape = Shape(initializer->shape.begin(), initializer->shape.end());
    return tensor;
  }

  /// A shape that the user gives for a container is that of every item.
  Tensor container(const Input& input, const Annotation& declared, const std::string& name) {
    const Annotation* item = declared.element;
    const bool is_optional = declared.container == Container::Optional;
    Contents contents{.container = declared.container};
    contents.length = symbols_.unnamed(name + (is_optional ? "_present" : "_length"), {input.value},
                                       is_optional ? Bounds::between(0, 1) : Bounds::at_least(0));
    if (item && item->container == Container::None) contents.dtype = item->dtype;
    if (is_optional)
      contents.items = Tensors{bind({input.value, input.shape}, item, name)};
    else if (declared.container == Container::Sequence)
      contents.axes = item_axes(input, item, contents.length);
    return Tensor::holding(std::move(contents));
  }

  std::optional<std::vector<ItemAxis>> item_axes(const Input& input, const Annotation* item, Expr length) {
    const auto common = [&](Expr size) { return ItemAxis{size, size * length, {}, facts_.scope.bounds(size)}; };
    std::vector<ItemAxis> axes;
    if (input.shape) {
      for (const Expr size : shapes_.from_user(input.value, *input.shape, input.names_tie, item))
        axes.push_back(common(size));
    } else if (item && item->shape) {
      // Items may differ on an axis that the file only names.
      for (const DeclaredSize& size : *item->shape) axes.push_back(size.value ? common(*size.value) : ItemAxis());
    } else {
      return std::nullopt;
    }
    return axes;
  }

  void assume(const Formula& formula) {
    const std::string& text = formula.text();
    Cond condition;
    try {
      const auto is_later = [&](std::string_view name) { return awaits_node(name); };
      if (std::ranges::any_of(formula.names(), is_later)) {
        for (const std::string_view name : formula.names()) expect_symbol(name);
        return facts_.assumptions.push_back(printable(text));
      }
      condition = formula.to_cond([&](std::string_view name) { return symbols_.at(name); });
    } catch (const InputError& error) {
      throw InputError(format("in the assumption {}: {}", quote(text), error.what()));
    }
    symbols_.add_premise(condition, "the assumption " + quote(text));
    facts_.assumptions.push_back(printable(text));
  }

  const Model& model_;
  const Premises& premises_;
  Facts& facts_;
  InputSymbols symbols_;
  EntryReader reader_{model_, symbols_, facts_};
  InputShapes shapes_{model_, premises_, reader_, facts_};
  std::vector<ValueId> feedable_;
};

std::vector<ValueId> wanted_outputs(const Model& model, const Premises& premises) {
  if (premises.outputs.empty()) return model[model.main].outputs.to_vector();
  const ValueNames names(model, values_of(model, model.main), "tensor");
  std::vector<ValueId> outputs;
  for (const std::string& name : premises.outputs)
    if (const ValueId output = names.at(name); std::ranges::find(outputs, output) == outputs.end())
      outputs.push_back(output);
  return outputs;
}

/// What the types of the inputs can say: numbers and names, but no range, value or relation.
Premises expressible_in_types(Premises premises) {
  premises.values.clear();
  premises.conditions.clear();
  premises.flags.clear();
  std::map<std::string, SymbolRange> last;
  for (const SymbolRange& range : premises.ranges) last[range.symbol] = range;
  premises.ranges.clear();
  for (const auto& [symbol, range] : last)
    if (bounds_of(range).constant()) premises.ranges.push_back(range);
  for (InputEntries& shape : premises.shapes)
    for (InputEntry& entry : shape.entries) {
      if (!entry.range) continue;
      const auto [low, high] = *entry.range;
      entry = low && low == high ? InputEntry::exactly(*low) : InputEntry();
    }
  return premises;
}

}  // namespace

bool can_be_fed(const Model& model, ValueId input) {
  return !model[input].initializer || model[input].producer ||
         model.ir_version >= model.dialect->free_initializers_since;
}

void bind_inputs(const Model& model, const Premises& stated, Facts& facts) {
  const bool only_types = stated.facts_for == FactsFor::Annotation;
  const Premises premises = only_types ? expressible_in_types(stated) : stated;
  facts.tensors.grow(model.values.size());
  facts.outputs = wanted_outputs(model, premises);

  const StoredPremises stored(model, premises, facts);
  const Premises merged = stored.with_defaults();
  try {
    Binder binder(model, merged, facts);
    binder.run();
    if (!only_types)
      for (const SymbolRange& range : premises.ranges) binder.expect_symbol(range.symbol);
    stored.impose(binder.symbols());
  } catch (const Overflow&) {
    throw InputError("a size or a value of an input does not fit in 64 bits");
  } catch (const DivisionByZero&) {
    throw InputError("a size or a value of an input divides by zero");
  }
}

}  // namespace sw

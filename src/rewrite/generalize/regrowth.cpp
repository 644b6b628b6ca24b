#include "rewrite/generalize/regrowth.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/evaluation.h"
#include "rewrite/generalize/closed_forms.h"

namespace sw {
namespace {

constexpr int kDeepestConstant = 512;
/// A mask over 8192 positions. Each element takes 8 bytes, a few times over, while its form is sought.
constexpr int64_t kMostElements = int64_t{1} << 26U;

/// Computes values that depend on no input.
class FixedValues {
 public:
  explicit FixedValues(const Tracing& t) : t_(t) {}

  const std::optional<Constant>& of(ValueId value, int depth = 0) {
    if (!done_.contains(value)) done_.emplace(value, compute(value, depth));
    return done_.at(value);
  }

 private:
  std::optional<Constant> compute(ValueId value, int depth) {
    const Tensor& fact = t_.facts[value];
    if (fact.from_data || fact.static_count().value_or(kMostElements + 1) > kMostElements) return std::nullopt;
    if (fact.constant && fact.constant->dtype == fact.dtype) {
      Constant constant = *fact.constant;
      constant.shape = *fact.static_shape();
      return constant;
    }
    if (std::optional<Constant> listed = known_elements(fact)) return listed;
    const NodeId id = t_.model[value].producer;
    const OpDef* def = id ? t_.table.find(t_.model, id) : nullptr;
    if (!def || !def->kernel || depth > kDeepestConstant) return std::nullopt;

    const Node& node = t_.model[id];
    std::vector<const Constant*> inputs;
    for (const ValueId input : node.inputs) {
      if (input && !of(input, depth + 1)) return std::nullopt;
      inputs.push_back(input ? &*of(input) : nullptr);
    }
    std::vector<Constant> outputs;
    for (const ValueId output : node.outputs) {
      if (!t_.current[output].static_count()) return std::nullopt;
      outputs.push_back({.dtype = t_.facts[output].dtype, .shape = *t_.facts[output].static_shape()});
    }
    if (!Evaluation(node, t_.model.opset(node.domain), inputs, outputs).run(def->kernel)) return std::nullopt;
    return outputs[t_.model[value].port];
  }

  const Tracing& t_;
  std::map<ValueId, std::optional<Constant>> done_;
};

/// Repeats a tensor along the factors that were 1 in the export.
ValueId spread(Emitter& emit, ValueId value, const Shape& own, const AxisFactors& factors, const Shape& unseen) {
  const bool are_apart = std::ranges::all_of(factors, [](const Exprs& axis) { return axis.size() == 1; });
  if (are_apart) return emit.expand(value, unseen);
  return emit.reshape(emit.expand(emit.reshape(value, own), unseen), shape_of(factors));
}

class Regrower {
 public:
  explicit Regrower(Tracing& t) : t_(t), values_(t), forms_(t.freed, t.known, t.scope) {}

  void repair(NodeId node, size_t index, const Regrowth& regrowth) {
    const ValueId value = t_.input(node, index);
    const Tensor& fact = t_.facts[value];
    AxisFactors factors = t_.factors_of(value);
    AxisFactors seen = factors;
    for (const auto& [axis, wanted] : regrowth.axes) {
      factors[axis] = wanted;
      seen[axis] = t_.freed.seen(wanted);
    }
    NodeRepair repair{node, value, "shape " + to_string(fact.sizes()), "shape " + to_string(shape_of(factors))};
    std::function<ValueId(Emitter&)> build = [index](Emitter& emit) { return emit.input(index); };
    if (!regrowth.elements.empty()) {
      build = from_sizes(regrowth.elements, fact.dtype, shape_of(seen));
      repair.before = text_of(value);
      repair.after = join(regrowth.elements, ", ", [](const SizeRatio& ratio) { return to_string(ratio); });
    } else if (!std::ranges::equal(shape_of(seen), fact.sizes(), [&](Expr a, Expr b) { return t_.are_equal(a, b); })) {
      const std::string key = format("{} {}", value.index(), to_string(shape_of(seen)));
      const ClosedForm& form = form_of(key, regrowth.meets, value, seen);
      build = [key, make = form.build](Emitter& emit) { return emit.once(key, [&] { return make(emit); }); };
      repair.after = format("{}: {}", repair.after, form.text);
    }

    Shape own;
    Shape unseen;
    for (const Exprs& axis : factors) {
      for (const Expr factor : axis) {
        const bool is_new = t_.freed.is_unseen(factor) && seen[&axis - factors.data()] != axis;
        own.push_back(is_new ? 1 : factor);
        unseen.push_back(is_new ? factor : 1);
      }
    }
    repair.apply = [=](Emitter& emit) {
      const ValueId made = build(emit);
      return emit.set_input(index, as_numbers(unseen) ? made : spread(emit, made, own, factors, unseen));
    };
    t_.repairs[node].push_back(std::move(repair));
  }

 private:
  std::string text_of(ValueId value) {
    const std::optional<Constant>& constant = values_.of(value);
    const std::optional<std::vector<double>> reals = constant ? constant->reals() : std::nullopt;
    if (reals) return join(*reals, ", ", [](double x) { return format("{:g}", x); });
    return join(t_.facts[value].values, ", ");
  }

  static std::function<ValueId(Emitter&)> from_sizes(const std::vector<SizeRatio>& elements, DType dtype,
                                                     const Shape& shape) {
    return [=](Emitter& emit) {
      if (elements.size() == 1) {
        const ValueId number = emit.scalar(elements[0], dtype);
        return shape.empty() ? number : emit.expand(number, shape);
      }
      Exprs whole;
      for (const SizeRatio& element : elements)
        if (element.is_whole() && !is_float(dtype)) whole.push_back(element.numerator);
      if (whole.size() == elements.size() && shape.size() == 1) return emit.sizes(whole, dtype);
      std::vector<ValueId> pieces;
      for (const SizeRatio& element : elements)
        pieces.push_back(emit.build().unsqueeze(emit.scalar(element, dtype), {0}));
      return emit.reshape(emit.build().concat(pieces, 0), shape);
    };
  }

  const ClosedForm& form_of(const std::string& key, NodeId meets, ValueId value, const AxisFactors& factors) {
    if (const auto found = found_.find(key); found != found_.end()) return found->second;
    const std::optional<Constant>& constant = values_.of(value);
    std::optional<ClosedForm> form = constant ? forms_.find(*constant, factors) : std::nullopt;
    const std::string needs =
        format("needs {} at the shape {}", quote(t_.model[value].name), to_string(shape_of(factors)));
    Expr sizes;
    for (const Expr size : shape_of(factors)) sizes += size;
    if (!form) throw Frozen{{meets, needs + ", and its elements follow no formula that is known"}, sizes};
    check_uniform(meets, needs, *constant, shape_of(factors));
    t_.limit({meets, format("{}, and the file has it for {} only", needs, to_string(t_.facts[value].sizes()))},
             form->holds);
    return found_.emplace(key, std::move(*form)).first->second;
  }

  /// Equal weights that add up to 1 take a mean.
  void check_uniform(NodeId meets, const std::string& needs, const Constant& constant, const Shape& shape) const {
    const std::vector<double> elements = constant.reals().value_or(std::vector<double>());
    if (elements.empty() || std::ranges::count(elements, elements[0]) != std::ssize(elements)) return;
    for (const Expr size : shape) {
      const auto count = static_cast<double>(t_.freed.varies(size) ? t_.freed.number(size).value_or(0) : 0);
      if (count >= kLeastTelling && (elements[0] == count || std::abs(elements[0] * count - 1) < 1e-3))
        t_.insist({meets,
                   format("{}, and each element is {:g}, which may follow {}", needs, elements[0], size),
                   {format("always {:g}", elements[0])}},
                  size);
    }
  }

  Tracing& t_;
  FixedValues values_;
  ClosedForms forms_;
  std::map<std::string, ClosedForm> found_;
};

}  // namespace

void repair_regrowths(Tracing& t) {
  Regrower regrower(t);
  for (const auto& [use, regrowth] : t.regrowths)
    if (!regrowth.axes.empty() || !regrowth.elements.empty()) regrower.repair(use.first, use.second, regrowth);
}

}  // namespace sw

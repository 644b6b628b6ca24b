#include "rewrite/generalize/reshapes.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "rewrite/generalize/regrouping.h"
#include "rewrite/simplify/targets.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

/// Whether a target is computed from every freed size of the tensor that it reshapes.
bool follows_sizes(const Tracing& t, Expr count, const Exprs& target) {
  return std::ranges::all_of(count.symbols(), [&](SymbolId symbol) {
    return !t.freed.exported().contains(symbol) ||
           std::ranges::any_of(target, [&](Expr e) { return e.mentions(symbol); });
  });
}

/// The `stride` of a size that is `symbol//stride`, where the export left no remainder.
std::optional<int64_t> patch_size(const Tracing& t, Expr size) {
  const Expr symbol = t.scope.expr(size.symbols()[0]);
  const int64_t stride = exact_quotient(t.freed.frozen(symbol), t.freed.frozen(size)).value_or(0).offset();
  return stride > 1 && t.are_equal(size, floor_div(symbol, stride)) ? std::optional(stride) : std::nullopt;
}

/// The number of blocks grows, and each keeps its size.
Exprs into_blocks(Tracing& t, NodeId node, const Cut& cut) {
  const Expr size = cut.factor;
  if (const std::optional<Expr> count = exact_quotient(size, cut.inner)) return {*count, cut.inner};
  if (const std::optional<Expr> length = exact_quotient(size, cut.outer)) return {cut.outer, *length};
  const std::string why = format("cuts {} into {} blocks of {}", size, cut.outer, cut.inner);
  const auto is_product = [](const Term& term) { return term.atom->kind == AtomKind::Product; };
  if (size.symbols().size() > 1 || std::ranges::any_of(terms_of(size), is_product))
    throw Frozen{{node, why + ", and nothing tells which of its sizes each follows"}, size};

  const Hindrance doubt{node, why, {format("blocks of {}", cut.inner), format("{} blocks", cut.outer)}};
  // The items of a batch may be grouped either way, and a square of tokens is an image whose sides both grow.
  const auto is_other_side = [&](const auto& other) {
    return !size.mentions(other.first) && !t.freed.is_leading(other.first);
  };
  const bool is_square = size.symbol() && cut.outer == cut.inner && cut.outer >= kLeastTelling &&
                         std::ranges::none_of(t.freed.exported(), is_other_side);
  if ((t.freed.is_leading(size.symbols()[0]) || is_square) && t.insist(doubt, size) == 1) {
    t.limit({node, why}, divisible(size, cut.outer));
    return {cut.outer, floor_div(size, cut.outer)};
  }
  // A network that pads its image to whole windows also pads it to whole patches, and the export shows neither.
  const std::optional<int64_t> patch = patch_size(t, size);
  t.limit({node, why},
          patch ? divisible(t.scope.expr(size.symbols()[0]), *patch * cut.inner) : divisible(size, cut.inner));
  return {t.scope.simplify(floor_div(size, cut.inner)), cut.inner};
}

/// A new inner axis that the target leaves to be inferred, and that was 1, may count the blocks of the axis after it.
void check_single_block(const Tracing& t, NodeId node, const Exprs& target, const AxisFactors& factors) {
  const size_t inferred = std::ranges::find(target, -1) - target.begin();
  if (inferred == 0 || inferred + 1 >= target.size() || std::ssize(target) <= t.operand(node, 0).rank()) return;
  const Expr size = product(factors[inferred + 1]);
  const bool was_own_axis = std::ranges::count(t.operand(node, 0).sizes(), size) > 0;
  if (factors[inferred] == Exprs{1} && target[inferred + 1].constant() > 1 && t.freed.varies(size) && was_own_axis)
    t.insist({node,
              format("may cut {} into blocks of {}, of which the export had one", size, target[inferred + 1]),
              {"one block at every size"}},
             size);
}

/// For factors of which one is unseen: the product of those before it, that one, and the product of the rest.
std::optional<Shape> around_items(const FreedSizes& freed, const AxisFactors& factors) {
  Shape sizes{1};
  for (const Exprs& axis : factors)
    for (const Expr factor : axis) {
      if (freed.is_unseen(factor))
        sizes.append(Exprs{factor, 1});
      else
        sizes.back() *= factor;
    }
  return sizes.size() == 3 ? std::optional(sizes) : std::nullopt;
}

}  // namespace

std::string to_string(const AxisFactors& factors) {
  return format("[{}]", join(factors, ", ", [](const Exprs& axis) { return join(axis, " x "); }));
}

Exprs stated_target(const Tracing& t, NodeId node) {
  const Tensor& data = t.operand(node, 0);
  const Tensor& target = t.operand(node, 1);
  if (!target.has_values()) throw Frozen{{node, "has a target that is not known before the model runs"}, data.count()};
  Exprs entries(target.values.begin(), target.values.end());
  for (int axis = 0; axis < std::min<int64_t>(data.rank(), std::ssize(entries)); ++axis)
    if (entries[axis] == 0 && t.match->zero(node) == Zero::CopiesSize) entries[axis] = data.size(axis);
  return entries;
}

std::vector<AxisFactors> reshapings(Tracing& t, NodeId node, const Exprs& target) {
  const Expr count = t.operand(node, 0).count();
  const AxisFactors from = t.factors_of(t.input(node, 0));
  Shape exported;
  for (const Expr entry : target) exported.push_back(t.freed.frozen(entry));
  if (const auto inferred = std::ranges::find(exported, -1); inferred != exported.end() && product(exported) != 0)
    *inferred = exact_quotient(t.freed.frozen(count), -product(exported)).value_or(0);

  std::vector<AxisFactors> found = placements(t.freed, from, exported, target);
  if (!found.empty()) {
    check_single_block(t, node, target, found.front());
    return found;
  }
  if (follows_sizes(t, count, target)) {
    // The blocks that it computes still need to be whole, and their factors to be followed.
    const auto as_computed = [&](const Cut& cut) {
      const auto counts_blocks = [&](Expr entry) { return t.are_equal(entry, floor_div(cut.factor, cut.inner)); };
      const bool is_plain = cut.factor.symbols().size() == 1 && !cut.factor.symbol();
      return is_plain && std::ranges::any_of(target, counts_blocks) ? into_blocks(t, node, cut) : Exprs{cut.factor};
    };
    found = placements(t.freed, with_cuts(t.freed, from, exported, as_computed), exported, target);
    std::erase_if(found, [&](const AxisFactors& factors) { return !gives_shape(t, target, shape_of(factors)); });
    return found;
  }
  if (const std::optional<AxisFactors> swapped = exchanged(t.freed, from, exported)) return {*swapped};
  const AxisFactors pieces =
      with_cuts(t.freed, from, exported, [&](const Cut& cut) { return into_blocks(t, node, cut); });
  found = placements(t.freed, pieces, exported, target);
  if (found.empty())
    throw Frozen{{node, format("cuts {} into {}, which leaves no one axis for what is to vary", to_string(from),
                               to_string(target))},
                 count};
  return found;
}

bool gives_shape(const Tracing& t, const Exprs& target, const Shape& shape) {
  return std::ranges::equal(target, shape,
                            [&](Expr entry, Expr size) { return entry == -1 || t.are_equal(entry, size); });
}

void repair_reshape(Tracing& t, NodeId node, const Exprs& stated, const AxisFactors& factors) {
  const Shape shape = shape_of(factors);
  const Tensor& listed = t.operand(node, 1);
  const auto add = [&](std::string after, std::function<bool(Emitter&)> apply) {
    t.repairs[node].push_back({node, t.input(node, 1), to_string(Exprs(listed.values.begin(), listed.values.end())),
                               std::move(after), std::move(apply)});
  };
  const std::optional<Shape> from = around_items(t.freed, t.factors_of(t.input(node, 0)));
  const std::optional<Shape> to = around_items(t.freed, factors);
  if (from && to && t.freed.frozen((*from)[0] - (*to)[0]) != 0) {
    return add(to_string(shape) + ", by a Transpose", [from = *from, to = *to, shape](Emitter& emit) {
      const Ints exchange{1, 0, 2};
      ValueId value = emit.input(0);
      if (from[0] != 1) value = emit.build().transpose(emit.reshape(value, from), exchange);
      if (to[0] != 1) value = emit.build().transpose(emit.reshape(value, {to[1], to[0], to[2]}), exchange);
      return emit.replace_result(emit.reshape(value, shape));
    });
  }
  if (gives_shape(t, stated, shape)) return;
  const Exprs target = plainest_target(t.scope, t.operand(node, 0).shape, shape, t.match->zero(node)).value_or(shape);
  add(to_string(target),
      [target, dtype = listed.dtype](Emitter& emit) { return emit.set_input(1, emit.sizes(target, dtype)); });
}

}  // namespace sw

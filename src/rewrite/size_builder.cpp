#include "rewrite/size_builder.h"

#include <algorithm>
#include <utility>

#include "rewrite/simplify/targets.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

/// Bounds the recursion. No graph would gain from a larger expression.
constexpr uint32_t kMaxOperations = 64;
/// Arithmetic with larger numbers could overflow where the original's did not.
constexpr int64_t kLargestOperand = int64_t{1} << 31U;

Expr terms_only(Expr e) { return {e.sum(), 0}; }

bool is_modest(int64_t number) { return -kLargestOperand <= number && number <= kLargestOperand; }

}  // namespace

size_t SizeBuilder::Key::hash() const {
  size_t hash = hash_mix(static_cast<size_t>(dtype), static_cast<size_t>(rank));
  for (const Expr e : elements) hash = hash_mix(hash, e.hash());
  return hash;
}

void SizeBuilder::offer(ValueId value, const Tensor& fact) {
  if (!fact.ranked() || !fact.reached) return;
  if (!as_numbers(fact.sizes()) && with_shape_.try_emplace({.elements = fact.sizes()}, value).second)
    for (int axis = 0; axis < fact.rank(); ++axis) add_source(fact.size(axis), {value, axis, fact.sizes()});

  if (fact.values.empty() || fact.rank() > 1 || as_numbers(fact.values)) return;
  const Exprs elements(fact.values.begin(), fact.values.end());
  built_.try_emplace({fact.dtype, fact.rank(), elements}, value);
  if (fact.dtype != DType::Int64 || elements.size() == 1) return;
  for (size_t i = 0; i < elements.size(); ++i) add_source(elements[i], {value, static_cast<int>(i), elements, false});
}

void SizeBuilder::add_source(Expr size, const Source& source) {
  if (size.is_constant() || sources_.contains(size)) return;
  for (const Expr form : {size, facts_.scope().present(size)}) {
    sources_.try_emplace(form, source);
    by_terms_.try_emplace(terms_only(form), form);
  }
}

ValueId SizeBuilder::find(const Key& key) const {
  const auto found = built_.find(key);
  return found == built_.end() ? ValueId() : found->second;
}

ValueId SizeBuilder::remember(Key key, ValueId value) {
  if (value && built_.try_emplace(key, value).second) log_.push_back(std::move(key));
  return value;
}

void SizeBuilder::forget(size_t mark) {
  for (; log_.size() > mark; log_.pop_back()) built_.erase(log_.back());
}

ValueId SizeBuilder::tensor(DType dtype, int rank, std::span<const Expr> elements) {
  if (const std::optional<Ints> numbers = as_numbers(elements))
    return build_.literal(Constant::of_integers(dtype, Ints(rank, std::ssize(elements)), *numbers));
  const Key key{dtype, rank, Exprs(elements)};
  const ValueId found = find(key);
  return found ? found : remember(key, make(key));
}

ValueId SizeBuilder::make(const Key& key) {
  if (key.dtype != DType::Int64) return build_.cast(tensor(DType::Int64, key.rank, key.elements), key.dtype);
  if (const auto whole = with_shape_.find(key); whole != with_shape_.end()) return build_.shape(whole->second);
  return key.elements.size() == 1 ? make_element(key.elements[0], key.rank) : make_list(key.elements);
}

ValueId SizeBuilder::list_of(const Source& source) {
  if (!source.is_shape) return source.value;
  const Key key{.elements = source.list};
  const ValueId found = find(key);
  return found ? found : remember(key, build_.shape(source.value));
}

ValueId SizeBuilder::make_list(const Exprs& elements) {
  const auto varies = [](Expr e) { return !e.is_constant(); };
  if (const auto source = sources_.find(*std::ranges::find_if(elements, varies)); source != sources_.end()) {
    // All from one tensor: adjacent sizes take one node, and any others one more than its shape.
    const Exprs& list = source->second.list;
    const auto first =
        static_cast<int>(std::search(list.begin(), list.end(), elements.begin(), elements.end()) - list.begin());
    if (source->second.is_shape && first < std::ssize(list))
      if (const ValueId part =
              build_.shape_part(source->second.value, first, first + static_cast<int>(elements.size())))
        return part;
    Ints indices;
    for (const Expr e : elements) indices.push_back(std::ranges::find(list, e) - list.begin());
    const bool has_pieces =
        std::ranges::all_of(elements, [&](Expr e) { return !varies(e) || find({.elements = {e}}); });
    if (!has_pieces && std::ranges::max(indices) < std::ssize(list))
      return build_.gather(list_of(source->second), build_.integers(indices));
  }

  SmallVector<ValueId> pieces;
  for (auto start = elements.begin(); start != elements.end();) {
    const auto end = varies(*start) ? start + 1 : std::find_if(start, elements.end(), varies);
    pieces.push_back(vector(Exprs(start, end)));
    if (!pieces.back()) return {};
    start = end;
  }
  return build_.concat(pieces, 0);
}

ValueId SizeBuilder::make_element(Expr e, int rank) {
  const auto source = sources_.find(e);
  if (source != sources_.end() && rank == 1 && source->second.is_shape)
    if (const ValueId part = build_.shape_part(source->second.value, source->second.index, source->second.index + 1))
      return part;
  if (const ValueId other = find({.rank = 1 - rank, .elements = {e}}))
    return rank == 1 ? build_.unsqueeze(other, {0}) : build_.squeeze(other, {0});
  if (source != sources_.end()) return build_.gather(list_of(source->second), element(source->second.index, rank));
  if (const ValueId narrow = find({DType::Int32, rank, {e}})) return build_.cast(narrow, DType::Int64);
  if ((reach_ == Reach::Cheap && e.weight() > kMaxOperations) || !is_modest(e.offset())) return {};

  if (const auto near = by_terms_.find(terms_only(e)); near != by_terms_.end() && is_modest(near->second.offset()))
    return fold(SizeOp::Add, Exprs{near->second, e.offset() - near->second.offset()}, rank);
  if (const Expr shown = facts_.scope().present(e); shown.weight() < e.weight()) return element(shown, rank);
  if (!std::ranges::all_of(terms_of(e), is_modest, &Term::coefficient)) return {};
  if (const Atom* atom = atom_of(e); atom && atom->kind == AtomKind::Select && reach_ == Reach::Any) {
    const ValueId if_true = element(atom->operands[0], rank);
    return choose(atom->condition, if_true, element(atom->operands[1], rank), rank);
  }
  const std::optional<SizeStep> step = last_step(e);
  return step && is_exact(*step) ? fold(step->op, step->operands, rank) : ValueId();
}

ValueId SizeBuilder::choose(Cond condition, ValueId if_true, ValueId if_false, int rank) {
  const CondNode& node = condition.node();
  if (node.is_comparison()) {
    const bool is_order = node.kind == CondKind::NonNegative;
    const ValueId holds = fold(is_order ? SizeOp::Less : SizeOp::Equal, Exprs{is_order ? -1 : 0, node.expr}, rank);
    if (node.kind == CondKind::NonZero) std::swap(if_true, if_false);
    return build_.where(holds, if_true, if_false);
  }
  const bool needs_all = node.kind == CondKind::And || node.kind == CondKind::True;
  ValueId& rest = needs_all ? if_true : if_false;
  for (const Cond part : node.parts) rest = choose(part, if_true, if_false, rank);
  return rest;
}

/// Expressions floor, while a node's division truncates.
bool SizeBuilder::is_exact(const SizeStep& step) const {
  if (step.op != SizeOp::Quotient && step.op != SizeOp::Modulo) return true;
  Scope& scope = facts_.scope();
  return scope.provably(gt(step.operands[1], 0)) &&
         (step.op == SizeOp::Modulo || scope.provably(ge(step.operands[0], 0)));
}

ValueId SizeBuilder::fold(SizeOp op, std::span<const Expr> operands, int rank) {
  ValueId result = element(operands[0], rank);
  const bool is_extremum = reach_ == Reach::Any && (op == SizeOp::Min || op == SizeOp::Max);
  for (const Expr operand : operands.subspan(1)) {
    if (!result) break;
    const ValueId next = element(operand, rank);
    result = is_extremum ? extremum(op, result, next) : build_.compute(op, result, next);
  }
  return result;
}

ValueId SizeBuilder::extremum(SizeOp op, ValueId a, ValueId b) {
  if (const ValueId direct = build_.compute(op, a, b)) return direct;
  const ValueId is_less = build_.compute(SizeOp::Less, a, b);
  return op == SizeOp::Min ? build_.where(is_less, a, b) : build_.where(is_less, b, a);
}

}  // namespace sw

#include "symbolic/pool.h"

#include <algorithm>
#include <bit>
#include <memory>

namespace sw {
namespace {

size_t hash_of(Real r) { return r.node() ? r.node()->hash : std::bit_cast<uint64_t>(*r.constant()); }

}  // namespace

/// Gathers a node's weight and symbols from its children.
class Pool::Summary {
 public:
  void add(uint32_t child_weight, std::span<const SymbolId> child_symbols) {
    constexpr uint32_t kHeaviest = 1U << 30U;
    weight = std::min(weight + child_weight, kHeaviest);
    symbols.append(child_symbols);
  }
  template <class Child>
  void add(const Child& child) {
    add(child.weight(), child.symbols());
  }

  uint32_t weight = 1;
  SmallVector<SymbolId, 8> symbols;
};

bool Pool::SameNode::operator()(const Atom* a, const Atom* b) const {
  return a->hash == b->hash && a->kind == b->kind && a->symbol == b->symbol &&
         std::ranges::equal(a->factors, b->factors) && std::ranges::equal(a->operands, b->operands) &&
         a->condition == b->condition && a->real == b->real;
}

bool Pool::SameNode::operator()(const Sum* a, const Sum* b) const {
  return a->hash == b->hash && std::ranges::equal(a->terms, b->terms);
}

bool Pool::SameNode::operator()(const CondNode* a, const CondNode* b) const {
  return a->kind == b->kind && a->expr == b->expr && std::ranges::equal(a->parts, b->parts);
}

bool Pool::SameNode::operator()(const RealNode* a, const RealNode* b) const {
  return a->op == b->op && a->precision == b->precision && a->integer == b->integer && a->a == b->a && a->b == b->b;
}

template <class T>
std::span<const T> Pool::keep(std::span<const T> items) {
  if (items.empty()) return {};
  T* copy = std::pmr::polymorphic_allocator<T>(&arena_).allocate(items.size());
  std::uninitialized_copy(items.begin(), items.end(), copy);
  return {copy, items.size()};
}

template <class Node>
const Node* Pool::insert(Table<Node>& table, Node node, Summary summary) {
  std::sort(summary.symbols.begin(), summary.symbols.end());
  summary.symbols.erase(std::unique(summary.symbols.begin(), summary.symbols.end()), summary.symbols.end());
  node.pool = this;
  node.id = static_cast<uint32_t>(table.size());
  node.weight = summary.weight;
  node.symbols = keep(summary.symbols.span());
  const Node* kept = keep(std::span<const Node>(&node, 1)).data();
  table.insert(kept);
  return kept;
}

SymbolId Pool::add(Symbol symbol) {
  const SymbolId id(symbols_.size());
  names_.emplace(symbols_.emplace_back(std::move(symbol)).name, id);
  symbol_atoms_.add(intern(Atom{.kind = AtomKind::Symbol, .symbol = id}));
  return id;
}

void Pool::rename(SymbolId id, std::string name) {
  std::string& own = symbols_[id.index()].name;
  names_.erase(own);
  own = std::move(name);
  names_.emplace(own, id);
}

std::optional<SymbolId> Pool::find(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

const Atom* Pool::intern(Atom atom) {
  atom.hash = hash_mix(hash_mix(static_cast<size_t>(atom.kind), atom.symbol.hash()),
                       atom.condition.hash() + hash_of(atom.real));
  for (const Atom* factor : atom.factors) atom.hash = hash_mix(atom.hash, factor->hash);
  for (const Expr operand : atom.operands) atom.hash = hash_mix(atom.hash, operand.hash());
  if (const auto found = atoms_.find(&atom); found != atoms_.end()) return *found;

  Summary summary;
  if (atom.symbol) summary.symbols.push_back(atom.symbol);
  for (const Atom* factor : atom.factors) summary.add(factor->weight, factor->symbols);
  for (const Expr operand : atom.operands) summary.add(operand);
  if (atom.kind == AtomKind::Select) summary.add(atom.condition);
  if (atom.kind == AtomKind::Floor) summary.add(atom.real);
  atom.factors = keep(atom.factors);
  atom.operands = keep(atom.operands);

  const Term alone{insert(atoms_, atom, std::move(summary)), 1};
  atom_sums_.push_back(intern(std::span(&alone, 1)));
  return alone.atom;
}

const Sum* Pool::intern(std::span<const Term> terms) {
  Sum sum{.terms = terms};
  for (const Term& term : terms)
    sum.hash = hash_mix(hash_mix(sum.hash, term.atom->hash), static_cast<size_t>(term.coefficient));
  if (const auto found = sums_.find(&sum); found != sums_.end()) return *found;

  Summary summary;
  summary.weight = static_cast<uint32_t>(terms.size()) - 1;
  for (const Term& term : terms) summary.add(term.atom->weight + (term.coefficient == 1 ? 0 : 1), term.atom->symbols);
  sum.terms = keep(terms);
  return insert(sums_, sum, std::move(summary));
}

Cond Pool::intern(CondNode node) {
  node.hash = hash_mix(static_cast<size_t>(node.kind), node.expr.hash());
  for (const Cond part : node.parts) node.hash = hash_mix(node.hash, part.hash());
  if (const auto found = conds_.find(&node); found != conds_.end()) return Cond(*found);

  Summary summary;
  summary.add(node.expr);
  for (const Cond part : node.parts) summary.add(part);
  node.parts = keep(node.parts);
  return Cond(insert(conds_, node, std::move(summary)));
}

Real Pool::intern(RealNode node) {
  node.hash = hash_mix(static_cast<size_t>(node.op) * 2 + static_cast<size_t>(node.precision), node.integer.hash());
  node.hash = hash_mix(hash_mix(node.hash, hash_of(node.a)), hash_of(node.b));
  if (const auto found = reals_.find(&node); found != reals_.end()) return Real(*found);

  Summary summary;
  summary.add(node.integer);
  summary.add(node.a);
  summary.add(node.b);
  return Real(insert(reals_, node, std::move(summary)));
}

}  // namespace sw

#include "analysis/fact_table.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>

namespace sw {
namespace {

/// Unlike `==`, this tells the two zeros apart.
uint64_t bits_of(double number) { return std::bit_cast<uint64_t>(number); }

auto identity_of(const Real& real) { return std::pair(real.node(), bits_of(real.constant().value_or(0))); }
auto identity_of(const FloatRange& range) {
  return std::tuple(bits_of(range.low), bits_of(range.high), range.may_be_nan);
}

size_t hash_of(const Tensor& fact) {
  const auto address = [](const void* part) { return std::hash<const void*>()(part); };
  size_t seed = hash_mix(static_cast<size_t>(fact.dtype), fact.cause.hash());
  if (fact.shape)
    for (const Expr size : *fact.shape) seed = hash_mix(seed, size.hash());
  for (const Expr value : fact.values) seed = hash_mix(seed, value.hash());
  for (const Real& real : fact.reals) seed = hash_mix(seed, address(real.node()) + identity_of(real).second);
  for (const std::optional<Expr>* e : {&fact.range.low, &fact.range.high, &fact.formula})
    if (*e) seed = hash_mix(seed, (*e)->hash());
  seed = hash_mix(hash_mix(seed, bits_of(fact.float_range.low)), bits_of(fact.float_range.high));
  return hash_mix(seed, address(fact.constant) + address(fact.parts.get()) + address(fact.contents.get()) +
                            address(fact.either.get()));
}

}  // namespace

bool FactTable::Key::operator==(const Key& other) const {
  if (code != other.code) return false;
  // Binding every member makes a new one an error here.
  const auto& [dtype, reached, from_data, cause, shape, values, reals, range, float_range, formula, parts, constant,
               contents, either] = *fact;
  const Tensor& b = *other.fact;
  const auto identity = [](const Real& real) { return identity_of(real); };
  return dtype == b.dtype && reached == b.reached && from_data == b.from_data && cause == b.cause && shape == b.shape &&
         values == b.values && std::ranges::equal(reals, b.reals, {}, identity, identity) && range == b.range &&
         identity_of(float_range) == identity_of(b.float_range) && formula == b.formula && parts == b.parts &&
         constant == b.constant && contents == b.contents && either == b.either;
}

std::vector<std::reference_wrapper<const Tensor>> FactTable::distinct() const {
  std::vector<std::reference_wrapper<const Tensor>> found;
  IdVector<FactId, uint8_t> seen(facts_.size());
  for (const FactId fact : of_)
    if (std::exchange(seen[fact], 1) == 0) found.emplace_back(*facts_[fact]);
  return found;
}

void FactTable::grow(size_t count, Tensor fact) {
  if (count > of_.size()) of_.resize(count, intern(std::move(fact)));
}

FactId FactTable::intern(Tensor&& fact) {
  const size_t code = hash_of(fact);
  if (const auto found = index_.find(Key{&fact, code}); found != index_.end()) return found->second;
  const FactId id = facts_.add(std::make_unique<const Tensor>(std::move(fact)));
  index_.emplace(Key{facts_[id].get(), code}, id);
  return id;
}

void FactTable::change(ValueId value, FunctionRef<void(Tensor&)> edit) {
  Tensor fact = (*this)[value];
  edit(fact);
  set(value, std::move(fact));
}

void FactTable::change_all(FunctionRef<void(Tensor&)> edit, FunctionRef<bool(const Tensor&)> stays) {
  IdVector<FactId, FactId> changed(facts_.size());
  for (const ValueId value : of_.ids()) {
    FactId& result = changed[of_[value]];
    if (!result) {
      if (!stays((*this)[value])) change(value, edit);
      result = of_[value];
    }
    of_[value] = result;
  }
}

}  // namespace sw

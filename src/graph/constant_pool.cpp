#include "graph/constant_pool.h"

#include <algorithm>

namespace sw {
namespace {

constexpr size_t kSampleBytes = 64;

size_t content_hash(const Constant& constant, size_t sample) {
  return hash_mix(sample, Hash()(constant.bytes().value_or("")));
}

}  // namespace

bool same_elements(const Constant& a, const Constant& b) {
  if (&a == &b) return true;
  if (a.dtype != b.dtype || a.shape != b.shape) return false;
  if (a.payload && a.payload == b.payload) return true;
  if (a.dtype == DType::String)
    return a.payload && b.payload && std::ssize(a.payload->strings()) == a.count() &&
           std::ranges::equal(a.payload->strings(), b.payload->strings());
  const std::optional<std::string_view> left = a.bytes();
  const std::optional<std::string_view> right = b.bytes();
  if (!left || !right || left->size() != right->size() || bit_width(a.dtype) == 0) return false;
  return left->data() == right->data() || *left == *right;
}

size_t sample_hash(const Constant& constant) {
  auto hash = static_cast<size_t>(constant.dtype);
  for (const int64_t size : constant.shape) hash = hash_mix(hash, static_cast<size_t>(size));
  const std::string_view bytes = constant.bytes().value_or("");
  const size_t sample = std::min(bytes.size(), kSampleBytes);
  return hash_mix(hash_mix(hash, Hash()(bytes.substr(0, sample))), Hash()(bytes.substr(bytes.size() - sample)));
}

ValueId ConstantPool::find_or_add(const Constant& constant, FunctionRef<ValueId()> add) {
  const auto search = [&](HashMap<size_t, ValueId>& table, size_t hash) {
    const auto [entry, is_new] = table.try_emplace(hash);
    if (is_new) return entry.value() = add();
    return same_elements(*model_[entry->second].initializer, constant) ? entry->second : ValueId();
  };
  const size_t sample = sample_hash(constant);
  if (const ValueId found = search(by_sample_, sample)) return found;
  if (const ValueId found = search(by_content_, content_hash(constant, sample))) return found;
  return add();
}

ValueId ConstantPool::find(const Constant& constant) const {
  const auto is_equal = [&](ValueId value) { return same_elements(*model_[value].initializer, constant); };
  const size_t sample = sample_hash(constant);
  const auto first = by_sample_.find(sample);
  if (first == by_sample_.end()) return {};
  if (is_equal(first->second)) return first->second;
  const auto other = by_content_.find(content_hash(constant, sample));
  return other != by_content_.end() && is_equal(other->second) ? other->second : ValueId();
}

void ConstantPool::clear() {
  by_sample_.clear();
  by_content_.clear();
}

}  // namespace sw

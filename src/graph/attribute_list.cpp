#include "graph/attribute_list.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <new>

namespace sw {

Attributes::Attributes(std::vector<Attribute> list) {
  if (list.empty()) return;
  head_ = new (::operator new(sizeof(Head) + list.size() * sizeof(Attribute)))
      Head{1, static_cast<uint32_t>(list.size()), std::ranges::any_of(list, &Attribute::is_graph)};
  std::uninitialized_move(list.begin(), list.end(), head_->items());
}

void Attributes::release() {
  if (head_->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  std::destroy_n(head_->items(), size());
  ::operator delete(head_);
}

std::span<Attribute> Attributes::edit() {
  if (head_ && head_->owners != 1) *this = std::vector(begin(), end());
  if (!head_) return {};
  head_->may_hold_graphs = 1;
  return {head_->items(), size()};
}

void Attributes::add(Attribute attribute) {
  std::vector<Attribute> list;
  std::ranges::move(edit(), std::back_inserter(list));
  list.push_back(std::move(attribute));
  *this = std::move(list);
}

void Attributes::erase_if(FunctionRef<bool(const Attribute&)> goes) {
  const std::span<Attribute> list = edit();
  const auto gone = std::ranges::remove_if(list, goes);
  std::ranges::destroy(gone);
  if (head_) head_->size = list.size() - gone.size();
}

}  // namespace sw

#include "analysis/op_table.h"

#include <algorithm>
#include <stdexcept>

#include "support/words.h"

namespace sw {

void OpTable::Domain::add(std::string_view op, Since since, Tensor (*rule)(Op&), const Properties& properties) {
  add(op, {properties, since.version, rule});
}

void OpTable::Domain::add(std::string_view op, Since since, Tensors (*rule)(Op&), const Properties& properties) {
  add(op, {properties, since.version, nullptr, rule});
}

void OpTable::Domain::add(std::string_view op, OpDef def) {
  std::vector<OpDef>& versions = operators_[std::string(op)];
  std::erase_if(versions, [&](const OpDef& other) { return other.since == def.since; });
  const auto place = std::ranges::upper_bound(versions, def.since, {}, &OpDef::since);
  versions.insert(place, std::move(def));
}

void OpTable::Domain::replace(std::string_view op, Rule rule) {
  OpDef def{{.traits = Trait::Impure}, Since().version, nullptr, std::move(rule)};
  def.is_users = true;
  operators_[std::string(op)] = {std::move(def)};
}

void OpTable::Domain::set_kernel(std::string_view op, Kernel kernel) {
  if (const auto found = operators_.find(op); found != operators_.end())
    for (OpDef& def : found->second) def.kernel = kernel;
}

void OpTable::Domain::set_cost(std::string_view op, CostRule cost) {
  if (const auto found = operators_.find(op); found != operators_.end())
    for (OpDef& def : found->second) def.cost = cost;
}

void OpTable::Domain::set_harmless(std::string_view ops, std::string_view list) {
  for (const std::string_view op : words(ops)) {
    const auto found = operators_.find(op);
    if (found == operators_.end() || !found->second.front().harmless.empty())
      throw std::logic_error(format("{} has no rule, or has its list already", op));
    for (OpDef& def : found->second) def.harmless = list;
  }
}

OpTable OpTable::overlay() const {
  OpTable table;
  table.schedule = schedule;
  table.is_always_harmless = is_always_harmless;
  table.make_schema_checker = make_schema_checker;
  table.below_ = this;
  return table;
}

OpTable::Domain OpTable::domain(std::string_view name) { return Domain(domains_[std::string(name)]); }

const OpDef* OpTable::find(std::string_view domain, std::string_view op, int64_t version) const {
  const auto from_below = [&] { return below_ ? below_->find(domain, op, version) : nullptr; };
  const auto operators = domains_.find(domain);
  if (operators == domains_.end()) return from_below();
  const auto versions = operators->second.find(op);
  if (versions == operators->second.end()) return from_below();
  if (version == 0) return &versions->second.back();
  const auto newer = std::ranges::upper_bound(versions->second, version, {}, &OpDef::since);
  return newer == versions->second.begin() ? nullptr : &*std::prev(newer);
}

const OpDef* OpTable::find(const Model& model, NodeId node) const {
  return find(model[node].domain, model[node].op, model.opset(model[node].domain));
}

}  // namespace sw

#include "device/cost/groups.h"

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>

#include "support/hash_map.h"

namespace sw {
namespace {

/// Deeper parts of a path belong to the module at this depth.
constexpr int kDeepestModule = 16;

std::string_view path_in(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('/'), name.size()));
  const size_t slash = name.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : name.substr(0, slash);
}

/// A number that ends a word, after a dot, an underscore or a slash, is an index. That in `conv1` is part of a name.
std::string without_indices(std::string_view path) {
  std::string merged;
  for (size_t at = 0; at < path.size();) {
    const size_t end = std::min(path.find_first_not_of("0123456789", at), path.size());
    const bool is_index = end > at && (at == 0 || std::ispunct(static_cast<unsigned char>(path[at - 1])) != 0) &&
                          (end == path.size() || std::ispunct(static_cast<unsigned char>(path[end])) != 0);
    const size_t next = std::max(end, at + 1);
    merged += is_index ? "*" : path.substr(at, next - at);
    at = next;
  }
  return merged;
}

class ModuleTree {
 public:
  /// The module of this path, and those around it.
  std::vector<size_t> enclosing(std::string_view path) {
    std::vector<size_t> found;
    size_t at = 0;
    for (size_t start = 0; start < path.size() && found.size() < kDeepestModule;) {
      const size_t end = std::min(path.find('/', start), path.size());
      const auto [entry, is_new] = numbers_.try_emplace(std::string(path.substr(0, end)), modules_.size());
      if (is_new) {
        modules_[at].inner.push_back(modules_.size());
        modules_.push_back({{entry->first}});
      }
      found.push_back(at = entry->second);
      start = end + 1;
    }
    return found;
  }

  void add(size_t module, const NodeCost& node) { modules_[module].group.nodes.push_back(&node); }

  void list_inside(size_t module, std::vector<CostGroup>& groups) {
    for (const size_t inner : modules_[module].inner) {
      groups.push_back(std::move(modules_[inner].group));
      list_inside(inner, groups);
    }
  }

 private:
  struct Module {
    CostGroup group;
    std::vector<size_t> inner;
  };

  std::vector<Module> modules_{1};
  HashMap<std::string, size_t> numbers_;
};

}  // namespace

std::vector<CostGroup> by_operator(const Cost& cost) {
  std::vector<CostGroup> groups;
  std::map<std::pair<std::string_view, std::string_view>, size_t> places;
  for (const NodeCost& each : cost.nodes) {
    const Node& node = (*cost.analysis->model)[each.node];
    const auto [place, is_new] = places.try_emplace({node.domain, node.op}, groups.size());
    if (is_new) groups.push_back({node.domain.empty() ? std::string(node.op) : format("{}::{}", node.domain, node.op)});
    groups[place->second].nodes.push_back(&each);
  }
  return groups;
}

std::string_view module_of(const Model& model, NodeId node) {
  for (; node; node = model[model[node].graph].owner)
    if (const std::string_view path = path_in(model.label(node)); !path.empty()) return path;
  return {};
}

std::vector<CostGroup> by_module(const Cost& cost, Numbers numbers) {
  ModuleTree tree;
  HashMap<std::string_view, std::vector<size_t>> known;
  for (const NodeCost& each : cost.nodes) {
    const std::string_view path = module_of(*cost.analysis->model, each.node);
    const auto [entry, is_new] = known.try_emplace(path);
    if (is_new) entry.value() = tree.enclosing(numbers == Numbers::Merged ? without_indices(path) : std::string(path));
    for (const size_t module : entry->second) tree.add(module, each);
  }
  std::vector<CostGroup> groups;
  tree.list_inside(0, groups);
  return groups;
}

}  // namespace sw

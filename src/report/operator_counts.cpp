#include <algorithm>
#include <map>

#include "graph/attributes.h"
#include "report/rewrites.h"

namespace sw {
namespace {

/// What a model holds in its graphs and function bodies. Constants are counted by their bytes, and not as nodes.
struct Census {
  std::map<std::string_view, int64_t> operators;
  int64_t nodes = 0;
  int64_t bytes = 0;

  explicit Census(const Model& model) {
    add(model, model.main);
    for (const Function& function : model.functions) add(model, function.body);
  }

  void add(const Model& model, GraphId graph) {
    for (const ValueId value : model[graph].initializers) add(model[value].initializer);
    for (const NodeId id : model[graph].nodes) {
      const Node& node = model[id];
      if (node.op == model.dialect->constant_op) {
        add(attribute_or<const Constant*>(node, "value", nullptr));
        continue;
      }
      ++operators[node.op];
      ++nodes;
      for (const GraphId subgraph : node.subgraphs()) add(model, subgraph);
    }
  }

  void add(const Constant* constant) {
    if (constant) bytes = static_cast<int64_t>(std::min(Wide{bytes} + constant->byte_count(), highest(DType::Int64)));
  }
};

struct Change {
  std::string name;
  int64_t before = 0;
  int64_t after = 0;
};

class OperatorCounts final : public Section {
 public:
  OperatorCounts(const Census& before, const Census& after)
      : nodes_{"nodes", before.nodes, after.nodes}, bytes_{"bytes of constants", before.bytes, after.bytes} {
    std::map<std::string_view, Change> by_name;
    for (const auto& [op, count] : before.operators) by_name[op].before = count;
    for (const auto& [op, count] : after.operators) by_name[op].after = count;
    for (const auto& [op, change] : by_name) operators_.push_back({std::string(op), change.before, change.after});
    std::ranges::stable_sort(operators_, {}, [](const Change& change) { return change.after - change.before; });
  }

  void write_text(TextWriter& out, Presenter& /*show*/) const override {
    std::vector<Row> rows{{"", "before", " after"}};
    Change others{"unchanged operators"};
    for (const Change& change : operators_) {
      if (change.before != change.after || out.lists_all())
        rows.push_back(row(change));
      else
        others.after = others.before += change.before;
    }
    if (others.before > 0) rows.push_back(row(others));
    rows.push_back(row(nodes_));
    rows.push_back(row(bytes_));
    for (const size_t column : {1, 2}) align_right(rows, column);
    out.heading("Operators");
    out.table(rows);
  }

  void write_keys(JsonWriter& json, Presenter& /*show*/) const override {
    json.key("simplify").begin_object();
    write(json.key("nodes"), nodes_);
    write(json.key("constant_bytes"), bytes_);
    json.key("operators").begin_object();
    for (const Change& change : operators_) write(json.key(change.name), change);
    json.end_object();
    json.end_object();
  }

 private:
  static Row row(const Change& change) {
    return {printable(change.name), grouped(change.before), grouped(change.after)};
  }

  static void align_right(std::vector<Row>& rows, size_t column) {
    size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row[column].size());
    for (Row& row : rows) row[column].insert(0, width - row[column].size(), ' ');
  }

  static void write(JsonWriter& json, const Change& change) {
    json.begin_object();
    json.key("before").integer(change.before);
    json.key("after").integer(change.after);
    json.end_object();
  }

  Change nodes_;
  Change bytes_;
  std::vector<Change> operators_;
};

}  // namespace

std::shared_ptr<const Section> operator_counts(const Model& before, const Model& after) {
  return std::make_shared<OperatorCounts>(Census(before), Census(after));
}

}  // namespace sw

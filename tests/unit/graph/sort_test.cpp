#include "graph/sort.h"

#include <gtest/gtest.h>

#include "formats/tensorflow/tensorflow.h"

namespace sw {
namespace {

/// Node `i` writes value `i`, and reads the values that `inputs[i]` lists.
Model graph_of(const std::vector<std::vector<size_t>>& inputs) {
  Model model;
  model.main = model.graphs.add({});
  for (size_t i = 0; i < inputs.size(); ++i) {
    Node node{
        .op = "Op", .outputs = {model.values.add({.graph = model.main, .producer = NodeId(i)})}, .graph = model.main};
    for (const size_t input : inputs[i]) node.inputs.emplace_back(input);
    model[model.main].nodes.push_back(model.nodes.add(std::move(node)));
  }
  return model;
}

std::vector<uint32_t> sorted(Model& model) {
  EXPECT_FALSE(sort_nodes(model));
  std::vector<uint32_t> order;
  for (const NodeId node : model[model.main].nodes) order.push_back(node.index());
  return order;
}

using Order = std::vector<uint32_t>;

TEST(Sort, MovesOnlyWhatIsNeededEarlier) {
  Model in_order = graph_of({{}, {}, {1}, {0, 2}});
  EXPECT_EQ(sorted(in_order), Order({0, 1, 2, 3}));
  Model late_producer = graph_of({{}, {3}, {}, {}, {1}});
  EXPECT_EQ(sorted(late_producer), Order({0, 3, 1, 2, 4}));
}

TEST(Sort, CountsControlEdgesAndCaptures) {
  Model model = graph_of({{}, {}, {}});
  model[NodeId(1)].after.edit() = {NodeId(2)};
  model[NodeId(0)].attributes = {{"body", model.graphs.add({.outputs = {ValueId(1)}, .owner = NodeId(0)})}};
  EXPECT_EQ(sorted(model), Order({2, 1, 0}));
}

TEST(Sort, NamesANodeOnTheCycleAndNotOneBehindIt) {
  Model model = graph_of({{1}, {2}, {1}});
  EXPECT_GE(sort_nodes(model).value().index(), 1U);
}

TEST(Sort, LetsADataflowLoopClose) {
  Model model = graph_of({{1}, {0}});
  model.dialect = &tensorflow::kDialect;
  model[NodeId(1)].op = "NextIteration";
  EXPECT_EQ(sorted(model), Order({0, 1}));
}

TEST(Sort, TurnsALongChainAroundWithoutRecursing) {
  std::vector<std::vector<size_t>> inputs(200'000);
  for (size_t i = 0; i + 1 < inputs.size(); ++i) inputs[i] = {i + 1};
  Model model = graph_of(inputs);
  EXPECT_TRUE(std::ranges::is_sorted(sorted(model), std::greater()));
}

}  // namespace
}  // namespace sw

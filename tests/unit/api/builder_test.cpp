#include "shapewright/builder.h"

#include <gtest/gtest.h>

#include "shapewright/infer.h"

namespace shapewright {
namespace {

TEST(ModelBuilder, ItsModelSurvivesEncoding) {
  ModelBuilder graph;
  graph.input("x", "float16", {"n", "4"});
  graph.constant("repeats", {2}, {3, 2});
  graph.node("Tile", {"x", "repeats"}, {"tiled"});
  graph.node("Transpose", {"tiled"}, {"y"}, {{"perm", std::vector<int64_t>{1, 0}}});
  graph.output("y");

  const TensorInfo y = infer(Model::from_bytes(graph.build().to_bytes())).tensor("y").value();
  EXPECT_EQ(y.dtype, "float16");
  EXPECT_EQ(y.shape.value().at(0).expression, "8");
  EXPECT_EQ(y.shape.value().at(1).expression, "3*n");
}

TEST(ModelBuilder, AMistakeAddsNothing) {
  ModelBuilder graph;
  graph.input("x", "float32", {"2"});
  EXPECT_THROW(graph.input("x", "float32", {}), InputError);
  EXPECT_THROW(graph.input("z", "real", {}), InputError);
  EXPECT_THROW(graph.constant("c", {2, 2}, {1}), InputError);
  EXPECT_THROW(graph.node("Relu", {"missing"}, {"y"}), InputError);
  EXPECT_THROW(graph.node("Split", {"x"}, {"y", "y"}), InputError);
  EXPECT_THROW(graph.output("y"), InputError);
  EXPECT_EQ(infer(graph.build()).tensors(), std::vector<std::string>{"x"});
}

}  // namespace
}  // namespace shapewright

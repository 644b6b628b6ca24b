#include "graph/rewriter.h"

#include <gtest/gtest.h>

#include "formats/onnx/onnx.h"
#include "support/text.h"

namespace sw {
namespace {

Model empty_model() {
  Model model{.dialect = &onnx::kDialect};
  model.main = model.graphs.add({});
  return model;
}

class RewriterTest : public testing::Test {
 protected:
  RewriterTest() { rewriter.add_input(model.main, x); }

  ValueId add(std::string_view name, const SmallVector<ValueId>& inputs) {
    const ValueId output = rewriter.add_value(model.main, name);
    rewriter.add_node(model.main, {.op = name, .inputs = inputs, .outputs = {output}});
    return output;
  }

  std::string committed() {
    rewriter.erase_orphans();
    rewriter.commit();
    return join(model[model.main].nodes, " ", [&](NodeId node) { return std::string(model[node].op); });
  }

  Model model = empty_model();
  Rewriter rewriter{model};
  ValueId x = rewriter.add_value(model.main, "x");
};

TEST_F(RewriterTest, PutsANewNodeBeforeItsReaderAndDropsWhatItReplaced) {
  const ValueId old = add("old", {add("feeder", {x})});
  rewriter.add_output(model.main, add("reader", {old, old}));
  const ValueId fresh = add("fresh", {x});
  rewriter.replace_uses(old, fresh);
  EXPECT_EQ(committed(), "fresh reader");
  EXPECT_EQ(rewriter.uses(fresh).size(), 2);
  EXPECT_TRUE(rewriter.is_used_once(x));
}

TEST_F(RewriterTest, AnOutputKeepsItsNameUnderANewProducer) {
  const ValueId inner = add("inner", {x});
  const ValueId y = add("y", {inner});
  rewriter.add_output(model.main, y);
  rewriter.add_output(model.main, add("other", {inner}));
  rewriter.take_over(y, inner);
  EXPECT_EQ(committed(), "inner other");
  EXPECT_EQ(model[y].name, "y");
  EXPECT_EQ(model[model[y].producer].op, "inner");
  EXPECT_EQ(rewriter.uses(y).size(), 1);
}

TEST_F(RewriterTest, ANodeLivesAsLongAsAnotherWaitsForIt) {
  const ValueId y = add("y", {x});
  rewriter.add_output(model.main, y);
  const NodeId first = model[add("first", {x})].producer;
  rewriter.add_control_edge(first, model[y].producer);
  EXPECT_EQ(committed(), "first y");
  const NodeId second = model[add("second", {x})].producer;
  rewriter.move_followers(first, std::span(&second, 1));
  EXPECT_EQ(committed(), "second y");
}

TEST_F(RewriterTest, InternsByTypeShapeAndElements) {
  const auto intern = [&](DType dtype, const Ints& shape) {
    return rewriter.intern(Constant::of_integers(dtype, shape, Ints{7}), "x");
  };
  const ValueId seven = intern(DType::Int32, {});
  EXPECT_EQ(model[seven].name, "x_1");
  EXPECT_EQ(intern(DType::Int32, {}), seven);
  EXPECT_NE(intern(DType::Int32, {1}), seven);
  EXPECT_NE(intern(DType::UInt32, {}), seven);
}

}  // namespace
}  // namespace sw

#include "graph/verifier.h"

#include <gtest/gtest.h>

#include "formats/tensorflow/tensorflow.h"
#include "graph/rewriter.h"
#include "support/text.h"

namespace sw {
namespace {

/// `a = first(x)`, then a loop whose body computes `c = inner(i, a)`.
class VerifierTest : public testing::Test {
 protected:
  VerifierTest() {
    rewriter.add_input(model.main, x);
    rewriter.add_input(body, i);
    rewriter.add_output(body, c);
    rewriter.add_output(model.main, y);
  }

  static Model blank() {
    Model model;
    model.main = model.graphs.add({.name = "main"});
    return model;
  }

  ValueId add(GraphId graph, std::string_view name, Node node) {
    node.outputs = {rewriter.add_value(graph, name)};
    return model[rewriter.add_node(graph, std::move(node))].outputs[0];
  }

  Node& producer(ValueId value) { return model[model[value].producer]; }
  std::string flaws() const {
    return join(structural_flaws(model), "; ", [](const Flaw& flaw) { return flaw.text; });
  }

  Model model = blank();
  Rewriter rewriter{model};
  GraphId body = rewriter.add_graph("body");
  ValueId x = rewriter.add_value(model.main, "x");
  ValueId i = rewriter.add_value(body, "i");
  ValueId a = add(model.main, "a", {.name = "first", .inputs = {x}});
  ValueId c = add(body, "c", {.name = "inner", .inputs = {i, a}});
  ValueId y = add(model.main, "y", {.name = "loop", .attributes = {{.name = "body", .value = body}}});
};

TEST_F(VerifierTest, AnInputMayHideANameThatItsGraphDoesNotRead) {
  model[i].name = "x";
  EXPECT_EQ(flaws(), "");
}

TEST_F(VerifierTest, FindsACapturedUseWhichACommitRepairs) {
  model[i].name = "x";
  rewriter.replace_uses(a, x);
  EXPECT_EQ(flaws(), "node 'inner' reads 'x', but that name means another tensor there");
  rewriter.commit();
  EXPECT_EQ(flaws(), "");
  EXPECT_EQ(model[x].name, "x");
}

TEST_F(VerifierTest, FindsAUseBeforeItsDefinition) {
  std::swap(model[model.main].nodes[0], model[model.main].nodes[1]);
  EXPECT_EQ(flaws(), "node 'inner' reads 'a', which nothing has produced by then");
}

TEST_F(VerifierTest, FindsAUseOutsideItsScope) {
  model[model.main].outputs = {c};
  EXPECT_EQ(flaws(), "graph 'main' returns 'c', which is not defined there");
}

TEST_F(VerifierTest, FindsEqualNames) {
  model[y].name = "x";
  producer(y).name = "first";
  EXPECT_EQ(flaws(),
            "two tensors of one graph are named 'x'; node 'first' reads 'x', but that name means another tensor there; "
            "two nodes are named 'first'");
}

TEST_F(VerifierTest, FindsAnOuterNameWrittenAgain) {
  model[c].name = "x";
  EXPECT_EQ(flaws(), "a node of a subgraph writes 'x', which is the name of an outer tensor");
}

TEST_F(VerifierTest, FindsANodeThatWouldBeWrittenWithAnOldName) {
  producer(a).source = "x a";
  producer(a).edited = false;
  EXPECT_EQ(flaws(), "");
  model[x].name = "renamed";
  EXPECT_EQ(flaws(), "node 'first' reads 'renamed', under a name that it no longer has");
}

TEST_F(VerifierTest, FindsAControlEdgeFromALaterNode) {
  model.dialect = &tensorflow::kDialect;
  producer(a).after.edit() = {model[y].producer};
  EXPECT_EQ(flaws(), "node 'first' waits for 'loop', which does not come before it");
}

}  // namespace
}  // namespace sw

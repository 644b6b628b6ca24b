#include "analysis/analyses.h"

#include <gtest/gtest.h>

#include "options/make_problem.h"
#include "shapewright/builder.h"

namespace sw {
namespace {

/// `x + y` on two vectors.
class AnalysesTest : public testing::Test {
 protected:
  Problem problem_of(const shapewright::Options& options) {
    shapewright::ModelBuilder graph;
    graph.input("x", "float32", {"n"});
    graph.input("y", "float32", {"m"});
    graph.node("Add", {"x", "y"}, {"sum"});
    graph.output("sum");
    return make_problem(graph.build(), options, analyses);
  }

  Analyses analyses;
};

TEST_F(AnalysesTest, EachDistinctProblemRunsOnce) {
  const Problem problem = problem_of({.assume = {"n <= 8"}});
  const SharedAnalysis first = analyses.of(problem);
  const SharedAnalysis at_four = analyses.of(at_sizes(problem, {.sizes = {{"n", 4}}}));
  EXPECT_NE(at_four, first);
  EXPECT_EQ(analyses.of(problem), first);
  EXPECT_EQ(analyses.of(at_sizes(problem, {.sizes = {{"n", 4}}})), at_four);
}

TEST_F(AnalysesTest, RelaxingLiftsSizesThatClash) {
  const Problem clash = problem_of({.inputs = {"x:2", "y:3..5"}});
  EXPECT_TRUE(analyses.of(clash)->facts.failed());
  const Problem open = relaxed(clash).value();
  EXPECT_FALSE(analyses.of(open)->facts.failed());
  EXPECT_FALSE(relaxed(open));
}

}  // namespace
}  // namespace sw

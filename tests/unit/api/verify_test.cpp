#include "rewrite/loading/verify.h"

#include <gtest/gtest.h>

#include "formats/onnx/onnx.h"
#include "graph/rewriter.h"
#include "options/make_problem.h"
#include "support/error.h"

namespace sw {
namespace {

/// `y = Relu(Relu(x))` on three floats. Each test spoils a copy, as a faulty pass would.
class WriteVerifierTest : public testing::Test {
 protected:
  WriteVerifierTest() {
    original.opsets = {{"", 18}};
    original.main = original.graphs.add({});
    Rewriter rewriter(original);
    x = rewriter.add_value(original.main, "x");
    t = rewriter.add_value(original.main, "t");
    const ValueId y = rewriter.add_value(original.main, "y");
    original[x].declared = floats(3);
    rewriter.add_input(original.main, x);
    rewriter.add_node(original.main, {.op = "Relu", .name = "first", .inputs = {x}, .outputs = {t}});
    second = rewriter.add_node(original.main, {.op = "Relu", .name = "second", .inputs = {t}, .outputs = {y}});
    rewriter.add_output(original.main, y);
  }

  const Annotation* floats(int64_t size) {
    return original.storage.keep(Annotation{.dtype = DType::Float32, .shape = std::vector<DeclaredSize>{{size}}});
  }

  /// Empty if the model may be written.
  std::string objection_to(const Model& written) const {
    try {
      Analyses analyses;
      verify(make_problem(shapewright::Model(std::make_shared<const Model>(original)), {}, analyses), written);
    } catch (const JobError& error) {
      return error.what();
    }
    return "";
  }

  Model original{.dialect = &onnx::kDialect};
  ValueId x;
  ValueId t;
  NodeId second;
};

TEST_F(WriteVerifierTest, RefusesANewClashButNotAnOldOne) {
  Model written = original;
  written[second].name = "first";
  EXPECT_NE(objection_to(written).find("two nodes are named 'first'. This is a bug"), std::string::npos);
  original[second].name = "first";
  EXPECT_EQ(objection_to(written), "");
}

TEST_F(WriteVerifierTest, RefusesAWrongTypeButNotAStaleOne) {
  Model written = original;
  written[t].declared = floats(4);
  EXPECT_NE(objection_to(written).find("'t' is declared with size 4 on axis 0"), std::string::npos);
  original[t].declared = written[t].declared;
  EXPECT_EQ(objection_to(written), "");
}

TEST_F(WriteVerifierTest, RefusesAModelThatNoLongerRuns) {
  Model written = original;
  written[second].op = "Transpose";
  written[second].attributes = {{.name = "perm", .value = std::vector<int64_t>{1, 0}}};
  EXPECT_NE(objection_to(written).find("node 'second' fails"), std::string::npos);
}

}  // namespace
}  // namespace sw

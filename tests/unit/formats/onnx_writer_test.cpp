#include "formats/onnx/onnx.h"
#include "ops/model_file.h"
#include "scratch_folder.h"
#include "support/atomic_file.h"
#include "support/error.h"
#include "support/staged_files.h"

namespace sw {
namespace {

/// `y = Op(x, w)`, made without a file, where `w` holds 4000 equal bytes.
Model small_model(int64_t ir_version = 10, char fill = 'w') {
  Model model{.dialect = &onnx::kDialect};
  model.ir_version = ir_version;
  model.opsets = {{"", 21}};
  const GraphId main = model.main = model.graphs.add({});
  const Constant* weights = model.storage.keep(Constant::of_bytes(DType::UInt8, {4000}, std::string(4000, fill)));
  const ValueId x = model.values.add({.name = "x", .graph = main});
  const ValueId w = model.values.add({.name = "w", .graph = main, .initializer = weights});
  const ValueId y = model.values.add({.name = "y", .graph = main, .producer = NodeId(0)});
  const NodeId node = model.nodes.add({.op = "Op", .inputs = {x, w}, .outputs = {y}, .graph = main});
  model[main] = {.nodes = {node}, .inputs = {x}, .initializers = {w}, .outputs = {y}};
  return model;
}

Model reread(const Model& model) { return decode_model(encode_model(model), parse_file_format("onnx")); }
const Constant& weights_of(const Model& model) { return *model[model[model.main].initializers.at(0)].initializer; }

TEST(OnnxWriter, WritesEachKindOfNewAttribute) {
  Model model = small_model();
  model[NodeId(0)].attributes = {{"i", int64_t{-3}},
                                 {"f", 0.5F},
                                 {"s", std::string_view("text")},
                                 {"none", std::vector<int64_t>()},
                                 {"fs", std::vector{1.0F, 2.0F}},
                                 {"ss", std::vector<std::string_view>{"a", ""}}};
  const Model read = reread(model);
  const Node& node = read[NodeId(0)];
  EXPECT_EQ(std::get<int64_t>(node.find("i")->value), -3);
  EXPECT_EQ(std::get<float>(node.find("f")->value), 0.5F);
  EXPECT_EQ(std::get<std::string_view>(node.find("s")->value), "text");
  EXPECT_TRUE(std::get<std::vector<int64_t>>(node.find("none")->value).empty());
  EXPECT_EQ(std::get<std::vector<float>>(node.find("fs")->value), std::vector({1.0F, 2.0F}));
  EXPECT_EQ(std::get<std::vector<std::string_view>>(node.find("ss")->value), std::vector<std::string_view>({"a", ""}));
}

TEST(OnnxWriter, AnInitializerTakesItsValuesName) {
  Model model = reread(small_model());
  model[model[model.main].initializers[0]].name = "renamed";
  model[NodeId(0)].edited = true;
  const Model read = reread(model);
  EXPECT_EQ(read[read[NodeId(0)].inputs[1]].name, "renamed");
  EXPECT_EQ(weights_of(read).bytes(), std::string(4000, 'w'));
}

TEST(OnnxWriter, AnOldModelListsItsInitializersAsInputs) {
  const Model read = reread(small_model(3));
  ASSERT_EQ(read[read.main].inputs.size(), 2U);
  EXPECT_EQ(read[read[read.main].inputs[1]].declared->shape, std::vector{DeclaredSize{4000}});
  EXPECT_EQ(reread(small_model(4))[read.main].inputs.size(), 1U);
}

using Spilling = ScratchFolder;
constexpr size_t kLimit = 1000;

void write_within(size_t limit, const Model& model, const std::string& path) {
  StagedFiles files;
  onnx::write(model, path, {}, files, limit);
  files.commit();
}

TEST_F(Spilling, WeightsPastTheLimitGoBesideTheModelAndSpareEarlierData) {
  write_within(kLimit, small_model(10, 'a'), path("m.onnx"));
  std::filesystem::rename(path("m.onnx"), path("earlier.onnx"));
  write_within(kLimit, small_model(10, 'b'), path("m.onnx"));
  write_within(kLimit, small_model(10, 'b'), path("m.onnx"));

  EXPECT_EQ(names(), (std::set<std::string>{"earlier.onnx", "m.onnx", "m.onnx.data", "m.onnx.data.1"}));
  EXPECT_LE(contents("m.onnx").size(), kLimit);
  EXPECT_EQ(weights_of(read_model(path("earlier.onnx"))).bytes(), std::string(4000, 'a'));
  EXPECT_EQ(weights_of(read_model(path("m.onnx"))).bytes(), std::string(4000, 'b'));
}

TEST_F(Spilling, AFailureLeavesNoNewFile) {
  write_file(path("m.onnx"), "old");
  EXPECT_THROW(write_within(10, small_model(), path("m.onnx")), InputError);
  EXPECT_EQ(names(), std::set<std::string>{"m.onnx"});
  EXPECT_EQ(contents("m.onnx"), "old");
}

}  // namespace
}  // namespace sw

#include "analysis/schema.h"

#include <gtest/gtest.h>

#include <vector>

#include "analysis/analyse.h"
#include "formats/onnx/onnx.h"
#include "ops/frontend.h"
#include "ops/onnx/schemas/checker.h"

namespace sw {
namespace {

const Tensor kF16 = Tensor::unranked(DType::Float16);
const Tensor kBF16 = Tensor::unranked(DType::BFloat16);
const Tensor kF32 = Tensor::unranked(DType::Float32);
const Tensor kF64 = Tensor::unranked(DType::Float64);
const Tensor kI32 = Tensor::unranked(DType::Int32);
const Tensor kI64 = Tensor::unranked(DType::Int64);
const Tensor kUntyped;
const Tensor kFloats = Tensor::holding({.length = 1, .dtype = DType::Float32});
const Attribute kAxis{"axis", int64_t{0}};

struct SchemaCase {
  std::string_view op;
  int64_t version;
  std::vector<const Tensor*> inputs;
  std::vector<const Tensor*> outputs;
  std::vector<Attribute> attributes;
  Fit fit;
  std::string_view reason;
  std::string_view domain;
};

TEST(Schema, NamesTheRuleThatANodeBreaks) {
  using enum Fit;
  const std::vector<SchemaCase> cases{
      {"Add", 13, {&kF32, &kF32}, {&kF32}, {}, Fits},
      {"Add", 13, {&kUntyped, &kF32}, {&kF32}, {}, Unsettled},
      {"Add", 13, {&kF32}, {&kF32}, {}, Breaks, "Add at opset 13 takes 2 inputs, not 1"},
      {"Add", 13, {&kF32, nullptr}, {&kF32}, {}, Breaks, "needs its input 'B'"},
      {"Add", 13, {&kF32, &kI64}, {&kF32}, {}, Breaks, "needs one type for 'A' and 'B', not float32 and int64"},
      {"Add", 13, {&kF32, &kF32}, {&kF32}, {kAxis}, Breaks, "has no attribute 'axis'"},
      {"Add", 13, {&kF32, &kF32}, {&kF32}, {{"__note", int64_t{1}}}, Fits},
      {"Clip", 13, {&kF32, nullptr, &kF32}, {&kF32}, {}, Fits},
      {"Clip", 13, {}, {&kF32}, {}, Breaks, "takes 1 to 3 inputs, not 0"},
      {"Concat", 13, {&kF32, &kF32, &kF32}, {&kF32}, {kAxis}, Fits},
      {"Concat", 13, {}, {&kF32}, {kAxis}, Breaks, "takes at least 1 input, not 0"},
      {"Concat", 13, {&kF32, &kF64}, {&kF32}, {kAxis}, Breaks, "needs one type for all of 'inputs'"},
      {"Concat", 13, {&kF32}, {&kF32}, {}, Breaks, "needs the attribute 'axis'"},
      {"Concat", 13, {&kF32}, {&kF32}, {{"axis", 0.0F}}, Breaks, "needs an integer for its attribute 'axis'"},
      {"Concat", 13, {&kF32}, {&kF32}, {kAxis, kAxis}, Breaks, "has the attribute 'axis' twice"},
      {"Concat", 13, {&kF32}, {&kF32}, {{"axis", AttributeRef{"along"}}}, Unsettled},
      {"BatchNormalization", 9, {5, &kF32}, {&kF32, &kF32}, {}, Breaks, "takes 1 or 5 outputs, not 2"},
      {"LayerNormalization", 17, {&kF32, &kF32}, {&kF32}, {{"other", int64_t{1}}}, Fits},
      {"Min", 11, {&kI64, &kI64}, {&kI64}, {}, Breaks, "does not take int64 as its input 'data_0'"},
      {"Min", 12, {&kI64, &kI64}, {&kI64}, {}, Fits},
      {"Identity", 13, {&kFloats}, {&kFloats}, {}, Breaks, "does not take a sequence of float32"},
      {"Identity", 14, {&kFloats}, {&kFloats}, {}, Fits},
      {"Mod", 9, {&kI64, &kI64}, {&kI64}, {}, Breaks, "Mod needs opset 10, not 9"},
      {"Upsample", 11, {&kF32, &kF32}, {&kF32}, {}, Breaks, "Upsample was removed in opset 10"},
      {"MatMul", 13, {&kBF16, &kBF16}, {&kBF16}, {}, NoKernel, "no CPU kernel of MatMul at opset 13 for bfloat16"},
      {"Gemm", 13, {&kI32, &kI32}, {&kI32}, {}, NoKernel, "for int32"},
      {"Add", 6, {&kF32, &kF32}, {&kF32}, {}, NoKernel, "no CPU kernel of Add at opset 6"},
      {"Sigmoid", 13, {&kF16}, {&kF16}, {}, Fits},    // Between casts.
      {"HardSwish", 14, {&kF32}, {&kF32}, {}, Fits},  // As its function's body,
      {"HardSwish", 14, {&kF64}, {&kF64}, {}, NoKernel, "for float64"},
      {"Swish", 24, {&kF32}, {&kF32}, {}, Fits},  // which this one has at one opset only.
      {"Swish", 25, {&kF32}, {&kF32}, {}, NoKernel, "Swish at opset 25"},
      {"Relu", 29, {&kF32}, {&kF32}, {}, NoKernel, "does not load Relu at opset 29"},
      {"Relu", 1000, {&kF32}, {&kF32}, {}, NoSchema, "Relu at opset 1000"},
      {"Gelu", 1, {&kF32}, {&kF32}, {}, Fits, "", "com.microsoft"},
      {"Gelu", 1, {&kF32}, {&kF32}, {}, NoSchema, "mine::Gelu", "mine"},
  };
  const std::unique_ptr<SchemaChecker> checker = onnx::make_schema_checker();
  for (const SchemaCase& c : cases) {
    const Conformance got = checker->check({c.domain, c.op, c.version, c.attributes, c.inputs, c.outputs});
    EXPECT_EQ(got.fit, c.fit) << c.op << " " << c.version << ": " << got.reason;
    EXPECT_NE(got.reason.find(c.reason), std::string::npos) << got.reason;
  }
}

/// Unary operators, one after another, on an input of this type.
Model chain_of(DType dtype, std::initializer_list<std::string_view> ops) {
  Model model{.dialect = &onnx::kDialect, .opsets = {{"", 13}}};
  model.main = model.graphs.add({});
  ValueId last =
      model.values.add({.name = "x", .graph = model.main, .declared = model.storage.keep(Annotation{.dtype = dtype})});
  model[model.main].inputs = {last};
  for (const std::string_view op : ops) {
    const ValueId result = model.values.add({.name = op, .graph = model.main});
    model[result].producer = model.nodes.add({.op = op, .inputs = {last}, .outputs = {result}, .graph = model.main});
    model[model.main].nodes.push_back(model[result].producer);
    last = result;
  }
  model[model.main].outputs = {last};
  return model;
}

/// The operator that is blamed, if any.
std::string_view blamed(const Model& original, const Model& edited) {
  const OpTable table = builtin_table(&onnx::kDialect);
  const Facts before = analyse(original, table, {});
  const std::optional<Remark> flaw =
      find_new_flaw(table, edited, analyse(edited, table, {}), original, [&]() -> const Facts& { return before; });
  return flaw ? edited[flaw->node].op : "";
}

TEST(Schema, BlamesEditsOnlyForNewFlaws) {
  using enum DType;
  EXPECT_EQ(blamed(chain_of(Int32, {"Neg"}), chain_of(Int32, {"Neg", "Abs"})), "");
  EXPECT_EQ(blamed(chain_of(Int32, {"Neg"}), chain_of(Int32, {"Neg", "Relu"})), "Relu");
  EXPECT_EQ(blamed(chain_of(Int32, {"Relu"}), chain_of(Int32, {"Neg", "Relu"})), "");
  EXPECT_EQ(blamed(chain_of(Int32, {"Relu"}), chain_of(Int32, {"Relu", "Exp"})), "Exp");
  EXPECT_EQ(blamed(chain_of(BFloat16, {"Identity"}), chain_of(BFloat16, {"Exp"})), "Exp");
  EXPECT_EQ(blamed(chain_of(BFloat16, {"Log"}), chain_of(BFloat16, {"Log", "Exp"})), "");
}

}  // namespace
}  // namespace sw

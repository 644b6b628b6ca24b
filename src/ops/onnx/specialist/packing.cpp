// Operators that read the bits of a tensor as something else.
#include <algorithm>
#include <array>
#include <bit>

#include "ops/onnx/specialist/families.h"
#include "ops/rules/conditions.h"

namespace sw {
namespace {

using namespace rules;

Tensor bit_cast(Op& op) {
  const Tensor& input = op.input(0);
  const DType to = dtype_from_onnx(op.attr<int64_t>("to"));
  op.expect(input.dtype == DType::Unknown || bit_width(input.dtype) == bit_width(to), "{} and {} differ in width",
            input.dtype, to);
  return input.like(to);
}

/// Codes below `radix`, stored `group` at a time as one number.
struct Coding {
  int64_t radix;
  int64_t group;

  Expr words(Expr codes, DType storage) const {
    int64_t combinations = 1;
    for (int64_t i = 0; i < group; ++i) combinations = checked_mul(combinations, radix);
    const auto bits = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(combinations - 1)));
    return ceil_div(ceil_div(codes, group) * bits, bit_width(storage));
  }
};

Coding decode_coding(const Op& op) {
  if (const auto bits = op.find<int64_t>("bits")) {
    op.expect(1 <= *bits && *bits <= 8, "bits must lie within 1..8");
    return {int64_t{1} << *bits, 1};
  }
  const Coding coding{op.attr<int64_t>("radix"), op.attr<int64_t>("group_size")};
  op.expect(2 <= coding.radix && coding.radix <= 256, "radix must lie within 2..256");
  op.expect(1 <= coding.group && coding.group <= 62, "group_size must lie within 1..62");
  return coding;
}

void expect_storage(const Op& op, DType storage) {
  op.expect(storage == DType::UInt8 || storage == DType::UInt32, "words must be uint8 or uint32, not {}", storage);
}

Tensor pack(Op& op) {
  const Tensor& codes = op.input(0);
  const DType storage = dtype_from_onnx(op.integer("output_type", static_cast<int64_t>(DType::UInt8)));
  expect_storage(op, storage);
  if (!codes.ranked()) return op.unranked(storage);
  const Coding coding = decode_coding(op);
  op.data_condition(format("the codes lie within 0..{}", coding.radix - 1));
  Shape shape = codes.sizes();
  Expr& size = shape[op.normalize_axis(op.integer("axis", -1), codes.rank())];
  size = coding.words(size, storage);
  return {storage, shape};
}

Tensor unpack(Op& op) {
  const Tensor& words = op.input(0);
  if (!words.ranked() || words.dtype == DType::Unknown) return op.unranked(DType::UInt8);
  expect_storage(op, words.dtype);
  const Coding coding = decode_coding(op);
  const Expr count = op.element(op.input(1), "the count");
  op.require(ge(count, 0), "the count must not be negative");
  Shape shape = words.sizes();
  Expr& size = shape[op.normalize_axis(op.integer("axis", -1), words.rank())];
  op.require_equal(size, coding.words(count, words.dtype), "the words must hold just that many codes");
  size = count;
  return {DType::UInt8, shape};
}

struct BlockFormat {
  std::string_view name;
  int64_t elements;
  int64_t bytes;
};

constexpr auto kBlockFormats = std::to_array<BlockFormat>({
    {"gguf:q1_0", 128, 18},   {"gguf:q2_0", 64, 18},     {"gguf:q4_0", 32, 18},   {"gguf:q4_1", 32, 20},
    {"gguf:q5_0", 32, 22},    {"gguf:q5_1", 32, 24},     {"gguf:q8_0", 32, 34},   {"gguf:q8_1", 32, 36},
    {"gguf:q2_k", 256, 84},   {"gguf:q3_k", 256, 110},   {"gguf:q4_k", 256, 144}, {"gguf:q5_k", 256, 176},
    {"gguf:q6_k", 256, 210},  {"gguf:q8_k", 256, 292},   {"gguf:iq1_s", 256, 50}, {"gguf:iq1_m", 256, 56},
    {"gguf:iq2_xs", 256, 74}, {"gguf:iq2_xxs", 256, 66}, {"gguf:iq2_s", 256, 82}, {"gguf:iq3_xxs", 256, 98},
    {"gguf:iq3_s", 256, 110}, {"gguf:iq4_xs", 256, 136}, {"gguf:iq4_nl", 32, 18}, {"gguf:tq1_0", 256, 54},
    {"gguf:tq2_0", 256, 66},  {"gguf:mxfp4", 32, 17},    {"gguf:nvfp4", 64, 36},
});

Tensor dequantize_packed(Op& op) {
  const auto sizes = op.attr<IntList>("shape");
  op.expect(!sizes.empty() && std::ranges::min(sizes) >= 0, "the shape must list sizes from 0 up");
  Tensor result(dtype_from_onnx(op.integer("output_dtype", 1)), Shape(sizes.begin(), sizes.end()));
  const auto name = op.attr<std::string_view>("format");
  const auto* block = std::ranges::find(kBlockFormats, name, &BlockFormat::name);
  if (block == kBlockFormats.end()) return op.unchecked(result, format("the format {} is unknown", quote(name)));
  require_quotient(op, sizes.back(), block->elements, "the last size");
  op.require_shape(&op.input(0), {floor_div(result.count(), block->elements) * block->bytes}, "the packed bytes");
  return result;
}

}  // namespace

void add_packing_ops(OpTable& table) {
  OpTable::Domain onnx = table.domain("");
  onnx.add("BitCast", Since{26}, bit_cast, Trait::Elementwise);
  onnx.add("Pack", Since{29}, pack);
  onnx.add("Unpack", Since{29}, unpack, Trait::Quantization);
  onnx.add("DequantizePacked", Since{29}, dequantize_packed, Trait::Quantization);
}

}  // namespace sw

// Operators on strings and tokens, whose sizes often depend on what the strings say.
#include <algorithm>

#include "ops/onnx/specialist/families.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"

namespace sw {
namespace {

using namespace rules;

/// The shape of one row, or of a batch of rows.
Shape rows_of(Op& op, const Tensor& input) {
  op.expect(input.rank() == 1 || input.rank() == 2, "the input must have rank 1 or 2, not {}", input.rank());
  return input.sizes();
}

Tensor string_normalizer(Op& op) {
  const Tensor& words = op.input(0);
  if (!words.ranked()) return op.unranked(DType::String);
  Shape shape = rows_of(op, words);
  if (words.rank() == 2) op.require_equal(shape[0], 1, "the input must have one row");
  op.require(ge(shape.back(), 1), "the input must not be empty");
  // When every word is dropped, one empty string remains.
  if (!op.find<StringList>("stopwords").value_or(StringList()).empty())
    shape.back() = op.data_size("words", shape.back(), 1);
  return {DType::String, shape};
}

Tensors string_split(Op& op) {
  const Tensor& strings = op.input(0);
  if (!strings.ranked()) return {Tensor::unranked(DType::String), Tensor::unranked(DType::Int64)};
  const int64_t most_splits = op.integer("maxsplit", -1);
  Shape shape = strings.sizes();
  shape.push_back(op.data_size("pieces", most_splits < 0 ? std::nullopt : std::optional(Expr(most_splits) + 1)));
  Tensor counts = strings.like(DType::Int64);
  counts.range = {.low = 0, .high = shape.back()};
  return {{DType::String, shape}, counts};
}

Tensor tf_idf_vectorizer(Op& op) {
  const Tensor& tokens = op.input(0);
  if (!tokens.ranked()) return op.unranked(DType::Float32);
  const auto places = op.attr<IntList>("ngram_indexes");
  op.expect(!places.empty() && std::ranges::min(places) >= 0, "ngram_indexes must list places from 0 up");
  const Expr width = Expr(std::ranges::max(places)) + 1;
  if (tokens.rank() == 0) return {DType::Float32, {width}};
  Shape shape = rows_of(op, tokens);
  if (tokens.rank() == 2) op.require(ge(shape[0], 1), "the batch must not be empty");
  shape.back() = width;
  return {DType::Float32, shape};
}

}  // namespace

void add_text_ops(OpTable& table) {
  OpTable::Domain onnx = table.domain("");
  onnx.add("StringNormalizer", Since{10}, string_normalizer);
  onnx.add("StringSplit", Since{20}, string_split);
  onnx.add("TfIdfVectorizer", Since{9}, tf_idf_vectorizer, {.axes = axes::batched<0>});
}

}  // namespace sw

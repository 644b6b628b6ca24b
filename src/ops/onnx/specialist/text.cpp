// Operators on strings and tokens, whose sizes often depend on what the strings say.
#include <algorithm>
#include <utility>
#include <vector>

#include "ops/onnx/decoding.h"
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
  const int64_t most_splits = op.integer("maxsplit", -1);
  if (!strings.ranked()) return {Tensor::unranked(DType::String), Tensor::unranked(DType::Int64)};
  Shape shape = strings.sizes();
  shape.push_back(op.data_size("pieces", most_splits < 0 ? std::nullopt : std::optional(Expr(most_splits) + 1)));
  Tensor counts = strings.like(DType::Int64);
  counts.range = {.low = 0, .high = shape.back()};
  return {{DType::String, shape}, counts};
}

template <class Item>
bool has_repeats(std::span<const Item> items, int64_t length) {
  std::vector<std::span<const Item>> grams;
  for (int64_t at = 0; at < std::ssize(items); at += length) grams.push_back(items.subspan(at, length));
  std::ranges::sort(grams, std::ranges::lexicographical_compare);
  return std::ranges::adjacent_find(grams, std::ranges::equal) != grams.end();
}

/// The pool lists the grams of each length in turn, and `ngram_counts` says where each length starts.
bool has_whole_grams(const Op& op, int64_t places) {
  const IntList starts = op.integers("ngram_counts");
  const IntList numbers = op.integers("pool_int64s");
  const StringList texts = op.find<StringList>("pool_strings").value_or(StringList());
  const int64_t pool = std::max(std::ssize(numbers), std::ssize(texts));
  const int64_t shortest = op.integer("min_gram_length", 0);
  const int64_t longest = op.integer("max_gram_length", 0);
  const int64_t weights = std::ssize(op.find<FloatList>("weights").value_or(FloatList()));
  int64_t grams = 0;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t start = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : pool;
    if (start < 0 || start > end || end > pool || (end - start) % length != 0) return false;
    const auto part = [&](auto list) { return list.subspan(start, end - start); };
    if (std::ssize(texts) == pool ? has_repeats(part(texts), length) : has_repeats(part(numbers), length)) return false;
    grams += (end - start) / length;
  }
  return pool > 0 && grams <= places && 1 <= shortest && shortest <= longest && longest <= std::ssize(starts) &&
         (weights == 0 || weights == places);
}

Tensor tf_idf_vectorizer(Op& op) {
  const Tensor& tokens = op.input(0);
  if (!tokens.ranked()) return op.unranked(DType::Float32);
  const auto places = op.attr<IntList>("ngram_indexes");
  op.expect(!places.empty() && std::ranges::min(places) >= 0, "ngram_indexes must list places from 0 up");
  expect_for_runtime(op, has_whole_grams(op, std::ssize(places)), "the pool, its counts and its weights must agree");
  const Expr width = Expr(std::ranges::max(places)) + 1;
  if (tokens.rank() == 0) return op.unchecked({DType::Float32, {width}}, "only the kernel takes a scalar");
  Shape shape = rows_of(op, tokens);
  if (tokens.rank() == 2) op.require(ge(shape[0], 1), "the batch must not be empty");
  shape.back() = width;
  return {DType::Float32, shape};
}

}  // namespace

// Backreferences, lookarounds and counted repeats are where engines differ, so none of them passes here.
void onnx::check_pattern(Op& op, std::string_view pattern) {
  constexpr std::string_view kEscapes = "dDsSwWbBnrt\\.^$|?*+()[]{}-/";
  int depth = 0;
  bool in_class = false;
  bool can_repeat = false;
  bool is_plain = true;
  for (size_t i = 0; is_plain && i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '\\') {
      ++i;
      is_plain = i < pattern.size() && kEscapes.find(pattern[i]) != std::string_view::npos;
    } else if (in_class) {
      const bool is_range = c == '-' && i + 1 < pattern.size() && pattern[i + 1] != ']';
      is_plain = c != '[' && (!is_range || pattern[i - 1] <= pattern[i + 1]);
      in_class = c != ']' || pattern[i - 1] == '[';
    } else if (c == '*' || c == '+' || c == '?') {
      is_plain = std::exchange(can_repeat, false);
      continue;
    } else {
      in_class = c == '[';
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      is_plain = depth >= 0 && c != '{';
    }
    can_repeat = c != '(' && c != '|';
  }
  if (!is_plain || in_class || depth != 0) op.unchecked("the regular expression is not known to compile");
}

void add_text_ops(OpTable& table) {
  OpTable::Domain onnx = table.domain("");
  onnx.add("StringNormalizer", Since{10}, string_normalizer);
  onnx.add("StringSplit", Since{20}, string_split);
  onnx.add("TfIdfVectorizer", Since{9}, tf_idf_vectorizer, {.axes = axes::batched<0>});
}

}  // namespace sw

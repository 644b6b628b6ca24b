// Features of tokens that come from their neighbours or their spelling: hashed n-grams, and convolved characters.
#include <utility>

#include "ops/microsoft/families.h"
#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"
#include "ops/rules/costs.h"

namespace sw::microsoft {
namespace {

using namespace rules;

struct Hashes {
  Expr history;  ///< The tokens before the present one that the longest n-gram has.
  Expr count;    ///< For each token.
};

/// `extras` is the first of the inputs for the past ids, the heads' offsets, the end token and the segments.
Hashes check_hashes(Op& op, Expr batch, int extras) {
  const auto longest = op.attr<int64_t>("max_ngram_size");
  op.expect(longest >= 2, "max_ngram_size must be 2 or more");
  const Hashes hashes{longest - 1, head_count(op, "n_head_per_ngram") * (longest - 1)};
  op.require(ge(op.sizes(op.input(1), 1, "the multipliers")[0], longest), "each place needs its multiplier");
  op.require_shape(&op.input(2), {hashes.count}, "the vocabularies' sizes");
  require_at_least(op, op.input(2), 1, "the vocabularies' sizes");
  op.require_shape(op.optional_input(extras), {batch, hashes.history}, "the past ids");
  if (const Tensor* offsets = op.optional_input(extras + 1)) {
    op.require_shape(offsets, {hashes.count}, "the heads' offsets");
    require_at_least(op, *offsets, 0, "the heads' offsets");
  }
  expect_rank(op, op.optional_input(extras + 2), 0, "the end token");
  if (op.input(0).ranked()) op.require_shape(op.optional_input(extras + 3), op.input(0).sizes(), "the segment ids");
  return hashes;
}

Tensors hash_ngrams(Op& op) {
  const Shape ids = op.sizes(op.input(0), 2, "the ids");
  const Hashes hashes = check_hashes(op, ids[0], 3);
  const DType type = op.input(0).dtype;
  return {{type, {ids[0], ids[1], hashes.count}}, {type, {ids[0], hashes.history}}};
}

Tensors hash_packed_ngrams(Op& op) {
  const Expr tokens = op.sizes(op.input(0), 1, "the ids")[0];
  const Expr batch = packed_sequences(op, op.input(3), tokens);
  op.require(ge(tokens, batch), "each sequence must have a token");
  const Hashes hashes = check_hashes(op, batch, 4);
  const Shape past{batch, hashes.history};
  op.require_shape(op.optional_input(8), past, "the past segment ids");
  op.expect(op.optional_input(7) || !(op.optional_input(8) || op.has_output(2)), "the segment ids are missing");
  const DType type = op.input(0).dtype;
  return {{type, {tokens, hashes.count}},
          {type, past},
          {DType::Int32, past},
          {type, {batch, captured_steps(op, 9, batch), hashes.history}}};
}

/// Each word is a row of characters, which are embedded and convolved with filters of `[count, 1, window, width]`.
Tensor embed_words(Op& op) {
  for (const auto& [index, rank] : {std::pair(0, 2), {1, 4}, {3, 2}})
    if (op.input(index).ranked() && op.input(index).rank() > rank)
      return op.unchecked(Tensor::unranked(op.input(1).dtype), "the runtime ignores an input's last axes");
  const Shape words = op.sizes(op.input(0), 2, "the words");
  const Shape filters = op.sizes(op.input(1), 4, "the filters");
  const Shape characters = op.sizes(op.input(3), 2, "the table of characters");
  op.require_shape(&op.input(2), {filters[0]}, "the bias");
  op.require_equal(filters[3], characters[1], "the filters must be as wide as a character's embedding");
  const auto require_stated = [&](std::string_view name, Expr size) {
    if (const int64_t stated = op.integer(name, -1); stated != -1)
      op.require_equal(size, stated, "{} must fit the weights", name);
  };
  require_stated("embedding_size", filters[0]);
  require_stated("conv_window_size", filters[2]);
  require_stated("char_embedding_size", filters[3]);
  presume_filled(op, {words[0], filters[0], filters[2], filters[3], characters[0]});
  unchecked_unless(op, eq(filters[1], 1) && ge(words[1], filters[2]), "a word holds the window");
  presume_elements(op, op.input(0), 0, characters[0] - 1, "the characters");
  return {op.input(1).dtype, {words[0], filters[0]}};
}

/// Counted for words of full length.
Work word_embedding_cost(const CostQuery& q) {
  const Expr windows = q.size(0, 0) * max(q.size(0, 1) - q.size(1, 2) + 1, 1);
  return {.macs = windows * q.count(1), .other = 3 * windows * q.size(1, 0)};
}

}  // namespace

void add_hashing(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  ms.add("NGramHashMapping", Since{1}, hash_ngrams, {.axes = axes::batched<0, 3, 6>, .cost = costs::per_result<3>});
  ms.add("VarlenNGramHashMapping", Since{1}, hash_packed_ngrams,
         {.axes = axes::all_mixed, .cost = costs::per_result<3>});
  ms.add("WordConvEmbedding", Since{1}, embed_words, {.axes = axes::batched<0>, .cost = word_embedding_cost});
}

}  // namespace sw::microsoft

// Whole decoding loops as one node. Their sizes follow from the limits that they are given; the models
// inside them are not analysed.
#include "ops/microsoft/families.h"
#include "ops/rules/conditions.h"

namespace sw::microsoft {
namespace {

using namespace rules;

struct DecodingSizes {
  Expr batch;
  Expr max_length;
  Expr steps;
  Expr vocabulary;
};

Expr positive_input(Op& op, int index, std::string_view what) {
  const Expr value = op.element(op.input(index), what);
  op.require(ge(value, 1), "{} must be positive", what);
  return value;
}

/// Input 0 is the prompt of a decoder, or else what an encoder reads.
DecodingSizes decode_search(Op& op) {
  op.unchecked("the models inside a search are not analysed");
  const Tensor& prompt = op.input(0);
  const bool has_encoder = op.raw_attribute("encoder") && op.integer("model_type", 0) != 0;
  const Shape sizes = op.sizes(prompt, has_encoder && prompt.ranked() && prompt.rank() == 3 ? 3 : 2, "the input");
  const Expr max_length = positive_input(op, 1, "max_length");
  if (!has_encoder)
    op.require_of(sizes[1], max_length, lt(sizes[1], max_length), "the prompt must be shorter than max_length");
  return {sizes[0], max_length, has_encoder ? op.unknown_size() : max_length - sizes[1], op.unknown_size()};
}

Tensors beam_search(Op& op) {
  const DecodingSizes search = decode_search(op);
  const Expr beams = positive_input(op, 3, "num_beams");
  const Expr returned = positive_input(op, 4, "num_return_sequences");
  op.require_of(returned, beams, le(returned, beams), "no more sequences can be returned than there are beams");
  const Tensor* penalty = op.optional_input(5);
  const DType score = penalty ? penalty->dtype : DType::Float32;
  return {{DType::Int32, {search.batch, returned, search.max_length}},
          {score, {search.batch, returned}},
          {score, {search.steps, search.batch, beams, search.vocabulary}}};
}

Tensor single_search(Op& op) {
  const DecodingSizes search = decode_search(op);
  return {DType::Int32, {search.batch, search.max_length}};
}

Tensor ngram_repeat_block(Op& op) {
  const Shape scores = op.sizes(op.input(1), 2, "the scores");
  op.require_equal(op.sizes(op.input(0), 2, "the tokens")[0], scores[0], "each sequence must have its scores");
  op.data_condition(format("the blocked tokens lie within 0..{}", scores[1] - 1));
  return op.input(1).like();
}

Tensors bifurcation_detector(Op& op) {
  op.unchecked("the conditions on the predicted tokens are not stated");
  return {{DType::Int64, {op.data_size("tokens", std::nullopt)}}, op.input(2).like()};
}

Tensor dynamic_time_warping(Op& op) {
  const Tensor& costs = op.input(0);
  if (!costs.ranked()) return op.unranked(DType::Int32);
  const Shape sizes = op.sizes(costs, costs.rank() == 3 ? 3 : 2, "the costs");
  if (sizes.size() == 3) op.require_equal(sizes[0], 1, "the batch size must be 1");
  presume_filled(op, sizes);
  return {DType::Int32, {2, op.data_size("path", costs.size(-2) + costs.size(-1))}};
}

}  // namespace

void add_generation(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  ms.add("BeamSearch", Since{1}, beam_search);
  ms.add("BifurcationDetector", Since{1}, bifurcation_detector);
  ms.add("DynamicTimeWarping", Since{1}, dynamic_time_warping);
  ms.add("GreedySearch", Since{1}, single_search);
  ms.add("NGramRepeatBlock", Since{1}, ngram_repeat_block);
  ms.add("Sampling", Since{1}, single_search, Trait::Impure);
  ms.add("WhisperBeamSearch", Since{1}, beam_search);
}

}  // namespace sw::microsoft

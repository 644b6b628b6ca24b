// Attention in which groups of query heads share their keys and values, and the forms of its cache.
#include "ops/microsoft/families.h"
#include "ops/rules/attention.h"
#include "ops/rules/conditions.h"

namespace sw::microsoft {
namespace {

using namespace rules;

struct QueriesAndKeys {
  Heads queries;
  Heads keys;  ///< The new ones. The values are alike.
};

/// Input 0 holds the keys and values too if those are omitted.
QueriesAndKeys grouped_operands(Op& op) {
  const Expr heads = head_count(op);
  const Expr shared = head_count(op, "kv_num_heads");
  require_quotient(op, heads, shared, "num_heads");
  op.expect(!op.optional_input(1) == !op.optional_input(2), "keys and values must be given together");
  if (!op.optional_input(1)) {
    const Heads all = Heads::packed(op, op.input(0), heads + 2 * shared, "the packed queries");
    return {{all.batch, heads, all.length, all.width}, {all.batch, shared, all.length, all.width}};
  }
  const Shape sizes = op.sizes(op.input(0), 3, "the queries");
  unchecked_unless(op, divisible(sizes[2], heads), "the heads divide the hidden size");
  const Heads queries{sizes[0], heads, sizes[1], floor_div(sizes[2], heads)};
  const Heads keys{queries.batch, shared, op.sizes(op.input(1), 3, "the keys")[1], queries.width};
  op.require_shape(&op.input(1), keys.packed_shape(), "the keys");
  op.require_shape(&op.input(2), keys.packed_shape(), "the values");
  return {queries, keys};
}

class GroupedAttention {
 public:
  explicit GroupedAttention(Op& op)
      : op_(op),
        operands_(grouped_operands(op)),
        total_(op.element(op.input(kTotal), "the total length")),
        has_past_(op.optional_input(kPastKeys) != nullptr),
        is_windowed_(op.integer("sliding_window_cache", 0) == 1),
        has_query_lengths_(op.optional_input(kQueryLengths) != nullptr) {}

  Tensors infer() {
    const Heads& queries = operands_.queries;
    op_.require(divisible(queries.width, 8), "the head size must be a multiple of 8");
    presume_filled(op_, {queries.batch, queries.length, queries.width});
    require_single(op_, &op_.input(kTotal), "the total length");
    op_.require(ge(total_, 1), "the total length must be positive");

    const Heads stored = stored_keys();
    const Expr past =
        cached_length(op_, op_.optional_input(kPastKeys), op_.optional_input(kPastValues), stored, stored);
    check_step();
    const Expr capacity = is_windowed_ ? window_capacity(past) : growing_capacity(past);
    check_lengths(past);
    check_rotary();
    check_extras();

    const DType type = op_.input(0).dtype;
    const Tensor present(has_past_ ? op_.input(kPastKeys).dtype : type, stored.with_length(capacity).apart_shape());
    const Tensor result =
        op_.optional_input(1) && op_.input(0).ranked() ? op_.input(0).like() : Tensor(type, queries.packed_shape());
    return {result, present, present, {type, queries.with_width(total_).apart_shape()}};
  }

 private:
  enum Input : uint8_t {
    kPastKeys = 3,
    kPastValues,
    kLengths,
    kTotal,
    kCosines,
    kSines,
    kPositions,
    kBias,
    kSinks,
    kKeyScale,
    kValueScale,
    kQueryNorm,
    kKeyNorm,
    kQueryLengths,
  };

  /// The new keys as the cache holds them: at 4 bits, two to a byte.
  Heads stored_keys() {
    const Heads& keys = operands_.keys;
    const std::string_view scaling = op_.text("k_quant_type", "NONE");
    const int64_t bits = op_.integer("kv_cache_bit_width", 0);
    const bool is_quantized = scaling != "NONE";
    expect_for_runtime(op_, op_.text("v_quant_type", "NONE") == scaling, "keys and values must be quantized alike");
    expect_for_runtime(op_, is_quantized ? bits == 4 || bits == 8 : bits == 0,
                       "kv_cache_bit_width must be 4 or 8 for a quantized cache, and otherwise 0");
    for (const int index : {kKeyScale, kValueScale}) {
      const Tensor* scale = op_.optional_input(index);
      expect_for_runtime(op_, is_quantized == (scale != nullptr), "a quantized cache, and no other, has scales");
      presume_count(op_, scale, scaling == "PER_CHANNEL" ? keys.count * keys.width : 1, "a scale of the cache");
    }
    const DType held = !is_quantized ? op_.input(0).dtype : bits == 4 ? DType::UInt8 : DType::Int8;
    if (has_past_ ? op_.input(kPastKeys).dtype != held : is_quantized)
      op_.unchecked("the type of the cache is not known to run");
    if (is_windowed_ && is_quantized)
      require_for_runtime(op_, divisible(keys.width, bits == 4 ? 32 : 16), "a head in a window must fill 16 bytes");
    return bits == 4 ? keys.with_width(floor_div(keys.width, 2)) : keys;
  }

  /// A layer that shares another's cache brings no new keys.
  void check_step() {
    const auto& [queries, keys] = operands_;
    const Cond shares_cache = Cond(has_past_ && !is_windowed_ && !has_query_lengths_) && eq(keys.length, 0);
    op_.require_of(queries.length, keys.length, eq(keys.length, queries.length) || shares_cache,
                   "each query must have its new key");
    if (has_query_lengths_) return;
    op_.require(eq(queries.length, total_) || le(queries.length, 1) || eq(queries.batch, 1),
                "after the prompt, only a batch of 1 can take several tokens at once");
  }

  Expr window_capacity(Expr past) {
    const int64_t window = op_.integer("local_window_size", -1);
    op_.expect(window > 0 && has_past_, "a windowed cache needs local_window_size and the past keys");
    op_.require_of(past, window, ge(past, window), "the cache must hold the window");
    return past;
  }

  /// The past is either all that came before, or a buffer with room for the total.
  Expr growing_capacity(Expr past) {
    const Expr grown = past + operands_.keys.length;
    op_.require_of(total_, operands_.keys.length, ge(total_, operands_.keys.length),
                   "the total must count the new keys");
    if (!has_query_lengths_)
      op_.require_of(total_, grown, eq(total_, grown) || le(total_, past),
                     "the total length must be that of the past and the new keys, or fit the past's buffer");
    return max(total_, past);
  }

  void check_lengths(Expr past) {
    const Heads& queries = operands_.queries;
    const Tensor& lengths = op_.input(kLengths);
    presume_count(op_, &lengths, queries.batch, "the vector of lengths");
    expect_for_runtime(op_, !lengths.ranked() || lengths.rank() > 0, "the lengths must not be a scalar");
    const Tensor* valid = op_.optional_input(kQueryLengths);
    if (valid) {
      op_.expect(has_past_ && op_.flag("causal", true), "query lengths need the past keys and causal=1");
      op_.require_shape(valid, {queries.batch}, "the query lengths");
      if (valid->from_data) {
        op_.data_condition("each query length fits its chunk, and each padded chunk fits the cache");
        return presume_elements(op_, lengths, 0, total_ - 1, "the lengths less one");
      }
      const ElementRange range = op_.range(*valid);
      const bool is_full = range.low == queries.length && range.high == queries.length;
      if (!is_full || !(is_windowed_ || op_.provably(le(total_, past + queries.length))))
        op_.unchecked("padded chunks are not followed");
    }
    presume_elements(op_, lengths, queries.length - 1, total_ - 1, "the lengths less one");
  }

  void check_rotary() {
    const Heads& queries = operands_.queries;
    const bool rotates = op_.integer("do_rotary", 0) == 1;
    if (const Tensor* positions = op_.optional_input(kPositions)) {
      presume_shape(op_, positions, {queries.batch, queries.length}, "the matrix of positions");
      if (rotates)
        presume_elements(op_, *positions, 0, op_.sizes(op_.input(kCosines), 2, "a table")[0] - 1, "the positions");
    }
    if (!rotates && !op_.optional_input(kCosines) && !op_.optional_input(kSines)) return;
    const Shape table = rotary_table(op_, op_.input(kCosines), op_.input(kSines));
    op_.require(divisible(queries.width, 16), "the head size must be a multiple of 16");
    op_.require(divisible(table[1], 8) && le(2 * table[1], queries.width),
                "the rotated pairs must fit a head, in multiples of 8");
    op_.require_of(total_, table[0], le(total_, table[0]), "the total length must not exceed the rotary tables");
  }

  void check_extras() {
    const Heads& queries = operands_.queries;
    if (const Tensor* bias = op_.optional_input(kBias)) {
      const Expr columns = op_.sizes(*bias, 4, "the attention bias")[3];
      require_score_bias(op_, bias, queries, columns);
      unchecked_unless(op_, eq(columns, total_), "the attention bias has a column for each key");
    }
    presume_shape(op_, op_.optional_input(kSinks), {queries.count}, "the vector of sinks");
    const bool normalizes = op_.optional_input(kKeyNorm) != nullptr;
    expect_for_runtime(op_, !op_.optional_input(kQueryNorm) && !normalizes,
                       "queries and keys cannot be normalized here");

    const bool is_local = op_.integer("local_window_size", -1) != -1;
    const bool gives_scores = op_.flag("qk_output");
    const bool needs_present = is_windowed_ || has_query_lengths_;
    expect_for_runtime(op_, op_.flag("causal", true) || !is_local, "a local window needs causal=1");
    expect_for_runtime(op_, gives_scores == op_.has_output(3) && !(gives_scores && is_windowed_),
                       "qk_output goes with the output for the scores, and with no windowed cache");
    expect_for_runtime(op_, op_.has_output(1) == op_.has_output(2) && (op_.has_output(1) || !needs_present),
                       "the present keys and values must both be outputs");
    if (!op_.has_output(1)) op_.unchecked("without the present keys only some steps run");
  }

  Op& op_;
  QueriesAndKeys operands_;
  Expr total_;
  bool has_past_;
  bool is_windowed_;
  bool has_query_lengths_;
};

Tensors sparse_attention(Op& op) {
  const Heads queries = grouped_operands(op).queries;
  op.unchecked("the conditions on the layout of blocks are not stated");
  return {{op.input(0).dtype, queries.packed_shape()}, op.input(3).like(), op.input(4).like()};
}

}  // namespace

void add_grouped_attention(OpTable& table) {
  OpTable::Domain ms = table.domain(kDomain);
  ms.add("GroupQueryAttention", Since{1}, [](Op& op) { return GroupedAttention(op).infer(); },
         {.axes = grouped_attention_axes});
  ms.add("SparseAttention", Since{1}, sparse_attention);
}

}  // namespace sw::microsoft

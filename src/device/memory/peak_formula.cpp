// The live bytes at a tick are a sum of the blocks' sizes, and the peak is the greatest of these sums. Which one
// that is can depend on the sizes, so the formula is a `max` of those that win at some corner of the ranges. It is
// exact if each other sum is then proved to be no greater.
#include "device/memory/peak_formula.h"

#include <algorithm>
#include <numeric>

namespace sw {
namespace {

constexpr size_t kMaxSums = 20000;
constexpr size_t kMaxOperands = 4;
constexpr size_t kMaxVariedSymbols = 6;
/// Proofs about products of rounded sizes are slow, and seldom succeed.
constexpr uint32_t kHeaviestProof = 60;
constexpr int kMaxProofs = 200;
/// Sums of more distinct sizes than this are no help to a reader.
constexpr size_t kMaxSizes = 256;

/// A multiset of sizes, which builds their sum only when asked.
class LiveSizes {
 public:
  void add(Expr bytes, int64_t times) {
    if (const std::optional<int64_t> number = bytes.constant()) {
      fixed_ += *number * times;
      return;
    }
    counts_[bytes] += times;
    if (counts_[bytes] == 0) counts_.erase(bytes);
  }
  size_t distinct() const { return counts_.size(); }
  Expr total() const {
    Exprs terms{fixed_};
    for (const auto& [bytes, count] : counts_) terms.push_back(bytes * count);
    return sum(terms);
  }

 private:
  HashMap<Expr, int64_t> counts_;
  int64_t fixed_ = 0;
};

class PeakFinder {
 public:
  PeakFinder(const DeviceGraph& work, const Assignment& assignment, const Lifetimes& lifetimes)
      : work_(work), assignment_(assignment), lifetimes_(lifetimes) {}

  PeakFormula run() {
    collect();
    if (!has_peak_) return {lifetimes_.live[lifetimes_.peak()], lifetimes_.blocks.empty()};
    std::ranges::sort(candidates_, {}, [](const Candidate& c) { return std::pair(-c.most, c.tick); });
    kept_.push_back(result_.bytes = candidates_.front().bytes);
    keep_winner(SymbolId());
    for (const SymbolId symbol : varied_symbols()) keep_winner(symbol);
    result_.holds_everywhere = result_.holds_everywhere && std::ranges::all_of(candidates_, [&](const Candidate& c) {
                                 return is_covered(c.bytes);
                               });
    return result_;
  }

 private:
  struct Candidate {
    Expr bytes;
    int64_t most;
    Tick tick;
  };

  /// A container, or a tensor of unknown rank, counts with its bound.
  Expr bytes_of_block(const Block& block) {
    const Buffer& owner = lifetimes_.buffers[block.owner];
    const DeviceView* view = work_.view(owner.value, placement_of(work_, assignment_, block.owner));
    result_.holds_everywhere &= view != nullptr || owner.bytes == 0;
    if (!view) return owner.bytes;
    auto [entry, is_new] = sizes_.try_emplace(view);
    if (is_new) entry.value() = ceil_div(product(view->shape) * stored_bits(view->dtype), 8);
    return entry->second;
  }

  /// A sum can be the greatest only just before a block ends.
  void collect() {
    const std::vector<Block>& blocks = lifetimes_.blocks;
    std::vector<Expr> bytes;
    for (const Block& block : blocks) bytes.push_back(bytes_of_block(block));
    std::vector<uint32_t> by_end(blocks.size());
    std::iota(by_end.begin(), by_end.end(), 0);
    std::ranges::sort(by_end, {}, [&](uint32_t i) { return blocks[i].last; });

    const int64_t peak = lifetimes_.live[lifetimes_.peak()];
    size_t started = 0;
    for (const uint32_t ending : by_end) {
      const Tick tick = blocks[ending].last;
      const size_t before = started;
      for (; started < blocks.size() && blocks[started].first <= tick; ++started) live_.add(bytes[started], 1);
      if (started > before) consider(tick, lifetimes_.live[tick] == peak);
      live_.add(bytes[ending], -1);
    }
  }

  void consider(Tick tick, bool is_peak) {
    if (live_.distinct() > kMaxSizes || (++sums_ > kMaxSums && (has_peak_ || !is_peak))) {
      result_.holds_everywhere = false;
      return;
    }
    has_peak_ |= is_peak;
    const Expr bytes = live_.total();
    if (seen_.insert(bytes).second) candidates_.push_back({bytes, lifetimes_.live[tick], tick});
  }

  std::vector<SymbolId> varied_symbols() const {
    std::vector<SymbolId> symbols;
    for (const Candidate& candidate : candidates_)
      for (const SymbolId symbol : candidate.bytes.symbols())
        if (symbols.size() < kMaxVariedSymbols && std::ranges::count(symbols, symbol) == 0) symbols.push_back(symbol);
    return symbols;
  }

  /// At the corner where one symbol, if any, is at its largest and the others are at their least.
  void keep_winner(SymbolId largest) {
    const auto corner = [&](SymbolId symbol) {
      const Bounds bounds = work_.scope().bounds(work_.scope().expr(symbol));
      return symbol == largest ? bounds.high() : bounds.low();
    };
    const auto at_corner = [&](const Candidate& candidate) { return evaluate(candidate.bytes, corner); };
    const Candidate winner = std::ranges::max(candidates_, {}, at_corner);
    if (kept_.size() == kMaxOperands || at_corner(winner) <= evaluate(result_.bytes, corner)) return;
    kept_.push_back(winner.bytes);
    result_.bytes = max(result_.bytes, winner.bytes);
  }

  bool is_covered(Expr bytes) {
    const auto plainly_covers = [&](Expr other) { return (other - bytes).constant() >= 0; };
    const auto provably_covers = [&](Expr other) {
      const Expr excess = other - bytes;
      return excess.weight() <= kHeaviestProof && ++proofs_ <= kMaxProofs && work_.scope().provably(ge(excess, 0));
    };
    return std::ranges::any_of(kept_, plainly_covers) || std::ranges::any_of(kept_, provably_covers) ||
           (kept_.size() > 1 && provably_covers(result_.bytes));
  }

  const DeviceGraph& work_;
  const Assignment& assignment_;
  const Lifetimes& lifetimes_;
  HashMap<const DeviceView*, Expr> sizes_;
  LiveSizes live_;
  std::vector<Candidate> candidates_;
  HashSet<Expr> seen_;
  Exprs kept_;
  size_t sums_ = 0;
  int proofs_ = 0;
  bool has_peak_ = false;
  PeakFormula result_;
};

}  // namespace

PeakFormula peak_formula(const DeviceGraph& work, const Assignment& assignment, const Lifetimes& lifetimes) {
  try {
    return PeakFinder(work, assignment, lifetimes).run();
  } catch (const Overflow&) {
    return {lifetimes.live[lifetimes.peak()], false};
  }
}

}  // namespace sw

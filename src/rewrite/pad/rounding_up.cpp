// A symbol's valid set decides how it is rounded:
//
//   valid sizes                 padded size
//   16, 32, 48, ...             16*((s + 15)//16)
//   9..16, 25..32, 41..48, ...  the same: the strides of the network meet the same grid at every size
//   64, 96, 128, ...            max(32*((s + 31)//32), 64)
//   33, 65, 97, ...             max(32*((s + 30)//32) + 1, 33)
//   16, 32, 128                 the next of them
//
// A relation that no one symbol's set states, such as `h*w % 4 == 0`, raises the multiple of its symbols, and one
// such as `h*w >= 30` their least size. A symbol that is tied to others grows by as much as they make it, so inputs
// that disagree before padding still do after it.
#include "rewrite/pad/rounding_up.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <vector>

#include "check/valid_sizes.h"
#include "graph/value_names.h"
#include "support/error.h"

namespace sw {
namespace {

constexpr int64_t kLargestMultiple = 4096;
constexpr int64_t kLargestSharedMultiple = 256;
/// An irregular set of no more sizes than this is a list of choices, and not a rule.
constexpr size_t kFewSizes = 16;
/// More irregular gears than this are looked up (`gear_table.h`).
constexpr size_t kMostGearsInAFormula = 4;

/// Points in some symbols, of which the given sizes are raised to the first that has room.
class Ladder {
 public:
  struct Coordinate {
    Expr size;
    bool can_grow = true;
  };

  Ladder(std::vector<Coordinate> coordinates, std::vector<Ints> rungs)
      : coordinates_(std::move(coordinates)), rungs_(std::move(rungs)) {
    std::ranges::stable_sort(rungs_, {}, [](const Ints& rung) {
      return std::accumulate(rung.begin(), rung.end(), 1.0, [](double volume, int64_t size) {
        return volume * static_cast<double>(std::max<int64_t>(size, 1));
      });
    });
  }

  Cond has_room() const { return has_room(rungs_); }
  /// Sizes that no rung has room for come out as no rung's.
  Expr padded(size_t index) const { return max(coordinates_[index].size, first_with_room(rungs_, index)); }

  GearTable table() const {
    GearTable columns;
    for (const auto& [size, can_grow] : coordinates_) {
      GearColumn column{size, can_grow};
      for (const Ints& rung : rungs_) column.sizes.push_back(rung[columns.size()]);
      columns.push_back(std::move(column));
    }
    return columns;
  }

 private:
  bool holds(const Ints& larger, const Ints& smaller) const {
    for (size_t i = 0; i < coordinates_.size(); ++i)
      if (coordinates_[i].can_grow ? smaller[i] > larger[i] : smaller[i] != larger[i]) return false;
    return true;
  }

  /// A rung that a later one holds adds nothing to the condition.
  Cond has_room(std::span<const Ints> rungs) const {
    std::vector<const Ints*> outermost;
    std::vector<Cond> cases;
    for (auto rung = rungs.rbegin(); rung != rungs.rend(); ++rung) {
      if (std::ranges::any_of(outermost, [&](const Ints* other) { return holds(*other, *rung); })) continue;
      outermost.push_back(&*rung);
      Cond fits;
      for (size_t i = 0; const auto& [size, can_grow] : coordinates_) {
        const int64_t room = (*rung)[i++];
        fits = fits && (can_grow ? le(size, room) : eq(size, room));
      }
      cases.push_back(fits);
    }
    return any_of(cases);
  }

  /// A balanced tree of choices, so that a thousand rungs nest ten deep.
  Expr first_with_room(std::span<const Ints> rungs, size_t index) const {
    if (rungs.size() == 1) return rungs[0][index];
    const std::span<const Ints> lower = rungs.first(rungs.size() / 2);
    const Expr if_lower = first_with_room(lower, index);
    return select(has_room(lower), if_lower, first_with_room(rungs.subspan(lower.size()), index));
  }

  std::vector<Coordinate> coordinates_;
  std::vector<Ints> rungs_;
};

/// The members of a set, if there are few.
std::optional<std::vector<Ints>> few_members(const SizeSet& set) {
  std::vector<Ints> members;
  for (std::optional<int64_t> size = set.ceiling(1); size; size = set.ceiling(*size + 1)) {
    if (members.size() == kFewSizes || *size == INT64_MAX) return std::nullopt;
    members.push_back({*size});
  }
  return members;
}

/// The multiples of `step` from which on all are valid, up to the greatest valid size. There must be several.
std::optional<Progression> valid_multiples(Expr size, const SizeSet& valid, int64_t step) {
  constexpr int64_t kFarOut = int64_t{1} << 20U;
  const Bounds hull = valid.hull();
  const std::optional<int64_t> top = hull.high();
  const int64_t probe = std::min(top.value_or(kFarOut), kFarOut) / step * step;
  if (!valid.contains(probe) || !valid.contains(probe - step)) return std::nullopt;

  const Bounds multiples = Bounds::between(hull.lower(), hull.upper()).stepped(step, 0);
  const std::optional<SizeSet> invalid = SizeSet::of(multiples).value_or(SizeSet()).where(!valid.describe(size));
  if (!invalid) return std::nullopt;
  if (invalid->is_empty()) return Progression{multiples.low().value(), multiples.high(), step};
  // Gaps that go on into the upper half of the sizes are a pattern, and no lower limit.
  const std::optional<int64_t> last_gap = invalid->hull().high();
  if (!last_gap || (top && *last_gap > *top / 2)) return std::nullopt;
  return Progression{*last_gap + step, multiples.high(), step};
}

/// The finest such progression whose step is a multiple of `unit`, or else the finest of the set's own.
std::optional<Progression> grid_in(Expr size, const SizeSet& valid, int64_t unit) {
  for (int64_t step = unit; step <= kLargestMultiple; step += unit)
    if (const std::optional<Progression> grid = valid_multiples(size, valid, step)) return grid;
  std::optional<Progression> finest;
  for (const Progression& part : valid.parts())
    if (part.last == valid.hull().high() && part.last != part.first && (!finest || part.step < finest->step))
      finest = part;
  return finest;
}

RoundedUp onto_grid(Expr size, const SizeSet& valid, const Progression& grid) {
  const int64_t remainder = grid.first % grid.step;
  Expr padded = ceil_div(size - remainder, grid.step) * grid.step + remainder;
  if (grid.first > (remainder == 0 ? grid.step : remainder)) padded = max(padded, grid.first);
  Cond is_reached = ge(size, grid.first) && divisible(size - remainder, grid.step);
  if (const std::optional<int64_t> top = valid.hull().high(); top && top != grid.last) {
    padded = max(size, min(padded, *top));
    is_reached = is_reached || eq(size, *top);
  }
  return {padded, valid.where(is_reached).value_or(valid)};
}

class Rounder {
 public:
  Rounder(const Model& model, const Facts& facts, Occurs occurs)
      : model_(model), facts_(facts), occurs_(occurs), validity_(facts, Effort::Thorough), answer_(solve(validity_)) {}

  Roundings run() {
    narrow_by_ties();
    for (const InputSymbol& input : facts_.inputs)
      if (is_free_size(input.symbol) && has_gaps(input.symbol)) round(input.symbol);
    for (const Conjunct& relation : answer_.relations)
      if (!as_tie(relation.condition)) mend(relation.condition);
    for (const InputSymbol& input : facts_.inputs) follow_tie(input);
    for (const Conjunct& relation : answer_.relations) check_still_holds(relation);
    return std::move(result_);
  }

 private:
  /// What relations ask of a symbol's padded sizes, and the step that these now have.
  struct Grid {
    int64_t least = 1;
    int64_t unit = 1;
    int64_t step = 1;
  };

  Expr size_of(SymbolId symbol) const { return facts_.scope.expr(symbol); }
  SizeSet valid_sizes(SymbolId symbol) const {
    const SizeSet& values = answer_.symbols[symbol].values;
    return values.where(ge(size_of(symbol), 1)).value_or(values);
  }

  /// An axis that has one valid size, as the channels of an image have, is not for padding.
  bool is_free_size(SymbolId symbol) const {
    const bool is_value = facts_.input(symbol)->is_value;
    const Bounds hull = valid_sizes(symbol).hull();
    return !is_value && !answer_.symbols[symbol].tied_to && !hull.is_empty() && !hull.constant();
  }

  bool has_gaps(SymbolId symbol) const {
    const Expr size = size_of(symbol);
    const SizeSet valid = valid_sizes(symbol);
    return occurs_(within(size, Bounds::between(1, valid.hull().upper())) && !valid.describe(size));
  }

  /// What a tied symbol must be, the symbol that it follows must bring about.
  void narrow_by_ties() {
    for (auto input = facts_.inputs.rbegin(); input != facts_.inputs.rend(); ++input) {
      const SymbolAnswer& follower = answer_.symbols[input->symbol];
      if (!follower.tied_to || follower.tied_to->symbols().size() != 1) continue;
      SizeSet& leader = answer_.symbols[follower.tied_to->symbols()[0]].values;
      leader = leader.where(follower.values.describe(*follower.tied_to)).value_or(leader);
    }
  }

  void round(SymbolId symbol) {
    const Expr size = size_of(symbol);
    Grid& wanted = grids_[symbol];
    const SizeSet valid = valid_sizes(symbol).where(ge(size, wanted.least)).value_or(valid_sizes(symbol));
    if (valid.is_empty()) return;
    if (const auto members = few_members(valid); members && valid.parts().size() > 1) {
      result_.symbols[symbol] = {Ladder({{size}}, *members).padded(0), valid};
    } else if (const std::optional<Progression> grid = grid_in(size, valid, wanted.unit)) {
      result_.symbols[symbol] = onto_grid(size, valid, *grid);
      wanted.step = grid->step;
    }
  }

  /// Axis 0 tends to count whole items, which are dear to add, so the other symbols are tried first.
  void mend(Cond relation) {
    const Cond so_far = result_(relation);
    if (!occurs_(are_positive(relation.symbols()) && !so_far)) return;
    for (const int first_axis : {1, 0}) {
      std::vector<SymbolId> padded;
      for (const InputSymbol& input : facts_.inputs)
        if (relation.mentions(input.symbol) && input.axis >= first_axis && is_free_size(input.symbol))
          padded.push_back(input.symbol);
      if (padded.empty()) continue;
      // What holds at the least sizes and fails further out is an upper limit, which no padding helps.
      if (holds_from(so_far, padded, 1) || raise_least(so_far, padded) || raise_multiple(relation, padded)) return;
    }
  }

  /// `so_far` is a relation with the padding that its symbols have by now.
  bool raise_least(Cond so_far, std::span<const SymbolId> padded) {
    for (int64_t least = 2; least <= kLargestMultiple; ++least) {
      if (!holds_from(so_far, padded, least)) continue;
      for (const SymbolId symbol : padded) {
        grids_[symbol].least = std::max(grids_[symbol].least, least);
        round(symbol);
      }
      return true;
    }
    return false;
  }

  bool raise_multiple(Cond relation, std::span<const SymbolId> padded) {
    for (int64_t unit = 2; unit <= kLargestSharedMultiple; ++unit) {
      const auto multiple = [&](SymbolId symbol, int64_t k) { return std::lcm(unit, grids_[symbol].step) * (k + 1); };
      if (!holds_on_samples(relation, padded, multiple)) continue;
      for (const SymbolId symbol : padded) {
        grids_[symbol].unit = std::lcm(grids_[symbol].unit, unit);
        round(symbol);
      }
      return true;
    }
    return false;
  }

  /// For given sizes from `least` on.
  bool holds_from(Cond so_far, std::span<const SymbolId> padded, int64_t least) {
    return holds_on_samples(so_far, padded,
                            [&](SymbolId symbol, int64_t k) { return least + k * grids_[symbol].step; });
  }

  /// `size` gives the `k`th size of a padded symbol. The analysis of the result says whether all others serve too.
  static bool holds_on_samples(Cond relation, std::span<const SymbolId> padded,
                               FunctionRef<int64_t(SymbolId, int64_t k)> size) {
    constexpr int64_t kSizes = 7;
    const std::span<const SymbolId> symbols = relation.symbols();
    for (int64_t sample = 0; sample < kSizes * kSizes; ++sample) {
      const auto at = [&](SymbolId symbol) {
        const int64_t index = std::ranges::find(symbols, symbol) - symbols.begin();
        const int64_t k = (sample + index * (sample / kSizes)) % kSizes;
        return std::optional(std::ranges::count(padded, symbol) > 0 ? size(symbol, k) : k + 1);
      };
      if (!evaluate(relation, at).value_or(false)) return false;
    }
    return true;
  }

  Cond are_positive(std::span<const SymbolId> symbols) const {
    Cond all;
    for (const SymbolId symbol : symbols) all = all && ge(size_of(symbol), 1);
    return all;
  }

  void follow_tie(const InputSymbol& input) {
    const std::optional<Expr>& tie = answer_.symbols[input.symbol].tied_to;
    if (!tie || input.is_value || result_(*tie) == *tie) return;
    const Expr size = size_of(input.symbol);
    const Expr growth = result_(*tie) - *tie;
    const auto leader = tie->symbol() ? result_.symbols.find(*tie->symbol()) : result_.symbols.end();
    const bool is_equal = leader != result_.symbols.end();
    result_.symbols[input.symbol] = {size + (is_equal ? growth : max(growth, 0)),
                                     is_equal ? leader->second.reached : valid_sizes(input.symbol)};
  }

  void check_still_holds(const Conjunct& relation) const {
    const Cond padded = result_(relation.condition);
    if (padded == relation.condition) return;
    Cond was_valid = are_positive(relation.condition.symbols());
    for (const Conjunct& each : answer_.relations) was_valid = was_valid && each.condition;
    for (const SymbolId symbol : relation.condition.symbols())
      was_valid = was_valid && answer_.symbols[symbol].values.describe(size_of(symbol));
    if (!occurs_(was_valid && !padded)) return;
    throw JobError(format("padding would break {}, which {} needs, at sizes that run now; narrow the sizes with --dim",
                          relation.condition,
                          relation.source->node ? describe(model_, relation.source->node) : "the model"));
  }

  const Model& model_;
  const Facts& facts_;
  Occurs occurs_;
  Validity validity_;
  ValidSizes answer_;
  std::map<SymbolId, Grid> grids_;
  Roundings result_;
};

}  // namespace

Roundings round_to_valid_sizes(const Model& model, const Facts& facts, Occurs occurs) {
  return Rounder(model, facts, occurs).run();
}

Roundings round_to_gears(const Facts& facts, const StoredGears& gears) {
  std::vector<Ladder::Coordinate> coordinates;
  std::vector<Ints> rungs(gears.sizes.size());
  for (const InputSymbol& input : facts.inputs) {
    const auto name = std::ranges::find(gears.symbols, facts.scope.symbol(input.symbol).name);
    if (name == gears.symbols.end()) continue;
    coordinates.push_back({facts.scope.expr(input.symbol), !input.is_value});
    for (size_t gear = 0; gear < rungs.size(); ++gear)
      rungs[gear].push_back(gears.sizes[gear][name - gears.symbols.begin()]);
  }

  const Ladder ladder(coordinates, rungs);
  Roundings result{.covered = ladder.has_room()};
  for (size_t i = 0; i < coordinates.size(); ++i) {
    if (!coordinates[i].can_grow) continue;
    std::set<int64_t> sizes;
    std::set<std::vector<int64_t>> rests;
    for (const Ints& rung : rungs) {
      sizes.insert(rung[i]);
      std::vector<int64_t> rest(rung.begin(), rung.end());
      rest[i] = 0;
      rests.insert(std::move(rest));
    }
    std::vector<Ints> own;
    std::vector<Progression> reached;
    for (const int64_t size : sizes) {
      own.push_back({size});
      reached.push_back({size, size});
    }
    // Where each of its sizes comes with every choice of the others, a symbol is rounded without a look at those.
    const bool is_independent = sizes.size() * rests.size() == rungs.size();
    if (!is_independent && rungs.size() > kMostGearsInAFormula) result.table = ladder.table();
    result.symbols[coordinates[i].size.symbol().value()] = {
        is_independent ? Ladder({coordinates[i]}, own).padded(0) : ladder.padded(i), SizeSet(std::move(reached))};
  }
  return result;
}

}  // namespace sw

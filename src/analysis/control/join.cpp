// The facts that hold where two branches meet.
#include <algorithm>

#include "analysis/control/branches.h"
#include "analysis/normalize.h"

namespace sw {
namespace {

constexpr int kMaxAlternatives = 8;

class Joiner {
 public:
  Joiner(Context& cx, Cond condition, SymbolId first_local)
      : cx_(cx),
        condition_(condition),
        first_local_(first_local),
        on_sizes_(!has_unnamed_element(cx.scope(), condition.symbols())) {}

  Tensor tensors(const Tensor& a, const Tensor& b) {
    if (!a.reached || !b.reached) return a.reached ? a : b;
    cx_.expect(a.dtype == b.dtype || a.dtype == DType::Unknown || b.dtype == DType::Unknown,
               "branches must give one dtype, not {} and {}", a.dtype, b.dtype);
    Tensor result = Tensor::unranked(a.dtype == DType::Unknown ? b.dtype : a.dtype);
    result.from_data = a.from_data || b.from_data || kind_of(condition_.symbols()) == SymbolKind::Data;
    result.cause = a.cause ? a.cause : b.cause;
    if (a.contents && b.contents && a.contents->container == b.contents->container)
      result.contents = std::make_shared<const Contents>(contents(*a.contents, *b.contents));

    if (a.ranked() && b.ranked() && a.rank() == b.rank()) {
      result.shape.emplace();
      for (int axis = 0; axis < a.rank(); ++axis) result.shape->push_back(size(a.size(axis), b.size(axis)));
      elements(a, b, result);
    } else if (const int count = ranks(a) + ranks(b); ranks(a) > 0 && ranks(b) > 0 && count <= kMaxAlternatives) {
      result.either = std::make_shared<const Alternatives>(Alternatives{condition_, a, b, count});
    }
    return result;
  }

 private:
  static int ranks(const Tensor& t) { return t.either ? t.either->count : t.ranked() ? 1 : 0; }
  bool is_local(Expr e) const { return !e.is_constant() && e.symbols().back() >= first_local_; }
  SymbolKind kind_of(std::span<const SymbolId> symbols) const { return cx_.facts().kind_of(symbols); }

  /// An upper bound that mentions nothing of the branches.
  std::optional<Expr> outer_bound(Expr e) const {
    while (is_local(e)) {
      const Symbol& local = cx_.scope().symbol(e.symbols().back());
      const Expr self = cx_.scope().expr(e.symbols().back());
      if (!local.at_most) return cx_.bounds(e).high();
      const Expr higher = substitute(e, *self.symbol(), *local.at_most);
      const Scope::Trial trial(cx_.scope());
      if (!cx_.scope().assume(le(self, *local.at_most)) || !cx_.provably(le(e, higher))) return cx_.bounds(e).high();
      e = higher;
    }
    return e;
  }

  Expr size(Expr a, Expr b) {
    if (a == b) return a;
    if (!is_local(a) && !is_local(b)) {
      const Expr chosen = cx_.simplify(select(condition_, a, b));
      if (on_sizes_ || !has_unnamed_element(cx_.scope(), chosen.symbols())) return chosen;
    }
    // Sizes that both branches tie together stay tied.
    const auto known = std::ranges::find(hulls_, std::pair(a, b), &Hull::of);
    if (known != hulls_.end()) return known->size;

    const std::optional<Expr> most_a = outer_bound(a);
    const std::optional<Expr> most_b = outer_bound(b);
    const SymbolKind kind = std::max({kind_of(condition_.symbols()), kind_of(a.symbols()), kind_of(b.symbols())});
    const Expr hull = cx_.declare(
        {.name = "branch",
         .kind = kind == SymbolKind::Input ? SymbolKind::Unknown : kind,
         .declared = meet(join(cx_.bounds(a), cx_.bounds(b)), Bounds::at_least(0)),
         .at_most = most_a && most_b ? std::optional(cx_.scope().present(cx_.simplify(max(*most_a, *most_b))))
                                     : std::nullopt});
    hulls_.push_back({{a, b}, hull});
    return hull;
  }

  void elements(const Tensor& a, const Tensor& b, Tensor& result) {
    if (a.constant == b.constant) result.constant = a.constant;
    if (a.reals == b.reals) result.reals = a.reals;
    if (!is_integer_or_bool(result.dtype)) return;
    if (!a.values.empty() && a.values.size() == b.values.size() && a.shape == b.shape) {
      for (size_t i = 0; i < a.values.size(); ++i)
        result.values.push_back(select(condition_, a.values[i], b.values[i]));
      return;
    }
    const ElementRange x = cx_.range(a);
    const ElementRange y = cx_.range(b);
    const auto end = [&](std::optional<Expr> p, std::optional<Expr> q) {
      return p && q ? std::optional(select(condition_, *p, *q)) : std::nullopt;
    };
    result.range = {end(x.low, y.low), end(x.high, y.high), x.attained && y.attained};
  }

  Contents contents(const Contents& a, const Contents& b) {
    Contents result{.container = a.container,
                    .length = size(a.length, b.length),
                    .dtype = a.dtype == DType::Unknown ? b.dtype : a.dtype};
    if (a.items && b.items && a.items->size() == b.items->size()) {
      result.items.emplace();
      for (size_t i = 0; i < a.items->size(); ++i) result.items->push_back(tensors((*a.items)[i], (*b.items)[i]));
    } else if (a.container == Container::Optional) {
      if (a.length == 0 || b.length == 0) result.items = a.length == 0 ? b.items : a.items;
    } else {
      result.axes = axes(summarized(a, cx_.scope()), summarized(b, cx_.scope()));
    }
    return result;
  }

  std::optional<std::vector<ItemAxis>> axes(Contents a, Contents b) {
    // An empty sequence has items of any shape.
    for (const auto& [empty, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
      if (empty->length != 0 || !other->axes) continue;
      empty->axes = other->axes;
      for (ItemAxis& axis : *empty->axes) axis.total = 0;
    }
    if (!a.axes || !b.axes || a.axes->size() != b.axes->size()) return std::nullopt;
    const auto both = [&](std::optional<Expr> p, std::optional<Expr> q) {
      return p && q ? std::optional(size(*p, *q)) : std::nullopt;
    };
    std::vector<ItemAxis> joined;
    for (size_t i = 0; i < a.axes->size(); ++i) {
      const ItemAxis& x = (*a.axes)[i];
      const ItemAxis& y = (*b.axes)[i];
      joined.push_back({both(x.common, y.common), both(x.total, y.total), std::nullopt, join(x.bounds, y.bounds)});
    }
    return joined;
  }

  struct Hull {
    std::pair<Expr, Expr> of;
    Expr size;
  };

  Context& cx_;
  Cond condition_;
  SymbolId first_local_;
  bool on_sizes_;
  std::vector<Hull> hulls_;
};

}  // namespace

Tensor join(Context& cx, Cond condition, const Tensor& if_true, const Tensor& if_false, SymbolId first_local) {
  return Joiner(cx, condition, first_local).tensors(if_true, if_false);
}

}  // namespace sw

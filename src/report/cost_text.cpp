// A cost for a person: the formulas of the whole, and then where the arithmetic goes at one choice of sizes.
#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "device/cost/groups.h"
#include "graph/value_names.h"
#include "report/cost_section.h"
#include "support/byte_size.h"
#include "symbolic/nodes.h"

namespace sw {
namespace {

constexpr size_t kShownOperators = 6;
constexpr size_t kShownModules = 14;
constexpr size_t kShownNodes = 5;
constexpr size_t kNamedSymbols = 6;
/// In characters. Longer formulas are printed only on request.
constexpr size_t kLongestTotal = 180;
constexpr size_t kLongestInTable = 80;
/// A module with less of the arithmetic is listed only on request.
constexpr double kLeastModuleShare = 0.02;

class CostText {
 public:
  CostText(const CostSection& section, TextWriter& out, Presenter& show)
      : section_(section),
        cost_(section.cost()),
        facts_(cost_.analysis->facts),
        at_(facts_, section.example()),
        out_(out),
        show_(show),
        lead_(cost_.total.macs != 0    ? &Counts::macs
              : cost_.total.other != 0 ? &Counts::other
                                       : &Counts::bytes_written),
        whole_(value(cost_.total.*lead_)) {}

  void write() {
    amounts_.reserve(cost_.nodes.size());
    for (const NodeCost& node : cost_.nodes) {
      const Counts& own = node.counts;
      amounts_.push_back({value(own.*lead_), value(own.other), value(own.bytes_read) + value(own.bytes_written),
                          value(own.parameters)});
    }
    write_formulas();
    write_symbols();
    write_example();
    write_operators();
    write_modules();
    write_nodes();
    write_uncounted();
  }

 private:
  /// Counts at the example's sizes.
  struct Amounts {
    double lead = 0;
    double other = 0;
    double traffic = 0;
    double parameters = 0;
  };
  struct Figures : Amounts {
    std::string name;
    std::span<const NodeCost* const> nodes;
  };

  static std::optional<int64_t> as_count(double amount) {
    constexpr double kLargest = 9e18;
    return amount < kLargest ? std::optional(static_cast<int64_t>(amount)) : std::nullopt;
  }

  double value(Expr count) {
    if (count.is_constant()) return static_cast<double>(count.offset());
    const auto [known, is_new] = values_.try_emplace(count);
    if (is_new) known.value() = static_cast<double>(at_(count).value_or(std::numeric_limits<int64_t>::max()));
    return known->second;
  }

  std::string formula(Expr count, size_t longest, std::string_view instead) {
    if (count.is_constant()) return grouped(count.offset());
    return out_.lists_all() || (count.weight() <= longest && show_.formula(count).size() <= longest)
               ? show_.formula(count)
               : std::string(instead);
  }

  std::string percent(double part) const { return format("{:.1f}%", whole_ > 0 ? 100 * part / whole_ : 0.0); }

  void write_formulas() {
    std::vector<Row> rows;
    const auto add = [&](std::string_view title, Expr count, std::string (*amount)(std::optional<int64_t>)) {
      const Bounds bounds = show_.size(count).as_size();
      const std::string range = count.is_constant() ? amount(count.constant())
                                : bounds.high()     ? format("{} to {}", amount(bounds.low()), amount(bounds.high()))
                                                    : format("from {}", amount(bounds.low()));
      const std::string summary = format("({} terms, which --all prints)", terms_of(count).size());
      rows.push_back({std::string(title), range, formula(count, kLongestTotal, summary)});
    };
    add("multiply-accumulates", cost_.total.macs, metric);
    add("other arithmetic", cost_.total.other, metric);
    add("bytes read", cost_.total.bytes_read, byte_size);
    add("bytes written", cost_.total.bytes_written, byte_size);
    add("parameters", cost_.total.parameters, metric);
    rows.back().back() += ", in " + byte_size(cost_.parameter_bytes.constant());
    out_.heading(cost_.is_complete() ? "Cost of a run"
                                     : format("Cost of a run, without {} that cannot be counted",
                                              counted(std::ssize(cost_.uncounted), "node")));
    out_.table(rows);
  }

  void write_symbols() {
    std::vector<Row> rows;
    for (const SymbolId symbol : section_.mentioned_symbols()) {
      const Expr size = facts_.scope.expr(symbol);
      rows.push_back({to_string(size), to_string(facts_.scope.bounds(size)), show_.meaning(symbol),
                      format("(taken as {} below)", metric(at_(size)))});
    }
    if (rows.empty()) return;
    out_.heading("Other sizes");
    out_.table(std::move(rows), kNamedSymbols);
  }

  void write_example() {
    std::vector<std::string> sizes;
    for (const SymbolId symbol : at_.point().ids())
      if (const Expr size = facts_.scope.expr(symbol); !facts_.scope.bounds(size).constant())
        sizes.push_back(format("{} = {}", size, at_.point()[symbol]));
    if (sizes.empty()) return;
    const Counts& total = cost_.total;
    out_.heading("At " + some_of(sizes, kNamedSymbols));
    out_.line(format("  {} multiply-accumulates, {} other operations, {} read, {} written", metric(at_(total.macs)),
                     metric(at_(total.other)), byte_size(at_(total.bytes_read)), byte_size(at_(total.bytes_written))));

    const Growth growth = growth_of(total.*lead_, facts_, at_.point());
    if (growth.largest_term)
      out_.line(format("  The largest term is {}, with {}.", formula(*growth.largest_term, kLongestTotal, "a long one"),
                       percent(value(*growth.largest_term))));
    for (const auto& [symbol, terms, size] : growth.takeovers) {
      const Expr name = facts_.scope.expr(symbol);
      const std::optional<int64_t> greatest = facts_.scope.bounds(name).high();
      const std::string which = formula(terms, kLongestInTable, format("what grows fastest with {}", name));
      out_.line(greatest && *greatest < size
                    ? format("  From {0} = {1} on, {2} would outweigh the rest, but {0} ends at {3}.", name, size,
                             which, *greatest)
                    : format("  From {} = {} on, {} outweighs the rest.", name, size, which));
    }
  }

  const Amounts& amounts_of(const NodeCost* node) const {
    return amounts_[static_cast<size_t>(node - cost_.nodes.data())];
  }

  Figures figures_of(std::string name, std::span<const NodeCost* const> nodes) const {
    Figures figures{{}, std::move(name), nodes};
    for (const NodeCost* node : nodes) {
      const Amounts& own = amounts_of(node);
      figures.lead += own.lead;
      figures.other += own.other;
      figures.traffic += own.traffic;
      figures.parameters += own.parameters;
    }
    return figures;
  }

  /// `groups` are the first of `total` rows. Formulas are added up only for those that are shown.
  void write_table(std::string_view title, std::span<const Figures> groups, size_t most, size_t total) {
    if (groups.empty()) return;
    std::vector<Row> rows{{"", "nodes", "share", "MACs", "other", "bytes", "parameters"}};
    for (const Figures& group : groups.first(out_.lists_all() ? groups.size() : std::min(groups.size(), most + 1))) {
      const Expr macs = sum_of(group.nodes, &Counts::macs);
      rows.push_back({printable(group.name), grouped(std::ssize(group.nodes)), percent(group.lead), metric(at_(macs)),
                      metric(as_count(group.other)), byte_size(as_count(group.traffic)),
                      metric(as_count(group.parameters)),
                      macs.is_constant() ? "" : formula(macs, kLongestInTable, "")});
    }
    rows.resize(total + 1);
    out_.heading(title);
    out_.table(std::move(rows), most + 1);
  }

  static void sort_by_work(std::vector<Figures>& groups) {
    std::ranges::stable_sort(groups, {}, [](const Figures& each) { return std::pair(-each.lead, -each.traffic); });
  }

  void write_operators() {
    const std::vector<CostGroup> groups = by_operator(cost_);
    std::vector<Figures> figures;
    figures.reserve(groups.size());
    for (const CostGroup& group : groups) figures.push_back(figures_of(group.name, group.nodes));
    sort_by_work(figures);
    write_table("By operator", figures, kShownOperators, figures.size());
  }

  /// As a tree. Of one that has too many rows, the heaviest modules stay, and so do those around them.
  void write_modules() {
    const std::vector<CostGroup> groups = by_module(cost_, out_.lists_all() ? Numbers::Apart : Numbers::Merged);
    std::vector<Figures> figures;
    std::vector<double> leads;
    for (const CostGroup& group : groups) {
      const auto depth = static_cast<size_t>(std::ranges::count(group.name, '/'));
      const std::string own_name = group.name.substr(group.name.rfind('/') + 1);
      leads.push_back(figures.emplace_back(figures_of(std::string(2 * depth, ' ') + own_name, group.nodes)).lead);
    }
    if (!out_.lists_all()) {
      std::ranges::sort(leads, std::greater());
      const double too_light =
          std::max(leads.size() > kShownModules ? leads[kShownModules] : 0, kLeastModuleShare * whole_);
      std::erase_if(figures, [&](const Figures& each) { return each.lead <= too_light; });
    }
    write_table("By module", figures, kShownModules, figures.size());
  }

  void write_nodes() {
    std::vector<const NodeCost*> nodes;
    nodes.reserve(cost_.nodes.size());
    for (const NodeCost& node : cost_.nodes) nodes.push_back(&node);
    const size_t shown = out_.lists_all() ? nodes.size() : std::min(nodes.size(), kShownNodes + 1);
    const auto is_heavier = [&](const NodeCost* a, const NodeCost* b) {
      const Amounts& x = amounts_of(a);
      const Amounts& y = amounts_of(b);
      return x.lead != y.lead ? x.lead > y.lead : x.traffic != y.traffic ? x.traffic > y.traffic : a < b;
    };
    std::partial_sort(nodes.begin(), nodes.begin() + static_cast<std::ptrdiff_t>(shown), nodes.end(), is_heavier);
    std::vector<Figures> figures;
    for (const NodeCost* const& node : std::span(nodes).first(shown))
      figures.push_back(figures_of(std::string(show_.model().label(node->node)), std::span(&node, 1)));
    write_table("By node", figures, kShownNodes, nodes.size());
  }

  void write_uncounted() {
    if (cost_.is_complete()) return;
    std::vector<Row> rows;
    for (const Remark& remark : cost_.uncounted) rows.push_back({show_.node(remark.node), remark.text});
    out_.heading("Not counted");
    out_.table(std::move(rows), kShownNodes);
  }

  const CostSection& section_;
  const Cost& cost_;
  const Facts& facts_;
  SizesAt at_;
  TextWriter& out_;
  Presenter& show_;
  HashMap<Expr, double> values_;
  std::vector<Amounts> amounts_;  ///< Of each node.
  Expr Counts::* lead_;           ///< The count that shares are of.
  double whole_;
};

}  // namespace

void CostSection::write_text(TextWriter& out, Presenter& show) const { CostText(*this, out, show).write(); }

std::string metric(std::optional<int64_t> number) {
  if (!number) return "over 9 E";
  if (*number < 10'000) return grouped(*number);
  constexpr std::array kPrefixes = {"k", "M", "G", "T", "P", "E"};
  auto scaled = static_cast<double>(*number) / 1000;
  size_t prefix = 0;
  for (; scaled >= 999.5; ++prefix) scaled /= 1000;
  return format("{:.{}f} {}", scaled, scaled < 9.995 ? 2 : scaled < 99.95 ? 1 : 0, kPrefixes.at(prefix));
}

}  // namespace sw

// Pictures of the valid sizes, as strings with one character for each cell.
#include <algorithm>

#include "check/wording.h"
#include "report/page_parts.h"

namespace sw {
namespace {

constexpr size_t kPicturedSymbols = 64;
constexpr size_t kPicturedRelations = 4;
constexpr int64_t kStripCells = 512;
constexpr int64_t kGridCells = 64;
constexpr int64_t kLeastOpenSpan = 64;

/// The sizes that a picture shows: `count` cells from `first` on, each `width` sizes wide.
struct PictureAxis {
  int64_t first = 0;
  int64_t last = 0;
  int64_t width = 1;
  int64_t count = 1;
  bool is_open = false;

  int64_t start(int64_t cell) const { return first + cell * width; }
  int64_t end(int64_t cell) const { return start(cell) + std::min(width - 1, last - start(cell)); }
};

/// An open range is shown until past the last valid size or, with none, until the pattern has repeated.
PictureAxis picture_axis(const Bounds& allowed, const SizeSet& valid, int64_t most_cells) {
  constexpr Wide kFar = Wide{1} << 61U;
  const Wide first = std::clamp<Wide>(allowed.low().value_or(0), -kFar, kFar);
  Wide last = first + kLeastOpenSpan - 1;
  for (const Progression& part : valid.parts())
    last = std::max(last, part.last ? Wide{*part.last} + *part.last / 4 : part.first + Wide{part.step} * 8);
  last = std::clamp<Wide>(allowed.high() ? *allowed.high() : last, first, kFar);
  const auto span = static_cast<int64_t>(last - first);
  const int64_t width = span / most_cells + 1;
  return {static_cast<int64_t>(first), static_cast<int64_t>(last), width, span / width + 1, last != allowed.upper()};
}

/// `v` if every allowed size in the cell is valid, `x` if none is, `p` if some are, and a space if none is allowed.
char strip_cell(const Bounds& allowed, const SizeSet& valid, int64_t start, int64_t end) {
  const Bounds cell = meet(allowed, Bounds::between(start, end));
  if (cell.is_empty()) return ' ';
  const Wide allowed_count = (cell.upper() - cell.lower()) / cell.modulus() + 1;
  Wide valid_count = 0;
  for (const Progression& part : valid.parts()) {
    const Bounds run = Bounds::between(std::max(part.first, start), std::min(part.last.value_or(end), end));
    if (const Bounds members = run.stepped(part.step, part.first % part.step); !members.is_empty())
      valid_count += (members.upper() - members.lower()) / part.step + 1;
  }
  return valid_count == 0 ? 'x' : valid_count < allowed_count ? 'p' : 'v';
}

class Pictures {
 public:
  Pictures(const Verdict& verdict, Presenter& show, JsonWriter& json)
      : answer_(verdict.answer), model_(show.model()), scope_(show.facts().scope), json_(json) {}

  void write() {
    json_.key("symbols").array(answer_.symbols.ids(), [&](SymbolId symbol) { write_symbol(symbol); });
    json_.key("grids").begin_array();
    size_t drawn = 0;
    for (const Conjunct& relation : answer_.relations)
      if (relation.condition.symbols().size() == 2 && !as_tie(relation.condition) && drawn++ < kPicturedRelations)
        write_grid(relation.condition);
    json_.end_array();
  }

 private:
  const Bounds& allowed(SymbolId symbol) const { return scope_.symbol(symbol).declared; }
  const SizeSet& valid(SymbolId symbol) const { return answer_.symbols[symbol].values; }

  void write_axis(SymbolId symbol, const PictureAxis& axis) {
    json_.key("name").string(scope_.symbol(symbol).name);
    json_.key("first").integer(axis.first);
    json_.key("last").integer(axis.last);
    json_.key("width").integer(axis.width);
    json_.key("count").integer(axis.count);
    json_.key("open").boolean(axis.is_open);
  }

  void write_symbol(SymbolId symbol) {
    const SymbolAnswer& entry = answer_.symbols[symbol];
    const PictureAxis axis = picture_axis(allowed(symbol), entry.values, kStripCells);
    std::string cells;
    for (int64_t cell = 0; cell < axis.count && symbol.index() < kPicturedSymbols; ++cell)
      cells += strip_cell(allowed(symbol), entry.values, axis.start(cell), axis.end(cell));
    json_.begin_object();
    write_axis(symbol, axis);
    json_.key("cells").string(cells);
    json_.key("valid").string(in_words(entry.values, scope_.expr(symbol)));
    json_.key("exact").boolean(entry.is_exact);
    json_.key("reasons").array(entry.reasons, [&](const Conjunct& demand) {
      json_.string(in_words(model_, demand.source->node, demand.source->reason));
    });
    json_.end_object();
  }

  /// Whether the relation holds at each cell's least sizes, row by row.
  void write_grid(Cond relation) {
    const SymbolId across = relation.symbols()[0];
    const SymbolId up = relation.symbols()[1];
    const PictureAxis x = picture_axis(allowed(across), valid(across), kGridCells);
    const PictureAxis y = picture_axis(allowed(up), valid(up), kGridCells);
    json_.begin_object();
    json_.key("condition").string(to_string(relation));
    json_.key("axes").array(std::vector{std::pair(across, x), std::pair(up, y)}, [&](const auto& axis) {
      json_.begin_object();
      write_axis(axis.first, axis.second);
      json_.end_object();
    });
    json_.key("rows").begin_array();
    for (int64_t row = 0; row < y.count; ++row) {
      std::string cells;
      for (int64_t column = 0; column < x.count; ++column) {
        const auto at = [&](SymbolId id) { return std::optional(id == across ? x.start(column) : y.start(row)); };
        cells += evaluate(relation, at).value_or(false) ? 'v' : 'x';
      }
      json_.string(cells);
    }
    json_.end_array();
    json_.end_object();
  }

  const ValidSizes& answer_;
  const Model& model_;
  Scope& scope_;
  JsonWriter& json_;
};

}  // namespace

void write_pictures(const Verdict& verdict, Presenter& show, JsonWriter& json) {
  Pictures(verdict, show, json).write();
}

}  // namespace sw

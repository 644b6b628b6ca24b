#include "report/piece_sections.h"

#include <string>
#include <utility>

namespace sw {
namespace {

class PaddingSection final : public Section {
 public:
  explicit PaddingSection(Padded padded) : padded_(std::move(padded)) {}

  void write_text(TextWriter& out, Presenter& /*show*/) const override {
    if (padded_.sizes.empty()) return;
    std::vector<Row> sizes;
    sizes.reserve(padded_.sizes.size());
    for (const auto& [symbol, size] : padded_.sizes) sizes.push_back({symbol, "-> " + size});
    out.heading("Padded sizes");
    out.table(sizes);
    if (padded_.outputs.empty()) return;

    constexpr size_t kShownOutputs = 8;
    std::vector<Row> outputs;
    for (const auto& [name, axes, keeps_padding] : padded_.outputs) {
      const std::string cropped = format("cropped on {} {}", axes.size() == 1 ? "axis" : "axes",
                                         join(axes, ", ", [](int axis) { return std::to_string(axis); }));
      outputs.push_back({printable(name), axes.empty() ? "not cropped" : cropped + (keeps_padding ? " only" : "")});
    }
    out.heading("Cropping");
    out.table(std::move(outputs), kShownOutputs);
  }

  void write_keys(JsonWriter& json, Presenter& /*show*/) const override {
    json.key("padded").begin_object();
    for (const auto& [symbol, size] : padded_.sizes) json.key(symbol).string(size);
    json.end_object();
    json.key("cropped").begin_object();
    for (const PaddedOutput& output : padded_.outputs)
      if (!output.cropped.empty()) json.key(output.name).array(output.cropped, [&](int axis) { json.integer(axis); });
    json.end_object();
    json.key("not_cropped").array(padded_.outputs, [&](const PaddedOutput& output) {
      if (output.keeps_padding) json.string(output.name);
    });
  }

  void fill_details(shapewright::Details& details, Presenter& /*show*/) const override {
    for (const auto& [symbol, size] : padded_.sizes) details.padded.emplace_back(symbol, size);
    for (const PaddedOutput& output : padded_.outputs)
      if (output.keeps_padding) details.not_cropped.push_back(output.name);
  }

 private:
  Padded padded_;
};

class PieceList final : public Section {
 public:
  explicit PieceList(std::vector<Piece> pieces) : pieces_(std::move(pieces)) {}

  void write_text(TextWriter& out, Presenter& show) const override {
    constexpr size_t kShownTensors = 16;
    for (size_t index = 0; const Piece& piece : pieces_) {
      out.heading(format("Piece {}: {}, {} heavy; {}", index++, counted(node_count(piece), "node"), piece.heavy_nodes,
                         piece.is_exact ? "exact" : "not exact"));
      std::vector<Row> takes;
      std::vector<Row> gives;
      for (const auto& [value, fact] : piece.takes)
        takes.push_back({"takes", printable(show.model()[value].name), type_as_stated(show, fact)});
      for (const ValueId value : outputs_of(piece))
        gives.push_back({"gives", printable(show.model()[value].name), show.type(show.facts()[value])});
      out.table(std::move(takes), kShownTensors);
      out.table(std::move(gives), kShownTensors);
      if (const std::vector<std::string> symbols = symbols_of(piece); piece.is_exact && !symbols.empty())
        out.line(format("  A gear sets {}.", join(symbols, ", ")));
    }
  }

  void write_keys(JsonWriter& json, Presenter& show) const override {
    json.key("pieces").array(pieces_, [&](const Piece& piece) {
      json.begin_object();
      json.key("nodes").integer(node_count(piece));
      json.key("heavy_nodes").integer(piece.heavy_nodes);
      json.key("exact").boolean(piece.is_exact);
      json.key("symbols").strings(symbols_of(piece));
      const auto write = [&](ValueId value, const Tensor& fact) {
        json.key(show.model()[value].name);
        fact.ranked() ? show.write_shape(json, fact.sizes()) : json.null();
      };
      json.key("inputs").begin_object();
      for (const auto& [value, fact] : piece.takes) write(value, fact);
      json.end_object();
      json.key("outputs").begin_object();
      for (const ValueId value : outputs_of(piece)) write(value, show.facts()[value]);
      json.end_object();
      json.end_object();
    });
  }

 private:
  static const Graph& graph_of(const Piece& piece) { return (*piece.analysis->model)[piece.analysis->model->main]; }
  static const SmallVector<ValueId>& outputs_of(const Piece& piece) { return graph_of(piece).outputs; }
  static int64_t node_count(const Piece& piece) { return std::ssize(graph_of(piece).nodes); }

  static std::string type_as_stated(Presenter& show, const Tensor& fact) {
    return fact.values.empty() ? show.type(fact) : format("{} = [{}]", show.type(fact), join(fact.values, ", "));
  }

  /// Axes that share a name share its size in a gear.
  static std::vector<std::string> symbols_of(const Piece& piece) {
    std::vector<std::string> names;
    for (const InputSymbol& input : piece.analysis->facts.inputs)
      if (!input.namesake) names.push_back(piece.analysis->facts.scope.symbol(input.symbol).name);
    return names;
  }

  std::vector<Piece> pieces_;
};

}  // namespace

std::shared_ptr<const Section> padding_section(Padded padded) {
  return std::make_shared<PaddingSection>(std::move(padded));
}

std::shared_ptr<const Section> piece_list(std::vector<Piece> pieces) {
  return std::make_shared<PieceList>(std::move(pieces));
}

}  // namespace sw

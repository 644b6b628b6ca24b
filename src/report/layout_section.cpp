#include "report/layout_section.h"

#include <algorithm>

#include "graph/value_names.h"
#include "report/device_views.h"
#include "support/byte_size.h"

namespace sw {
namespace {

constexpr size_t kMaxAmountRows = 10;

/// One copy of a tensor, by its bytes at the worst allowed size.
struct Amount {
  ValueId value;
  Placement placement;
  std::optional<int64_t> bytes;
  double nominal = 0;  ///< Orders those without a bound, which come first.
};

/// Equal amounts keep the model's order.
void sort_worst_first(std::vector<Amount>& amounts) {
  std::ranges::sort(amounts, {}, [](const Amount& amount) {
    return std::tuple(-amount.bytes.value_or(INT64_MAX), -amount.nominal, amount.value,
                      to_string(amount.placement.layout));
  });
}

std::optional<int64_t> total(const std::vector<Amount>& amounts) {
  Bounds sum = Bounds::exactly(0);
  for (const Amount& amount : amounts) sum = sum + (amount.bytes ? Bounds::exactly(*amount.bytes) : Bounds());
  return sum.high();
}

class LayoutSection : public Section {
 public:
  explicit LayoutSection(SharedLaidOutGraph laid_out)
      : laid_out_(std::move(laid_out)),
        work_(laid_out_->work),
        model_(work_.model()),
        assignment_(laid_out_->assignment) {
    for (const auto& [value, to] : assignment_.conversions) {
      (work_.is_constant(value) ? packed_ : converted_).push_back(moved(value, to));
      note_padding(value, to);
    }
    for (const ValueId value : model_.values.ids()) note_padding(value, assignment_.written(value));
    for (const NodeId id : work_.nodes())
      if (assignment_.is_on_device(model_[id], id)) on_device_.push_back(id);
    for (std::vector<Amount>* list : {&converted_, &packed_, &padding_}) sort_worst_first(*list);
  }

  void write_text(TextWriter& out, Presenter& show) const override {
    out.heading(format("Layouts on {}", printable(work_.target().name)));
    out.table({{"nodes on device layouts", grouped(std::ssize(on_device_)), ""},
               {"of those, zeroing padding again", grouped(std::ssize(assignment_.rezeroed)), ""},
               {"conversions at run time", grouped(std::ssize(converted_)), byte_size(total(converted_))},
               {"weights packed ahead of time", grouped(std::ssize(packed_)), byte_size(total(packed_))},
               {"tensors with padding", grouped(std::ssize(padding_)), byte_size(total(padding_))}});
    if (!total(converted_) || !total(padding_)) out.line("  Sizes that are unbounded need a range from --dim.");
    write_list(out, "Conversions at run time, largest first", converted_, [&](const Amount& amount) {
      return format("{} -> {}", from_name(amount.value),
                    describe_view(*laid_out_, show, amount.value, amount.placement));
    });
    write_list(out, "Padding, worst first", padding_, [&](const Amount& amount) {
      return format("{} as {}", show.shape(work_.facts()[amount.value].sizes()),
                    describe_view(*laid_out_, show, amount.value, amount.placement));
    });
    if (out.lists_all()) write_all_tensors(out, show);
  }

  void write_keys(JsonWriter& json, Presenter& show) const override {
    json.key("conversions").begin_array();
    for (const std::vector<Amount>* list : {&converted_, &packed_})
      for (const Amount& amount : *list) write_conversion(json, show, amount);
    json.end_array();
    json.key("padding").array(padding_, [&](const Amount& amount) {
      json.begin_object();
      json.key("tensor").string(model_[amount.value].name);
      json.key("layout").string(to_string(amount.placement.layout));
      json.key("wasted_bytes").integer(amount.bytes);
      json.key("bytes").integer(work_.view(amount.value, amount.placement)->most_bytes);
      json.end_object();
    });
    const HashSet<NodeId> rezeroed(assignment_.rezeroed.begin(), assignment_.rezeroed.end());
    json.key("device_nodes").array(on_device_, [&](NodeId id) { write_node(json, id, rezeroed.contains(id)); });
  }

 private:
  std::string_view from_name(ValueId value) const { return assignment_.layout_name(value, assignment_.written(value)); }

  /// The larger of the two copies.
  Amount moved(ValueId value, const Placement& to) const {
    const DeviceView& read = *work_.view(value, assignment_.written(value));
    const DeviceView& written = *work_.view(value, to);
    if (read.most_bytes && written.most_bytes) return {value, to, std::max(read.most_bytes, written.most_bytes)};
    return {value, to, std::nullopt, std::max(nominal(read.shape, read), nominal(written.shape, written))};
  }

  double nominal(const Shape& shape, const DeviceView& view) const {
    return nominal_bytes(shape, view.dtype, work_.scope());
  }

  void note_padding(ValueId value, const Placement& placement) {
    const DeviceView* view = placement.is_plain() ? nullptr : work_.view(value, placement);
    if (!view || !view->may_have_padding) return;
    auto [entry, is_new] = waste_.try_emplace(view);
    if (is_new) entry.value() = most_padding_bytes(*view, work_.scope());
    padding_.push_back({value, placement, entry->second});
    if (!entry->second) padding_.back().nominal = nominal(view->shape, *view) - nominal(view->map.origin, *view);
  }

  void write_list(TextWriter& out, std::string_view title, const std::vector<Amount>& amounts,
                  FunctionRef<std::string(const Amount&)> detail) const {
    if (amounts.empty()) return;
    out.heading(title);
    std::vector<Row> rows;
    for (const Amount& amount : amounts) {
      const bool is_shown = out.lists_all() || rows.size() <= kMaxAmountRows;
      rows.push_back(is_shown ? Row{byte_size(amount.bytes), printable(model_[amount.value].name), detail(amount)}
                              : Row());
    }
    out.table(std::move(rows), kMaxAmountRows);
  }

  void write_all_tensors(TextWriter& out, Presenter& show) const {
    out.heading("Tensors");
    std::vector<Row> rows;
    for (const ValueId value : values_of(model_, model_.main)) {
      const Placement placement = assignment_.named(value);
      rows.push_back({printable(model_[value].name), std::string(to_string(assignment_.origin_of(value, placement))),
                      show.type(work_.facts()[value]), describe_view(*laid_out_, show, value, placement)});
    }
    out.table(rows);
  }

  void write_conversion(JsonWriter& json, Presenter& show, const Amount& amount) const {
    json.begin_object();
    json.key("tensor").string(model_[amount.value].name);
    json.key("from").string(from_name(amount.value));
    json.key("to").string(assignment_.layout_name(amount.value, amount.placement));
    json.key("constant").boolean(work_.is_constant(amount.value));
    json.key("bytes").integer(amount.bytes);
    show.write_shape(json.key("from_shape"), work_.view(amount.value, assignment_.written(amount.value))->shape);
    show.write_shape(json.key("to_shape"), work_.view(amount.value, amount.placement)->shape);
    json.end_object();
  }

  void write_node(JsonWriter& json, NodeId id, bool rezeroes) const {
    const Node& node = model_[id];
    json.begin_object();
    json.key("node").string(model_.label(id));
    json.key("op").string(node.op);
    size_t port = 0;
    json.key("inputs").array(node.inputs, [&](ValueId input) {
      const Placement& placement = assignment_.read(id, port++);
      input ? json.string(assignment_.layout_name(input, placement)) : json.null();
    });
    json.key("outputs").array(node.outputs,
                              [&](ValueId output) { output ? json.string(from_name(output)) : json.null(); });
    json.key("rezeroes_padding").boolean(rezeroes);
    json.end_object();
  }

  SharedLaidOutGraph laid_out_;
  const DeviceGraph& work_;
  const Model& model_;
  const Assignment& assignment_;
  std::vector<Amount> converted_;
  std::vector<Amount> packed_;
  std::vector<Amount> padding_;
  std::vector<NodeId> on_device_;
  HashMap<const DeviceView*, std::optional<int64_t>> waste_;
};

}  // namespace

std::shared_ptr<const Section> layout_section(SharedLaidOutGraph laid_out) {
  return std::make_shared<LayoutSection>(std::move(laid_out));
}

}  // namespace sw

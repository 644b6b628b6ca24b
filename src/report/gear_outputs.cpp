#include "options/gears.h"
#include "report/rewrites.h"

namespace sw {
namespace {

/// One range for each axis. Absent if the rank is not known, or not the same in every gear.
using Hull = std::optional<std::vector<Bounds>>;

const SmallVector<ValueId>& outputs_of(const Analysis& analysis) {
  return (*analysis.model)[analysis.model->main].outputs;
}

class GearOutputs final : public Section {
 public:
  explicit GearOutputs(std::vector<ReportedGear> gears) : gears_(std::move(gears)) {}

  void write_text(TextWriter& out, Presenter& /*show*/) const override {
    constexpr size_t kShownOutputs = 8;
    for (const auto& [sizes, analysis] : gears_) {
      Presenter show(*analysis->model, analysis->facts);
      std::vector<Row> rows;
      for (const ValueId output : outputs_of(*analysis))
        rows.push_back({printable(show.model()[output].name), show.type(show.facts()[output])});
      out.heading(format("Outputs of {}", describe_gear(sizes)));
      out.table(std::move(rows), kShownOutputs);
    }
    std::vector<Row> rows;
    for (size_t i = 0; i < output_count(); ++i) {
      const Hull ranges = hull(i);
      const auto show = [](const Bounds& range) { return to_string(range); };
      rows.push_back({printable(output_name(i)), ranges ? format("[{}]", join(*ranges, ", ", show)) : "no one rank"});
    }
    out.heading("Over all gears");
    out.table(std::move(rows), kShownOutputs);
  }

  void write_keys(JsonWriter& json, Presenter& /*show*/) const override {
    json.key("gears").array(gears_, [&](const ReportedGear& gear) { write_gear(json, gear); });
    json.key("hull").begin_object();
    for (size_t i = 0; i < output_count(); ++i) {
      json.key(output_name(i));
      const Hull ranges = hull(i);
      ranges ? json.array(*ranges, [&](const Bounds& range) { json.range(range); }) : json.null();
    }
    json.end_object();
  }

  void fill_details(shapewright::Details& details, Presenter& /*show*/) const override {
    for (const ReportedGear& gear : gears_) details.gears.push_back(gear.sizes.sizes);
  }

 private:
  size_t output_count() const { return outputs_of(*gears_[0].analysis).size(); }
  std::string_view output_name(size_t index) const {
    return (*gears_[0].analysis->model)[outputs_of(*gears_[0].analysis)[index]].name;
  }

  Hull hull(size_t index) const {
    Hull ranges;
    for (const auto& [sizes, analysis] : gears_) {
      const Tensor& output = analysis->facts[outputs_of(*analysis)[index]];
      if (!output.ranked() || (ranges && ranges->size() != output.sizes().size())) return std::nullopt;
      if (!ranges) ranges.emplace(output.sizes().size(), Bounds::empty());
      for (int axis = 0; axis < output.rank(); ++axis) {
        const Bounds both = join((*ranges)[axis], analysis->facts.scope.bounds(output.size(axis)));
        (*ranges)[axis] = Bounds::between(both.lower(), both.upper());
      }
    }
    return ranges;
  }

  static void write_gear(JsonWriter& json, const ReportedGear& gear) {
    Presenter show(*gear.analysis->model, gear.analysis->facts);
    json.begin_object();
    json.key("sizes").begin_object();
    for (const auto& [symbol, size] : gear.sizes.sizes) json.key(symbol).integer(size);
    json.end_object();
    json.key("outputs").begin_object();
    for (const ValueId output : outputs_of(*gear.analysis)) {
      const Tensor& fact = show.facts()[output];
      json.key(show.model()[output].name);
      fact.ranked() ? show.write_shape(json, fact.sizes()) : json.null();
    }
    json.end_object();
    json.end_object();
  }

  std::vector<ReportedGear> gears_;
};

}  // namespace

std::shared_ptr<const Section> gear_outputs(std::vector<ReportedGear> gears) {
  return std::make_shared<GearOutputs>(std::move(gears));
}

}  // namespace sw

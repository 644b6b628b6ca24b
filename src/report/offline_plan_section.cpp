#include "report/offline_plan_section.h"

#include <utility>

#include "support/byte_size.h"

namespace sw {
namespace {

class OfflinePlanSection : public Section {
 public:
  explicit OfflinePlanSection(OfflinePlan plan) : plan_(std::move(plan)), model_(*plan_.analysis->model) {}

  void write_text(TextWriter& out, Presenter& show) const override {
    const OfflineArena& arena = plan_.arena;
    const auto bytes = [](int64_t count) { return format("{} bytes", grouped(count)); };
    out.heading("Inputs");
    std::vector<Row> inputs;
    for (const auto& [input, given] : plan_.analysis->facts.given)
      inputs.push_back({printable(model_[input].name), show.type(plan_.analysis->facts[input])});
    out.table(inputs);

    out.heading(format("The head of {}'s arena", plan_.runtime->runtime));
    std::vector<Row> rows{{"with its own planner", bytes(plan_.runtime_bytes)}};
    if (plan_.gains())
      rows.push_back(
          {"with this plan", bytes(arena.bytes), format("{} less", bytes(plan_.runtime_bytes - arena.bytes))});
    out.table(rows);
    out.paragraph();
    if (!plan_.gains()) out.line("Nothing is gained, so the model is written without a plan.");
    if (!std::ranges::equal(arena.order, model_[model_.main].nodes)) out.line("The operators run in a new order.");
    if (arena.in_place_nodes > 0)
      out.line(
          format("Elementwise operators that write over an operand: {}. Reference kernels allow that; test any others.",
                 arena.in_place_nodes));
    out.line("Not counted: the arena's tail, and scratch buffers beyond those of the reference kernels.");
  }

  void write_keys(JsonWriter& json, Presenter& /*show*/) const override {
    json.key("plan").begin_object();
    json.key("arena_bytes").integer(plan_.arena.bytes);
    json.key("lower_bound_bytes").integer(plan_.arena.lower_bound_bytes);
    json.key("alignment").integer(plan_.runtime->alignment);
    json.key("runtime_bytes").integer(plan_.runtime_bytes);
    json.key("is_written").boolean(plan_.gains());
    json.key("order").array(plan_.arena.order, [&](NodeId id) { json.integer(model_[id].position); });
    json.key("buffers").begin_object();
    for (const OfflineArena::Place& place : plan_.arena.places) {
      json.key(model_[place.value].name).begin_object();
      json.key("offset").integer(place.offset);
      json.key("bytes").integer(place.bytes);
      if (place.alias_of) json.key("alias_of").string(model_[place.alias_of].name);
      json.end_object();
    }
    json.end_object();
    json.end_object();
  }

  void fill_details(shapewright::Details& details, Presenter& /*show*/) const override {
    shapewright::PlanInfo info{.arena_bytes = plan_.arena.bytes,
                               .lower_bound_bytes = plan_.arena.lower_bound_bytes,
                               .runtime_bytes = plan_.runtime_bytes,
                               .is_written = plan_.gains()};
    for (const NodeId id : plan_.arena.order) info.order.push_back(model_[id].position);
    for (const OfflineArena::Place& place : plan_.arena.places) {
      const std::string alias_of(place.alias_of ? model_[place.alias_of].name : "");
      info.buffers.emplace_back(model_[place.value].name, shapewright::BufferInfo{place.offset, place.bytes, alias_of});
    }
    details.plan = std::move(info);
  }

 private:
  OfflinePlan plan_;
  const Model& model_;
};

}  // namespace

std::shared_ptr<const Section> offline_plan_section(OfflinePlan plan) {
  return std::make_shared<OfflinePlanSection>(std::move(plan));
}

}  // namespace sw

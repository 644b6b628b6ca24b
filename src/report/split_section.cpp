#include <algorithm>

#include "device/layout/split.h"
#include "report/layout_section.h"

namespace sw {
namespace {

constexpr size_t kMaxClusterRows = 8;

class SplitSection : public Section {
 public:
  explicit SplitSection(SharedLaidOutGraph laid_out)
      : laid_out_(std::move(laid_out)), model_(laid_out_->work.model()), clusters_(split(laid_out_->work)) {}

  void write_text(TextWriter& out, Presenter& show) const override {
    const int64_t dynamic = std::ranges::count_if(clusters_, &Cluster::is_dynamic);
    out.heading(format("Clusters: {} static, {} dynamic", grouped(std::ssize(clusters_) - dynamic), grouped(dynamic)));
    std::vector<Row> rows;
    for (const Cluster& cluster : clusters_)
      if (cluster.is_dynamic())
        rows.push_back({"dynamic", counted(std::ssize(cluster.nodes), "node"), why(show, cluster.cause)});
    for (const Cluster& cluster : clusters_)
      if (!cluster.is_dynamic())
        rows.push_back(
            {"static", counted(std::ssize(cluster.nodes), "node"), "from " + show.node(cluster.nodes.front())});
    out.table(std::move(rows), kMaxClusterRows);
  }

  void write_keys(JsonWriter& json, Presenter& /*show*/) const override {
    json.key("clusters").array(clusters_, [&](const Cluster& cluster) {
      json.begin_object();
      json.key("dynamic").boolean(cluster.is_dynamic());
      if (const auto& [node, tensor] = cluster.cause; node) {
        json.key("cause").string(model_.label(node));
        tensor ? json.key("tensor").string(model_[tensor].name) : json.key("tensor").null();
      }
      json.key("nodes").array(cluster.nodes, [&](NodeId id) { json.string(model_.label(id)); });
      json.end_object();
    });
  }

 private:
  std::string why(Presenter& show, const DynamicCause& cause) const {
    if (!cause.tensor) return format("{} is forced to be", show.node(cause.node));
    return format("at {}, {} is {}", show.node(cause.node), quote(model_[cause.tensor].name),
                  show.type(show.facts()[cause.tensor]));
  }

  SharedLaidOutGraph laid_out_;
  const Model& model_;
  std::vector<Cluster> clusters_;
};

}  // namespace

std::shared_ptr<const Section> split_section(SharedLaidOutGraph laid_out) {
  return std::make_shared<SplitSection>(std::move(laid_out));
}

}  // namespace sw

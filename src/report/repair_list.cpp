#include "report/rewrites.h"

namespace sw {
namespace {

class RepairList final : public Section {
 public:
  explicit RepairList(std::vector<RepairedConstant> repairs) : repairs_(std::move(repairs)) {}

  void write_text(TextWriter& out, Presenter& /*show*/) const override {
    out.heading("Repaired constants");
    if (repairs_.empty()) return out.line("  None: only the declared shapes were fixed.");
    std::vector<Row> rows;
    rows.reserve(repairs_.size());
    for (const RepairedConstant& repair : repairs_)
      rows.push_back({format("{} {}", printable(repair.op), quote(repair.node)),
                      repair.constant.empty() ? "" : quote(repair.constant), repair.before, "-> " + repair.after});
    out.table(rows);
  }

  void write_keys(JsonWriter& json, Presenter& /*show*/) const override {
    json.key("repairs").array(repairs_, [&](const RepairedConstant& repair) {
      json.begin_object();
      json.key("node").string(repair.node);
      json.key("constant").string(repair.constant);
      json.key("before").string(repair.before);
      json.key("after").string(repair.after);
      json.end_object();
    });
  }

 private:
  std::vector<RepairedConstant> repairs_;
};

}  // namespace

std::shared_ptr<const Section> repair_list(std::vector<RepairedConstant> repairs) {
  return std::make_shared<RepairList>(std::move(repairs));
}

}  // namespace sw

// The HTML form of a report: a fixed page (`page/`) around one block of JSON, from which its scripts draw everything.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "report/cost_section.h"
#include "report/report.h"

namespace sw {

/// The peak of live bytes of a model whose open ranges allow no plan. It holds up to some sizes.
struct OpenPeak {
  std::string formula;
  bool is_exact = false;
  NamedSizes up_to;
};

struct PageContent {
  Report own;      ///< The command's.
  Report checked;  ///< On the same analysis, with a verdict.
  std::optional<Report> planned;
  std::string why_no_plan;
  std::optional<OpenPeak> open_peak;
  std::shared_ptr<const CostSection> cost;  ///< Null if there is none. Its model has the same main graph.
  Point example;                            ///< The sizes that the fields start with.
};

std::string write_page(const PageContent& content);

/// Defined by the build.
std::string_view page_template();

}  // namespace sw

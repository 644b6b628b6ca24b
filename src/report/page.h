// The HTML form of a report: a fixed page (`page/`) around one block of JSON, from which its scripts draw everything.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/report.h"

namespace sw {

struct PageContent {
  Report own;      ///< The command's.
  Report checked;  ///< On the same analysis, with a verdict.
  std::optional<Report> planned;
  std::string why_no_plan;
};

std::string write_page(const PageContent& content);

/// Defined by the build.
std::string_view page_template();

}  // namespace sw

#include "shapewright/page.h"

#include <algorithm>

#include "api/plan.h"
#include "check/check.h"
#include "report/page.h"
#include "report/plan_section.h"
#include "report/verdict.h"
#include "support/error.h"

namespace shapewright {

std::string html_page(const Report& report) {
  const sw::Report& own = report.internal();
  sw::PageContent content{
      .own = own, .checked = own.find<sw::VerdictSection>() ? own : sw::verdict_report(sw::check(own.analysis))};
  if (std::ranges::any_of(own.sections, [](const auto& section) { return sw::is_plan_section(*section); })) {
    content.planned = own;
  } else if (own.facts().failed()) {
    content.why_no_plan = "the model fails at every allowed size";
  } else {
    try {
      content.planned = sw::plan_memory(*own.analysis);
    } catch (const JobError& error) {
      content.why_no_plan = error.what();
    }
  }
  return sw::write_page(content);
}

}  // namespace shapewright

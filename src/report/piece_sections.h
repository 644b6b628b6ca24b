// What `pad` and `split` add to a report.
#pragma once

#include <memory>
#include <vector>

#include "report/report.h"
#include "rewrite/pad/pad.h"
#include "rewrite/split/split.h"

namespace sw {

/// The size at which each padded symbol runs, and what becomes of the outputs.
std::shared_ptr<const Section> padding_section(Padded padded);

/// What each piece takes and gives. The report is on the whole model.
std::shared_ptr<const Section> piece_list(std::vector<Piece> pieces);

}  // namespace sw

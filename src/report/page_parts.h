// The larger parts of the page's data. Each writes keys into an object that is open.
#pragma once

#include "report/page.h"
#include "report/verdict.h"

namespace sw {

/// `symbols`: which sizes of each are valid. `grids`: the same for pairs of symbols that a relation joins.
void write_pictures(const Verdict& verdict, Presenter& show, JsonWriter& json);

/// `inputs`, the `conditions` that they must meet, the `derived` symbols, and the formulas of the `cost`.
void write_size_fields(const PageContent& content, Presenter& show, JsonWriter& json);

/// `tensors`, and the `steps` and `causes` that explain them. Tensors share both, so the size stays linear.
void write_tensor_rows(const Report& report, const CostSection* cost, Presenter& show, JsonWriter& json);

}  // namespace sw

// Puts a rule that a caller wrote in C++ or Python into a table of operators.
#pragma once

#include "analysis/op_table.h"
#include "shapewright/rule.h"

namespace sw {

void add_rule(const shapewright::CustomRule& rule, OpTable& table);

}  // namespace sw

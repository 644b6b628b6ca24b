// A rule speaks only for what it has read.
//
// Operators gain attributes and inputs, and a rule that ignored them would go on giving its old answer. So a node with
// one that the rule did not ask for is unchecked, and its outputs are unknown. An entry's `harmless` list names the
// exceptions, which say nothing of the outputs' types and shapes. It has words between spaces:
//
//     alpha           an attribute, whatever its value
//     mode=DCR|CRD    an attribute, and the values that the runtime takes: any other leaves the node unchecked
//     size=1..        likewise with a range, which may be `0..2`; each element of a list is held to it
//     #2  #3..        input 2, and the inputs from 3 on
#pragma once

#include "analysis/op_table.h"

namespace sw {

/// Follows the rule of `def`, which gave `outputs`.
void close_world(Op& op, const OpTable& table, const OpDef& def, Tensors& outputs);

}  // namespace sw

// Diagnostics as text: the node and the rule, then the node's inputs, then the notes.
#pragma once

#include <string_view>
#include <vector>

#include "report/report.h"

namespace sw {

std::string_view to_string(Severity severity);
/// What people are told that it is.
std::string_view label_of(const Report& report, const Diagnostic& diagnostic);

bool shows_inputs(const Diagnostic& diagnostic);
/// The node's inputs, each once.
std::vector<ValueId> shown_inputs(const Model& model, NodeId node);

/// A tensor's name, type and details, and what the report's sections have to say of it.
Row tensor_row(const Report& report, Presenter& show, ValueId value);

void write_messages(const Report& report, TextWriter& out);

}  // namespace sw

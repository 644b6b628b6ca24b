// LiteRT's operators, as the builtin kernels of LiteRT 2.4 run them on a CPU.
#pragma once

#include <memory>

#include "analysis/op_table.h"

namespace sw {
class Builder;
class CurrentFacts;
class Matcher;
class Rewriter;
struct OfflinePlanning;
}  // namespace sw

namespace sw::litert {

extern const OfflinePlanning kMicroPlanning;

void add_ops(OpTable& table);
std::unique_ptr<Matcher> make_matcher(const Model& model, const CurrentFacts& facts);
std::unique_ptr<Builder> make_builder(Rewriter& rewriter, CurrentFacts& facts);

}  // namespace sw::litert

// Sets, points and places in words.
#pragma once

#include <string>
#include <vector>

#include "check/size_origins.h"
#include "check/valid_sizes.h"

namespace sw {

/// `32..1024, a multiple of 32`; `1, 3 or 6`
std::string in_words(const SizeSet& set, Expr symbol);
/// `axis 2 of 'up3'`
std::string in_words(const Model& model, const Place& place);
/// `the second size of 'attention_mask'`
std::string in_words(const Model& model, const Facts& facts, const InputSymbol& input);
/// `batch = 1, seq = 513`. Of many symbols it gives those in `first`, and counts the others.
std::string in_words(const Facts& facts, const Point& point, std::span<const SymbolId> first);
/// A sentence for each way out.
std::vector<std::string> in_words(const Facts& facts, const Point& point, const Repair& repair);

/// `Concat 'skip3': inputs must agree on axis 2`
std::string in_words(const Model& model, NodeId node, std::string_view reason);

}  // namespace sw

// An operator's rule as a user writes it: `my.domain::Fuse(x: [b, s, h], w: [h, k]) -> [b, s, k]`.
//
// A name that stands alone in an input or an attribute takes that size, or must equal it if it has
// one already. Everything else is an expression over such names. Expressions belong to one analysis,
// so a signature keeps their text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/op.h"

namespace sw::custom {

struct Entry {
  enum class Kind : uint8_t {
    Size,  ///< `text` is a name or an expression.
    Run,   ///< Any number of sizes, named `text`: `*batch` or `...`.
    Open,  ///< `?`: any size in an input; in an output, one that depends on data and is at most `text`.
  };
  Kind kind = Kind::Size;
  std::string text;
};

/// Describes a list of integers. It has at most one run, unless it is an output's.
using Pattern = std::vector<Entry>;

struct AttributePattern {
  std::string name;
  std::optional<Pattern> list;  ///< Absent for a single integer, which takes the attribute's name.
  std::optional<int64_t> fallback;
};

struct InputPattern {
  std::string name;
  bool optional = false;
  std::optional<DType> dtype;
  std::optional<Pattern> shape;
  std::optional<Pattern> elements;
};

struct OutputPattern {
  std::string type;              ///< Names a dtype, an input or an attribute. Empty for the first input.
  std::optional<Pattern> shape;  ///< Absent for the shape of the input `type`.
};

struct Signature {
  std::string domain;
  std::string op;
  std::vector<AttributePattern> attributes;
  std::vector<InputPattern> inputs;
  std::vector<OutputPattern> outputs;
  std::string condition;  ///< Empty if there is none.

  /// The position of the input with this name.
  std::optional<int> input_named(std::string_view name) const;
};

/// Throws an InputError that starts with `source` and the line.
std::vector<Signature> parse_signatures(std::string_view text, std::string_view source);

/// Throws an InputError unless every name has a value wherever it is used.
void check_names(const Signature& signature);

/// Applies the first of an operator's signatures that fits the number and ranks of the node's inputs.
Tensors apply_signatures(Op& op, std::span<const Signature> signatures);

}  // namespace sw::custom

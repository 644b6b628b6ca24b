// `--opset`, which every rewrite takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.h"
#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace sw::cli {

class OpsetFlag {
 public:
  void declare(Flags& flags) {
    flags.add({"--opset", "N", "Raise the model's ONNX opset to N, and use the operators that this brings"}, given_);
  }

  std::optional<int64_t> value() const {
    const std::optional<int64_t> opset = to_integer(trim(given_));
    if (!given_.empty() && !opset) throw InputError(format("--opset takes a number, not {}", quote(given_)));
    return opset;
  }

 private:
  std::string given_;
};

}  // namespace sw::cli

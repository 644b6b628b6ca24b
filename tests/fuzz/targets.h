// What the fuzzer feeds bytes to. A target may end in one of our own errors, and in nothing else.
#pragma once

#include <string_view>

namespace sw::fuzz {

/// `onnx`, `graphdef`, `graphdef-text`, `expressions`, `options`, `rules` or `analysis`.
void run_target(std::string_view name, std::string_view bytes);

}  // namespace sw::fuzz

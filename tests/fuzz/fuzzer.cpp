// libFuzzer's entry point. The variable SHAPEWRIGHT_FUZZ names the target.
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const target = std::getenv("SHAPEWRIGHT_FUZZ");
  sw::fuzz::run_target(target ? target : "analysis", {reinterpret_cast<const char*>(data), size});
  return 0;
}

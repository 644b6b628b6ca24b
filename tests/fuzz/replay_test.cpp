// Runs each kept input, which is a seed or once showed a fault, through the target that its folder names.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "targets.h"

namespace sw::fuzz {
namespace {

TEST(Fuzz, KeptInputsAreAnsweredOrRefused) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SHAPEWRIGHT_FUZZ_INPUTS)) {
    if (!entry.is_regular_file()) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    const Target& target = find_target(entry.path().parent_path().filename().string());
    EXPECT_NO_THROW(run(target, bytes.str())) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace sw::fuzz

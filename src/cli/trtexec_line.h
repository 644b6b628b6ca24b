// Lets a whole trtexec command line be pasted after one of our commands.
#pragma once

#include <string>
#include <vector>

namespace sw::cli {

/// The same arguments in our own terms: `--onnx` gives the model, trtexec's flags that say nothing of sizes are
/// dropped, and the shapes of several `--profile=N` are joined by `;`. Arguments with no sign of trtexec come back as
/// they are.
std::vector<std::string> without_trtexec_flags(std::vector<std::string> arguments);

}  // namespace sw::cli

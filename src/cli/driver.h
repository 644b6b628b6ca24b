// Runs the program: parses the arguments, runs the command on each model, and prints what it found.
#pragma once

#include <cstdint>

namespace sw::cli {

/// Freeing a large model takes a good part of the time that analysing it does, and a process that ends need not.
enum class Afterwards : uint8_t { Return, EndProcess };

/// Gives the exit status.
int run_program(int count, const char* const* arguments, Afterwards afterwards);

}  // namespace sw::cli

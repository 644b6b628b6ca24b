// The running program, as far as systems differ in it: its arguments, terminal, threads, heap and signals.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "support/function_ref.h"

namespace sw::os {

/// Those of `main`, the program's name included. On Windows these have lost letters, so they are read again, as UTF-8.
std::vector<std::string> arguments(int count, const char* const* given);
unsigned process_id();

/// Whether `stdout` or `stderr` shows text to a person, and takes escape sequences.
bool is_terminal(std::FILE* stream);
/// Writes UTF-8 text to a terminal, and to all else the bytes as they are. A reader that has gone is a `broken_pipe`.
std::error_code write_to(std::FILE* stream, std::string_view text);

/// The limits on nesting count on this much stack, which Linux gives every thread. Other systems give as little as 512
/// KiB.
inline constexpr size_t kStackBytes = size_t{8} << 20U;
/// Runs `work` on up to `count` new threads and `own_work` on this one, and waits for all. Neither may throw.
void run_beside(size_t count, FunctionRef<void()> work, FunctionRef<void()> own_work);

/// For a program's `main`. Asks for the first megabytes of the heap in huge pages, where the system has them, and sees
/// to the heap of the first other thread too. On a model of some thousand nodes, faulting them in page by page takes a
/// third of the time.
void prepare_heap();
/// Has the system back that part of the prepared heap now, whoever has come to use it. It is only a hint.
void back_heap(size_t offset, size_t size);

/// Calls `handler`, with a number that is not 0, when the process is told to end or reads past the end of a mapped
/// file. It may run on any thread, at any time. A closed pipe or a file past its size limit then fails the one write.
void catch_signals(void (*handler)(int signal));
/// Ends the process as the signal would have; after a mapped file was cut short, with a message and `cut_short_status`.
void end_by(int signal, int cut_short_status);
/// For a thread whose process another is ending.
void wait_for_signal();

}  // namespace sw::os

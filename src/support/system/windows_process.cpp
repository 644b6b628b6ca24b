#include <io.h>
#include <process.h>

#include <csignal>
#include <span>

#include "support/system/process.h"
#include "support/system/windows_calls.h"
// This needs <windows.h> before it.
#include <shellapi.h>

namespace sw::os {
namespace {

void (*signal_handler)(int signal) = nullptr;

HANDLE handle_of(std::FILE* stream) { return reinterpret_cast<HANDLE>(::_get_osfhandle(::_fileno(stream))); }

/// Runs on a thread of its own. Returning could end the process before another thread has finished its step.
BOOL WINAPI on_console_event(DWORD /*event*/) {
  signal_handler(SIGINT);
  wait_for_signal();
  return TRUE;
}

unsigned WINAPI start_thread(void* job) {
  (*static_cast<FunctionRef<void()>*>(job))();
  return 0;
}

}  // namespace

std::vector<std::string> arguments(int /*count*/, const char* const* /*given*/) {
  int count = 0;
  wchar_t** words = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  std::vector<std::string> all;
  for (const wchar_t* word : std::span(words, count)) all.push_back(narrow(word));
  ::LocalFree(words);
  return all;
}

unsigned process_id() { return ::GetCurrentProcessId(); }

bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle_of(stream), &mode) &&
         ::SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/// The C library would turn each `\n` into `\r\n`, and a console would read the bytes in its own code page.
std::error_code write_to(std::FILE* stream, std::string_view text) {
  const HANDLE output = handle_of(stream);
  if (DWORD mode = 0; !::GetConsoleMode(output, &mode))
    return write_all(output, text) ? std::error_code() : last_error();
  const std::wstring whole = wide(text);
  DWORD written = 0;
  for (std::wstring_view rest = whole; !rest.empty(); rest.remove_prefix(written))
    if (!::WriteConsoleW(output, rest.data(), rest.size(), &written, nullptr)) return last_error();
  return {};
}

void run_beside(size_t count, FunctionRef<void()> work, FunctionRef<void()> own_work) {
  std::vector<HANDLE> threads;
  threads.reserve(count);
  while (threads.size() < count) {
    const uintptr_t thread =
        ::_beginthreadex(nullptr, kStackBytes, start_thread, &work, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
    if (thread == 0) break;
    threads.push_back(reinterpret_cast<HANDLE>(thread));
  }
  own_work();
  for (const HANDLE thread : threads) {
    ::WaitForSingleObject(thread, INFINITE);
    ::CloseHandle(thread);
  }
}

void prepare_heap() {}

void back_heap(size_t /*offset*/, size_t /*size*/) {}

/// A mapped file cannot be cut short here.
void catch_signals(void (*handler)(int signal)) {
  signal_handler = handler;
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
}

void end_by(int /*signal*/, int /*cut_short_status*/) { ::TerminateProcess(::GetCurrentProcess(), CONTROL_C_EXIT); }

void wait_for_signal() { ::Sleep(INFINITE); }

}  // namespace sw::os

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#include "cli/driver.h"
#include "cli/heap.h"
#include "cli/invocation.h"

namespace {

/// Models are mapped, so one that shrinks while it is read, as when its exporter saves it again, is a bus error.
void report_shrunken_file(int /*signal*/) {
  constexpr std::string_view kMessage = "error: a file was cut short while it was being read\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::_Exit(sw::cli::kUsageStatus);
}

}  // namespace

int main(int count, char** arguments) {
  sw::cli::prepare_heap();
  // A closed pipe or a file past its size limit should fail one write, and not kill the process halfway through.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, report_shrunken_file);
  return sw::cli::run_program(count, arguments, sw::cli::Afterwards::EndProcess);
}

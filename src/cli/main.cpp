#include <csignal>

#include "cli/driver.h"
#include "cli/heap.h"

int main(int count, char** arguments) {
  sw::cli::prepare_heap();
  // A closed pipe or a file past its size limit should fail one write, and not kill the process halfway through.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return sw::cli::run_program(count, arguments, sw::cli::Afterwards::EndProcess);
}

#include "cli/driver.h"
#include "cli/heap.h"
#include "cli/invocation.h"
#include "support/leftovers.h"

int main(int count, char** arguments) {
  sw::cli::prepare_heap();
  sw::end_cleanly_on_signals(sw::cli::kUsageStatus);
  return sw::cli::run_program(count, arguments, sw::cli::Afterwards::EndProcess);
}

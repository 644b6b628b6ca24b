#include "api/warm_up.h"

#include <future>

#include "ops/frontend.h"
#include "support/system/file.h"
#include "support/system/process.h"

namespace sw {

void warm_up_while(const std::string& path, FunctionRef<void()> read) {
  constexpr uint64_t kWorthwhileBytes = uint64_t{1} << 20U;
  if (os::status_of(path).value_or(os::FileStatus()).size < kWorthwhileBytes) return read();

  std::packaged_task<void()> reading(read);
  // What fails here fails again where it is needed.
  std::packaged_task<void()> warming([] {
    os::prepare_heap();  // The next thread inherits it.
    builtin_table(default_frontend().dialect);
  });
  os::run_beside(1, [&] { warming(); }, [&] { reading(); });
  reading.get_future().get();
}

}  // namespace sw

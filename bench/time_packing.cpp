// Times one conversion for packing.py.
//
// usage: time_packing LAYOUT ORIGIN_LAYOUT DTYPE ORIGIN_FILE DEVICE_FILE SIZE...
// Exits 1 unless the two files are each other's conversions, and prints the best seconds to pack and to unpack.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "shapewright/packing.h"
#include "support/mapped_file.h"

namespace {

constexpr int kRuns = 30;

std::vector<std::byte> read_bytes(const char* path) {
  const sw::MappedFile file(path);
  const auto bytes = std::as_bytes(std::span(file.bytes()));
  return {bytes.begin(), bytes.end()};
}

template <class Job>
double best_seconds(const Job& job) {
  auto best = std::chrono::duration<double>::max();
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    job();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 7) return 2;
  std::vector<int64_t> shape;
  for (int i = 6; i < argc; ++i) shape.push_back(std::stoll(argv[i]));
  const shapewright::Packing packing(shape, {.layout = argv[1], .origin_layout = argv[2], .dtype = argv[3]});
  const std::vector<std::byte> origin = read_bytes(argv[4]);
  const std::vector<std::byte> device = read_bytes(argv[5]);
  std::vector<std::byte> packed(device.size());
  std::vector<std::byte> unpacked(origin.size());
  std::printf("%g\n", best_seconds([&] { packing.pack(origin, packed); }));
  std::printf("%g\n", best_seconds([&] { packing.unpack(device, unpacked); }));
  return packed == device && unpacked == origin ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}

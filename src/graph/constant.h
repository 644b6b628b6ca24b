// A tensor whose elements are fixed. Its bytes stay in the mapped file until somebody asks for them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/dtype.h"
#include "support/small_vector.h"

namespace sw {

using Ints = SmallVector<int64_t>;

/// Elements that are not lying ready as dense bytes: typed fields, external files, sparse or computed
/// data. Implementations decode once, and are safe to call from several threads.
class Payload {
 public:
  virtual ~Payload() = default;
  /// Absent if the data cannot be had, as when an external file is missing.
  virtual std::optional<std::string_view> bytes() const = 0;
  virtual std::span<const std::string_view> strings() const { return {}; }
  /// Whether the elements lie in a file beside the model's own.
  virtual bool is_external() const { return false; }
};

struct Constant {
  DType dtype = DType::Unknown;
  Ints shape;              ///< No size is negative, and the count fits int64.
  std::string_view dense;  ///< The elements, if there is no payload.
  std::shared_ptr<const Payload> payload;
  std::string_view source;  ///< The message in the file. Empty for a new constant.

  /// A constant that owns its bytes.
  static Constant of_bytes(DType dtype, Ints shape, std::string bytes);
  /// Of an integer type of 8 bits or more, or bool.
  static Constant of_integers(DType dtype, Ints shape, std::span<const int64_t> elements);
  /// Of float32 or float64.
  static Constant of_reals(DType dtype, Ints shape, std::span<const double> elements);

  int64_t count() const;
  int64_t byte_count() const;
  bool is_external() const { return payload && payload->is_external(); }
  /// Row-major, little-endian and packed; not necessarily aligned.
  std::optional<std::string_view> bytes() const;
  /// The elements of an integer or bool constant. Absent also if a uint64 is beyond int64.
  std::optional<Ints> integers() const;
  /// The elements of a float16, bfloat16, float32 or float64 constant.
  std::optional<std::vector<double>> reals() const;

  /// Rises whenever the elements of any constant are asked for, so a caller can tell that some step did not need them.
  static uint64_t reads_on_this_thread();
};

}  // namespace sw

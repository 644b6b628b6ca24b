// What new constants may cost: each by itself, in the written file, and in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/facts.h"
#include "rewrite/workspace.h"

namespace sw {

class FoldBudget {
 public:
  /// `limit` is the user's, in bytes, for one constant. One beyond what the file may grow by lifts that bound too.
  FoldBudget(const Model& model, std::optional<int64_t> limit);

  /// Whether constants of `bytes` in all may be computed, to replace `freed` bytes of the file. If so, their memory
  /// is paid for.
  bool may_compute(Wide bytes, Wide freed);
  /// Whether the file may gain these constants and lose `freed` bytes. If so, the difference is paid for, or refunded.
  /// A constant that the model already has costs nothing.
  bool may_store(const Workspace& w, std::span<const Constant> constants, Wide freed);

  /// A note for each limit that refused a constant.
  std::vector<Finding> notes() const;

 private:
  struct Allowance {
    Wide limit = 0;
    Wide spent = 0;
    bool has_refused = false;

    bool spend(Wide bytes);
  };

  int64_t each_;
  bool met_large_ = false;
  Allowance growth_;
  Allowance memory_;  ///< All new constants are held until the model is written, replaced ones too.
};

/// The bytes that the file loses with a node: those of the constants that only it reads.
Wide bytes_freed_with(const Workspace& w, NodeId node);
/// The bytes that the file loses if this node stops reading a value.
Wide bytes_freed_with(const Workspace& w, NodeId reader, ValueId value);

}  // namespace sw

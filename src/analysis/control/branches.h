// Code that runs only under a condition, and the facts that hold where branches meet again.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/context.h"

namespace sw {

/// Runs `body` knowing `guard`. What it requires is recorded as `guard implies requirement`, and if it
/// fails outright, `not guard` is required. Returns whether a successful run can pass through it.
bool suppose(Context& cx, Cond guard, FunctionRef<void()> body);

/// The fact that is `if_true` where `condition` holds and `if_false` elsewhere: a select on a
/// condition of sizes, and otherwise the hull. Symbols from `first_local` on belong to the branches.
Tensor join(Context& cx, Cond condition, const Tensor& if_true, const Tensor& if_false, SymbolId first_local);

/// A point in a ledger, from which on entries can be taken back.
class LedgerMark {
 public:
  explicit LedgerMark(Ledger& ledger);

  /// Whether some node has failed since.
  const Finding* error() const;
  std::span<const Requirement> requirements() const { return std::span(ledger_.requirements).subspan(requirements_); }
  bool has_unchecked() const { return ledger_.unchecked.size() > unchecked_; }
  /// Removes the requirements and limits made since, and returns them.
  std::vector<Requirement> take_requirements();
  void take_back_all();

 private:
  Ledger& ledger_;
  size_t requirements_, limits_, unchecked_, data_conditions_, findings_, assumptions_;
};

/// Runs exactly one of several branches: `run(i)` where `guards[i]` holds. The guards exclude each
/// other and cover every case. `skip(i)` is called for each branch that no successful run takes.
Tensors branch(Context& cx, std::span<const Cond> guards, FunctionRef<Tensors(int)> run, FunctionRef<void(int)> skip);

}  // namespace sw

#include "rewrite/fold_budget.h"

#include <algorithm>

#include "analysis/codes.h"
#include "support/text.h"

namespace sw {
namespace {

constexpr int64_t kDefaultFoldLimit = int64_t{1} << 20U;

/// A result is at most 10% and 64 KiB larger than its input. Folding gets half, and new annotations the rest.
constexpr Wide kGrowthPercent = 5;
constexpr Wide kGrowthBytes = Wide{32} << 10U;

/// Enough memory to rewrite each weight a few times, yet little for a small file.
constexpr Wide kCopiesInMemory = 4;
constexpr Wide kMinMemory = Wide{1} << 26U;
constexpr Wide kMaxMemory = Wide{1} << 30U;

/// A list of eight sizes. It takes about as much room as a node, so shapes fold whatever has been spent.
constexpr Wide kFreeBytes = 64;

/// Of the model's file and of the weights beside it.
Wide bytes_on_disk(const Model& model) {
  Wide bytes = model.source.size();
  for (const Value& value : model.values)
    if (const Constant* weight = value.initializer; weight && (model.source.empty() || weight->is_external()))
      bytes += weight->byte_count();
  return bytes;
}

/// A file may hold a constant in fewer bytes than its elements take: sparse, as varints, or as one repeated element.
Wide stored_bytes(const Constant& constant) {
  if (constant.source.empty() || constant.is_external()) return constant.byte_count();
  return std::min<Wide>(constant.byte_count(), constant.source.size());
}

}  // namespace

FoldBudget::FoldBudget(const Model& model, std::optional<int64_t> limit) : each_(limit.value_or(kDefaultFoldLimit)) {
  const Wide bytes = bytes_on_disk(model);
  memory_.limit = std::max<Wide>(std::min(kMinMemory + kCopiesInMemory * bytes, kMaxMemory), each_);
  growth_.limit = bytes * kGrowthPercent / 100 + kGrowthBytes;
  if (limit && *limit > growth_.limit) growth_.limit = memory_.limit;
}

bool FoldBudget::Allowance::spend(Wide bytes) {
  const bool fits = spent + bytes <= limit;
  if (fits) spent += bytes;
  has_refused |= !fits;
  return fits;
}

bool FoldBudget::may_compute(Wide bytes, Wide freed) {
  if (bytes > std::max<Wide>(each_, freed)) {
    met_large_ = true;
    return false;
  }
  return bytes <= kFreeBytes || memory_.spend(bytes);
}

bool FoldBudget::may_store(const Workspace& w, std::span<const Constant> constants, Wide freed) {
  Wide bytes = 0;
  for (const Constant& constant : constants)
    if (constant.byte_count() > kFreeBytes && !w.rewriter.holds(constant)) bytes += constant.byte_count();
  return growth_.spend(bytes - freed);
}

std::vector<Finding> FoldBudget::notes() const {
  std::vector<Finding> notes;
  const auto note = [&](Code code, const std::string& why) {
    notes.push_back({Severity::Note, code, {}, "some constants were not folded, since " + why});
  };
  if (met_large_) note(Code::FoldLimit, format("each would pass the --fold-limit of {} bytes", each_));
  if (memory_.has_refused)
    note(Code::FoldBudget, format("together they would pass this model's limit of {} bytes", memory_.limit));
  else if (growth_.has_refused)
    note(Code::FoldBudget,
         format("the file would grow by more than {} bytes; a --fold-limit above that allows it", growth_.limit));
  return notes;
}

Wide bytes_freed_with(const Workspace& w, NodeId reader, ValueId value) {
  const Constant* constant = w.facts[value].constant;
  if (!constant || !w.is_literal(value) || w.rewriter.is_output(value)) return 0;
  const bool is_last = std::ranges::all_of(w.rewriter.uses(value), [&](Use use) { return use.node == reader; });
  return is_last ? stored_bytes(*constant) : 0;
}

Wide bytes_freed_with(const Workspace& w, NodeId node) {
  SmallVector<ValueId> operands = w.model[node].inputs;
  std::ranges::sort(operands);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  Wide bytes = 0;
  for (const ValueId operand : operands) bytes += bytes_freed_with(w, node, operand);
  return bytes;
}

}  // namespace sw

// The kinds of finding. To add one, give it a name here and a row in `codes.cpp`, from which docs/diagnostics.md is
// made.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace sw {

enum class Code : uint8_t {
  // Errors
  InvalidNode,
  InvalidSize,
  NoValidSize,
  StoredRequirement,
  NoReport,
  // Sizes
  SomeSizesInvalid,
  FrozenAxis,
  FixedInput,
  ProfileGap,
  ProfileConflict,
  ProfileDefault,
  UnusedSymbol,
  ManyElements,
  CastOverflow,
  MayBeEmpty,
  SilentMistake,
  // Files and operators
  NoRule,
  MissingData,
  StaleShape,
  StaleMetadata,
  RuntimeDiffers,
  RuntimeBug,
  Portability,
  UndefinedBehaviour,
  // Rewriting
  ConstantInput,
  TrainingDropped,
  UnusedInput,
  FoldLimit,
  FoldBudget,
  StillDynamic,
  CacheNotFixed,
  IgnoredColumn,
  InferredRepair,
  LimitedSizes,
  NotGeneralized,
  PaddedResults,
  NotCropped,
  NothingToDo,
  InexactPiece,
  // Devices
  NoDynamicKernel,
  KeptOriginLayout,
  OriginDtypes,
  OverBudget,
  NotCounted,
  Count,  ///< Of the codes above.
};

struct CodeEntry {
  Code code;
  std::string_view spelling;  ///< Programs rely on it, so it never changes.
  std::string_view meaning;
  std::string_view remedy;
};

/// In the order of `Code`.
std::span<const CodeEntry> code_table();

std::string_view to_string(Code code);

}  // namespace sw

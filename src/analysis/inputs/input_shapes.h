// The sizes of an input, as the user states them or as the file declares them.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/inputs/entry_reader.h"

namespace sw {

class InputShapes {
 public:
  InputShapes(const Model& model, const Premises& premises, EntryReader& reader, Facts& facts)
      : model_(model), premises_(premises), reader_(reader), symbols_(reader.symbols()), facts_(facts) {}

  /// An open axis takes its name from `declared`, which may be null.
  Shape from_user(ValueId input, std::span<const InputEntry> entries, bool names_tie, const Annotation* declared);
  Shape from_file(ValueId input, const std::vector<DeclaredSize>& sizes);
  /// Lists among the assumptions the axes that were taken to be equal for their name.
  void list_ties();

 private:
  /// The file's name for an axis if nothing else has it, and otherwise one like `image_dim2`.
  std::string axis_name(const InputPlace& place, const Annotation* declared, size_t rank) const;
  void expect_size(Expr size, const InputPlace& place);
  /// The size of an axis whose name is an expression of other names, such as `past + seq`.
  std::optional<Expr> named_by_expression(std::string_view name);

  const Model& model_;
  const Premises& premises_;
  EntryReader& reader_;
  InputSymbols& symbols_;
  Facts& facts_;
  std::map<std::pair<std::string_view, SymbolId>, std::vector<InputPlace>> places_by_name_;
};

}  // namespace sw

// Declares the symbols of a model's inputs: their names, their ranges, and the premises that relate them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/facts.h"
#include "analysis/inputs/premises.h"
#include "support/hash_map.h"

namespace sw {

/// An axis or an element of an input.
struct InputPlace {
  ValueId input;
  int index = 0;
  bool is_value = false;
};

class InputSymbols {
 public:
  InputSymbols(const Premises& premises, Facts& facts);

  /// The one symbol that the file or the user calls `name`.
  Expr named(std::string_view name, const InputPlace& place);
  /// Notes that the user wrote `name`, and so means one size by it wherever it stands.
  void tie(std::string_view name) { tied_.emplace(name); }
  /// The symbol of an axis that has `name` without the user's saying so. In facts that will be written, only the first
  /// such axis gets the symbol of that name: any other gets one like `suggestion`, unless the graph pairs them.
  Expr alike(std::string_view name, const InputPlace& place, std::string_view suggestion);
  /// A new symbol, with a name like `suggestion`. Without `stated` bounds it is a size like any other.
  Expr unnamed(std::string_view suggestion, const InputPlace& place, const std::optional<Bounds>& stated);
  bool is_taken(std::string_view name) const { return by_name_.contains(std::string(name)); }
  /// Throws an InputError that lists the real names.
  Expr at(std::string_view name) const;

  /// Throws an InputError, which cites `source`, if the premises then leave no size.
  void add_premise(Cond condition, std::string_view source);
  /// Lists the symbols that got the default range.
  void list_defaults();

 private:
  Expr find_or_declare(std::string_view name, const InputPlace& place);
  Expr split_off(Expr namesake, std::string_view suggestion, const InputPlace& place);
  Expr declare(std::string_view wanted, InputSymbol entry, const std::optional<Bounds>& stated);
  const SymbolRange* range_of(std::string_view name) const;

  const Premises& premises_;
  Facts& facts_;
  HashMap<std::string_view, const SymbolRange*> ranges_;
  HashMap<std::string, Expr> by_name_;  ///< Also by the file's own spelling.
  HashSet<std::string> tied_;
  HashSet<Expr> claimed_;  ///< The symbols that `alike` has given to an axis.
  std::map<AxisOfInput, Expr> by_axis_;
};

Bounds bounds_of(const SymbolRange& range);

}  // namespace sw

// Facts as every section shows them: in words, and as JSON.
#pragma once

#include <span>
#include <string>

#include "check/shown_facts.h"
#include "report/json_writer.h"

namespace sw {

struct JsonSize {
  std::string value;       ///< A number, or an expression in quotes.
  std::string range;       ///< As an element.
  std::string size_range;  ///< As a size, which is never negative.
};

class Presenter : public ShownFacts {
 public:
  using ShownFacts::ShownFacts;

  /// Holds until the next call.
  const JsonSize& as_json(Expr e);

  /// Its label, or null for no node.
  void write_node(JsonWriter& json, NodeId id) const;
  void write_remarks(JsonWriter& json, std::span<const Remark> remarks) const;
  void write_requirement(JsonWriter& json, Cond condition, const Requirement& source) const;
  void write_shape(JsonWriter& json, std::span<const Expr> sizes);
  void write_shape_range(JsonWriter& json, std::span<const Expr> sizes);

 private:
  HashMap<Expr, JsonSize> json_sizes_;
};

}  // namespace sw

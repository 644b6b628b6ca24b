#include "options/axis_names.h"

#include "graph/value_names.h"
#include "symbolic/parse.h"

namespace sw {

std::string AxisNames::name(ValueId input, size_t axis, const std::vector<int64_t>& sizes, std::string_view fallback) {
  const Annotation* declared = model_[input].declared;
  const bool has_axis = declared && declared->shape && axis < declared->shape->size();
  const std::string_view own = has_axis ? (*declared->shape)[axis].name : "";
  if (const auto found = shared_.find({own, sizes}); found != shared_.end()) return found->second;

  std::string name = is_placeholder(own) ? std::string(fallback) : to_symbol_name(own);
  if (name.empty() || taken_.contains(name)) name = to_symbol_name(axis_symbol(model_, input, axis));
  while (!taken_.insert(name).second) name += '_';
  if (!is_placeholder(own)) shared_[{own, sizes}] = name;
  return name;
}

}  // namespace sw

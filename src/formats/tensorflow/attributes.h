// The entries of TensorFlow's attribute maps, as attributes and back.
#pragma once

#include <string_view>

#include "formats/encoder.h"
#include "formats/reading.h"
#include "graph/model.h"

namespace sw::tensorflow {

/// Of a TensorShapeProto.
Annotation read_shape(std::string_view message);
/// `owner` is for errors.
Attribute read_attribute(std::string_view entry, std::string_view owner, Storage& storage, ExpansionBudget& budget);

/// The fields of a TensorShapeProto. A null type has no known rank.
void write_shape(Encoder& out, const Annotation* type);
/// An integer without a source is written as an `int`: `type_attribute` makes a `type`.
void write_attribute(Encoder& out, wire::Key key, const Attribute& attribute);

Attribute type_attribute(std::string_view name, DType dtype, Storage& storage);

}  // namespace sw::tensorflow

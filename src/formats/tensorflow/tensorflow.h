// TensorFlow's formats: a GraphDef, or the one in a SavedModel, to a Model and back.
//
// A value is named `node:port`. The main graph's inputs are its placeholders and its outputs those
// of its sinks, unless a signature says otherwise. A function's control outputs stay in its body.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/encoder.h"
#include "formats/model_file.h"

namespace sw::tensorflow {

/// Both fill in a model whose `source` is the binary message. It is a GraphDef afterwards.
void read_graph_def(Model& model);
void read_saved_model(Model& model);

/// A binary GraphDef. Annotations become placeholders' shapes, and `_output_shapes`.
Encoder encode(const Model& model, const Annotations& annotations);

}  // namespace sw::tensorflow

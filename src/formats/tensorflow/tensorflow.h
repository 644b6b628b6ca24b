// TensorFlow's formats: a GraphDef, or the one in a SavedModel, to a Model and back.
//
// A value is named `node:port`. The main graph's inputs are its placeholders and its outputs those
// of its sinks, unless a signature says otherwise. A function's control outputs stay in its body.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/encoder.h"
#include "formats/file_format.h"
#include "formats/provenance.h"
#include "support/hash_map.h"

namespace sw::tensorflow {

extern const Dialect kDialect;
extern const Codec kCodec;

/// Both fill in a model whose `source` is the binary message. It is a GraphDef afterwards.
void read_graph_def(Model& model);
void read_saved_model(Model& model, SavedModelParts& parts);

/// A binary GraphDef. Annotations become placeholders' shapes, and `_output_shapes`.
Encoder encode(const Model& model, const Annotations& annotations);

/// How a model's graph joins the other nodes of the SavedModel that it came from.
struct Surroundings {
  /// The messages of the nodes that stay as they were, in the file's order.
  std::vector<std::string_view> kept;
  /// The model's nodes that are among those, with their messages.
  HashMap<NodeId, std::string_view> shared;
  /// New names for the model's nodes that differ from a kept node of their name.
  HashMap<NodeId, std::string> renamed;
  /// Whether the functions stay that the model no longer calls.
  bool needs_every_function = false;

  std::string_view name_of(const Model& model, NodeId node) const {
    const auto found = renamed.find(node);
    return found == renamed.end() ? model[node].name : std::string_view(found->second);
  }
};

/// The fields of a GraphDef that holds both.
void write_graph(Encoder& out, const Model& model, const Annotations& annotations, const Surroundings& surroundings);

}  // namespace sw::tensorflow

// Puts the graph of one signature back among the other nodes of its meta graph.
//
// A rewrite knows nothing of those others, so they and all that they read are kept as they were. Say `y = Add(r, x)`
// is served, `r = Identity(w)` is named by the list of variables, and the saver assigns to `w`. A rewrite makes
// `y = Add(w, x)`. Then `w` is shared, the old `r` is kept, and the new `y` takes the old one's place. Had another
// signature read `y`, the old `y` would be kept too, and the served signature would name the new one as `y_1`.
#pragma once

#include "formats/encoder.h"
#include "formats/file_format.h"

namespace sw::tensorflow {

/// The SavedModel message that `model` was read from, with its graph and signature brought up to date.
Encoder encode_saved_model(const Model& model, const Annotations& annotations);

}  // namespace sw::tensorflow

// What a caller says about a model's inputs. Each text is spelt as on the command line, and an empty one says nothing.
#pragma once

#include <string>
#include <vector>

#include "shapewright/rule.h"

namespace shapewright {

/// trtexec's flags, such as `input_ids:1x128,mask:1x128`.
struct TrtexecFlags {
  std::string min_shapes;
  std::string opt_shapes;
  std::string max_shapes;
  std::string shapes;
};

/// ATC's flags, such as `image:-1,3,224,224;mask:-1,6`.
struct AtcFlags {
  std::string input_shape;
  std::string input_shape_range;
  std::string input_format;
  std::string dynamic_batch_size;
  std::string dynamic_image_size;
  std::string dynamic_dims;
};

struct Options {
  std::vector<std::string> inputs;   ///< `input_ids:batch,seq`
  std::vector<std::string> dims;     ///< `seq=1..512`
  std::vector<std::string> values;   ///< `lengths=1..seq`
  std::vector<std::string> assume;   ///< `past + seq <= 4096`
  std::vector<std::string> outputs;  ///< The wanted tensors, if not the model's own outputs.
  std::vector<std::string> rules;    ///< Paths of rules files.
  std::string profile;               ///< The path of a JSON file of these settings, which the others override.
  bool trust_annotations = false;
  TrtexecFlags trtexec;
  AtcFlags atc;
  std::vector<CustomRule> custom_rules;  ///< They replace those of the rules files.
};

}  // namespace shapewright

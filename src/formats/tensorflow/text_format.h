// Protobuf's text format to the binary one and back, so that one reader and one writer serve both.
#pragma once

#include <string>
#include <string_view>

namespace sw::tensorflow {

/// `type` is `GraphDef` or `SavedModel`. An error names the line.
std::string text_to_binary(std::string_view text, std::string_view type);
/// Of a GraphDef. Fields that have no name here are left out, as text cannot hold them.
std::string binary_to_text(std::string_view message);

}  // namespace sw::tensorflow

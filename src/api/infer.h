// For the command, which starts from a path.
#pragma once

#include <string>
#include <string_view>

#include "shapewright/infer.h"

namespace sw {

/// `infer_and_save` of `Model::map`. This is quicker than the two, as the writing starts during the reading.
shapewright::Report infer_file_and_save(const std::string& model_path, std::string_view format,
                                        const shapewright::Options& options, const std::string& path,
                                        const shapewright::AnnotateOptions& annotate);

}  // namespace sw

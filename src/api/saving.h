// Saving the models of several reports together.
#pragma once

#include <string>

#include "shapewright/infer.h"
#include "support/staged_files.h"

namespace sw {

/// As `save_annotated`, but the model appears when `files` commit.
void stage_annotated(const shapewright::Report& report, const std::string& path,
                     const shapewright::AnnotateOptions& options, StagedFiles& files);

}  // namespace sw

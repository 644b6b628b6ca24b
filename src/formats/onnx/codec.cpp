#include <array>

#include "formats/onnx/onnx.h"
#include "formats/reading.h"

namespace sw::onnx {
namespace {

constexpr std::string_view kExtension = ".onnx";
constexpr auto kFormatNames = std::to_array<std::string_view>({"onnx"});
constexpr std::array kFormats{
    FileFormat{.dialect = &kDialect, .names = kFormatNames, .extension = kExtension, .read = read}};

void stage(const Model& model, const std::string& path, const FileFormat* named, const Annotations& annotations,
           StagedFiles& files) {
  // ONNX's own tools take `.pb` for a binary model too.
  if (named && named->dialect != &kDialect && named->extension != ".pb")
    refuse("cannot write {}: an ONNX model is written in binary, to a name such as model.onnx", quote(path));
  write(model, path, annotations, files);
}

}  // namespace

constinit const Dialect kDialect{.name = "ONNX",
                                 .constant_op = "Constant",
                                 .identity_op = "Identity",
                                 .free_initializers_since = 4,
                                 .calls_can_be_inlined = true};

constinit const Codec kCodec{.formats = kFormats,
                             .stage = stage,
                             .encode = encode,
                             .usual_extension = [](const Model&) { return kExtension; },
                             .stage_sharing = write_sharing};

}  // namespace sw::onnx

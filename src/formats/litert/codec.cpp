#include <array>

#include "formats/encoder.h"
#include "formats/litert/litert.h"
#include "formats/litert/schema.h"
#include "formats/provenance.h"
#include "formats/reading.h"
#include "support/staged_files.h"

namespace sw::litert {
namespace {

constexpr std::string_view kExtension = ".tflite";
constexpr auto kFormatNames = std::to_array<std::string_view>({"tflite", "litert"});
constexpr std::array kFormats{FileFormat{
    .dialect = &kDialect, .names = kFormatNames, .extension = kExtension, .identifier = kFileIdentifier, .read = read}};

void stage(const Model& model, const std::string& path, const FileFormat* named, const Annotations& annotations,
           StagedFiles& files) {
  if (named && named->dialect != &kDialect)
    refuse("cannot write {}: a LiteRT model is written to a name such as model.tflite", quote(path));
  const Encoded file = encode(model, annotations);
  write_pieces(files.add(path, provenance_of(model).privacy), file.pieces, model.file.get());
}

std::string encode_whole(const Model& model, const Annotations& annotations) {
  const Encoded file = encode(model, annotations);
  std::string bytes;
  for (const std::string_view piece : file.pieces) bytes += piece;
  return bytes;
}

}  // namespace

constinit const Dialect kDialect{.name = "LiteRT",
                                 .names_are_scoped = false,
                                 .values_are_numbered = true,
                                 .inputs_can_be_resized = true,
                                 .channels_last = true};

constinit const Codec kCodec{
    .formats = kFormats, .stage = stage, .encode = encode_whole, .usual_extension = [](const Model&) {
      return kExtension;
    }};

}  // namespace sw::litert

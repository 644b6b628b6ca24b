#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "formats/litert/litert.h"
#include "formats/litert/schema.h"
#include "ops/model_file.h"

namespace sw {
namespace {

std::vector<std::string_view> constants_of(const Model& model) {
  std::vector<std::string_view> weights;
  for (const ValueId value : model[model.main].initializers) weights.push_back(model[value].initializer->dense);
  return weights;
}

TEST(LiteRtWriter, WeightsFollowAFlatBufferThatCannotHoldThem) {
  const Model model = read_model(SHAPEWRIGHT_SOURCE_DIR "/tests/fuzz/inputs/litert-analysis/flatten.tflite");
  const litert::Encoded file = litert::encode(model, {}, 0);
  std::string bytes;
  for (const std::string_view piece : file.pieces) bytes += piece;
  const Model again = decode_model(bytes, parse_file_format("tflite"));

  ASSERT_FALSE(constants_of(model).empty());
  EXPECT_EQ(constants_of(again), constants_of(model));
  for (const std::string_view weight : constants_of(again))
    EXPECT_EQ((weight.data() - again.source.data()) % litert::kDataAlignment, 0);
  litert::FlatFile flat(again.source);
  for (const litert::FlatTable& buffer : flat.root().tables(litert::ModelField::Buffers))
    EXPECT_FALSE(buffer.has(litert::BufferField::Data));
}

}  // namespace
}  // namespace sw

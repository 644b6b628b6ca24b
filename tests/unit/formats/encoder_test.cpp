#include "formats/encoder.h"

#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

namespace sw {
namespace {

TEST(Encoder, NestsMessagesAroundViewsOfAnyLength) {
  for (const size_t size : {0, 1, 120, 127, 128, 16'383, 16'384, 3'000'000}) {
    const std::string weights(size, 'w');
    Encoder out;
    out.message(wire::bytes(1), [&] {
      out.message(wire::bytes(2), [&] { out.borrow(wire::bytes(3), weights); });
      out.integer(wire::varint(20), -1);
      out.borrow(wire::bytes(4), weights);
    });

    std::string inner, outer, expected;
    protozero::pbf_writer(inner).add_bytes(3, weights);
    protozero::pbf_writer fields(outer);
    fields.add_message(2, inner);
    fields.add_int64(20, -1);
    fields.add_bytes(4, weights);
    protozero::pbf_writer(expected).add_message(1, outer);
    EXPECT_EQ(out.size(), expected.size());
    EXPECT_TRUE(out.str() == expected) << size;
  }
}

TEST(Encoder, KeepsNeighbouringFieldsAsOneView) {
  std::string old;
  for (int i = 0; i < 1000; ++i) protozero::pbf_writer(old).add_bytes(1, std::string(200, 'n'));
  Encoder out;
  for (const wire::Field& field : wire::Fields(old)) out.borrow(field.key, field.data);
  EXPECT_EQ(out.pieces().at(1).data(), &old[3]);
  EXPECT_EQ(out.pieces().at(1).size(), old.size() - 3);
  EXPECT_TRUE(out.str() == old);
}

}  // namespace
}  // namespace sw

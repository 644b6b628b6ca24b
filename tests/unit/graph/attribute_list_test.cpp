#include "graph/attribute_list.h"

#include <gtest/gtest.h>

#include <string>

namespace sw {
namespace {

std::string names_of(const Attributes& attributes) {
  std::string names;
  for (const Attribute& attribute : attributes) names += attribute.name;
  return names;
}

TEST(Attributes, AnEditLeavesTheCopiesAlone) {
  const Attributes original{{"a", std::vector<int64_t>{1, 2}}, {"b", int64_t{3}}};
  Attributes renamed = original;
  Attributes longer = original;
  Attributes shorter = original;
  EXPECT_EQ(renamed.data(), original.data());
  renamed.edit()[1].name = "x";
  longer.add({"c", 1.0F});
  shorter.erase_if([](const Attribute& attribute) { return attribute.name == "a"; });

  EXPECT_EQ(names_of(original), "ab");
  EXPECT_EQ(names_of(renamed), "ax");
  EXPECT_EQ(names_of(longer), "abc");
  EXPECT_EQ(names_of(shorter), "b");
  EXPECT_EQ(std::get<std::vector<int64_t>>(original[0].value), (std::vector<int64_t>{1, 2}));
}

TEST(Attributes, AGraphShowsHoweverItCameIn) {
  Attributes edited{{"a", int64_t{1}}};
  Attributes longer = edited;
  EXPECT_FALSE(edited.may_hold_graphs());
  edited.edit()[0].value = GraphId(0);
  longer.add({"body", GraphId(0)});
  EXPECT_TRUE(edited.may_hold_graphs());
  EXPECT_TRUE(longer.may_hold_graphs());
}

}  // namespace
}  // namespace sw

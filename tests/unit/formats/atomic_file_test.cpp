#include "support/atomic_file.h"

#include <csignal>

#include "scratch_folder.h"

namespace sw {
namespace {

namespace fs = std::filesystem;
using AtomicFileTest = ScratchFolder;

TEST_F(AtomicFileTest, ChangesNothingUntilItCommits) {
  write_file(path("f"), "old");
  AtomicFile(path("f")).write("abandoned");
  EXPECT_EQ(contents("f"), "old");
  EXPECT_EQ(names(), std::set<std::string>{"f"});
}

TEST_F(AtomicFileTest, WritesMorePiecesThanOneSystemCallTakes) {
  const std::vector<std::string_view> cycle{"a", "", "bc"};
  std::vector<std::string_view> pieces;
  std::string whole;
  for (size_t i = 0; i < 5000; ++i) whole += pieces.emplace_back(cycle[i % cycle.size()]);
  AtomicFile file(path("out"));
  file.write(pieces);
  file.commit();
  EXPECT_EQ(contents("out"), whole);
}

TEST_F(AtomicFileTest, AGuessLeavesNoTrace) {
  constexpr std::string_view kOld = "0123456789";
  const std::vector<std::vector<std::string_view>> outcomes{{kOld},
                                                            {},
                                                            {"ab", kOld.substr(2, 3), "c", kOld.substr(6), "more"},
                                                            {"shifted", kOld.substr(2)},
                                                            {kOld.substr(0, 3), "x"}};
  for (const std::vector<std::string_view>& pieces : outcomes) {
    AtomicFile file(path("out"));
    file.guess(kOld.substr(0, 4));
    file.guess(kOld.substr(0, 8));
    std::string whole;
    for (const std::string_view piece : pieces) {
      file.write(piece);
      whole += piece;
    }
    file.commit();
    EXPECT_EQ(contents("out"), whole);
  }
}

TEST_F(AtomicFileTest, AReaderKeepsItsBytes) {
  write_file(path("f"), "old");
  {
    const MappedFile reader(path("f"));
    write_file(path("f"), "new");
    EXPECT_EQ(contents("f"), "new");
    EXPECT_EQ(reader.bytes(), "old");
  }
  EXPECT_EQ(names(), std::set<std::string>{"f"});
}

TEST_F(AtomicFileTest, ANameHasTheSameLettersInTheFolder) {
  write_file(path("größe 尺寸.onnx"), "line\n\x1a\r\n");
  EXPECT_EQ(names(), std::set<std::string>{"größe 尺寸.onnx"});
  EXPECT_EQ(contents("größe 尺寸.onnx"), "line\n\x1a\r\n");
}

#ifndef _WIN32  // Signals, modes, and links that anybody may make.
TEST_F(AtomicFileTest, AKillLeavesTheOldFile) {
  write_file(path("f"), "old");
  const auto die_writing = [&] {
    AtomicFile file(path("f"));
    file.write("new");
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(die_writing(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(contents("f"), "old");
}

TEST_F(AtomicFileTest, KeepsALinkAndPermissions) {
  write_file(path("f"), "old");
  fs::permissions(path("f"), fs::perms::owner_all);
  fs::create_symlink("f", path("link"));
  write_file(path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("f")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(contents("f"), "new");
  EXPECT_EQ(names(), (std::set<std::string>{"f", "link"}));
}
#endif

TEST_F(AtomicFileTest, OfTwoWritersOfANewNameTheFirstWins) {
  AtomicFile first(path("f"));
  AtomicFile second(path("f"));
  first.write("first");
  second.write("second");
  EXPECT_TRUE(first.commit_if_absent());
  EXPECT_FALSE(second.commit_if_absent());
  EXPECT_EQ(contents("f"), "first");
}

}  // namespace
}  // namespace sw

#include "jobs/files/file_plan.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/error.hpp"
#include "support/scratch.hpp"

namespace cvocl::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<FileTask> tasks_of(FileRequest request) {
  if (!request.recipe) request.recipe = std::make_shared<const Recipe>(parse_chain("copy"));
  return plan_files(request);
}

/// Works in a new folder.
class Plan : public testing::Test {
 protected:
  Plan() { fs::current_path(folder.path()); }
  ~Plan() override { fs::current_path(before); }

  void make(std::initializer_list<const char*> names) const {
    for (const char* name : names) folder.write(name, "content");
  }

  static std::vector<std::string> plan(const FileRequest& request) {
    std::vector<std::string> lines;
    for (const FileTask& task : tasks_of(request)) {
      lines.push_back(task.input +
                      (task.action == FileTask::Action::filter ? " > " + task.output() : ": " + task.reason));
    }
    return lines;
  }

  static auto refusal(const FileRequest& request) {
    return [=] { tasks_of(request); };
  }

  fs::path before = fs::current_path();
  Scratch folder;
};

TEST_F(Plan, NamesASingleOutput) {
  make({"d/a.b.JPG", "out/old.png"});
  EXPECT_THAT(plan({.inputs = {"d/a.b.JPG"}, .label = "gray-blur"}),
              ElementsAre("d/a.b.JPG > d/a.b.gray-blur.JPG"));
  EXPECT_THAT(plan({.inputs = {"d/a.b.JPG"}, .label = "x", .format = "webp"}),
              ElementsAre("d/a.b.JPG > d/a.b.x.webp"));
  EXPECT_THAT(plan({.inputs = {"d/a.b.JPG"}, .output = "out"}), ElementsAre("d/a.b.JPG > out/a.b.JPG"));
  EXPECT_THAT(plan({.inputs = {"d/a.b.JPG"}, .output = "new/"}), ElementsAre("d/a.b.JPG > new/a.b.JPG"));
  EXPECT_THAT(plan({.inputs = {"sky.exr"}, .label = "x"}), ElementsAre("sky.exr > sky.x.tif"));
  EXPECT_THAT(plan({.inputs = {"test:8x8"}, .label = "x"}), ElementsAre("test:8x8 > test.x.png"));
  EXPECT_THAT(refusal({.inputs = {"a.jpg"}, .output = "b.png", .format = "webp"}),
              ThrowsMessage<UsageError>(HasSubstr("contradicts")));
  EXPECT_THAT(refusal({.inputs = {"a.jpg"}, .output = "b.pnng"}),
              ThrowsMessage<UsageError>(HasSubstr("Did you mean \"png\"")));
}

TEST_F(Plan, MirrorsATreeAndSkipsWhatIsNoImage) {
  make({"in/b.jpg", "in/._b.jpg", "in/notes.txt", "in/sub/a.PNG", "in/__MACOSX/c.jpg"});
  folder.write("in/scan", "GIF89a and so on");
  EXPECT_THAT(
      plan({.inputs = {"in"}, .output = "out"}),
      ElementsAre("in/._b.jpg: system litter", "in/__MACOSX: system litter", "in/b.jpg > out/b.jpg",
                  "in/notes.txt: not an image", "in/scan > out/scan.gif", "in/sub/a.PNG > out/sub/a.PNG"));
}

TEST_F(Plan, FollowsLinksButNotInCirclesNorIntoTheOutput) {
  make({"in/a.jpg", "in/out/a.jpg", "elsewhere/b.jpg"});
  fs::create_symlink("../elsewhere", "in/far");
  fs::create_symlink("../in", "elsewhere/back");
  fs::create_symlink("..", "in/up");
  fs::create_symlink("out", "in/results");
  EXPECT_THAT(
      plan({.inputs = {"in"}, .output = "in/out"}),
      ElementsAre("in/a.jpg > in/out/a.jpg", "in/far/b.jpg > in/out/far/b.jpg",
                  "in/far/back: a link that leads in a circle", "in/up: a link that leads in a circle"));
}

TEST_F(Plan, SeesThroughLinksAmongThousandsOfOutputs) {
  for (int i = 0; i < 2500; ++i) folder.write(fmt::format("in/{}/{:04}.jpg", i % 2, i), "");
  const FileRequest request{.inputs = {"in"}, .output = "out/", .skip_existing = true};
  make({"out/1/2497.jpg"});
  const std::vector<std::string> lines = plan(request);
  ASSERT_EQ(lines.size(), 2500);
  EXPECT_EQ(lines[1249], "in/0/2498.jpg > out/0/2498.jpg");
  EXPECT_EQ(lines[2498], "in/1/2497.jpg: its output exists");

  const auto expect_refusal = [&](const char* link, const char* words) {
    EXPECT_THAT(refusal(request), ThrowsMessage<UsageError>(HasSubstr(words))) << link;
    fs::remove(link);
  };
  fs::create_hard_link("in/0/0000.jpg", "out/1/2499.jpg");
  expect_refusal("out/1/2499.jpg", "out/1/2499.jpg is an input");
  fs::create_symlink("../../in/0/0000.jpg", "out/1/2499.jpg");
  expect_refusal("out/1/2499.jpg", "out/1/2499.jpg is an input");
  fs::create_symlink("2497.jpg", "out/1/0001.jpg");
  expect_refusal("out/1/0001.jpg", "in/1/0001.jpg and in/1/2497.jpg would both");
  fs::create_directory_symlink("../in/0", "out/0");
  expect_refusal("out/0", "out/0/0000.jpg is an input");
}

TEST_F(Plan, RefusesTwoInputsForOneOutput) {
  make({"in/a.jpg", "in/a.png", "other/a.jpg"});
  EXPECT_THAT(refusal({.inputs = {"in"}, .output = "out", .format = "webp"}),
              ThrowsMessage<UsageError>(
                  AllOf(HasSubstr("in/a.jpg"), HasSubstr("in/a.png"), HasSubstr("out/a.webp"))));
  EXPECT_THROW(plan({.inputs = {"in/a.jpg", "other/a.jpg"}, .output = "out/", .shard_count = 2}), UsageError);
  EXPECT_THAT(plan({.inputs = {"in/a.jpg", "./in/a.jpg"}, .output = "out/"}),
              ElementsAre("in/a.jpg > out/a.jpg"));
}

TEST_F(Plan, NeverOverwritesAnInput) {
  make({"in/a.jpg"});
  fs::create_symlink("in/a.jpg", "link.jpg");
  for (const char* output : {"in/a.jpg", "in", "link.jpg", "new/../in/a.jpg"}) {
    EXPECT_THAT(refusal({.inputs = {"in/a.jpg"}, .output = output}),
                ThrowsMessage<UsageError>(HasSubstr("never overwritten")))
        << output;
  }
  EXPECT_THROW(plan({.inputs = {"in"}, .output = "in/"}), UsageError);
}

TEST_F(Plan, NeedsAFolderForSeveralImages) {
  make({"in/a.jpg", "in/b.jpg"});
  EXPECT_THAT(refusal({.inputs = {"in"}}), ThrowsMessage<UsageError>(HasSubstr("-o FOLDER/")));
  EXPECT_THAT(refusal({.inputs = {"in/a.jpg", "in/b.jpg"}, .output = "c.jpg"}),
              ThrowsMessage<UsageError>(HasSubstr("need a folder")));
}

TEST_F(Plan, ReadsAListHoweverItWasSaved) {
  make({"in/a b.jpg", "in/sub/c.jpg"});
  for (const std::string& list :
       {"in/a b.jpg\nin/sub/c.jpg"s, "\xEF\xBB\xBFin/a b.jpg\r\n\r\nin/sub/c.jpg\r\n"s,
        "in/a b.jpg\0in/sub/c.jpg\0"s, "in/a b.jpg\rin/sub/c.jpg\r"s, "in/a b.jpg \n  \n\tin/sub/c.jpg\n"s}) {
    EXPECT_THAT(plan({.files_from = folder.write("list", list), .output = "out"}),
                ElementsAre("in/a b.jpg > out/a b.jpg", "in/sub/c.jpg > out/sub/c.jpg"));
  }
  make({" d.jpg"});
  EXPECT_THAT(plan({.files_from = folder.write("list", " d.jpg\n"), .output = "out"}),
              ElementsAre(" d.jpg > out/ d.jpg"));
  EXPECT_THROW(plan({.files_from = "gone.txt", .output = "out"}), IoError);
}

TEST_F(Plan, ShardsCoverTheJobOnceWhateverIsAlreadyDone) {
  for (int i = 0; i < 23; ++i)
    folder.write(fmt::format("in/{}/{}.{}", i % 4, i, i % 5 == 0 ? "txt" : "jpg"), "content");
  std::vector<std::string> all;
  for (int index = 1; index <= 4; ++index) {
    for (const FileTask& task : tasks_of({.inputs = {"in"},
                                .output = "in/out",
                                .skip_existing = true,
                                .shard_index = index,
                                .shard_count = 4})) {
      all.push_back(task.input +
                    (task.action == FileTask::Action::filter ? " > " + task.output() : ": " + task.reason));
      if (!task.output().empty()) folder.write(task.output(), "done");
    }
  }
  fs::remove_all("in/out");
  EXPECT_THAT(all, testing::UnorderedElementsAreArray(plan({.inputs = {"in"}, .output = "in/out"})));
  EXPECT_EQ(all.size(), 23);
}

}  // namespace
}  // namespace cvocl::test

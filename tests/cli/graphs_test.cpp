// Branches, several outputs and numbers, as a user meets them on files.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>
#include <set>
#include <sstream>

#include "core/test_picture.hpp"
#include "io/still.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "support/program.hpp"

namespace cvocl::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

cv::Mat flat(int level, int type = CV_8UC1) {
  return {6, 8, type, cv::Scalar::all(level)};
}

class GraphJobs : public testing::Test {
 protected:
  Outcome cvocl(const std::string& line) const {
    std::istringstream words(line);
    return run_cvocl({std::istream_iterator<std::string>(words), {}}, {.folder = folder.path()});
  }
  /// Returns its stdout.
  std::string succeeds(const std::string& line) const {
    const Outcome outcome = cvocl(line);
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome;
    return outcome.out;
  }
  /// Returns its stderr, having seen that nothing was written.
  std::string refused(const std::string& line) const {
    const std::set<std::string> before = files("");
    const Outcome outcome = cvocl(line);
    EXPECT_EQ(outcome.status, 2) << line << "\n" << outcome;
    EXPECT_EQ(files(""), before) << line;
    return outcome.err;
  }

  void put(const std::string& name, const cv::Mat& image) const { write_still(folder / name, image); }
  void put_stack(const std::string& name, const std::vector<cv::Mat>& pages) const {
    write_still(folder / name, pages);
  }
  cv::Mat pixels(const std::string& name, int page = 0) const {
    StillReader reader(folder / name);
    cv::Mat image;
    reader.seek(page);
    reader.read(image);
    return image;
  }
  std::set<std::string> files(const std::string& below) const {
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder / below)) {
      if (entry.is_regular_file()) names.insert(entry.path().lexically_relative(folder / below));
    }
    return names;
  }

  Scratch folder;
};

TEST_F(GraphJobs, EachWritesEveryRenditionOfAFolder) {
  const cv::Mat photo = test_picture({64, 48, 3});
  put("in/a.b.png", photo);
  put("in/sub/{w}.png", photo);
  for (const std::string backend : {"cpu", "tuned"}) {
    succeeds(
        fmt::format("each:w=32/16,resize:fit={{w}}x{{w}},each:f=png/tif in -o "
                    "{0}/{{name}}-{{width}}x{{height}}.{{f}} --backend {0}",
                    backend));
    EXPECT_THAT(files(backend), ElementsAre("a.b-16x12.png", "a.b-16x12.tif", "a.b-32x24.png",
                                            "a.b-32x24.tif", "sub/{w}-16x12.png", "sub/{w}-16x12.tif",
                                            "sub/{w}-32x24.png", "sub/{w}-32x24.tif"));
    EXPECT_TRUE(same_pixels(pixels(backend + "/a.b-16x12.tif"), apply("resize:0.25", photo, Backend::cpu)));
  }
  succeeds("each:w=32/16,resize:{w}x in -o by/{w}/ --format webp");
  EXPECT_THAT(files("by"), ElementsAre("16/a.b.webp", "16/sub/{w}.webp", "32/a.b.webp", "32/sub/{w}.webp"));
}

TEST_F(GraphJobs, SaveKeepsItsOwnFormatAndMakesNoOtherImage) {
  put("in/a.png", flat(9));
  succeeds("invert,save:masks/{name}.png,invert in -o labels/ --format tif");
  succeeds("save:plain/{name},invert in/a.png");
  EXPECT_THAT(files(""), ElementsAre("in/a.png", "labels/a.tif", "masks/a.png", "plain/a.png"));
  EXPECT_TRUE(same_pixels(pixels("masks/a.png"), flat(246)));
}

TEST_F(GraphJobs, CollisionsAreRefusedBeforeAnyWork) {
  put("in/a.png", flat(1));
  put("in/b.png", flat(2));
  put_stack("s1.tif", std::vector(12, flat(3)));
  put_stack("s11.tif", std::vector(2, flat(3)));
  EXPECT_THAT(refused("each:w=4/2,resize:{w}x in -o out/"), HasSubstr("put {w} into the name"));
  EXPECT_THAT(refused("invert,save:all.png in"),
              AllOf(HasSubstr("step 2 (save)"), HasSubstr("put {name}"), HasSubstr("^^^")));
  EXPECT_THAT(refused("each:w=40/20,resize:fit={w} in -o out/{name}-{width}.png"), HasSubstr("out/a-8.png"));
  EXPECT_THAT(refused("copy s1.tif s11.tif -o out/{name}{page}.png"), HasSubstr("out/s110.png"));
  EXPECT_THAT(refused("save:out/{name}.png,invert in -o out/"), HasSubstr("both be written"));
  EXPECT_THAT(refused("invert,save:in/{name}.png in"), HasSubstr("never overwritten"));
  EXPECT_THAT(refused("add:in/b.png in/a.png -o in/b.png"), HasSubstr("reads too"));
  EXPECT_THAT(refused("blur,as:wide,add:@wdie in -o out/"),
              AllOf(HasSubstr("step 3 (add)"), HasSubstr("\"wide\"?")));
  EXPECT_THAT(refused("measure:maen in --table t.csv"), HasSubstr("\"mean\"?"));
}

TEST_F(GraphJobs, DryRunsAndResumingCoverEveryOutput) {
  put_stack("in/s.tif", {flat(1), flat(2)});
  const std::string job = "save:p/{name}-{page:02}.png,project:max,measure:mean in -o out/ --skip-existing";
  EXPECT_THAT(succeeds(job + " --dry-run"),
              HasSubstr("in/s.tif -> p/s-00.png\nin/s.tif -> p/s-01.png\nin/s.tif -> out/s.tif\n"));
  folder.write("p/s-00.png", "mine");
  succeeds(job);
  EXPECT_EQ(read_file(folder / "p/s-00.png"), "mine");
  EXPECT_TRUE(same_pixels(pixels("p/s-01.png"), flat(2)));
  EXPECT_THAT(succeeds(job), HasSubstr("0 done, 1 skipped"));
  // The table stays whole though no image is left to write.
  EXPECT_EQ(succeeds(job + " --table -"), "input,mean\nin/s.tif,2\n");
}

TEST_F(GraphJobs, ARepeatedOutputMeansTheLastAndWarns) {
  const Outcome outcome = cvocl("copy test:8x8 -o a.png -o b.png");
  EXPECT_THAT(outcome.err, HasSubstr("each"));
  EXPECT_THAT(files(""), ElementsAre("b.png"));
}

TEST_F(GraphJobs, AnImageParameterTakesATemplateOrAStack) {
  put_stack("in/s.tif", {flat(10), flat(20), flat(30)});
  put_stack("dark/s.tif", {flat(1), flat(2), flat(3)});
  put("one.png", flat(5));
  succeeds("subtract:dark/{name}.{ext},add:one.png in -o out/ --backend tuned");
  for (int page = 0; page < 3; ++page)
    EXPECT_TRUE(same_pixels(pixels("out/s.tif", page), flat(9 * (page + 1) + 5)));

  put_stack("dark/s.tif", {flat(1), flat(2)});
  const Outcome outcome = cvocl("subtract:dark/s.tif in -o short/");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("has 2 pages"));
}

TEST_F(GraphJobs, TheTableFollowsTheInputsAndHoldsNoFormula) {
  put("=1+1.png", flat(7));
  put("a,\"b\".png", flat(8, CV_8UC3));
  put_stack("s.tif", {flat(1), flat(2)});
  succeeds("measure:mean s.tif =1+1.png a,\"b\".png --table t.csv --jobs 3");
  EXPECT_EQ(read_file(folder / "t.csv"),
            "input,page,mean,mean_r,mean_g,mean_b\ns.tif,0,1,,,\ns.tif,1,2,,,\n./"
            "=1+1.png,,7,,,\n\"a,\"\"b\"\".png\",,,8,8,8\n");
  succeeds("measure:mean,each:k=x/y,invert,measure:mean =1+1.png --table t.jsonl");
  EXPECT_EQ(read_file(folder / "t.jsonl"),
            "{\"input\":\"=1+1.png\",\"k\":\"x\",\"mean\":7,\"mean_2\":248}\n{\"input\":\"=1+1.png\",\"k\":"
            "\"y\",\"mean\":7,\"mean_2\":248}\n");
  EXPECT_EQ(files("").size(), 5);
}

TEST_F(GraphJobs, TotalsPoolAllPixels) {
  put("in/a.png", flat(10));
  put("in/b.png", cv::Mat(18, 8, CV_8UC1, cv::Scalar(50)));
  const auto totals =
      nlohmann::json::parse(succeeds("measure:mean/std/min/max in --discard --json")).at("totals");
  EXPECT_EQ(totals.at("rows"), 2);
  EXPECT_DOUBLE_EQ(totals.at("mean"), 40);
  EXPECT_DOUBLE_EQ(totals.at("std"), std::sqrt(300));
  EXPECT_EQ(totals.at("min"), 10);
  EXPECT_EQ(totals.at("max"), 50);
}

TEST_F(GraphJobs, KeepPassesOverImagesPagesAndTheirRows) {
  put("in/dark.png", flat(10));
  put_stack("in/s.tif", {flat(200), flat(20), flat(100)});
  EXPECT_EQ(succeeds("save:all/,keep:mean:min=100 in -o out/ --table -"),
            "input,page,mean\nin/s.tif,0,200\nin/s.tif,2,100\n");
  EXPECT_THAT(files("all"), ElementsAre("dark.png", "s.tif"));
  EXPECT_THAT(files("out"), ElementsAre("s.tif"));
  EXPECT_TRUE(same_pixels(pixels("out/s.tif", 1), flat(100)));
  EXPECT_EQ(succeeds("keep:mean:min=250 in/dark.png --table -"), "input,mean\n");
}

TEST_F(GraphJobs, RawUnitsAreTheFilesOwn) {
  cv::Mat deep = flat(1000, CV_16UC1);
  deep.row(0) = 1001;
  deep.row(1) = 1001;
  deep.row(2) = 1001;
  put("deep.png", deep);
  EXPECT_EQ(succeeds("measure:max,depth:16,threshold:1000,measure:nonzero deep.png --units raw --table -"),
            "input,max,nonzero\ndeep.png,1001,0.5\n");
  folder.write("ten.pgm", std::string("P5 2 1 1023\n\x01\xf4\x01\xf5", 16));
  EXPECT_EQ(succeeds("threshold:500,measure:max/nonzero ten.pgm --units raw --table -"),
            "input,max,nonzero\nten.pgm,1023,0.5\n");
  EXPECT_THAT(refused("threshold:1024 ten.pgm --units raw --discard"), HasSubstr("0..1023"));
}

TEST_F(GraphJobs, NoPagesFurtherPictureIsOverwritten) {
  put_stack("s.tif", {flat(1), flat(2), flat(3)});
  succeeds("copy s.tif -o o/{page}.png");
  put("o/8x6.png", flat(4));
  EXPECT_THAT(refused("add:o/{page}.png,project s.tif -o o/2.png"), HasSubstr("reads too"));
  EXPECT_THAT(refused("add:o/{width}x{height}.png s.tif -o o/8x6.png"), HasSubstr("reads too"));
}

TEST_F(GraphJobs, AProjectionHasTotalsOfItsOwn) {
  put_stack("s.tif", {flat(10), flat(30)});
  const auto totals = [&](const std::string& chain) {
    return nlohmann::json::parse(succeeds(chain + " s.tif --discard --json")).at("totals");
  };
  const nlohmann::json both = totals("measure:mean,project:max,measure:mean");
  EXPECT_EQ(both.at("mean"), 20);
  EXPECT_EQ(both.at("projected").at("mean"), 30);
  EXPECT_EQ(totals("project:max,measure:mean").at("mean"), 30);
}

TEST_F(GraphJobs, AnEarlierTableIsNotLostInSilence) {
  folder.write("in/a.png", "no image");
  folder.write("t.csv", "earlier");
  EXPECT_EQ(cvocl("measure:mean in --table t.csv").status, 1);
  EXPECT_EQ(read_file(folder / "t.csv"), "earlier");
  put("in/a.png", flat(1));
  EXPECT_THAT(cvocl("measure:mean in --table t.csv --shard 1/2").err, HasSubstr("put {shard} into its name"));
  EXPECT_EQ(cvocl("measure:mean in --table t{shard}.csv --shard 1/2 -q").err, "");
}

TEST_F(GraphJobs, PagesAreCountedAsTheyAreWritten) {
  put_stack("s.tif", {flat(10), flat(30), flat(40)});
  for (const auto& [output, pages] : {std::pair{"k.tif", 2}, {"k{page}.png", 2}, {"k.png", 1}}) {
    const auto summary =
        nlohmann::json::parse(succeeds(fmt::format("keep:mean:min=20 s.tif --json -o {}", output)));
    EXPECT_EQ(summary.at("files").at(0).at("pages"), pages) << output;
  }
}

TEST_F(GraphJobs, SlipsInNamesAreNamed) {
  put("a.png", flat(1));
  succeeds("each:s=0.5/1.5,blur:{s} a.png -o o/{name}-{s}");
  EXPECT_THAT(files("o"), ElementsAre("a-0.5.png", "a-1.5.png"));
  EXPECT_THAT(refused("copy a.png -o {frame:0100}.png"), HasSubstr("at most three digits"));
  EXPECT_THAT(cvocl("copy a.png -o {nme}.png").err, HasSubstr("Did you mean \"name\"?"));
  EXPECT_THAT(refused("blur,as:x,add:x a.png -o b.png"), HasSubstr("the branch is written @x"));
}

}  // namespace
}  // namespace cvocl::test

#include <csignal>
#include <opencv2/core.hpp>

#include "core/test_picture.hpp"
#include "io/still.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "video/fixtures.hpp"

namespace cvocl::test {
namespace {

const std::string kPicture = "-f lavfi -i testsrc2=size=96x64:rate=30000/1001:duration=1 ";
const std::string kSound = "-f lavfi -i sine=duration=1 ";

class Video : public VideoTest {
 protected:
  /// As a player shows it.
  cv::Mat first_frame(const std::string& file) const {
    ffmpeg("-i " + file + " -frames:v 1 -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 frame.png");
    return read_still(folder / "frame.png").pixels;
  }

  std::string checksums(const std::string& file, const std::string& how) const {
    return ffmpeg("-i " + file + " " + how + " -f md5 -");
  }

  void cut_in_half(const std::string& file) const {
    const std::string bytes = read_file(folder / file);
    folder.write(file, bytes.substr(0, bytes.size() / 2));
  }
};

TEST_F(Video, CopiesSoundBitForBitAndKeepsUnevenTimestamps) {
  ffmpeg(kPicture + kSound + "-vf select=lt(n\\,8)+not(mod(n\\,3)) -vsync vfr -metadata title=Pier in.mp4");
  succeeds("blur in.mp4");
  EXPECT_EQ(times("in.blur.mp4"), times("in.mp4"));
  EXPECT_EQ(probe("in.blur.mp4", "packet=pts_time", "a"), probe("in.mp4", "packet=pts_time", "a"));
  EXPECT_EQ(checksums("in.blur.mp4", "-vn -c copy"), checksums("in.mp4", "-vn -c copy"));
  EXPECT_EQ(probe("in.blur.mp4", "stream=codec_name,pix_fmt:format_tags=title"), "h264\nyuv420p\nPier\n");
  EXPECT_FALSE(exists("in.blur.partial.mp4"));
}

TEST_F(Video, ALimitEndsTheSoundWithThePicture) {
  ffmpeg(kPicture + kSound + "in.mp4");
  succeeds("blur in.mp4 --duration 0.5 -o out.mp4");
  EXPECT_EQ(count_frames("out.mp4"), 15);
  EXPECT_NEAR(std::stod(probe("out.mp4", "stream=duration", "a")), 0.5, 0.03);
}

TEST_F(Video, ConvertsTracksThatTheContainerCannotHoldOrRefuses) {
  folder.write("lines.srt", "1\n00:00:00,200 --> 00:00:00,700\nHello\n\n");
  ffmpeg(kPicture + kSound + "-i lines.srt -c:a pcm_s16le -c:s srt in.mkv");
  for (const std::string output : {"out.mp4", "out.webm"}) {
    EXPECT_THAT(succeeds("invert in.mkv -o " + output), HasSubstr("track 1 (audio, pcm_s16le) is converted"));
    EXPECT_THAT(ffmpeg("-i " + output + " -f srt -"), AllOf(HasSubstr("00:00:00,2"), HasSubstr("Hello")));
    EXPECT_NEAR(ffmpeg("-i " + output + " -ar 8000 -f u8 -").size(), 8000, 250);
  }
  EXPECT_EQ(succeeds("invert in.mkv -o out.mkv"), "");
  EXPECT_EQ(probe("out.mkv", "stream=codec_name", "s"), "subrip\n");
  const Outcome refused = cvocl("invert in.mkv -o out.avi");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("cannot hold track 2 (subtitle, subrip)"));
  EXPECT_FALSE(exists("out.avi") || exists("out.partial.avi"));
}

TEST_F(Video, TurnsAPhoneVideoBeforeFilteringAndKeepsItsPixelAspect) {
  ffmpeg(kPicture + "-vf setsar=4/3 -frames:v 2 flat.mp4");
  std::string bytes = read_file(folder / "flat.mp4");
  const auto with_matrix = [&](std::array<int, 4> corner) {
    const std::size_t matrix = bytes.find("tkhd") + 44;
    for (int i = 0; i < 4; ++i) {
      bytes.replace(matrix + 4 * (i + i / 2), 2,
                    {static_cast<char>(corner[i] >> 8), static_cast<char>(corner[i])});
    }
    folder.write("in.mp4", bytes);
  };
  for (const std::array<int, 4> corner :
       {std::array{0, 1, -1, 0}, {0, -1, 1, 0}, {-1, 0, 0, 1}, {0, 1, 1, 0}}) {
    with_matrix(corner);
    succeeds("crop:0:0:40:60 in.mp4 -o out.mkv --quality 100");
    // FFmpeg 4 would not mirror it.
    cv::Mat upright = first_frame("flat.mp4");
    if (corner[0] == 0) upright = cv::Mat(upright.t());
    if (corner[0] + corner[2] < 0) cv::flip(upright, upright, 1);
    if (corner[1] + corner[3] < 0) cv::flip(upright, upright, 0);
    const cv::Mat expected = upright(cv::Rect(0, 0, 40, 60));
    EXPECT_LT(cv::norm(first_frame("out.mkv"), expected, cv::NORM_L1) / (3 * 40 * 60), 10);
    EXPECT_EQ(probe("out.mkv", "stream=sample_aspect_ratio"), corner[0] == 0 ? "3:4\n" : "4:3\n");
  }
}

TEST_F(Video, KeepsColoursTagsAndDepth) {
  const std::string tags = "stream=pix_fmt,color_range,color_space,color_transfer,color_primaries";
  for (const std::string kind : {"bt709,format=yuv420p -colorspace bt709 -color_range tv",
                                 "bt709:out_range=pc,format=yuv420p -colorspace bt709 -color_range pc",
                                 "bt2020,format=yuv420p10,setparams=colorspace=bt2020nc:color_primaries="
                                 "bt2020:color_trc=arib-std-b67"}) {
    ffmpeg("-f lavfi -i color=0xc82828:size=64x48,format=rgb24 -frames:v 2 -vf scale=out_color_matrix=" +
           kind + " in.mp4");
    succeeds("blur in.mp4 -o out.mp4");
    succeeds("blur in.mp4 -o seen.png");
    const cv::Mat red(48, 64, CV_8UC3, cv::Scalar(200, 40, 40));
    EXPECT_EQ(probe("out.mp4", tags), probe("in.mp4", tags));
    EXPECT_TRUE(same_pixels(first_frame("out.mp4"), red, {3})) << kind;
    EXPECT_TRUE(same_pixels(first_frame("seen.png"), red, {3})) << kind;
  }
}

TEST_F(Video, LosslessOutputHoldsTheFiltersOwnPixelsAtOddSizes) {
  const cv::Mat picture = test_picture({61, 41, 3});
  write_still(folder / "in.png", picture);
  ffmpeg("-i in.png -c:v ffv1 in.mkv");
  for (const std::string output :
       {"out.mp4 --quality 100", "out.mkv --codec ffv1", "out.webm --quality 100"}) {
    EXPECT_EQ(succeeds("blur in.mkv -o " + output), "");
    EXPECT_TRUE(same_pixels(first_frame(words(output)[0]), apply("blur", picture, Backend::cpu))) << output;
  }
  EXPECT_THAT(succeeds("blur in.mkv -o out.mp4"), HasSubstr("61x41 is padded to 62x42"));
  EXPECT_EQ(first_frame("out.mp4").size(), cv::Size(62, 42));
}

TEST_F(Video, TransparencyIsKeptOrGoesOnTheBackground) {
  write_still(folder / "in.png", cv::Mat(32, 32, CV_8UC4, cv::Scalar(200, 0, 0, 0)));
  ffmpeg("-i in.png -c:v ffv1 in.mkv");
  succeeds("flip:h in.mkv -o out.mkv --codec ffv1");
  EXPECT_EQ(probe("out.mkv", "stream=pix_fmt"), "bgra\n");
  EXPECT_THAT(succeeds("flip:h in.mkv -o out.mp4 --background 0,0,200"), HasSubstr("no transparency"));
  EXPECT_TRUE(same_pixels(first_frame("out.mp4"), cv::Mat(32, 32, CV_8UC3, cv::Scalar(0, 0, 200)), {3}));
}

TEST_F(Video, Y4mGoesThroughPipesAndEveryBackendGivesTheSameBytes) {
  const std::string stream = ffmpeg(kPicture + "-f yuv4mpegpipe -");
  const auto piped = [&](const std::string& arguments) {
    const Outcome outcome =
        Process({"sh", "-c", "cat | \"$0\" " + arguments + " | cat", cvocl_path()}, {.input = stream}).wait();
    EXPECT_THAT(outcome.err, HasSubstr("30 frames")) << outcome;
    return outcome.out;
  };
  const auto frames_of = [](const std::string& y4m) { return y4m.substr(y4m.find('\n')); };
  EXPECT_TRUE(frames_of(piped("copy -")) == frames_of(stream));
  const std::string on_cpu = piped("invert - -o - --backend cpu");
  EXPECT_FALSE(frames_of(on_cpu) == frames_of(stream));
  EXPECT_TRUE(piped("invert - --backend umat") == on_cpu);
  EXPECT_TRUE(piped("invert - --backend tuned --strict") == on_cpu);
}

TEST_F(Video, AFileThatIsCutShortFailsAndLeavesOnlyAPartialOne) {
  for (const std::string name : {"in.mp4", "in.mkv", "in.avi", "in.y4m"}) {
    const std::string options = kPicture + "-frames:v 29 -movflags faststart ";
    ffmpeg(options + name);
    cut_in_half(name);
    folder.write("out.mp4", "earlier");
    const Outcome outcome = cvocl("blur " + name + " -o out.mp4");
    EXPECT_EQ(outcome.status, 1) << name << outcome;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(name), HasSubstr("cut short"), HasSubstr("out.partial.mp4")));
    EXPECT_EQ(read_file(folder / "out.mp4"), "earlier");
    EXPECT_GT(count_frames("out.partial.mp4"), 0);
  }
  EXPECT_THAT(cvocl("blur out.partial.mp4 -o out.mp4").err, HasSubstr("that is an input"));
}

TEST_F(Video, AFullDiskFailsAndWhatFittedPlays) {
  const Outcome outcome =
      Process(words("prlimit --fsize=200000 " + cvocl_path() +
                    " copy test:160x120 --frames 100 --codec mjpeg --quality 99 -o out.mp4"),
              {.folder = folder.path()})
          .wait();
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("cannot write out.mp4: File too large"));
  EXPECT_FALSE(exists("out.mp4"));
  EXPECT_GT(count_frames("out.partial.mp4"), 3);
  EXPECT_THAT(cvocl("copy test:64x64 --frames 3 -o /dev/full").err, HasSubstr("No space left"));
}

TEST_F(Video, CtrlCLeavesAFilePartialAndFinishesARecording) {
  const auto interrupted = [&](const std::string& arguments, const std::string& partial) {
    Process process(words(cvocl_path() + " copy test:640x480 --no-opencl --codec mjpeg " + arguments),
                    {.folder = folder.path()});
    // Only frames make it this large.
    EXPECT_TRUE(
        eventually([&] { return exists(partial) && std::filesystem::file_size(folder / partial) > 30000; }));
    process.send(SIGINT);
    return process.wait();
  };
  EXPECT_EQ(interrupted("--frames 10000000 -o long.mp4", "long.partial.mp4").status, 130);
  EXPECT_FALSE(exists("long.mp4"));
  EXPECT_GT(count_frames("long.partial.mp4"), 0);
  EXPECT_EQ(interrupted("--realtime -o live.mp4", "live.partial.mp4").status, 0);
  EXPECT_FALSE(exists("live.partial.mp4"));
  EXPECT_GT(count_frames("live.mp4"), 0);
}

TEST_F(Video, AFoldersVideosAreFilteredWithItsImages) {
  write_still(folder / "in/a.png", test_picture({16, 16, 3}));
  ffmpeg(kPicture + "-frames:v 3 file:in/b:[1]%d.MOV");
  folder.write("in/broken.mp4", "no video");
  folder.write("in/script.ts", "let a = 1;");
  const Outcome outcome = cvocl("invert in -o out --format webp");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("2 done, 1 skipped, 1 failed"));
  EXPECT_THAT(outcome.err, HasSubstr("in/broken.mp4"));
  EXPECT_TRUE(exists("out/a.webp"));
  EXPECT_EQ(count_frames("file:out/b:[1]%d.MOV"), 3);
}

TEST_F(Video, CompareReplaysTheFramesThroughEachBackend) {
  ffmpeg(kPicture + "in.mp4");
  const Outcome outcome = cvocl("invert in.mp4 --compare --frames 4 --runs 3 --json");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("\"frames\": 4"), HasSubstr("\"max_diff\": 0"), HasSubstr("\"total_ms\"")));
  EXPECT_EQ(std::ranges::count(words(outcome.out), "\"fps\":"), 3);
  EXPECT_EQ(cvocl("invert in.mp4 --compare --frames 2 --runs 1 --against copy").status, 4);
}

TEST_F(Video, MistakesAreNamed) {
  ffmpeg(kPicture + "-frames:v 2 in.mp4");
  for (const auto& [line, status, message] : std::vector<std::tuple<std::string, int, std::string>>{
           {"blur in.mp4 -o in.mp4", 2, "never overwritten"},
           {"blur in.mp4 -o out.xyz", 2, "no video format"},
           {"blur in.mp4 -o out.mp4 --codec nothing", 2, "no video encoder"},
           {"blur in.mp4 -o out.webm --codec h264", 2, "cannot hold h264"},
           {"blur in.mp4 -o out.mp4 --max-pixels 100", 1, "--max-pixels"},
           {"blur in.mp4 --size 640x480", 2, "resize"},
           {"blur missing.mp4", 1, "missing.mp4: No such file"},
           {"blur cam:9999", 1, "no camera at /dev/video9999"},
           {"blur cam:front", 2, "not cam:N"},
           {"blur in.mp4 --show", 1, "no display; write a file with -o"}}) {
    const Outcome outcome = cvocl(line, {{{"DISPLAY", ""}, {"QT_QPA_PLATFORM", ""}}});
    EXPECT_EQ(outcome.status, status) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Video, StillsNeedNoModuleAndVideosSayThatItIsMissing) {
  std::filesystem::copy_file(cvocl_path(), folder / "cvocl");
  const auto alone = [&](const std::string& line) {
    return Process(words(folder / "cvocl " + line), {.folder = folder.path()}).wait();
  };
  EXPECT_EQ(alone("blur test:16x16 -o out.png").status, 0);
  const Outcome outcome = alone("blur test:16x16 -o out.mp4");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cvocl_video.so"), HasSubstr("libavformat")));
}

}  // namespace
}  // namespace cvocl::test

#include <nlohmann/json.hpp>

#include "io/still.hpp"
#include "support/pixels.hpp"
#include "video/fixtures.hpp"

namespace cvocl::test {
namespace {

class Mjpeg : public VideoTest {
 protected:
  void make(const std::string& file, const std::string& format = "yuvj422p") const {
    ffmpeg("-f lavfi -i testsrc2=size=96x64:rate=10:duration=0.6 -c:v mjpeg -pix_fmt " + format + " " + file);
  }

  std::string decoded_on(const std::string& line) const {
    const Outcome outcome = cvocl(line + " --json");
    EXPECT_EQ(outcome.status, 0) << outcome;
    return nlohmann::json::parse(outcome.out).at("decoded_on");
  }

  std::string checksums(const std::string& file) const { return ffmpeg("-i " + file + " -f framemd5 -"); }
};

TEST_F(Mjpeg, FramesHaveThePixelsOfTheirJpegsWhereverTheyAreDecoded) {
  for (const std::string format : {"yuvj420p", "yuvj422p"}) {
    make("in.avi", format);
    ffmpeg("-i in.avi -c copy -start_number 0 %d.jpg");
    EXPECT_EQ(decoded_on("copy in.avi -o device{frame}.png --codec-on device --strict"), "device");
    EXPECT_EQ(decoded_on("copy in.avi -o cpu{frame}.png --no-opencl"), "cpu");
    for (const std::string frame : {"0", "1", "5"}) {
      const cv::Mat expected = read_still(folder / (frame + ".jpg")).pixels;
      EXPECT_TRUE(same_pixels(read_still(folder / ("device" + frame + ".png")).pixels, expected));
      EXPECT_TRUE(same_pixels(read_still(folder / ("cpu" + frame + ".png")).pixels, expected));
    }
  }
}

TEST_F(Mjpeg, AVideoIsTheSameOnTheDeviceAndKeepsItsTimes) {
  make("in.mkv");
  EXPECT_EQ(decoded_on("invert in.mkv -o device.mkv --codec ffv1 --codec-on device"), "device");
  EXPECT_EQ(decoded_on("invert in.mkv -o cpu.mkv --codec ffv1 --backend tuned --codec-on cpu"), "cpu");
  EXPECT_EQ(checksums("device.mkv"), checksums("cpu.mkv"));
  EXPECT_EQ(times("device.mkv"), times("in.mkv"));
}

TEST_F(Mjpeg, AChainThatLooksBackIsDecodedOnTheCpu) {
  make("in.avi");
  EXPECT_EQ(decoded_on("absdiff:@prev in.avi --discard --codec-on device"), "cpu");
  const Outcome strict = cvocl("absdiff:@prev in.avi --discard --codec-on device --strict");
  EXPECT_NE(strict.status, 0);
  EXPECT_THAT(strict.err, HasSubstr("looks back at earlier frames"));
}

TEST_F(Mjpeg, StrictRefusesAVideoThatTheDeviceDoesNotDecode) {
  make("in.avi", "yuv420p -color_range tv -strict -1");
  EXPECT_THAT(cvocl("invert in.avi --discard --codec-on device --strict").err, HasSubstr("of limited range"));
  EXPECT_EQ(decoded_on("invert in.avi --discard --codec-on device"), "cpu");
}

TEST_F(Mjpeg, ADamagedFrameIsPatchedAndSpoilsNoOther) {
  make("in.avi");
  std::string bytes = read_file(folder / "in.avi");
  bytes.replace(bytes.find("\xFF\xDA", bytes.size() * 3 / 4) + 100, 2, "\xFF\xD3");
  folder.write("in.avi", bytes);
  EXPECT_THAT(succeeds("invert in.avi -o device.mkv --codec ffv1 --codec-on device"),
              HasSubstr("damaged frames were patched"));
  succeeds("invert in.avi -o cpu.mkv --codec ffv1 --backend tuned --codec-on cpu");
  EXPECT_EQ(count_frames("device.mkv"), 6);
  EXPECT_EQ(checksums("device.mkv"), checksums("cpu.mkv"));
}

}  // namespace
}  // namespace cvocl::test

"""--start, --end, --loop and --fps."""

import json
import shlex

import numpy as np
from PIL import Image

from footage import LOSSLESS, RATE, FootageTest, evenly_timed, numbered, sweep
from support import ROOT

OPEN_GOP = "-c:v", "libx264", "-x264-params", "keyint=12:open-gop=1:bframes=3:b-adapt=0:scenecut=0"


class Ranges(FootageTest):
    def test_every_container_is_cut_to_the_frame(self):
        self.ffmpeg(*numbered(8), *sweep(8), *OPEN_GOP, "in.mp4")
        self.ffmpeg("-i", "in.mp4", "-c", "copy", *evenly_timed(), "in.mkv",
                    "-c", "copy", "-output_ts_offset", 500, "in.ts",
                    "-c:v", "mpeg2video", "-bf", 2, "in.mpg", "-c:v", "mpeg4", "-bf", 2, "in.avi", "in.y4m",
                    "-c:v", "copy", "in.h264", "in.gif")
        for name in "in.mp4 in.mkv in.ts in.mpg in.avi in.y4m in.h264 in.gif".split():
            with self.subTest(name):
                self.convert("copy", name, "--start", "0:06.68", "--end", 7.21, "-o", "out.nut")
                self.assertEqual(self.numbers("out.nut"), list(range(167, 181)))
        self.convert("copy", "-", "--start", 6.66, "--duration", 0.5, "-o", "out.mp4",
                     piped=self.bytes_of("in.ts"))
        self.assertEqual(self.numbers("out.mp4"), list(range(167, 179)))
        np.testing.assert_allclose(self.times("out.mp4"), np.arange(12) / 25, atol=1e-6)

    def test_what_comes_before_the_range_is_not_decoded(self):
        self.ffmpeg(*numbered(8), "-g", 10, "in.mp4")
        packets = self.probe("in.mp4", "-show_packets")["packets"]
        damaged = bytearray(self.bytes_of("in.mp4"))
        for packet in packets[30:80]:
            start, size = int(packet["pos"]), int(packet["size"])
            damaged[start:start + size] = b"\xff" * size
        (self.folder / "in.mp4").write_bytes(damaged)
        self.assertIn("damaged", self.convert("copy", "in.mp4", "-o", "out.mp4"))
        self.assertEqual(self.convert("copy", "in.mp4", "--start", 7, "-o", "out.mp4"), "")
        self.assertEqual(self.numbers("out.mp4"), list(range(175, 200)))

    def test_sound_is_cut_to_the_sample(self):
        self.ffmpeg(*numbered(7), *sweep(7), "-g", 25, "aac.mp4")
        self.ffmpeg("-i", "aac.mp4", "-c:v", "copy", "-c:a", "pcm_s16le", "pcm.mov")
        for name, output, codec in (("aac.mp4", "out.mp4", "aac"), ("aac.mp4", "out.mkv", "flac"),
                                    ("aac.mp4", "out.webm", "opus"), ("pcm.mov", "out.mkv", "pcm_s16le"),
                                    ("pcm.mov", "out.mp4", "aac")):
            with self.subTest(name=name, output=output):
                self.convert("copy", name, "--start", 5.5, "--end", 6.5, "-o", output)
                sound, stream = self.sound(output), self.streams(output)["audio"]
                self.assertEqual(stream["codec_name"], codec)
                self.assertAlmostEqual(self.sweep_time(sound, 0), 5.52, delta=1.5 / RATE)
                # FFmpeg 5 decodes all of an MP4's last packet, whatever the edit list says.
                self.assertAlmostEqual(float(stream.get("duration", len(sound) / RATE)), 1, delta=1e-3)

    def test_uneven_frames_keep_their_spacing(self):
        self.ffmpeg(*numbered(6), "-vf", "select='lt(mod(n,10),3)'", "-vsync", "vfr", *OPEN_GOP, "in.mp4")
        self.convert("copy", "in.mp4", "--start", 4.05, "--end", 4.85, "-o", "out.mkv")
        kept = [102, 110, 111, 112, 120, 121]
        self.assertEqual(self.numbers("out.mkv"), kept)
        np.testing.assert_allclose(self.times("out.mkv"), (np.array(kept) - 102) / 25, atol=1e-6)

    def test_subtitles_and_chapters_are_cut(self):
        lines = (("0,000", "0,500", "before"), ("1,000", "5,400", "first"), ("5,600", "7,000", "second"),
                 ("7,200", "7,500", "after"))
        (self.folder / "in.srt").write_text("".join(
            f"{i + 1}\n00:00:0{start} --> 00:00:0{end}\n{text}\n\n"
            for i, (start, end, text) in enumerate(lines)))
        (self.folder / "chapters.txt").write_text(";FFMETADATA1\n" + "".join(
            f"[CHAPTER]\nTIMEBASE=1/10\nSTART={start}\nEND={end}\ntitle={start}\n"
            for start, end in ((0, 20), (20, 55), (55, 70), (70, 80))))
        self.ffmpeg(*numbered(8), "-i", "in.srt", "-i", "chapters.txt", "-g", 10, "-c:s", "srt", "in.mkv")
        for output in ("out.mkv", "out.mp4"):
            self.convert("copy", "in.mkv", "--start", 5, "--end", 6, "-o", output)
            text = self.ffmpeg("-i", output, "-c:s", "text", "-f", "srt", "-").decode()
            self.assertEqual(text.split(), "1 00:00:00,000 --> 00:00:00,400 first "
                                           "2 00:00:00,600 --> 00:00:01,000 second".split())
            chapters = [(one["tags"]["title"], float(one["start_time"]), float(one["end_time"]))
                        for one in self.probe(output, "-show_chapters")["chapters"]]
            self.assertEqual(chapters, [("20", 0, 0.5), ("55", 0.5, 1)])

    def test_animations_stills_and_comparisons_take_the_range(self):
        self.ffmpeg(*numbered(1), "in.mp4", "in.apng", "-start_number", 0, "in%02d.png")
        pages = [Image.open(self.folder / f"in{number:02}.png") for number in range(25)]
        pages[0].save(self.folder / "in.webp", save_all=True, append_images=pages[1:], duration=40,
                      lossless=True)
        joined = [f"in{number:02}.png" for number in range(25)]
        for inputs in (["in.webp"], ["in.apng"], [*joined, "--fps", 25]):
            self.convert("copy", *inputs, "--start", 0.4, "--end", 0.6, "-o", "out.mp4")
            self.assertEqual(self.numbers("out.mp4"), [10, 11, 12, 13, 14], inputs[0])
            self.assertEqual(self.streams("out.mp4")["video"]["avg_frame_rate"], "25/1")
        self.convert("copy", "in.mp4", "--start", 0.8, "-o", "one.png")
        self.assertEqual(self.numbers("one.png"), [20])
        done = self.cvocl("invert", "in.mp4", "--start", 0.8, "--compare", "--runs", 1, "--json")
        self.assertEqual(json.loads(done.stdout)["frames"], 5)

    def test_a_range_without_frames_is_refused(self):
        self.ffmpeg(*numbered(1), "in.mp4", "-frames:v", 1, "in.png")
        for words, message in (("in.mp4 --start 1:30", "from --start 90: it ends at 1 s"),
                               ("in.mp4 --start 0.41 --end 0.43", "the next does at 0.44 s"),
                               ("in.mp4 --start 2 --end 1", "--end 1 is not after --start 2"),
                               ("in.mp4 --start 1:75", "such as 2.5, 90s, 1:30"),
                               ("in.png --start 1", "is a still")):
            self.assertIn(message, self.refusal("copy", *words.split(), "-o", "out.mp4"))
        self.assertEqual(list(self.folder.glob("out*")), [])


class Loops(FootageTest):
    def test_laps_follow_each_other_with_their_sound(self):
        self.ffmpeg(*numbered(1), *sweep(1), "in.mp4", "in.ts")
        for name, first, count, options in (("in.mp4", 0, 25, ()),
                                            ("in.ts", 5, 15, ("--start", 0.2, "--end", 0.8))):
            with self.subTest(name):
                self.convert("copy", name, "--loop", "--frames", 8 * count, *options, "-o", "out.mp4")
                self.assertEqual(self.numbers("out.mp4"), 8 * list(range(first, first + count)))
                np.testing.assert_allclose(self.times("out.mp4"), np.arange(8 * count) / 25, atol=1e-6)
                # Within half a packet, after seven seams.
                self.assertAlmostEqual(self.sweep_time(self.sound("out.mp4"), 7 * count / 25 + 0.2),
                                       first / 25 + 0.2, delta=0.011)

    def test_the_chains_videos_loop_too(self):
        self.ffmpeg(*numbered(0.2), "short.mp4", "-frames:v", 1, "black.png")
        self.convert("max:short.mp4", "black.png", "--loop", "--fps", 25, "--frames", 12, "-o", "out.mp4")
        self.assertEqual(self.numbers("out.mp4"), [number % 5 for number in range(12)])

    def test_a_file_that_would_never_end_is_refused(self):
        self.ffmpeg(*numbered(0.2), "in.mp4")
        for output in (("-o", "out.mp4"), ("-o", "out{frame}.png"), ("--table", "out.csv")):
            self.assertIn("would never finish", self.refusal("measure:mean", "in.mp4", "--loop", *output))
        self.assertEqual(list(self.folder.glob("out*")), [])


class Rates(FootageTest):
    def test_frames_are_left_out_or_repeated(self):
        self.ffmpeg(*numbered(1), *sweep(1), *evenly_timed(), "in.mkv")
        for rate in (10, 25, 60):
            self.convert("copy", "in.mkv", "--fps", rate, "-o", "out.mp4")
            self.assertEqual(self.numbers("out.mp4"), [slot * 25 // rate for slot in range(rate)])
            self.assertEqual(self.streams("out.mp4")["video"]["avg_frame_rate"], f"{rate}/1")

    def test_numbered_frames_hold_every_bit_and_the_rate_is_told(self):
        self.ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x48:r=30000/1001:d=0.4", "-pix_fmt", "gbrp",
                    "-c:v", "libx264rgb", "in.mkv")
        told = self.cvocl("copy", "in.mkv", "-o", "frames/{frame}.png", "--no-opencl").stdout
        self.assertIn("to be joined with --fps 30000/1001", told)
        self.convert("copy", "frames/", "--fps", "30000/1001", *LOSSLESS, "-o", "out.mp4")
        np.testing.assert_array_equal(self.frames("out.mp4", (64, 48)), self.frames("in.mkv", (64, 48)))
        self.assertEqual(self.streams("out.mp4")["video"]["avg_frame_rate"], "30000/1001")


class Recipes(FootageTest):
    def follow(self, ending):
        """Runs the page's command that has this ending."""
        page = (ROOT / "docs/recipes.md").read_text()
        (line,) = [line for line in page.splitlines() if line.startswith("cvocl ") and line.endswith(ending)]
        return self.convert(*shlex.split(line)[1:])

    def test_a_phones_hdr_clip_is_cut_as_bt709_or_as_a_gif(self):
        self.ffmpeg(*numbered(5, "30"), *sweep(5), "-pix_fmt", "yuv420p10le", "-vf",
                    "transpose=cclock,"
                    "setparams=color_primaries=bt2020:color_trc=arib-std-b67:colorspace=bt2020nc",
                    "lying.mov")
        self.mark_as_turned("lying.mov", 270, "phone.mov")
        self.assertEqual(self.follow("-o clip.mp4"), "")
        self.assertEqual(self.numbers("clip.mp4"), list(range(75, 120)))
        streams = self.streams("clip.mp4")
        for key in ("color_space", "color_transfer", "color_primaries"):
            self.assertEqual(streams["video"][key], "bt709")
        self.assertEqual((streams["video"]["pix_fmt"], streams["audio"]["duration"]), ("yuv420p", "1.500000"))
        self.assertAlmostEqual(self.sweep_time(self.sound("clip.mp4"), 0), 2.5, delta=1.5 / RATE)
        self.assertNotIn("HDR", self.follow("-o clip.gif"))
        self.assertEqual(self.numbers("clip.gif"), list(range(75, 120, 2)))

    def test_a_video_goes_to_numbered_frames_and_back(self):
        self.ffmpeg(*numbered(0.4, "30000/1001"), "holiday.mp4")
        self.follow(".png'")
        self.follow("-o again.mp4")
        self.assertEqual(self.numbers("again.mp4"), list(range(12)))
        np.testing.assert_array_equal(self.times("again.mp4"), self.times("holiday.mp4"))

"""Videos of unusual kinds come out as FFmpeg reads them."""

import io
import re

import numpy as np
from PIL import Image

from footage import LOSSLESS, RATE, FootageTest, numbered, sweep
from support import CVOCL, photograph


class Tracks(FootageTest):
    def test_joined_recordings_go_on_without_a_gap_and_in_step(self):
        self.ffmpeg(*numbered(0.8), *sweep(0.8), "-c:a", "aac", "a.ts", "-c:a", "aac",
                    "-output_ts_offset", 900, "late.ts", "-c:v", "mpeg2video", "-bf", 2, "-ar", RATE, "a.mpg")
        for parts in (["a.ts"] * 5, ["a.ts", "late.ts", "a.ts"], ["a.mpg"] * 3):
            with self.subTest(parts):
                name = "in" + parts[0][parts[0].index("."):]
                (self.folder / name).write_bytes(self.bytes_of(*parts))
                self.convert("copy", name, "-o", "out.mp4")
                self.assertEqual(self.numbers("out.mp4"), len(parts) * list(range(20)))
                times = self.times("out.mp4")
                np.testing.assert_allclose(np.diff(times), 0.04, atol=1e-4)
                sound = self.sound("out.mp4")
                self.assertAlmostEqual(len(sound) / RATE, 0.8 * len(parts), delta=0.06)
                self.assertAlmostEqual(self.sweep_time(sound, times[-15]), 0.2, delta=0.013)
                self.convert("copy", name, "--start", 2, "--frames", 3, "-o", "out.mp4")
                self.assertEqual(self.numbers("out.mp4"), [10, 11, 12])

    def test_unlike_recordings_say_what_they_lose_by_being_joined(self):
        self.ffmpeg(*numbered(0.8), *sweep(0.8), "-c:a", "aac", "a.ts", "-c:a", "aac", "-ac", 2, "stereo.ts",
                    "-c:a", "aac", "-mpegts_start_pid", 512, "other.ts")
        for parts, loss in ((["a.ts", "stereo.ts"], "sound changes"), (["a.ts", "other.ts"], "left out"),
                            (["a.ts"] * 12 + ["other.ts"], "left out")):
            with self.subTest(parts):
                (self.folder / "in.ts").write_bytes(self.bytes_of(*parts))
                self.assertIn(loss, self.convert("copy", "in.ts", "-o", "out.mp4"))
                piped = self.bytes_of("in.ts")
                self.assertIn(loss, self.convert("copy", "-", "-o", "out.mkv", piped=piped))

    def test_a_track_that_is_listed_and_never_sent_is_left_out(self):
        self.ffmpeg(*numbered(0.4), *sweep(0.4), "-map", 0, "-map", 1, "-map", 1, "-c:a", "aac", "a.ts")
        packets = np.frombuffer(self.bytes_of("a.ts"), np.uint8).reshape(-1, 188)
        is_second_sound = (packets[:, 1] & 31 == 1) & (packets[:, 2] == 2)
        (self.folder / "in.ts").write_bytes(packets[~is_second_sound].tobytes())
        for name in ("out.mp4", "out.mkv", "out.webm"):
            self.assertIn("track 2 (audio, aac) is left out", self.convert("copy", "in.ts", "-o", name))
            self.assertEqual(self.numbers(name), list(range(10)))
            self.assertAlmostEqual(len(self.sound(name)) / RATE, 0.4, delta=0.06)

    def test_sound_far_from_the_picture_is_all_kept(self):
        # More than waits in memory, both before the picture and after it.
        self.ffmpeg("-itsoffset", 15, *numbered(0.2), "-f", "lavfi", "-i", "anoisesrc=d=30:r=96000", "-ac", 2,
                    "-vsync", "passthrough", "-c:a", "pcm_s16le", "in.mkv")
        self.convert("save:also.mkv", "in.mkv", "-o", "out.mkv")
        sums = {self.ffmpeg("-i", name, "-vn", "-c", "copy", "-f", "md5", "-")
                for name in ("in.mkv", "out.mkv", "also.mkv")}
        self.assertEqual(len(sums), 1)

    def test_each_channel_keeps_its_place_in_webm(self):
        for given, written, places in (("3.0", "3.0", "FL FR FC"), ("quad", "quad", "FL FR BL BR"),
                                       ("2.1", "5.1", "FL FR - LFE - -"), ("4.0", "6.1", "FL FR FC - BC - -"),
                                       ("5.0", "5.0", "FL FR FC BL BR"),
                                       ("5.1(side)", "5.1", "FL FR FC LFE SL SR"), (None, "quad", "0 1 2 3")):
            with self.subTest(given):
                places = places.split()
                pitches = {name: 90 if name == "LFE" else 400 + 200 * i
                           for i, name in enumerate(places) if name != "-"}
                tones = "|".join(f"0.3*sin(2*PI*{pitch}*t)" for pitch in pitches.values())
                self.ffmpeg(*numbered(0.4), "-f", "lavfi", "-i",
                            f"aevalsrc={tones}:c={given or 'quad'}:d=0.4",
                            "-c:a", "flac" if given else "pcm_s16le", "in.mkv")
                self.convert("copy", "in.mkv", "-o", "out.webm")
                self.assertEqual(self.streams("out.webm")["audio"]["channel_layout"], written)
                spectra = abs(np.fft.rfft(self.sound("out.webm", len(places))[4800:14400], axis=0))
                self.assertEqual([5 * int(one.argmax()) if one.max() > 500 else None for one in spectra.T],
                                 [pitches.get(name) for name in places])

    def test_a_dvd_keeps_its_frames_shape_and_sound(self):
        for name, sound, codec in (("in.mpg", "ac3", "ac3"), ("in.vob", "pcm_dvd", "flac")):
            self.ffmpeg(*numbered(2, "30000/1001"), *sweep(2), "-target", "ntsc-dvd", "-s", "64x16", "-bf", 2,
                        "-aspect", "16:9", "-c:a", sound, name)
            source = self.streams(name)["video"]
            for output in ("out.mkv", "out.mp4", "out.mpg"):
                with self.subTest(name=name, output=output):
                    self.assertNotIn("nav", self.convert("copy", name, "-o", output))
                    self.assertEqual(self.numbers(output), list(range(60)))
                    self.assertEqual(self.streams(output)["video"]["sample_aspect_ratio"],
                                     source["sample_aspect_ratio"])
                    self.assertAlmostEqual(len(self.sound(output)) / RATE, 2, delta=0.04)
            np.testing.assert_allclose(np.diff(self.times("out.mp4")), 1001 / 30000, atol=1e-4)
            self.assertEqual(self.streams("out.mkv")["audio"]["codec_name"], codec)
            np.testing.assert_array_equal(self.sound("out.mkv"), self.sound(name))

    def test_pulldown_keeps_the_films_frames_and_length(self):
        self.ffmpeg(*numbered(2, "30000/1001"), "-frames:v", 48, "-c:v", "mpeg2video", "-flags", "+ildct",
                    "in.m2v")
        stream = bytearray(self.bytes_of("in.m2v"))
        # Each picture's coding extension says: progressive, which field is first, and if it is repeated.
        for number, found in enumerate(re.finditer(rb"\0\0\x01\xb5[\x80-\x8f]", stream)):
            at = found.end() + 2
            stream[at] = stream[at] & ~0x82 | (0x82, 0, 0x02, 0x80)[number % 4]
            stream[at + 1] |= 0x80
        (self.folder / "in.m2v").write_bytes(stream)
        self.ffmpeg("-fflags", "+genpts", "-i", "in.m2v", "-c", "copy", "-f", "dvd", "in.mpg")
        self.convert("copy", "in.mpg", "-o", "out.mp4")
        self.assertEqual(self.numbers("out.mp4"), list(range(48)))
        np.testing.assert_allclose(self.times("out.mp4"), np.arange(48) * 1001 / 24000, atol=0.02)


class Pictures(FootageTest):
    def test_the_field_order_follows_the_rows(self):
        self.ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x48:r=50:d=0.2", "-vf", "tinterlace=interleave_top",
                    "-flags", "+ildct+ilme", "-top", 1, "in.mp4")
        self.mark_as_turned("in.mp4", 180, "turned.mp4")
        top, bottom, none = (1, 1), (1, 0), (0, 0)
        for chain, name, fields in (("flip:h", "in.mp4", top), ("flip:v", "in.mp4", bottom),
                                    ("rotate:180", "in.mp4", bottom), ("flip:v,blur,flip:v", "in.mp4", top),
                                    ("crop:0:1:64:40", "in.mp4", bottom), ("crop:0:2:64:40", "in.mp4", top),
                                    ("resize:0.5", "in.mp4", none), ("rotate:90", "in.mp4", none),
                                    ("copy", "turned.mp4", bottom), ("flip:v", "turned.mp4", top)):
            self.convert(chain, name, "-o", "out.mp4")
            frames = self.probe("out.mp4", "-show_frames")["frames"]
            self.assertEqual({(frame["interlaced_frame"], frame["top_field_first"]) for frame in frames},
                             {fields}, (chain, name))

    def test_light_levels_stay_among_the_frames(self):
        settings = ("log-level=none:colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc:max-cll=900,400:"
                    "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)")
        self.ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x64:d=0.1", "-pix_fmt", "yuv420p10le",
                    "-c:v", "libx265", "-x265-params", settings, "in.ts")

        def levels(holder):
            # FFmpeg 6.1 lists them twice where the container has them too.
            found = holder.get("side_data_list", [])
            return [data for index, data in enumerate(found)
                    if {"red_x", "max_content"} & data.keys() and data not in found[:index]]

        expected = levels(self.probe("in.ts", "-show_frames")["frames"][0])
        self.assertEqual(len(expected), 2)
        for output in ("out.ts", "out.mp4"):
            self.convert("flip:h", "in.ts", "--codec", "hevc", "-o", output)
            self.assertCountEqual(levels(self.probe(output, "-show_frames")["frames"][0]), expected)
        self.assertCountEqual(levels(self.streams("out.mp4")["video"]), expected)
        self.convert("tonemap", "in.ts", "--codec", "hevc", "-o", "sdr.mp4")
        stream = self.streams("sdr.mp4")["video"]
        self.assertEqual((stream["color_transfer"], stream["pix_fmt"]), ("bt709", "yuv420p"))
        self.assertEqual(levels(stream) + levels(self.probe("sdr.mp4", "-show_frames")["frames"][0]), [])

    def test_palettes_may_change_and_be_transparent(self):
        random = np.random.default_rng(1)
        for number in range(3):
            page = Image.fromarray(random.integers(0, 256, (16, 32), np.uint8), "P")
            page.putpalette(random.bytes(768))
            page.save(self.folder / f"{number}.png",
                      **({"transparency": random.bytes(256)} if number else {}))
        self.ffmpeg("-i", "%d.png", "-c", "copy", "png.mov", "-c:v", "rawvideo", "raw.avi")
        for name in ("png.mov", "raw.avi"):
            for options in ((*LOSSLESS, "-o", "out.mkv"), ("--codec", "png", "-o", "out.mov")):
                self.convert("flip:v", name, "--start", 0.04, *options)
                np.testing.assert_array_equal(self.frames(options[-1], (32, 16), "rgba")[:, ::-1],
                                              self.frames(name, (32, 16), "rgba")[1:])
        self.assertEqual(self.convert("copy", "raw.avi", "-o", "out.mp4"), "")

    def test_transparency_is_missed_only_if_a_frame_has_some(self):
        pages = [Image.new("RGBA", (16, 16), (40 * number, 200, 0, 255)) for number in range(3)]
        for name in ("opaque.gif", "opaque.png", "late.png"):
            if name == "late.png":
                pages[2].putpixel((5, 5), (0, 0, 0, 254))
            pages[0].save(self.folder / name, save_all=True, append_images=pages[1:], duration=40)
        for chain, name, is_lost in (("copy", "opaque.gif", False), ("depth:16", "opaque.png", False),
                                     ("invert", "late.png", True), ("crop:2x2", "late.png", False),
                                     ("chromakey:green", "opaque.gif", True)):
            with self.subTest(chain=chain, name=name):
                self.assertEqual("no transparency" in self.convert(chain, name, "-o", "out.mp4"), is_lost)
        self.convert("copy", "opaque.gif", "-o", "out.mp4")
        np.testing.assert_allclose(self.frames("out.mp4", (16, 16))[:, 8, 8, 0], [0, 40, 80], atol=5)

    def test_frames_say_that_they_lose_the_pixels_shape(self):
        self.ffmpeg(*numbered(0.08), "-aspect", 8, "in.mp4")
        self.assertIn("pixel aspect", self.convert("copy", "in.mp4", "-o", "{frame}.png"))
        self.assertEqual(self.convert("copy", "in.mp4", "-o", "out.gif"), "")

    def test_a_last_jpeg_that_is_cut_short_is_told(self):
        self.ffmpeg(*numbered(0.2), "%d.jpg")
        (self.folder / "cut.mjpeg").write_bytes(self.bytes_of("1.jpg", "2.jpg", "3.jpg")[:-8])
        self.assertIn("cut short", self.cvocl("invert", "cut.mjpeg", "-o", "out.mp4", status=1).stderr)

    def test_all_piped_pictures_are_kept(self):
        self.ffmpeg(*numbered(0.2), "%d.jpg", "%d.png", "%d.ppm", "-pix_fmt", "gray16be", "%d.pgm")
        served = self.ffmpeg(*numbered(0.2), "-f", "mpjpeg", "-")
        self.convert("copy", "-", "--fps", 12, "-o", "out.mp4", piped=served)
        self.assertEqual(self.numbers("out.mp4"), [0, 1, 2, 3, 4])
        for kind in ("jpg", "png", "ppm", "pgm"):
            piped = self.bytes_of(*(f"{number}.{kind}" for number in range(1, 6)))
            self.convert("copy", "-", "--fps", 12, "-o", "out.mp4", piped=piped)
            self.assertEqual(self.numbers("out.mp4"), [0, 1, 2, 3, 4])
            self.assertEqual(self.streams("out.mp4")["video"]["avg_frame_rate"], "12/1")
            self.convert("copy", "-", "-o", kind + "/{frame}.png", piped=piped)
            self.assertEqual(self.numbers(kind + "/%d.png"), [0, 1, 2, 3, 4])
            self.convert("copy", "-", "--frames", 2, "-o", "out.mp4", piped=self.bytes_of(f"3.{kind}"))
            self.assertEqual(self.numbers("out.mp4"), [2, 2])

    def test_a_photographs_preview_or_trailer_is_no_frame(self):
        self.ffmpeg(*numbered(0.2), "%d.jpg")
        exif = Image.Exif()
        exif[271] = "Maker"
        for trailer in (b"", b"\0\0\0\x18ftypmp42" + bytes(99), b"\x01\x0arecordsSEFT"):
            files = []
            for number in (2, 3):
                with Image.open(self.folder / f"{number}.jpg") as image, io.BytesIO() as file:
                    image.save(file, "JPEG" if trailer else "MPO", exif=exif, save_all=not trailer,
                               append_images=[Image.new("RGB", (8, 8))])
                    files.append(file.getvalue() + trailer)
            self.convert("copy", "-", "-o", "out.mp4", piped=b"".join(files))
            self.assertEqual(self.numbers("out.mp4"), [1, 2])
            alone = self.tool(CVOCL, "copy", "-", "--no-opencl", input=files[0]).stdout
            self.assertEqual(alone[:2], b"\xff\xd8")


class Gifs(FootageTest):
    def delays(self, name):
        with Image.open(self.folder / name) as gif:
            return [gif.seek(number) or gif.info["duration"] for number in range(gif.n_frames)]

    def test_it_is_closer_and_smaller_than_with_ffmpegs_palette(self):
        Image.fromarray(photograph(240, 160)).save(self.folder / "photo.png")
        self.ffmpeg("-loop", 1, "-i", "photo.png", "-vf", "crop=160:100:4*n:2*n", "-frames:v", 12,
                    "-c:v", "png", "in.mov")
        self.ffmpeg("-i", "in.mov", "-vf", "split[a][b];[a]palettegen[p];[b][p]paletteuse", "theirs.gif")
        self.convert("copy", "in.mov", "-o", "ours.gif")
        source = self.frames("in.mov", (160, 100)).astype(float)
        ours, theirs = (np.mean((self.frames(name, (160, 100)) - source) ** 2)
                        for name in ("ours.gif", "theirs.gif"))
        self.assertLess(ours, theirs)
        self.assertLess(len(self.bytes_of("ours.gif")), len(self.bytes_of("theirs.gif")))

    def test_few_colours_and_transparency_are_exact(self):
        random = np.random.default_rng(2)
        frames = random.integers(0, 256, (200, 4), np.uint8)[random.integers(0, 200, (4, 90, 120))]
        frames[..., 3] = 255
        frames[1] = frames[0]
        frames[2, :9] = frames[3, -9:] = 0
        for number, frame in enumerate(frames):
            Image.fromarray(frame).save(self.folder / f"{number}.png")
        self.ffmpeg("-i", "%d.png", "-c", "copy", "in.mov")
        self.convert("copy", "in.mov", *LOSSLESS, "-o", "out.gif")
        written = self.frames("out.gif", (120, 90), "rgba")
        np.testing.assert_array_equal(written * (written[..., 3:] // 255), frames)

    def test_delays_add_up_to_the_clips_length(self):
        self.ffmpeg(*numbered(1, "60"), "in.mp4")
        for options, delays in ((("--fps", 30), {30, 40}), (("--fps", 10), {100}), ((), {20})):
            warnings = self.convert("copy", "in.mp4", *options, "-o", "out.gif")
            self.assertEqual((set(self.delays("out.gif")), sum(self.delays("out.gif"))), (delays, 1000))
            self.assertEqual("at most 50 frames" in warnings, not options)

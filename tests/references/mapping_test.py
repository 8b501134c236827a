"""Frames on a device that maps the host's memory, behind tests/fakes/fake_mapping.cpp."""

import json
import os

import cv2
import numpy as np
from PIL import Image

from footage import FootageTest
from support import CVOCL, photograph

CHAIN = "dilate:3"
# No multiple of the 32 pixels that rows are padded to.
WIDTH, HEIGHT = 202, 120
# Anything larger is more than a table or a tally.
SMALL = WIDTH * HEIGHT // 2


def dilated(pixels):
    return cv2.dilate(pixels, np.ones((3, 3)))


class Mapping(FootageTest):
    def setUp(self):
        super().setUp()
        self.pixels = photograph(WIDTH, HEIGHT)

    def watched(self, *words, maps="1", driver=""):
        """Returns the output, and notes the buffers' sizes and offsets, and the large transfers."""
        log = self.folder / "calls"
        log.write_text("")
        preload = f"{os.environ.get('LD_PRELOAD', '')} {CVOCL.parent / 'tests/libfake_mapping.so'}"
        done = self.tool(CVOCL, *words, env={
            **os.environ, "LD_PRELOAD": preload, "FAKE_MAPPING_LOG": str(log), "FAKE_MAPPING": driver,
            "CVOCL_MAP_MEMORY": maps,
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"})
        lines = [line.split() for line in log.read_text().splitlines()]
        self.assertEqual([line for line in lines if line[0] == "fault"], [])
        self.mapped = [(int(line[1]), int(line[2])) for line in lines if line[0] == "map"]
        self.copied = [int(line[1]) for line in lines if line[0] == "copy" and int(line[1]) > SMALL]
        return done.stdout

    def filter(self, *words, **options):
        return self.watched(*words, "--backend", "tuned", "--strict", **options)

    def assert_all_mapped(self, buffers):
        """In whole cache lines from the start of a page, as the drivers of integrated GPUs want."""
        self.assertEqual(self.copied, [])
        self.assertEqual([(size % 64, offset) for size, offset in self.mapped], [(0, 0)] * buffers)

    def test_a_device_maps_if_it_shares_the_hosts_memory(self):
        platforms = json.loads(self.cvocl("devices", "--json").stdout)["platforms"]
        (device,) = (each for platform in platforms for each in platform["devices"] if each["default"])
        self.write("in.tif", self.pixels)
        self.filter(CHAIN, "in.tif", "-o", "out.tif", "--device", device["index"], maps="")
        self.assertEqual(len(self.mapped), 2 if device["unified_memory"] else 0)
        np.testing.assert_array_equal(self.read("out.tif"), dilated(self.pixels))

    def test_another_word_than_0_or_1_is_refused(self):
        self.set_variables(CVOCL_MAP_MEMORY="off")
        done = self.cvocl("invert", "test:64x48", "-o", "no.png", "--backend", "tuned", status=2)
        self.assertIn('CVOCL_MAP_MEMORY cannot be "off"', done.stderr)

    def test_frames_are_copied_on_request_and_for_a_driver_that_refuses(self):
        self.write("in.tif", self.pixels)
        for name, options in (("asked.png", {"maps": "0"}), ("refused.png", {"driver": "refuse"})):
            self.filter(CHAIN, "in.tif", "-o", name, **options)
            self.assertEqual((len(self.mapped), len(self.copied)), (0, 2))
            np.testing.assert_array_equal(self.read(name), dilated(self.pixels))

    def test_a_folder_of_several_sizes(self):
        sizes = [(WIDTH, HEIGHT), (256, 100), (131, 200), (WIDTH, HEIGHT), (64, 400)]
        for index, size in enumerate(sizes):
            self.write(f"in/{index}.tif", photograph(*size))
        self.filter(CHAIN, "in", "-o", "out/")
        self.assert_all_mapped(2 * len(sizes))
        for index, size in enumerate(sizes):
            np.testing.assert_array_equal(self.read(f"out/{index}.tif"), dilated(photograph(*size)))

    def test_several_outputs_in_every_format_are_those_of_copied_frames(self):
        formats = ("png", "ppm", "npy", "webp", "gif", "jpg")
        self.write("in.tif", self.pixels)
        for maps in "01":
            for extension in formats:
                chain = f"{CHAIN},save:{maps}a.{extension},{CHAIN}"
                self.filter(chain, "in.tif", "-o", f"{maps}b.{extension}", maps=maps)
        self.assert_all_mapped(3)
        for name in (f"{output}.{extension}" for output in "ab" for extension in formats):
            self.assertEqual(self.bytes_of("0" + name), self.bytes_of("1" + name), name)

    def test_strips_in_memory_and_in_a_stream(self):
        for pixels, options in ((photograph(1001, 900), ("--max-device-memory", "2M")),
                                (np.tile(photograph(601)[..., 1], (14, 10)), ())):
            report = self.filter(CHAIN, self.write("in.tif", pixels), "-o", "out.tif", "--json", "--encode",
                                 "compression=none", *options)
            strips = json.loads(report)["files"][0]["strips"]
            self.assertGreater(strips, 2)
            self.assertEqual((len(self.mapped), self.copied), (2 * strips, []))
            np.testing.assert_array_equal(self.read("out.tif"), dilated(pixels))

    def test_a_video(self):
        self.ffmpeg("-f", "lavfi", "-i", f"testsrc2=s={WIDTH}x{HEIGHT}:d=0.2,format=yuv420p", "in.y4m")
        self.filter(CHAIN, "in.y4m", "-o", "copied.y4m", maps="0")
        self.assertEqual(len(self.copied), 2 * 5)
        self.filter(CHAIN, "in.y4m", "-o", "mapped.y4m")
        self.assert_all_mapped(2 * 5)
        self.assertEqual(self.bytes_of("mapped.y4m"), self.bytes_of("copied.y4m"))

    def test_pixels_on_their_way_from_and_to_the_jpeg_codec(self):
        pixels = photograph(2 * WIDTH, 2 * HEIGHT)
        Image.fromarray(pixels).save(self.folder / "in.jpg")
        self.write("in.tif", pixels)
        for source, extension in (("in.jpg", "tif"), ("in.tif", "jpg")):
            self.cvocl(CHAIN, source, "-o", f"cpu.{extension}", "--no-opencl")
            self.filter(CHAIN, source, "-o", f"refused.{extension}", "--codec-on", "device", driver="refuse")
            self.assertGreater(max(self.copied), pixels.size)
            self.filter(CHAIN, source, "-o", f"mapped.{extension}", "--codec-on", "device")
            # The codec's check of itself copies its own small pictures.
            self.copied = [size for size in self.copied if size >= pixels.size]
            self.assert_all_mapped(1)
            for name in ("refused", "mapped"):
                self.assertEqual(self.bytes_of(f"{name}.{extension}"), self.bytes_of(f"cpu.{extension}"))

    def test_timings_say_whether_memory_is_mapped(self):
        self.write("in.tif", self.pixels)
        for maps in "01":
            report = json.loads(self.watched(CHAIN, "in.tif", "--compare", "--runs", 2, "--json", maps=maps))
            rows = [report["backends"][name]["memory_mapped"] for name in ("umat", "tuned")]
            self.assertEqual(rows, [False, maps == "1"])
        self.assertIn(b"maps each frame", self.watched("bench", CHAIN, "--sizes", "64x64"))

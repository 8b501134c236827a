"""Names that meet, links, damaged caches, too little memory, and text that a terminal would obey."""

import json
import os
import resource
import subprocess
import time
import unittest

from PIL import Image

from support import CVOCL, ProgramTest


class SafetyTest(ProgramTest):
    def picture(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (16, 16), 40).save(self.folder / name)

    def invert(self, *arguments, status=0):
        return self.cvocl("invert", *arguments, "--no-opencl", status=status)


class Names(SafetyTest):
    def test_links_to_what_the_job_will_make_collide(self):
        for name in ("in/a.png", "in/b.png", "in/x/a.png", "in/y/a.png"):
            self.picture(name)
        (self.folder / "out").mkdir()
        for link, target in (("b.png", "a.png"), ("y", "x")):
            (self.folder / "out" / link).symlink_to(target)
            self.assertIn("would both be written", self.invert("in", "-o", "out/", status=2).stderr)
            (self.folder / "out" / link).unlink()

    def test_a_job_resumes_among_its_own_outputs(self):
        for folder, options, ending in (("p", ["-o", "p/", "--format", "tif"], ".tif"),
                                        ("q", ["-o", "q/{name}-x.png"], "-x.png")):
            self.picture(f"{folder}/a.png")
            self.picture(f"{folder}/b.png")
            self.invert(folder, *options)
            (self.folder / folder / f"b{ending}").unlink()
            self.invert(folder, *options, status=2)
            self.assertIn("1 done, 2 skipped", self.invert(folder, *options, "--skip-existing").stdout)
            self.assertEqual(set(os.listdir(self.folder / folder)),
                             {"a.png", "b.png", f"a{ending}", f"b{ending}"})

    def test_the_longest_names_of_videos_stay_apart(self):
        self.invert("test:16x16", "--frames", 2, "-o", "in.mkv")
        stem = "é" * 125
        self.cvocl("each:n=1/2,invert", "in.mkv", "-o", f"out/{stem}{{n}}.mkv", "--no-opencl")
        self.assertEqual(sorted(os.listdir(self.folder / "out")), [f"{stem}1.mkv", f"{stem}2.mkv"])

    def test_a_video_has_one_writer_at_a_time(self):
        endless = [CVOCL, "invert", "test:16x16", "--realtime", "-o", "out.mkv", "--no-opencl"]
        first = subprocess.Popen(endless, cwd=self.folder, stdout=subprocess.DEVNULL)
        self.addCleanup(first.kill)
        partial = self.folder / "out.partial.mkv"
        while first.poll() is None and not (partial.exists() and partial.stat().st_size):
            time.sleep(0.01)
        second = ("test:16x16", "--frames", 2, "-o", "out.mkv")
        self.assertIn("another job", self.invert(*second, status=1).stderr)
        first.kill()
        first.wait()
        self.invert(*second)
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.mkv", "out.recovered-1.mkv"])

    def test_linked_folders_are_walked_a_few_times_at_most(self):
        self.picture("in/end/a.png")
        names = [*map(str, range(40)), "end"]
        for name, following in zip(names, names[1:]):
            (self.folder / "in" / name).mkdir()
            for link in "ab":
                (self.folder / "in" / name / link).symlink_to(f"../{following}")
        files = json.loads(self.invert("in", "-o", "out/", "--dry-run", "--json").stdout)["files"]
        self.assertIn("in/end/a.png", [file["input"] for file in files if file["status"] == "planned"])
        self.assertLess(len(files), 1000)

    def test_every_link_to_a_plain_folder_is_followed(self):
        self.picture("in/0/a.png")
        for number in range(1, 20):
            (self.folder / f"in/{number}").symlink_to("0")
        self.assertIn("20 to do, 0 skipped", self.invert("in", "-o", "out/", "--dry-run").stdout)


class Text(SafetyTest):
    NAME = "a\x1b[31m\x07\x9b\u202e\n"
    SHOWN = r"a\x1b[31m\x07\u009b\u202e\x0a"

    def test_messages_write_control_characters_out(self):
        self.picture(f"in/{self.NAME}.png")
        (self.folder / f"in/{self.NAME}.jpg").write_text("junk")
        (self.folder / f"in/{self.NAME}.txt").write_text("junk")
        failed = self.invert("in", "-o", "out/", "-v", status=1).stderr
        planned = self.invert("in", "-o", "out/", "--dry-run").stdout
        for text in (failed, planned):
            self.assertNotRegex(text, "[\x1b\x07\x9b\u202e]")
            for extension in ("png", "jpg", "txt"):
                self.assertIn(f"{self.SHOWN}.{extension}", text)

    def test_json_and_csv_keep_the_name(self):
        name = f"{self.NAME}.png"
        self.picture(name)
        text = self.cvocl("measure:mean", name, "--table", "t.csv", "--json", "--no-opencl").stdout
        self.assertNotRegex(text, "[\x1b\x07\x9b\u202e]")
        self.assertEqual(json.loads(text)["files"][0]["input"], name)
        self.assertEqual(self.table("t.csv")[0]["input"], name)
        self.assertIn(name, self.cvocl("measure:mean", name, "--table", "-", "--no-opencl").stdout)


class Drivers(SafetyTest):
    def tuned(self, chain="invert", source="test:32x8:gray", **settings):
        caches = {"POCL_CACHE_DIR": self.folder / "pocl", "OPENCV_OPENCL_CACHE_DIR": self.folder / "opencv"}
        environment = {**os.environ, **caches}
        return subprocess.run([CVOCL, chain, source, "-o", "out.png", "--backend", "tuned"], cwd=self.folder,
                              env=environment, capture_output=True, text=True, errors="replace", **settings)

    def zero_second_halves(self, pattern):
        files = list(self.folder.glob(pattern))
        self.assertTrue(files)
        for file in files:
            size = file.stat().st_size
            os.truncate(file, size // 2)
            os.truncate(file, size)

    def test_damaged_caches_are_compiled_again_once(self):
        self.assertEqual(self.tuned().returncode, 0)
        expected = self.read("out.png").tolist()
        (self.folder / "pocl/notes").write_text("no kernel")
        self.zero_second_halves("pocl/**/*.so")

        (self.folder / "out.png").rename(self.folder / "in.png")
        with open(self.folder / "in.png", "rb") as source:
            unrepeatable = self.tuned(source="-", stdin=source)
        self.assertEqual(unrepeatable.returncode, 3, unrepeatable.stderr)
        self.assertIn(str(self.folder / "pocl"), unrepeatable.stderr)

        repeated = self.tuned()
        self.assertEqual(repeated.returncode, 0, repeated.stderr)
        self.assertEqual(self.read("out.png").tolist(), expected)
        self.assertEqual([*self.folder.glob("pocl/**/*.so")], [])
        self.assertTrue((self.folder / "pocl/notes").exists())

    @unittest.skipIf("ASAN_OPTIONS" in os.environ, "a sanitizer reserves terabytes of address space")
    def test_a_lack_of_memory_is_no_signal(self):
        for megabytes in (600, 800, 1000):
            limit = (megabytes << 20,) * 2
            done = self.tuned("resize:32", "test:256x256", timeout=100,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit))
            self.assertIn(done.returncode, (0, 1, 3), done.stderr)
            self.assertEqual("cvocl: error" in done.stderr, done.returncode != 0, done.stderr)

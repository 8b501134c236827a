"""What a live recording leaves on the disk, however it ends."""

import datetime
import itertools
import re
import shlex
import struct
import subprocess
import threading
import time

from servers import NetworkTest, jpeg
from support import ROOT


def boxes_of(file):
    data, at, names = file.read_bytes(), 0, []
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        names.append(name.decode())
        at += size
    return names


class Recordings(NetworkTest):
    def test_one_that_is_killed_plays_with_its_sound(self):
        self.clip("a.ts", seconds=30)
        for extension in ("mp4", "mov", "mkv", "ts"):
            with self.subTest(extension):
                job = self.start("measure:mean", "a.ts", "--realtime", "-o", f"rec.{extension}",
                                 "--table", "-")
                times = []
                job.stdout.readline()
                while len(times) < 2 or times[-1] < times[0] + 2:
                    times.append(float(job.stdout.readline().split(",")[2]))
                job.kill()
                job.wait()
                name = f"rec.partial.{extension}"
                # The fragment that was open, and what waited for the sound.
                self.assertGreaterEqual(len(self.frames(name)), sum(time < times[-1] - 1.2 for time in times))
                self.assertTrue(self.packets(name, "a"))

    def test_the_next_job_keeps_one_that_was_killed_and_its_table(self):
        def camera():
            for level in itertools.cycle(range(250)):
                time.sleep(0.04)
                yield jpeg(level)

        url = f"http://{self.site(camera).place}/camera"
        outputs = ("-o", "rec.mp4", "--table", "t.csv")
        for number, source in enumerate((url, "test:16x16"), 1):
            (self.folder / "t.csv").unlink(missing_ok=True)
            job = self.start("measure:mean", url, *outputs)
            self.until(lambda: self.packets("rec.partial.mp4") and self.rows(), "frames")
            job.kill()
            job.wait()
            left = {f"rec.recovered-{number}.mp4": (self.folder / "rec.partial.mp4").read_bytes(),
                    f"t.recovered-{number}.csv": (self.folder / "t.csv").read_bytes()}
            said = self.job("measure:mean", source, "--frames", 2, *outputs).stderr
            for name, content in left.items():
                self.assertIn(f"kept as {name}", said)
                self.assertEqual((self.folder / name).read_bytes(), content)
            # What was finished is replaced, as is what can be made again.
            (self.folder / "rec.partial.mp4").write_bytes(b"from a file")
            self.job("measure:mean", "test:16x16", "--frames", 2, *outputs)
            self.assertEqual(len(list(self.folder.glob("*.*.*"))), 2 * number)

    def test_one_that_ends_is_the_ordinary_file_that_a_job_on_a_file_writes(self):
        self.clip("plain.mp4", "-metadata:s:a", "language=fin", seconds=1.2)
        (self.folder / "cover.jpg").write_bytes(jpeg(50))
        (self.folder / "text.srt").write_text("1\n00:00:00,200 --> 00:00:00,900\nGulls\n")
        (self.folder / "tags").write_text(
            ";FFMETADATA1\ntitle=Harbour\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=10\ntitle=Dawn\n")
        self.ffmpeg("-i", "plain.mp4", "-i", "text.srt", "-i", "cover.jpg", "-i", "tags", "-map", 0,
                    "-map", 1, "-map", 2, "-map_metadata", 3, "-c", "copy", "-c:s", "mov_text",
                    "-disposition:v:1", "attached_pic", "a.mp4")

        def contents(name):
            asked = "format_tags=title:stream=codec_name:stream_tags=language:chapter_tags"
            return (subprocess.check_output(["ffprobe", "-v", "fatal", "-show_entries", asked, name],
                                            cwd=self.folder),
                    [box for box in boxes_of(self.folder / name) if box.startswith("m")],
                    self.ffmpeg("-i", name, "-map", "0:s", "-f", "srt", "-"),
                    self.ffmpeg("-i", name, "-vn", "-f", "s16le", "-t", 1, "-"))

        for name in ("rec.mp4", "rec.mov"):
            with self.subTest(name):
                self.job("invert", "a.mp4", "-o", f"usual-{name}")
                self.job("measure:mean", "a.mp4", "--realtime", "-o", name, "--table", "t.csv")
                self.assertEqual(contents(name), contents(f"usual-{name}"))
                for stored, row in zip(self.packets(name, "V"), self.rows(), strict=True):
                    self.assertAlmostEqual(stored, float(row["time"]), delta=0.002)
        self.assertEqual(list(self.folder.glob("*partial*")), [])

    def test_kept_frames_and_rows_are_on_the_disk_while_nothing_happens(self):
        level, done = [0], threading.Event()
        self.addCleanup(done.set)

        def camera():
            while not done.wait(0.04):
                yield jpeg(level[0])

        url = f"http://{self.site(camera).place}/camera"
        for extension in ("mp4", "mkv"):
            with self.subTest(extension):
                table, partial = f"{extension}.csv", f"rec.partial.{extension}"
                job = self.start("measure:mean,keep:mean_r:min=100", url, "-o", f"rec.{extension}",
                                 "--table", table)
                for _ in range(2):
                    level[0], before = 200, len(self.rows(table))
                    self.until(lambda: len(self.rows(table)) > before + 2, "rows")
                    level[0] = 0
                    time.sleep(0.3)
                    self.until(lambda: len(self.packets(partial)) == len(self.rows(table)), "all frames")
                self.finish(job, interrupt=True)
                self.assertEqual(len(self.frames(f"rec.{extension}")), len(self.rows(table)))

    def test_the_recipe_keeps_the_frames_with_motion(self):
        page = (ROOT / "docs/recipes.md").read_text().replace("\\\n", " ")
        command = shlex.split(re.search(r"^cvocl (.*rtsp://.*)$", page, re.MULTILINE)[1])
        # Of each 50 frames, those from 30 to 39 have a square that crosses the picture.
        self.ffmpeg("-f", "lavfi", "-i", "color=gray:96x64:rate=25:duration=2", "-f", "lavfi", "-i",
                    "color=white:16x16:rate=25", "-filter_complex",
                    "overlay=x=(t-1.2)*200:y=24:enable='between(t,1.19,1.57)':shortest=1",
                    "-bf", 0, "-x264-params", "aud=1", "yard.h264")
        camera = self.rtsp_camera("yard.h264")
        began = datetime.datetime.now().astimezone()
        job = self.start(*(camera.url if word.startswith("rtsp://") else word for word in command))
        # A slow job drops frames, and may miss a whole visit.
        self.until(lambda: len({int(row["frame"]) // 50 for row in self.rows("motion.csv")}) > 1,
                   "a second visit")
        self.finish(job, interrupt=True)

        rows, frames = self.rows("motion.csv"), self.frames("motion.mp4", (96, 64))
        self.assertEqual(len(frames), len(rows))
        self.assertEqual([row["frame"] for row in rows if not 30 <= int(row["frame"]) % 50 < 40], [])
        self.assertTrue(all(frame.max() > 220 and 110 < frame[0, 0] < 145 for frame in frames))
        self.assertLess(self.packets("motion.mp4")[-1], float(rows[-1]["time"]) - float(rows[0]["time"]) - 1)
        clocks = [datetime.datetime.fromisoformat(row["clock"]) for row in rows]
        moments = [began, *clocks, datetime.datetime.now().astimezone()]
        self.assertEqual(moments, sorted(moments))
        self.assert_hidden(self.log(), (self.folder / "motion.csv").read_text())

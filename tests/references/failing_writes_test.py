"""Every writer on a disk that fills up, and under Ctrl-C."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

from support import CVOCL, ProgramTest, written_here

STILLS = [(name,) for name in written_here(*"jpg png tif webp gif heic avif jxl jp2 bmp ppm pbm npy".split())]
STILLS += [("jpg", "progressive"), ("png", "palette"), ("tif", "pyramid:tile=16")]
VIDEOS = "mp4 mov mkv webm avi y4m mpg ts wmv flv ogv 3gp mxf nut h264 gif".split()
TABLES = ["csv", "jsonl"]
# Only a program that hangs takes this long.
PATIENCE = 60


def still_options(kind):
    return ["--format", kind[0]] + [word for encode in kind[1:] for word in ("--encode", encode)]


class WriterTest(ProgramTest):
    def start(self, *arguments, room=resource.RLIM_INFINITY):
        def prepare():
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        process = subprocess.Popen([CVOCL, *map(str, arguments), "--no-opencl"], cwd=self.folder, text=True,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=prepare)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def assert_ends(self, process, status):
        error = process.communicate(timeout=PATIENCE)[1]
        self.assertEqual(process.returncode, status, error)
        return error

    def new_folder(self):
        folder = self.folder / f"out{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        return folder.resolve()


class FullDisk(WriterTest):
    def assert_fails_cleanly(self, name, *arguments, rooms):
        """`arguments` end with the option that takes the file."""
        path = self.new_folder() / name
        self.assert_ends(self.start(*arguments, path), 0)
        for room in rooms(path.stat().st_size):
            path.write_text("old")
            error = self.assert_ends(self.start(*arguments, path, room=room), 1)
            self.assertRegex(error, "(?m)^cvocl: error: .*File too large")
            self.assertNotRegex(error, "(?m)^(?!cvocl: ).")
            self.assertEqual(path.read_text(), "old")
            self.assertEqual([file for file in path.parent.iterdir() if ".partial" not in file.name], [path])

    def test_stills(self):
        for kind in STILLS:
            with self.subTest(kind):
                self.assert_fails_cleanly(f"a.{kind[0]}", "copy", "test:64x48", *still_options(kind), "-o",
                                          rooms=lambda size: (size // 3, size - 1))

    def test_videos(self):
        for extension in VIDEOS:
            with self.subTest(extension):
                self.assert_fails_cleanly(f"a.{extension}", "copy", "test:64x48", "--frames", 3, "--fps", 25,
                                          "-o", rooms=lambda size: (size - 1,))

    def test_tables(self):
        for extension in TABLES:
            with self.subTest(extension):
                self.assert_fails_cleanly(f"a.{extension}", "measure:mean", "test:64x48", "--table",
                                          rooms=lambda size: (size - 1,))


class Interrupt(WriterTest):
    def interrupt(self, process, folder, is_ready=lambda: True):
        """Once the program has a file open in the folder."""
        def is_writing():
            try:
                links = Path(f"/proc/{process.pid}/fd").iterdir()
                return any(os.readlink(link).startswith(f"{folder}/") for link in links)
            except OSError:
                return False

        deadline = time.monotonic() + PATIENCE
        while not (is_ready() and is_writing()):
            self.assertIsNone(process.poll(), "it ended first")
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        self.assert_ends(process, 130)

    def many_inputs(self):
        self.cvocl("copy", "test:160x120", "-o", "in/0.png", "--no-opencl")
        for number in range(1, 1000):
            os.link(self.folder / "in/0.png", self.folder / f"in/{number}.png")
        return "in"

    def test_stills_that_exist_are_whole(self):
        inputs = self.many_inputs()
        for kind in STILLS:
            with self.subTest(kind):
                folder = self.new_folder()
                process = self.start("copy", inputs, "-o", folder, "-j", 1, *still_options(kind))
                self.interrupt(process, folder, (folder / f"0.{kind[0]}").exists)
                self.assertEqual(len({file.read_bytes() for file in folder.iterdir()}), 1)

    def test_a_codec_is_not_waited_for(self):
        # It would take many minutes.
        self.cvocl("copy", "test:2500x2500", "-o", "in/a.ppm", "--no-opencl")
        folder = self.new_folder()
        process = self.start("copy", "in", "-o", folder, *still_options(("avif", "effort=9:lossless")))
        ready = time.monotonic() + 1
        self.interrupt(process, folder, lambda: time.monotonic() > ready)
        self.assertEqual(list(folder.iterdir()), [])

    def test_videos_and_tables_leave_the_old_file(self):
        inputs = self.many_inputs()
        for extension in VIDEOS + TABLES:
            with self.subTest(extension):
                path = self.new_folder() / f"a.{extension}"
                path.write_text("old")
                if extension in TABLES:
                    process = self.start("median:9,measure:mean", inputs, "--table", path)
                else:
                    process = self.start("copy", "test:64x48", "--frames", 10**9, "--fps", 25, "-o", path)
                self.interrupt(process, path.parent)
                self.assertEqual(path.read_text(), "old")


class GivingUp(WriterTest):
    def test_an_awkward_size_is_written_or_refused(self):
        for extension in written_here("webp", "gif", "heic", "avif", "jxl", "jp2", "bmp"):
            for size in ("5000x1", "3x4500"):
                with self.subTest(extension, size=size):
                    path = self.new_folder() / f"a.{extension}"
                    process = self.start("copy", f"test:{size}", "-o", path)
                    error = process.communicate(timeout=PATIENCE)[1]
                    if process.returncode == 0:
                        self.assertIn(size, self.cvocl("copy", path, "--discard", "--no-opencl").stdout)
                    else:
                        self.assertEqual((process.returncode, path.exists()), (1, False), error)
                        self.assertIn(size, error)

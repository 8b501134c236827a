"""Libraries that are too old or missing. These only configure; scripts/check-systems has real ones."""

import json
import re
import unittest
from pathlib import Path

from support import ROOT, InScratch, run


class Configuring(InScratch):
    def configure(self, files: dict[str, str], *options: str, status: int = 0) -> str:
        """With `files` in a prefix that comes before the system's. Returns what CMake says, as one line."""
        prefix = self.scratch / self.id()
        for name, text in files.items():
            (prefix / name).parent.mkdir(parents=True, exist_ok=True)
            (prefix / name).write_text(text)
        self.build = prefix / "build"
        said = run("cmake", "-S", ROOT, "-B", self.build, "-G", "Ninja", "-DCVOCL_BUILD_TESTS=OFF",
                   f"-DCMAKE_PREFIX_PATH={prefix}", *options, status=status, PKG_CONFIG_PATH="")
        return " ".join(said.split())

    def modules(self) -> set[str]:
        commands = json.loads((self.build / "compile_commands.json").read_text())
        return set(re.findall(r"cvocl_(video|window)\.dir", " ".join(entry["command"] for entry in commands)))

    @staticmethod
    def module(name: str, version: str) -> dict[str, str]:
        return {f"lib/pkgconfig/{name}.pc": f"Name: {name}\nDescription: old\nVersion: {version}\n"}

    def test_an_old_library_of_pkg_config_is_named(self) -> None:
        said = self.configure(self.module("vips-cpp", "8.9.1"), status=1)
        self.assertIn("needs libvips 8.12 or later, and found 8.9.1. Install libvips-dev", said)
        self.assertIn(f"Then delete {self.build}/CMakeCache.txt", said)

    def test_a_library_that_lacks_one_of_its_own_gets_a_way_to_find_which(self) -> None:
        files = {name: text + "Requires: gone\n" for name, text in self.module("vips-cpp", "8.14.1").items()}
        self.assertIn("`pkg-config --cflags vips-cpp` names", self.configure(files, status=1))

    def test_a_wrong_opencv_dir_is_not_passed_over(self) -> None:
        self.assertIn("There is no /nowhere/OpenCVConfig.cmake",
                      self.configure({}, "-DOpenCV_DIR=/nowhere", status=1))

    def test_an_old_cmake_package_is_named(self) -> None:
        files = {"lib/cmake/fmt/fmt-config.cmake": "",
                 "lib/cmake/fmt/fmt-config-version.cmake": "set(PACKAGE_VERSION 6.1.2)"}
        self.assertIn("needs fmt 8.1 or later, and found 6.1.2", self.configure(files, status=1))

    def test_an_old_header_is_named(self) -> None:
        files = {"include/lcms2.h": "#define LCMS_VERSION        2090\n"}
        self.assertIn("needs Little CMS 2.12 or later, and found 2.9.", self.configure(files, status=1))

    def test_an_old_opencv_is_named(self) -> None:
        files = {"include/opencv4/opencv2/core/version.hpp":
                 "#define CV_VERSION_MAJOR 4\n#define CV_VERSION_MINOR 2\n"}
        self.assertIn("needs OpenCV 4.5 or later, and found 4.2",
                      self.configure(files, "-DCMAKE_DISABLE_FIND_PACKAGE_OpenCV=ON", status=1))

    def test_a_missing_library_is_named(self) -> None:
        self.assertIn("needs CLI11 2.1 or later, and found none. Install libcli11-dev",
                      self.configure({}, "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON", status=1))

    def test_an_old_ffmpeg_costs_only_video(self) -> None:
        said = self.configure(self.module("libavformat", "58.29.100"))
        self.assertIn("FFmpeg 4.4 or later, cvocl will open no video", said)
        self.assertEqual(self.modules(), {"window"})

    def test_no_highgui_costs_only_the_window(self) -> None:
        said = self.configure({}, "-DCMAKE_DISABLE_FIND_PACKAGE_OpenCV=ON", "-DCVOCL_OPENCV_highgui_LIBRARY=")
        self.assertIn("cvocl will open no window", said)
        self.assertEqual(self.modules(), {"video"})


class Sources(unittest.TestCase):
    """What compiles with this system's fmt may not with another's."""

    sources: dict[Path, str] = {path: path.read_text() for folder in ("packaging", "src", "tests")
                                for path in (ROOT / folder).rglob("*.[ch]pp")}

    def test_join_has_the_header_that_it_needs_from_fmt_11_on(self) -> None:
        self.assertEqual([path for path, text in self.sources.items()
                          if "fmt::join" in text and "#include <fmt/ranges.h>" not in text], [])

    def test_text_is_quoted_with_in_quotes_since_fmt_8_cannot(self) -> None:
        self.assertEqual([path for path, text in self.sources.items() if re.search(r'".*\{:\?\}', text)], [])

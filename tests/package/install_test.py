"""An installation that was moved, used from outside the checkout."""

import json
import re
import shutil
from pathlib import Path

from support import BUILD, ROOT, InScratch, check_jobs, install, run


class Installed(InScratch):
    prefix: Path
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        install(cls.scratch / "first")
        cls.prefix = (cls.scratch / "first").rename(cls.scratch / "moved here")
        cls.program = cls.scratch / "link"
        cls.program.symlink_to(cls.prefix / "bin/cvocl")

    def configure(self, source: Path, name: str, *options: str, status: int = 0) -> str:
        return run("cmake", "-S", source, "-B", self.scratch / name, f"-DCMAKE_PREFIX_PATH={self.prefix}",
                   *options, status=status)

    def test_runs_jobs_through_a_link(self) -> None:
        check_jobs(self, self.program)

    def test_version_names_libraries_and_its_own_modules(self) -> None:
        facts = json.loads(run(self.program, "--version", "--json"))
        text = run(self.program, "--version")
        self.assertRegex(text, r"\Acvocl \d+\.\d+\.\d+\n")
        for library in ("OpenCV", "libvips", "libjpeg", "libdeflate", "libtiff", "FFmpeg", "fmt", "spdlog",
                        "CLI11", "lcms"):
            self.assertRegex(facts["libraries"][library], r"\d+\.\d+")
            self.assertIn(f"\n{library} {facts['libraries'][library]}", text)
        for module in "video", "camera", "window":
            self.assertIn(self.prefix, Path(facts["modules"][module]).parents)

    def test_version_loads_no_driver(self) -> None:
        self.assertNotIn("libpocl", run(self.program, "--version", LD_DEBUG="files"))
        self.assertIn("libpocl", run(self.program, "devices", LD_DEBUG="files"))

    def test_a_program_without_its_modules_says_so(self) -> None:
        alone = Path(shutil.copy(self.program, self.scratch / "alone"))
        self.assertIn("video module: not available", run(alone, "--version"))
        said = run(alone, "gray", "test:64x48", "--frames", "1", "-o", self.scratch / "no.mp4", status=1)
        self.assertRegex(said, "video support is not available: there is no .*/cvocl/cvocl_video.so")
        said = run(alone, "gray", "test:64x48", "--no-opencl", "--show", status=1)
        self.assertRegex(said, "window support is not available: .* highgui; or write a file with -o")
        run(alone, "gray", "test:64x48", "--no-opencl", "-o", self.scratch / "still.png")

    def test_nothing_leads_back_to_the_build(self) -> None:
        texts = [path.read_text() for path in self.prefix.rglob("*.cmake")]
        binaries = [self.program, *self.prefix.rglob("*.so")]
        texts += [run("readelf", "--dynamic", path) for path in binaries]
        self.assertEqual(len(binaries), 4)
        for place in BUILD, ROOT, self.scratch / "first":
            self.assertNotIn(f"{place}/", "\n".join(texts).replace("]", "/").replace(":", "/"))

    def test_the_library_needs_no_codec(self) -> None:
        needs = run("readelf", "--dynamic", next(self.prefix.rglob("libcvocl.so")))
        self.assertIn("libopencv_core", needs)
        self.assertNotRegex(needs, "vips|libav|jpeg|imgcodecs|highgui|spdlog")

    def test_the_sample_builds_and_runs(self) -> None:
        self.configure(self.prefix / "share/doc/cvocl/samples/library", "sample")
        run("cmake", "--build", self.scratch / "sample")
        self.assertRegex(run(self.scratch / "sample/edges"), r"found [1-9]\d+ edge pixels")
        self.assertEqual(run(self.scratch / "sample/motion").split()[::5], ["0.04", "0.02", "0.04"])

    def test_a_project_keeps_the_opencv_that_it_found(self) -> None:
        project = ROOT / "tests/package/opencv_first"
        wanted = json.loads(run(self.program, "--version", "--json"))["libraries"]["OpenCV"]
        self.assertIn("cvocl links opencv_core", self.configure(project, "same", f"-DPRETEND={wanted}"))
        refusal = " ".join(self.configure(project, "other", "-DPRETEND=9.1.0", status=1).split())
        self.assertIn("and the project has OpenCV 9.1", refusal)

    def test_the_manual_page_has_every_option_and_parameter(self) -> None:
        page = self.prefix / "share/man/man1/cvocl.1"
        self.assertEqual(run("groff", "-man", "-ww", "-z", page), "")
        text = run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", page)
        usage = run(self.program, "--help")
        commands = re.findall(r"^  ([a-z]+) ", usage.split("Commands")[1], re.MULTILINE)
        self.assertIn("doctor", commands)
        for command in commands:
            self.assertRegex(text, rf"\n +{command}\s")
            usage += run(self.program, command, "--help")
        for option in set(re.findall(r"--[a-z-]+", usage)):
            self.assertRegex(text, rf"\n +(-\w, )?{option}\s")
        for declared in json.loads(run(self.program, "list", "--json"))["filters"]:
            params = "".join(rf"\[?:{param['name'].upper()}\]?" for param in declared["params"])
            self.assertRegex(text, rf"\n +{declared['name']}{params}\s")

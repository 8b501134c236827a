"""cvocl fetched from a git URL. These only configure; scripts/check-release builds."""

import json
import shlex
import shutil
from pathlib import Path

from support import ROOT, InScratch, run

PROGRAMS_PACKAGES = "spdlog", "CLI11", "nlohmann_json", "PkgConfig", "GTest"


class Fetched(InScratch):
    repository: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        # A copy, so that the changes that are not yet committed count.
        cls.repository = cls.scratch / "repository"
        for folder in "include", "kernels", "packaging", "samples", "scripts", "src":
            shutil.copytree(ROOT / folder, cls.repository / folder)
        shutil.copy(ROOT / "CMakeLists.txt", cls.repository)
        author = "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"
        for command in ("init", "-b", "main"), ("add", "."), (*author, "commit", "-m", "Copy"):
            run("git", *command, folder=cls.repository)

    def configure(self, name: str, *options: str) -> Path:
        build = self.scratch / name
        run("cmake", "-S", ROOT / "tests/package/parent", "-B", build, "-G", "Ninja",
            f"-DURL={self.repository.as_uri()}", *options, CXXFLAGS="", CMAKE_BUILD_TYPE="")
        return build

    def test_by_default_it_is_a_static_library_that_leaves_the_parent_alone(self) -> None:
        without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in PROGRAMS_PACKAGES]
        build = self.configure("library", *without)
        commands = run("ninja", "-C", build, "-t", "commands")
        self.assertIn("libcvocl.a", commands)
        self.assertNotRegex(commands, "/src/(io|cli)/|/tests/")

        cache = (build / "CMakeCache.txt").read_text()
        self.assertIn("\nCMAKE_BUILD_TYPE:STRING=\n", cache)
        self.assertNotRegex(cache, "\n(CPACK_|CMAKE_INSTALL_LIBDIR)")
        [own] = json.loads((build / "compile_commands.json").read_text())
        flags = [word for word in shlex.split(own["command"]) if word.startswith("-")]
        self.assertEqual([flag for flag in flags if flag[1] in "WODf" or flag.endswith("++20")], [])
        self.assertEqual([flag for flag in flags if flag[1] == "I"], [f"-I{build}/_deps/cvocl-src/include"])
        rules = [path for path in build.rglob("cmake_install.cmake") if "file(INSTALL" in path.read_text()]
        self.assertEqual(rules, [build / "cmake_install.cmake"])

    def test_options_add_the_program_and_the_install_rules(self) -> None:
        build = self.configure("program", "-DCVOCL_BUILD_PROGRAM=ON", "-DCVOCL_INSTALL=ON")
        targets = run("ninja", "-C", build, "-t", "targets", "all")
        rules = (build / "_deps/cvocl-build/packaging/cmake_install.cmake").read_text()
        for name in "cvocl", "libcvocl.so", "cvocl_video.so", "cvocl.1":
            self.assertIn(f"\n_deps/cvocl-build/{name}: ", targets)
            self.assertIn(f'cvocl-build/{name}"', rules)
        self.assertFalse((build / "CPackConfig.cmake").exists())

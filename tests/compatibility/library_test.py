"""Each release's program builds against the installed library, and still runs as it was built then."""

import json
import sys

from replay import RELEASES, ROOT, soname_of

sys.path.append(str(ROOT / "tests/package"))
from support import InScratch, install, run  # noqa: E402


class Library(InScratch):
    def test_released_programs(self):
        self.assertTrue(RELEASES)
        prefix = self.scratch / "prefix"
        install(prefix)
        soname = soname_of(next(prefix.rglob("libcvocl.so")))
        for release in RELEASES:
            build = self.scratch / release.name
            run("cmake", "-S", release / "library", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}",
                "-DCMAKE_CXX_STANDARD=17", "-DCMAKE_CXX_FLAGS=-H")
            headers = {"with_new_headers": prefix}
            if json.loads((release / "interface.json").read_text())["soname"] == soname:
                headers["with_old_headers"] = release
            for program, folder in headers.items():
                with self.subTest(release=release.name, program=program):
                    included = run("cmake", "--build", build, "--target", program).replace("/library/..", "")
                    self.assertTrue(f"{folder}/include/cvocl/cvocl.hpp" in included, "it took other headers")
                    self.assertIn("0 failures", run(build / program, folder=release / "inputs").splitlines())

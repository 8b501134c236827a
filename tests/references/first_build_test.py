"""What scripts/run asks of apt and CMake on a bare system, with stand-ins for both."""

import json
import os
import shutil
import subprocess

from support import ROOT, ProgramTest

STAND_INS = {
    "sudo": '"$@"',
    "apt-cache": 'echo "Candidate: 1.0"',
    "dpkg-query": 'grep -qxe "${!#}" installed && echo installed',
    # The second installation does not end before the library is being compiled.
    "apt-get": """
        [[ $1 == install ]] || exit 0
        if [[ $* == *libvips-dev* ]]; then
          timeout 60 bash -c 'until grep -q cvocl_library calls; do sleep 0.05; done' || exit 1
          [[ -e offline ]] && exit 100
        fi
        printf '%s\\n' "$@" >>installed""",
    "cmake": """
        echo "$*" >>calls
        touch build/build.ninja
        if [[ $* == *cvocl_installable* ]]; then cp bin/cvocl build; fi""",
    "cvocl": 'if [[ $1 == devices ]]; then cat devices.json; else echo "$@"; fi',
}


def packages(name):
    lines = (ROOT / f"scripts/packages/{name}.txt").read_text().splitlines()
    return {line for line in lines if not line.startswith("#") and " !" not in line}


class FirstBuild(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "scripts", self.folder / "scripts")
        (self.folder / "bin").mkdir()
        for name, text in STAND_INS.items():
            (self.folder / "bin" / name).write_text(f"#!/usr/bin/env bash\n{text}\n")
            (self.folder / "bin" / name).chmod(0o755)
        (self.folder / "installed").touch()

    def run_script(self, status=0):
        """Returns what it printed, and CMake's calls."""
        (self.folder / "calls").write_text("")
        environment = {**os.environ, "PATH": f"{self.folder}/bin:{os.environ['PATH']}"}
        done = subprocess.run(["scripts/run", "the", "result"], cwd=self.folder, env=environment,
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout, (self.folder / "calls").read_text().splitlines()

    def assert_builds_everything(self):
        printed, calls = self.run_script()
        self.assertEqual(printed, "the result\n")
        self.assertLessEqual(packages("build"), set((self.folder / "installed").read_text().split()))
        self.assertIn("-DCVOCL_BUILD_PROGRAM=ON", calls[-2])
        self.assertNotIn("-DCVOCL_BUILD_PROGRAM=OFF", calls[-2])
        self.assertIn("--target cvocl_installable", calls[-1])
        return calls

    def test_the_library_compiles_while_the_other_packages_arrive(self):
        self.assertLess(packages("library"), packages("build"))
        self.assertIn("--target cvocl_library", self.assert_builds_everything()[1])
        self.assertEqual(len(self.run_script()[1]), 1)

    def test_an_installation_that_failed_is_taken_up_again(self):
        (self.folder / "offline").touch()
        self.run_script(status=100)
        (self.folder / "offline").unlink()
        (self.folder / "installed").write_text("libvips-dev\n")
        self.assert_builds_everything()

    def test_pocl_is_installed_only_if_the_drivers_offer_no_device(self):
        for is_usable in (True, False):
            shutil.rmtree(self.folder / "build", ignore_errors=True)
            (self.folder / "devices.json").write_text(json.dumps({"default": is_usable}))
            self.assert_builds_everything()
            self.assertEqual("pocl-opencl-icd" in (self.folder / "installed").read_text(), not is_usable)

    def test_with_every_package_there_is_one_build(self):
        (self.folder / "installed").write_text("\n".join(packages("build") | packages("device")) + "\n")
        self.assertEqual(len(self.assert_builds_everything()), 2)

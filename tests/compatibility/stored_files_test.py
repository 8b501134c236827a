"""The files that each release's `tune` and `bench` wrote are read whole, and used."""

import json
import re
import tempfile
import unittest
from pathlib import Path

from replay import CVOCL, RELEASES, document_of, kernels_of, shell

# The files tune tiled kernels, some of which PoCL runs only if it passes for a CPU with no vectors.
TILED = f"LD_PRELOAD={CVOCL.parent / 'tests/libfake_limits.so'} FAKE_VECTOR_BYTES=1 cvocl"
# Kernels that a chain no longer runs, and the one in their place, to which their shapes would mean nothing.
REPLACED = {("resample_down/3x8", "resample_across/3x32"): ["resample_windows/3x8"]}


def timings_in(value):
    """Every measurement of `bench --json`."""
    if isinstance(value, dict):
        if "time_ms" in value:
            yield value["time_ms"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from timings_in(item)


class StoredFiles(unittest.TestCase):
    def setUp(self):
        self.assertTrue(RELEASES)
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def install(self, stored):
        """Where the release would have put it, had it tuned this machine's device."""
        device = document_of("cvocl explain copy", self.folder)["device"]
        name = re.sub("[^a-zA-Z0-9]", "-", f"tuning-{device['platform'][:60]}-{device['name'][:120]}")
        file = self.folder / f".cache/cvocl/{name}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({**stored, "device": {key: device[key] for key in stored["device"]}}))
        return file

    def test_tuning_is_used_and_outlasts_an_update(self):
        for release in RELEASES:
            recorded = json.loads((release / "tuning.json").read_text())
            tilings = recorded["stored"]["tilings"]
            file = self.install(recorded["stored"])
            for kernel, chain in recorded["chains"].items():
                with self.subTest(release=release.name, kernel=kernel):
                    job = f"{chain} test:332x212 --backend tuned"
                    passes = document_of(f"{TILED} explain {job}", self.folder)["passes"]
                    self.assertIn((kernel, True, tilings[kernel]),
                                  [(one["kernel"], one["tuned"], one["tiling"]) for one in passes])
                    done = shell(f"{TILED} {job} -o tuned.ppm && cvocl {job} --backend cpu -o cpu.ppm && "
                                 "cmp tuned.ppm cpu.ppm", self.folder)
                    self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            document_of("cvocl tune depth:16 --size 64x64 --budget 0.01 test:64x64:gray", self.folder)
            self.assertLessEqual(tilings.items(), json.loads(file.read_text())["tilings"].items())

    def test_kernels_keep_the_names_that_they_were_tuned_under(self):
        for release in RELEASES:
            for chain, kernels in json.loads((release / "interface.json").read_text())["kernels"].items():
                with self.subTest(release=release.name, chain=chain):
                    self.assertEqual(kernels_of(chain, self.folder), REPLACED.get(tuple(kernels), kernels))

    def test_each_benchmark_result_is_compared(self):
        for release in RELEASES:
            recorded = json.loads((release / "bench.json").read_text())
            (self.folder / "old.json").write_text(json.dumps(recorded["results"]))
            baseline = document_of(f"{recorded['command']} --baseline old.json", self.folder)["baseline"]
            self.assertEqual(baseline["compared"], len(list(timings_in(recorded["results"]))))

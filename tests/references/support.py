"""Runs the program on arrays, to compare it with the libraries whose results it promises."""

import csv
import functools
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import tifffile
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
CVOCL = Path(os.environ.get("CVOCL", ROOT / "build/cvocl")).resolve()
BACKENDS = ("cpu", "tuned")


@functools.cache
def version_of(library):
    """As the program has it, such as (8, 14)."""
    said = subprocess.run([CVOCL, "--version", "--json"], capture_output=True, check=True).stdout
    return tuple(map(int, re.findall(r"\d+", json.loads(said)["libraries"][library])[:2]))


def written_here(*extensions):
    """Less those that Ubuntu 22.04's libvips cannot write."""
    return [one for one in extensions if one not in ("jp2", "jxl") or version_of("libvips") >= (8, 13)]


def photograph(width=600, height=400):
    with Image.open(ROOT / "samples/coffee.png") as image:
        return np.asarray(image.convert("RGB").resize((width, height), Image.BICUBIC))


class ProgramTest(unittest.TestCase):
    """Each test has a folder of its own, in which the program runs."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def set_variables(self, **variables):
        """In the environment, until the test ends."""
        patch = mock.patch.dict(os.environ, {name: str(value) for name, value in variables.items()})
        patch.start()
        self.addCleanup(patch.stop)

    def cvocl(self, *arguments, status=0):
        done = subprocess.run([CVOCL, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def need_ffmpeg(self, major, minor, lack):
        if version_of("FFmpeg") < (major, minor):
            self.skipTest(f"before {major}.{minor}, FFmpeg {lack}")

    def write(self, name, pixels):
        """As a TIFF. Two and four channels have alpha."""
        channels = pixels.shape[2] if pixels.ndim == 3 else 1
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, pixels, photometric="rgb" if channels >= 3 else "minisblack",
                         planarconfig="contig", metadata=None,
                         extrasamples=["unassalpha"] if channels % 2 == 0 else None)
        return name

    def read(self, name):
        path = self.folder / name
        if path.suffix == ".tif":
            return tifffile.imread(path)
        with Image.open(path) as image:
            return np.asarray(image)

    def table(self, name):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))

    def filtered(self, chain, pixels, backend, *options):
        self.cvocl(chain, self.write("in.tif", pixels), "-o", "out.tif", "--backend", backend, *options)
        return self.read("out.tif")

    def assert_gives(self, chain, pixels, expected, tolerance=0, backends=BACKENDS):
        """`tolerance` is in samples."""
        for backend in backends:
            with self.subTest(chain=chain, backend=backend):
                result = self.filtered(chain, pixels, backend)
                self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))
                np.testing.assert_allclose(result.astype(float), expected, rtol=0, atol=tolerance)

    def assert_refuses(self, chain, pixels, *words):
        error = self.cvocl(chain, self.write("in.tif", pixels), "-o", "no.tif", "--backend", "cpu", status=2)
        for word in words:
            self.assertIn(word, error.stderr)
        self.assertFalse((self.folder / "no.tif").exists())
